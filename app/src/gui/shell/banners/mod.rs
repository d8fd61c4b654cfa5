//! News that must not be missed. It has a bar of its own, so that nothing moves when it comes.

mod broker;
mod recording;
mod sharing;

use std::cmp::Reverse;
use std::time::Duration;

use broker::{broker_banners, plain_text_banner};
use eframe::egui::{
    Align, Frame, Label, Layout, Margin, Panel, Popup, PopupCloseBehavior, RichText, ScrollArea,
    Ui, vec2,
};
use recording::recording_banners;
use sharing::sharing_banner;

use super::drawer::alarm_banner;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::effects::Tasks;
use crate::gui::model::intent::{Banner, Intent, ShellIntent};
use crate::gui::model::session::Session;
use crate::gui::model::sources::OpenSource;

/// A task that is done this soon is not worth a banner.
const QUICK_TASK: Duration = Duration::from_millis(400);

/// Room for two lines.
const HEIGHT: f32 = 34.0;

/// Shows the worst of what holds now, and the latest notice. A button lists them all.
pub fn banners_ui(
    ui: &mut Ui,
    session: Option<&Session>,
    tasks: &Tasks,
    notices: &[Banner],
    intents: &mut Vec<Intent>,
) {
    let states = states(ui, session, tasks);
    let all = || {
        states
            .iter()
            .map(|it| (it, false))
            .chain(notices.iter().rev().map(|it| (it, true)))
    };
    let mut shown: Vec<(&Banner, bool)> = all()
        .take(states.len().min(if notices.is_empty() { 2 } else { 1 }))
        .collect();
    shown.extend(notices.last().map(|it| (it, true)));
    let frame = Frame::new()
        .fill(palette(ui.visuals()).frame)
        .inner_margin(Margin {
            top: 0,
            ..Margin::symmetric(6, 4)
        });
    let bar = Panel::bottom("banners")
        .frame(frame)
        .resizable(false)
        .exact_size(HEIGHT + 4.0)
        .show_separator_line(false);
    bar.show(ui, |ui| {
        widgets::right_aligned(ui, |ui| {
            if shown.is_empty() {
                ui.label(RichText::new("F1: help").small().weak());
                return;
            }
            let button = match all().count() - shown.len() {
                0 => widgets::icon_button(ui, icons::CARET_UP, "Show the whole text"),
                more => widgets::button(ui, icons::CARET_UP, &format!("{more} more")),
            };
            let list = Popup::from_toggle_button_response(&button)
                .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
            list.width(640.0).show(|ui| {
                ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
                    for (banner, can_dismiss) in all() {
                        widgets::notice(ui, banner.tone, &banner.text, |ui| {
                            buttons_ui(ui, banner, can_dismiss, intents)
                        });
                    }
                });
            });
            let count = shown.len() as f32;
            let width =
                (ui.available_width() - (count - 1.0) * ui.spacing().item_spacing.x) / count;
            for &(banner, can_dismiss) in shown.iter().rev() {
                ui.allocate_ui(vec2(width, HEIGHT), |ui| {
                    banner_ui(ui, banner, can_dismiss, intents)
                });
            }
        });
    });
}

/// The worst first.
fn states(ui: &Ui, session: Option<&Session>, tasks: &Tasks) -> Vec<Banner> {
    let mut banners = Vec::new();
    if let Some(Session {
        alarms,
        broker,
        recorders,
        security,
        settings,
        signals,
        sources,
        ..
    }) = session
    {
        if security.is_on_trial() {
            let text = "Reconnecting with the new keys. If that fails, the broker goes back to \
                        plain text within a minute.";
            banners.push(Banner::new(Tone::Info, text.to_owned(), []));
        } else if let Some(banner) = sources.iter().find_map(plain_text_banner) {
            banners.push(banner);
        } else {
            banners.extend(broker_banners(broker, &settings.draft));
            let problems = sources.iter().filter_map(OpenSource::problem);
            banners.extend(problems.map(|problem| Banner::new(Tone::Warning, problem, [])));
        }
        banners.extend(recording_banners(recorders, sources.now));
        banners.extend(alarm_banner(alarms, sources.now));
        match signals.fault() {
            Some(fault) => banners.push(Banner::new(Tone::Error, fault, [])),
            None => banners.extend(sharing_banner(alarms)),
        }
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
    banners.sort_by_key(|it| Reverse((it.tone == Tone::Error, it.tone == Tone::Warning)));
    banners
}

fn banner_ui(ui: &mut Ui, banner: &Banner, can_dismiss: bool, intents: &mut Vec<Intent>) {
    let colours = palette(ui.visuals());
    let frame = Frame::new()
        .fill(colours.tint(banner.tone.colour(ui.visuals())))
        .corner_radius(6);
    frame.inner_margin(Margin::symmetric(8, 0)).show(ui, |ui| {
        ui.set_min_size(vec2(ui.available_width(), HEIGHT));
        buttons_ui(ui, banner, can_dismiss, intents);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            widgets::tone_icon(ui, banner.tone);
            let mut text =
                widgets::prose(ui, &banner.text, |part| part.size(12.5).color(colours.text));
            text.wrap.max_rows = 2;
            ui.add(Label::new(text).wrap().selectable(true));
        });
    });
}

/// Drawn from the right.
fn buttons_ui(ui: &mut Ui, banner: &Banner, can_dismiss: bool, intents: &mut Vec<Intent>) {
    if can_dismiss && widgets::icon_button(ui, icons::X, "Dismiss").clicked() {
        intents.push(ShellIntent::DismissNotice(banner.text.clone()).into());
    }
    intents.extend(widgets::notice_buttons(ui, banner.buttons.clone()));
}
