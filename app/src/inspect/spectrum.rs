//! `mads-inspect spectrum`.

use anyhow::Context as _;
use mads_core::Cancel;
use mads_core::series::ALL_TIME;
use mads_core::signal::{Spectrum, Taper};
use mads_core::text::{self, counted};
use serde_json::json;

use super::{Common, measure};
use crate::cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub measure: measure::Args,

    /// hann, blackman-harris, flat-top or rectangular
    #[arg(long, value_name = "NAME", default_value = "hann")]
    window: Taper,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    if args.measure.fields.field.len() > 1 {
        return Err(cli::misuse("a spectrum is of one --field"));
    }
    let of = |line: &_, signal: &mads_core::signal::Signal| {
        (
            Spectrum::of(line, &ALL_TIME, signal, args.window, &Cancel::default()),
            signal.calibration.unit.clone(),
        )
    };
    let lines = args.measure.each_line(common, of)?;
    let [(name, (spectrum, unit))] = &lines[..] else {
        let names = text::list(lines.iter().map(|(name, _)| name), 3);
        anyhow::bail!(
            "a spectrum is of one sender, and there are {names}. Choose one with `where` in a signals file"
        );
    };
    let spectrum = spectrum.as_ref().with_context(|| {
        format!(
            "{name} has no {} samples in a row, each later than the last",
            Spectrum::FEWEST_SAMPLES
        )
    })?;
    if spectrum.gaps > 0 {
        cli::complain(&format!(
            "{name} has {}. The stretches between are averaged.",
            counted(spectrum.gaps, "gap")
        ));
    }
    if spectrum.filled > 0 {
        cli::complain(&format!(
            "{name} lacks {}, filled in from the neighbours.",
            counted(spectrum.filled, "single sample")
        ));
    }
    if spectrum.is_resampled {
        cli::complain(&format!(
            "{name} is unevenly sampled, so its high frequencies read low."
        ));
    }
    if common.json {
        let hz = Vec::from_iter(spectrum.bins().map(|[hz, _]| hz));
        return Ok(super::say(
            json!({"hz": hz, "amplitude": spectrum.amplitudes, "peaks": spectrum.peaks}),
        )?);
    }
    let peaks = counted(spectrum.peaks.len(), "peak");
    let segments = counted(spectrum.segments, "segment");
    super::say(format!(
        "{name}: {peaks}, in bins of {:.4} Hz from {segments}",
        spectrum.resolution
    ))?;
    for peak in &spectrum.peaks {
        super::say(format!("{:>14.4} Hz  {:.5e} {unit}", peak.hz, peak.amplitude).trim_end())?;
    }
    Ok(())
}
