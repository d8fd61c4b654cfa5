//! `mads-inspect cycles`.

use std::collections::BTreeMap;

use mads_core::Cancel;
use mads_core::series::{Line, Series};
use mads_core::signal::Channel;
use mads_core::signal::cycles::{
    Condition, Cycle, Cycles, Figure, Trigger, is_measured_in, usual_hysteresis,
};
use mads_core::text::counted;
use serde::Serialize;

use super::fields::Chosen;
use super::{Common, measure};
use crate::{cli, units};

const FIGURE_WIDTH: usize = 13;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub measure: measure::Args,

    /// A cycle begins where this becomes true, such as 'force > 50' or '`press:/force` > 50'
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    trigger: String,

    /// How far the signal must go back past the level before the next cycle [default: a little more
    /// than its noise]
    #[arg(long, value_name = "VALUE", value_parser = not_negative)]
    hysteresis: Option<f64>,

    /// No cycle begins this soon after the one before
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = not_negative)]
    holdoff: f64,
}

/// The cycles of one of the trigger's senders.
struct Found {
    /// The trigger's formula, with that sender.
    name: String,
    trigger: Trigger,
    /// The name and the unit of each line that is measured.
    lines: Vec<(String, String)>,
    cycles: Cycles,
}

#[derive(Serialize)]
struct Entry<'a> {
    start: f64,
    duration: f64,
    has_gap: bool,
    series: BTreeMap<&'a str, Figures>,
}

#[derive(Serialize)]
struct Figures {
    min: Option<f64>,
    max: Option<f64>,
    mean: Option<f64>,
    rms: Option<f64>,
    integral: Option<f64>,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let (source, condition) = args.measure.fields.trigger(&args.trigger)?;
    let mut chosen = vec![source];
    chosen.extend(args.measure.fields.resolve()?);
    let all = args.measure.with_series(common, &chosen, |series| {
        args.find(condition, &chosen, series)
    })?;
    if all.is_empty() {
        cli::complain(&format!("No message gave a value for {}.", args.trigger));
    }
    all.iter().for_each(Found::remark);
    if common.json {
        let mut entries = Vec::from_iter(all.iter().flat_map(Found::entries));
        entries.sort_by(|a, b| a.start.total_cmp(&b.start));
        return Ok(super::say(serde_json::to_string(&entries)?)?);
    }
    Ok(all.iter().try_for_each(Found::print)?)
}

impl Args {
    /// The first of the series is the trigger's.
    fn find(&self, condition: Condition, chosen: &[Chosen], series: &[&Series]) -> Vec<Found> {
        let nothing = Line::default();
        let triggering = senders_of(series[0]);
        let of_sender = |sender: &str, line: &Line| {
            let source = Channel::new(line, &chosen[0].signal.calibration);
            let trigger = Trigger {
                condition,
                hysteresis: self
                    .hysteresis
                    .unwrap_or_else(|| usual_hysteresis(source, condition)),
                holdoff: self.holdoff,
            };
            let mut lines = Vec::new();
            let mut channels = Vec::new();
            for (field, series) in chosen.iter().zip(series).skip(1) {
                let senders = senders_of(series);
                let mut own = Vec::from_iter(series.lines().map(|(name, line)| (&**name, line)));
                own.retain(|(name, _)| is_measured_in(sender, name, &senders, &triggering));
                if senders.is_empty() {
                    own.push(("", &nothing));
                }
                let calibration = &field.signal.calibration;
                for (name, line) in own {
                    lines.push((field.name_for(name), calibration.unit.clone()));
                    channels.push(Channel::new(line, calibration));
                }
            }
            Found {
                name: chosen[0].name_for(sender),
                trigger,
                lines,
                cycles: Cycles::find(&trigger, source, &channels, usize::MAX, &Cancel::default()),
            }
        };
        let lines = series[0].lines();
        lines.map(|(name, line)| of_sender(name, line)).collect()
    }
}

impl Found {
    fn remark(&self) {
        let name = &self.name;
        if self.cycles.list.is_empty() {
            cli::complain(&format!(
                "{name} does not become true twice, so there is no whole cycle."
            ));
        }
        if self.cycles.ignored > 0 {
            cli::complain(&format!(
                "{name} also became true {} within --hysteresis {} or --holdoff {}, which began no cycle.",
                counted(self.cycles.ignored, "time"),
                self.trigger.hysteresis,
                self.trigger.holdoff
            ));
        }
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.cycles.list.iter().map(|cycle| {
            let lines = self.lines.iter().enumerate();
            let series = lines.map(|(index, (name, _))| (name.as_str(), Figures::of(cycle, index)));
            Entry {
                start: cycle.start,
                duration: cycle.duration(),
                has_gap: cycle.has_gap,
                series: series.collect(),
            }
        })
    }

    /// A table for each line, and then the oddest cycle.
    fn print(&self) -> std::io::Result<()> {
        let list = &self.cycles.list;
        let titles = Figure::ALL.map(|it| format!("{:>FIGURE_WIDTH$}", it.name()));
        for (index, (name, _)) in self.lines.iter().enumerate() {
            let cycles = counted(list.len(), "cycle");
            super::say(format!("{name}: {cycles} of {}", self.name))?;
            super::say(format!("{:>7}{}  Start", "No.", titles.concat()))?;
            for (number, cycle) in (1..).zip(list) {
                let cell = |figure| cycle.value(index, figure).map_or("-".to_owned(), rounded);
                let cells = Figure::ALL.map(|it| format!("{:>FIGURE_WIDTH$}", cell(it)));
                let start = units::moment(cycle.start);
                let gap = if cycle.has_gap { ", with a gap" } else { "" };
                super::say(format!("{number:>7}{}  {start}{gap}", cells.concat()))?;
            }
        }
        self.oddest().map_or(Ok(()), super::say)
    }

    fn oddest(&self) -> Option<String> {
        let index = self.cycles.oddest()?;
        let cycle = &self.cycles.list[index];
        let oddness = cycle.oddness?;
        if !oddness.stands_out() {
            return Some("None stands out by its figures.".to_owned());
        }
        let (name, unit) = self.lines.get(oddness.channel)?;
        let quantity = |value: f64| {
            let text = format!("{} {}", rounded(value), oddness.figure.unit(unit));
            text.trim_end().to_owned()
        };
        Some(format!(
            "No. {} stands out, by {:.1} deviations. {} is {}, and usually {}.",
            index + 1,
            oddness.score,
            oddness.figure.of(name),
            quantity(cycle.value(oddness.channel, oddness.figure)?),
            quantity(oddness.usual)
        ))
    }
}

impl Figures {
    fn of(cycle: &Cycle, line: usize) -> Self {
        Self {
            min: cycle.value(line, Figure::Min),
            max: cycle.value(line, Figure::Max),
            mean: cycle.value(line, Figure::Mean),
            rms: cycle.value(line, Figure::Rms),
            integral: cycle.value(line, Figure::Integral),
        }
    }
}

fn senders_of(series: &Series) -> Vec<&str> {
    series.lines().map(|(name, _)| &**name).collect()
}

/// To six significant digits.
fn rounded(value: f64) -> String {
    let scientific = format!("{value:.5e}");
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) {
        scientific.parse().unwrap_or(value).to_string()
    } else {
        scientific
    }
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    let number: Option<f64> = text.parse().ok();
    number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or("expected 0, or a number above it")
}
