//! The button that records a source, and the banner for a recording with gaps.

use eframe::egui::{Button, RichText, Ui};
use mads_core::text::counted;

use super::{Recorders, RecordingIntent, Running};
use crate::gui::features::sources::OpenSource;
use crate::gui::intent::Intent;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{format, icons};
use crate::gui::shell::{Banner, FileIntent, Purpose};
use crate::units;

/// The button that starts and stops recording a source.
pub fn record_ui(
    ui: &mut Ui,
    source: &OpenSource,
    recorders: &Recorders,
    is_small: bool,
    intents: &mut Vec<Intent>,
) {
    let red = palette(ui.visuals()).error;
    let of = if is_small {
        format!(" {}", source.name())
    } else {
        String::new()
    };
    let button = |icon: &str, text: String| {
        if is_small {
            Button::new(RichText::new(icon).color(red)).frame_when_inactive(false)
        } else {
            Button::new((RichText::new(icon).color(red), text))
                .gap(6.0)
                .min_size([86.0, 0.0].into())
        }
    };
    let Some(running) = recorders.get(&source.id) else {
        let button = ui
            .add(button(icons::RECORD, "Record".into()))
            .accessible_name(format!("Record{of}"));
        if button
            .on_hover_text("Record the messages in a bag file")
            .clicked()
        {
            intents.push(record_intent(source));
        }
        return;
    };
    ui.ctx().request_repaint_after_secs(1.0);
    let seconds = (mads_core::uptime() - running.started_at) as u64;
    let button = button(icons::STOP, format!("{}:{:02}", seconds / 60, seconds % 60));
    let button = ui
        .add(button.fill(palette(ui.visuals()).tint(red)))
        .accessible_name(format!("Stop recording{of}"));
    let help = format!(
        "Stop recording. {} has {} ({}).",
        format::file_name(&running.path),
        counted(running.status.messages as usize, "message"),
        units::bytes(running.status.bytes as f64)
    );
    if button.on_hover_text(help).clicked() {
        intents.push(RecordingIntent::Stop(source.id.clone()).into());
    }
}

/// Asks for a file, under a name that tells the time.
pub fn record_intent(source: &OpenSource) -> Intent {
    let name = super::file_name_for(source) + ".bag";
    FileIntent::Browse(Purpose::Record(name, source.id.clone())).into()
}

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
