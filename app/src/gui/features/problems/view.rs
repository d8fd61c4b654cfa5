//! The Doctor pane.

use eframe::egui::{RichText, ScrollArea, Ui};
use mads_core::health::{Check, Verdict};
use mads_core::text::counted;

use super::{ProblemsIntent, ProblemsModel};
use crate::gui::intent::Intent;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::units;

pub fn doctor_ui(ui: &mut Ui, model: &ProblemsModel, intents: &mut Vec<Intent>) {
    ui.horizontal(|ui| {
        if widgets::primary_button(
            ui,
            !model.is_examining,
            icons::STETHOSCOPE,
            "Run the checks",
        )
        .clicked()
        {
            intents.push(ProblemsIntent::Examine.into());
        }
        if model.is_examining {
            ui.spinner();
        } else if let Some((at, checks)) = &model.checks {
            ui.label(summary(checks));
            ui.weak(units::local_time(*at, "at %H:%M:%S"));
        }
    });
    let Some((_, checks)) = &model.checks else {
        let sentence = "Agents cannot join? The checks look at the settings file, the ports, \
                        keys, attachments, rooms and this computer's limits, and change nothing.";
        return widgets::empty(ui, icons::STETHOSCOPE, sentence);
    };
    let mut worst_first: Vec<&Check> = checks.iter().collect();
    worst_first.sort_by_key(|check| std::cmp::Reverse(check.verdict));
    ui.add_space(4.0);
    ScrollArea::vertical()
        .auto_shrink(false)
        .follow_focus(ui, |ui| {
            for check in worst_first {
                let tone = match check.verdict {
                    Verdict::Ok => Tone::Good,
                    Verdict::Warning => Tone::Warning,
                    Verdict::Failed => Tone::Error,
                };
                ui.horizontal_top(|ui| {
                    widgets::column(ui, 78.0, |ui| ui.label(RichText::new(check.name).weak()));
                    widgets::statement(ui, tone, &check.message);
                });
            }
        });
}

fn summary(checks: &[Check]) -> String {
    let count = |verdict: Verdict| {
        checks
            .iter()
            .filter(|check| check.verdict == verdict)
            .count()
    };
    format!(
        "{} passed, {}, {} failed",
        count(Verdict::Ok),
        counted(count(Verdict::Warning), "warning"),
        count(Verdict::Failed)
    )
}
