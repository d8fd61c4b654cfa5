//! The banners for recordings with gaps.

use mads_core::text::counted;

use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::intent::Banner;
use crate::gui::model::recording::{Recorders, Running};
use crate::units;

pub fn recording_banners(recorders: &Recorders, now: f64) -> impl Iterator<Item = Banner> {
    let outages = recorders.iter().filter_map(move |(_, running)| {
        let lack = running.outages.describe(now)?;
        let tone = if running.outages.is_present() {
            Tone::Error
        } else {
            Tone::Warning
        };
        let name = format::file_name(&running.path);
        Some(Banner::new(
            tone,
            format!("The recording {name} {lack}"),
            [],
        ))
    });
    let with_gaps = recorders.iter().filter(|(_, it)| it.status.missing > 0);
    let gaps = with_gaps.map(|(_, Running { path, status, .. })| {
        let when = status
            .gap_at
            .map(|at| units::local_time(at, ", the latest before %H:%M:%S"));
        let text = format!(
            "{} lacks {}{}: the disk did not keep up.",
            format::file_name(path),
            counted(status.missing as usize, "message"),
            when.unwrap_or_default()
        );
        Banner::new(Tone::Error, text, [])
    });
    outages.chain(gaps)
}
