//! News that must not be missed, under the toolbar.

use std::time::Duration;

use eframe::egui::{Frame, Margin, Panel, Ui};

use super::ShellIntent;
use crate::gui::effects::Tasks;
use crate::gui::features::broker::broker_banners;
use crate::gui::features::recording::recording_banners;
use crate::gui::features::sources::OpenSource;
use crate::gui::intent::Intent;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::session::Session;

/// A task that is done this soon is not worth a banner.
const QUICK_TASK: Duration = Duration::from_millis(400);

pub struct Banner {
    pub tone: Tone,
    pub text: String,
    pub buttons: Vec<(&'static str, Intent)>,
    can_dismiss: bool,
}

impl Banner {
    pub fn new<const N: usize>(
        tone: Tone,
        text: String,
        buttons: [(&'static str, Intent); N],
    ) -> Self {
        Self {
            tone,
            text,
            buttons: buttons.into(),
            can_dismiss: false,
        }
    }
}

pub fn banners_ui(
    ui: &mut Ui,
    session: Option<&Session>,
    tasks: &Tasks,
    notices: &[(Tone, String)],
    intents: &mut Vec<Intent>,
) {
    let mut banners = Vec::new();
    if let Some(Session {
        broker,
        recorders,
        sources,
        ..
    }) = session
    {
        banners.extend(broker_banners(broker));
        let problems = sources.iter().filter_map(OpenSource::problem);
        banners.extend(problems.map(|problem| Banner::new(Tone::Warning, problem, [])));
        banners.extend(recording_banners(recorders));
    }
    for (title, task) in tasks.shown() {
        ui.ctx().request_repaint_after_secs(0.2);
        if task.started_at.elapsed() > QUICK_TASK {
            let text = format!("{title}: {:.0} %", 100.0 * task.progress.share());
            banners.push(Banner::new(
                Tone::Info,
                text,
                [("Cancel", ShellIntent::CancelTask(task.id).into())],
            ));
        }
    }
    banners.extend(notices.iter().map(|(tone, text)| Banner {
        can_dismiss: true,
        ..Banner::new(*tone, text.clone(), [])
    }));
    if banners.is_empty() {
        return;
    }
    let margin = Margin {
        left: 8,
        right: 8,
        top: if session.is_some() { 0 } else { 8 },
        bottom: 7,
    };
    let frame = Frame::new()
        .fill(palette(ui.visuals()).frame)
        .inner_margin(margin);
    Panel::top("banners")
        .frame(frame)
        .show_separator_line(false)
        .show(ui, |ui| {
            for Banner {
                tone,
                text,
                buttons,
                can_dismiss,
            } in banners
            {
                widgets::notice(ui, tone, &text, |ui| {
                    if can_dismiss && widgets::icon_button(ui, icons::X, "Dismiss").clicked() {
                        intents.push(ShellIntent::DismissNotice(text.clone()).into());
                    }
                    intents.extend(widgets::notice_buttons(ui, buttons));
                });
            }
        });
}
