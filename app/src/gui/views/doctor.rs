//! The Doctor pane.

use eframe::egui::{RichText, ScrollArea, Ui};
use mads_core::health::{Check, Verdict};
use mads_core::text::counted;

use crate::gui::action::Action;
use crate::gui::focus::FollowFocus as _;
use crate::gui::state::Session;
use crate::gui::theme::Tone;
use crate::gui::{icons, widgets};
use crate::units;

pub fn doctor_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        if widgets::primary_button(
            ui,
            !session.is_examining,
            icons::STETHOSCOPE,
            "Run the checks",
        )
        .clicked()
        {
            actions.push(Action::RunDoctor);
        }
        if session.is_examining {
            ui.spinner();
        } else if let Some((at, checks)) = &session.checks {
            ui.label(summary(checks));
            ui.weak(units::local_time(*at, "at %H:%M:%S"));
        }
    });
    let Some((_, checks)) = &session.checks else {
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
                let tone: Tone = match check.verdict {
                    Verdict::Ok => Tone::Good,
                    Verdict::Warning => Tone::Warning,
                    _ => Tone::Error,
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
