//! `mads-inspect stats`.

use mads_core::series::{ALL_TIME, Line};
use mads_core::signal::Signal;
use serde::Serialize;

use super::{Common, measure};
use crate::{cli, units};

#[derive(Default, Serialize)]
struct Figures {
    count: u64,
    min: Option<f64>,
    max: Option<f64>,
    mean: Option<f64>,
    rms: Option<f64>,
    std: Option<f64>,
    min_at: Option<f64>,
    max_at: Option<f64>,
    #[serde(skip)]
    unit: String,
}

pub fn run(args: &measure::Args, common: &Common) -> anyhow::Result<()> {
    let series = args.each_line(common, |line, signal| {
        figures(line, signal).unwrap_or_default()
    })?;
    for (name, _) in series.iter().filter(|(_, it)| it.count == 0) {
        cli::complain(&format!("No message gave a number for {name}."));
    }
    if common.json {
        let entries = series
            .into_iter()
            .map(|(name, figures)| Ok((name, serde_json::to_value(figures)?)));
        return Ok(super::say(serde_json::Value::Object(
            entries.collect::<serde_json::Result<_>>()?,
        ))?);
    }
    for (name, it) in series {
        super::say(format!(
            "{name}: {}",
            mads_core::text::counted(it.count as usize, "sample")
        ))?;
        let rows = [
            ("min", it.min, it.min_at),
            ("max", it.max, it.max_at),
            ("mean", it.mean, None),
            ("rms", it.rms, None),
            ("std", it.std, None),
        ];
        for (label, value, time) in rows
            .into_iter()
            .filter_map(|(label, value, time)| Some((label, value?, time)))
        {
            let moment = time
                .map(|time| format!(" at {}", units::moment(time)))
                .unwrap_or_default();
            super::say(format!(
                "  {label:<5}{}{moment}",
                format!("{value} {}", it.unit).trim_end()
            ))?;
        }
    }
    Ok(())
}

fn figures(line: &Line, signal: &Signal) -> Option<Figures> {
    let statistics = line.statistics(ALL_TIME)?.calibrated(&signal.calibration);
    let mut extremes = line.extremes(ALL_TIME)?;
    if signal.calibration.scale < 0.0 {
        extremes.reverse();
    }
    Some(Figures {
        count: statistics.count,
        min: Some(statistics.min),
        max: Some(statistics.max),
        mean: Some(statistics.mean),
        rms: Some(statistics.rms()),
        std: Some(statistics.std),
        min_at: Some(extremes[0].time),
        max_at: Some(extremes[1].time),
        unit: signal.calibration.unit.clone(),
    })
}
