//! The button that records a source.

use eframe::egui::{Button, RichText, Ui};
use mads_core::text::counted;

use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, icons};
use crate::gui::model::intent::{FileIntent, Intent, Purpose, RecordingIntent};
use crate::gui::model::recording::Recorders;
use crate::gui::model::recording::file_name_for;
use crate::gui::model::sources::OpenSource;
use crate::units;

/// The button that starts and stops recording a source.
pub fn record_ui(
    ui: &mut Ui,
    source: &OpenSource,
    recorders: &Recorders,
    names_source: bool,
    intents: &mut Vec<Intent>,
) {
    let red = palette(ui.visuals()).error;
    let of = if names_source {
        format!(" {}", source.name())
    } else {
        String::new()
    };
    let button = |icon: &str, text: String| {
        Button::new((RichText::new(icon).color(red), text))
            .gap(6.0)
            .min_size([86.0, 0.0].into())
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
    let name = file_name_for(source) + ".bag";
    FileIntent::Browse(Purpose::Record(name, source.id.clone())).into()
}
