//! How far a run has come, and who holds it up.

use eframe::egui::{Label, ProgressBar, RichText, Ui};
use mads_core::simulation::RunState;
use mads_core::source::Link;
use mads_core::text::{self, excerpt};

use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::widgets;
use crate::gui::model::sources::OpenRun;
use crate::units;

pub fn progress_ui(ui: &mut Ui, open: OpenRun<'_>) {
    let OpenRun { run, now, .. } = open;
    let epoch = run.epoch().map(|it| it.number);
    let tone = match run.state() {
        RunState::Failed => Tone::Error,
        RunState::Running if run.is_held_up(now) => Tone::Warning,
        RunState::Finished if run.is_complete() => Tone::Good,
        RunState::Running | RunState::Finished => Tone::Info,
    };
    let colour = tone.colour(ui.visuals());
    let headline = excerpt(&run.to_string(), 120);
    let label = ui
        .add(Label::new(RichText::new(format!("{} {headline}", tone.icon())).color(colour)).wrap());
    widgets::spoken_as(label, format!("{}. {headline}", open.name()));
    if let Some((epoch, planned)) = epoch.zip(run.planned_epochs) {
        ui.scope(|ui| {
            ui.visuals_mut().extreme_bg_color = palette(ui.visuals()).line;
            ui.add(
                ProgressBar::new(epoch as f32 / planned.max(1) as f32)
                    .desired_height(4.0)
                    .fill(colour),
            );
        });
    }
    let detail = detail(open);
    if !detail.is_empty() {
        ui.add(Label::new(detail).wrap());
    }
}

fn detail(OpenRun { source, run, now }: OpenRun<'_>) -> String {
    if let Some(failure) = &run.failure {
        return excerpt(&failure.description, 600);
    }
    if run.state() != RunState::Running {
        return units::local_time(run.last_at, "It ended at %H:%M:%S.");
    }
    let mut parts = Vec::new();
    match &source.link {
        _ if !source.is_live() => parts.push("The recording ends here.".to_owned()),
        Link::Up { .. } => {
            if let Some(left) = run.seconds_left(now) {
                parts.push(format!("{} left.", units::duration(left.round())));
            }
        }
        Link::Ended(reason) => parts.push(format!("Ended: {reason}.")),
        _ => parts.push("Not heard now.".to_owned()),
    }
    if let Some(epoch) = run.epoch() {
        let awaited = text::list(run.awaited(), 3);
        let waited = units::duration(now - epoch.heard_at);
        match (run.is_held_up(now), awaited.as_str()) {
            (true, "") => parts.push(format!("Held up for {waited}.")),
            (true, _) => parts.push(format!("Held up for {waited} by {awaited}.")),
            (false, "") => {}
            (false, _) => parts.push(format!("Waiting for {awaited}.")),
        }
    }
    parts.join(" ")
}
