//! How far a run has come, in three lines.

use eframe::egui::{ProgressBar, RichText, Ui};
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
    let label = widgets::cell(
        ui,
        RichText::new(format!("{} {headline}", tone.icon())).color(colour),
    );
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
        widgets::cell(ui, RichText::new(detail).weak());
    }
}

fn detail(OpenRun { source, run, now }: OpenRun<'_>) -> String {
    let awaited = text::list(run.awaited(), 3);
    let mut parts: Vec<String> = Vec::new();
    match (&run.failure, run.epoch()) {
        (Some(failure), _) => return excerpt(&failure.description, 600),
        (None, Some(epoch)) if run.state() == RunState::Running => {
            let is_heard = source.is_live() && matches!(source.link, Link::Up { .. });
            if !is_heard {
                parts.push(
                    if source.is_live() {
                        "Not heard now."
                    } else {
                        "The recording ends here."
                    }
                    .to_owned(),
                );
            }
            parts.extend(
                run.seconds_left(now)
                    .filter(|_| is_heard)
                    .map(|left| format!("{} left.", units::duration(left.round()))),
            );
            let waited = units::duration(now - epoch.heard_at);
            match (run.is_held_up(now), awaited.as_str()) {
                (true, "") => parts.push(format!("Held up for {waited}.")),
                (true, _) => parts.push(format!("Held up for {waited} by {awaited}.")),
                (false, "") => {}
                (false, _) => parts.push(format!("Waiting for {awaited}.")),
            }
        }
        (None, _) => parts.push(format!(
            "It ended at {}.",
            units::local_time(run.last_at, "%H:%M:%S")
        )),
    }
    parts.join(" ")
}
