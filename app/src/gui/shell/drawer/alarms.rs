//! The list of alarms, the alarms among the problems, and their banner.

use eframe::egui::{RichText, ScrollArea, Ui};
use mads_core::alarm::{BlindSpan, Episode, OpenAlarm};
use mads_core::text::excerpt;

use super::webhook::webhook_row_ui;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::alarms::wording::{blindness, length, moment, time_of_day};
use crate::gui::model::alarms::{AlarmsModel, Listed, Runner};
use crate::gui::model::intent::{
    AlarmsIntent, Banner, Dialog, Intent, Pane, PlotsIntent, ShellIntent, SignalsIntent,
};
use crate::gui::model::session::Session;

/// `corner_ui` draws at the right of the heading.
pub fn alarms_ui(
    ui: &mut Ui,
    session: &Session,
    corner_ui: impl FnOnce(&mut Ui, &mut Vec<Intent>),
    intents: &mut Vec<Intent>,
) {
    let model = &session.alarms;
    let unacknowledged = model.episodes().iter().rfind(|it| !it.is_acknowledged);
    let buttons = |ui: &mut Ui| {
        corner_ui(ui, intents);
        if widgets::button_if(
            ui,
            unacknowledged.is_some(),
            icons::CHECK,
            "Acknowledge all",
        )
        .clicked()
        {
            intents
                .extend(unacknowledged.map(|it| AlarmsIntent::Acknowledge(None, it.number).into()));
        }
        if widgets::button(ui, icons::PLUS, "Alarm…").clicked() {
            intents.push(ShellIntent::Open(Dialog::Alarm(None)).into());
        }
    };
    widgets::sides(ui, buttons, |ui| widgets::heading(ui, "Alarms"));
    let signals = session.signals.signals();
    ScrollArea::vertical()
        .auto_shrink(false)
        .follow_focus(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let open = model.status().open();
            for alarm in model.list(signals) {
                row(ui, (alarm.name, alarm.is_editable), |ui| {
                    let own = open.iter().filter(|it| it.latest.alarm == alarm.name);
                    let worst = own.min_by_key(|it| it.latest.cleared_at.is_some());
                    rule_ui(ui, &alarm, worst, model, intents)
                });
            }
            if let Some(summary) = session.broker.alarms() {
                webhook_row_ui(ui, &summary.webhook, intents);
            }
            if model.list(signals).next().is_none() && model.episodes().is_empty() {
                let text = "Right-click a plot at the level that you want to be warned of. An alarm \
                            runs whether it is plotted or not.";
                widgets::empty(ui, icons::BELL, text);
            }
            history_ui(ui, session, intents);
        });
}

/// The raisings and the blind spans, the latest first.
fn history_ui(ui: &mut Ui, session: &Session, intents: &mut Vec<Intent>) {
    let model = &session.alarms;
    let mut episodes = model.episodes().iter().rev().peekable();
    let mut spans = model
        .status()
        .blind_spans
        .iter()
        .enumerate()
        .rev()
        .peekable();
    if episodes.peek().is_some() || spans.peek().is_some() {
        widgets::section(ui, "History");
    }
    loop {
        let raised_at = episodes
            .peek()
            .map_or(f64::NEG_INFINITY, |it| it.arrived_at);
        if let Some((place, span)) = spans.next_if(|(_, it)| it.from >= raised_at) {
            row(ui, ("blind", place), |ui| {
                blind_span_ui(ui, span, session, intents)
            });
        } else if let Some(episode) = episodes.next() {
            row(ui, episode.number, |ui| {
                episode_ui(ui, episode, session, intents)
            });
        } else {
            break;
        }
    }
}

fn blind_span_ui(ui: &mut Ui, span: &BlindSpan, session: &Session, intents: &mut Vec<Intent>) {
    let now = session.sources.now;
    let text = blindness(span);
    widgets::sides(
        ui,
        |ui| {
            if session.has_plots_of(span.from)
                && widgets::icon_button(ui, icons::CHART_LINE, "Show the blind span on the plots")
                    .clicked()
            {
                intents.push(showing(span.from, span.alarm.as_deref(), session));
            }
        },
        |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            ui.label(
                RichText::new(time_of_day(span.from, now))
                    .monospace()
                    .size(11.5)
                    .weak(),
            );
            widgets::cell(ui, RichText::new(text).weak());
        },
    );
}

/// A row that is out of view only takes its room.
fn row(ui: &mut Ui, id: impl std::hash::Hash + std::fmt::Debug, add: impl FnOnce(&mut Ui)) {
    if ui
        .clip_rect()
        .y_range()
        .expand(widgets::ROW_HEIGHT)
        .contains(ui.cursor().top())
    {
        ui.push_id(id, add);
    } else {
        ui.add_space(widgets::ROW_HEIGHT);
    }
}

fn rule_ui(
    ui: &mut Ui,
    alarm: &Listed<'_>,
    open: Option<&OpenAlarm<'_>>,
    model: &AlarmsModel,
    intents: &mut Vec<Intent>,
) {
    let Listed { name, rule, .. } = *alarm;
    let blindness = model.status().blind.get(name);
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let mut button = |icon, verb: &str| {
            let label = format!("{verb} the alarm {name}");
            let hint = "It is in the broker's signals, and this window uses others";
            let button = widgets::icon_button_if(ui, alarm.is_editable, icon, &label);
            button.on_disabled_hover_text(hint).clicked()
        };
        if button(icons::TRASH, "Remove") {
            intents.push(SignalsIntent::RemoveAlarm(name.to_owned()).into());
        }
        if button(icons::PENCIL_SIMPLE, "Edit") {
            intents.push(ShellIntent::Open(Dialog::Alarm(Some(name.to_owned()))).into());
        }
        ui.add_space(4.0);
        runner_ui(ui, alarm, model);
    };
    widgets::sides(ui, buttons, |ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        let (tone, state) = match open {
            Some(open) if open.latest.cleared_at.is_none() => (Tone::Error, "is raised"),
            _ if blindness.is_some() => (Tone::Warning, "is blind"),
            Some(_) => (Tone::Warning, "was raised"),
            None if alarm.runner.is_none() => (Tone::Info, "is starting"),
            None => (Tone::Good, "is quiet"),
        };
        widgets::spoken_as(widgets::tone_icon(ui, tone), format!("{name} {state}"))
            .on_hover_text(format!("It {state}"));
        ui.label(excerpt(name, 24));
        let detail = match blindness {
            Some(blindness) => RichText::new(format!("Blind: {}", blindness.cause))
                .color(palette(ui.visuals()).warning),
            None => RichText::new(excerpt(&rule.describe(), 200)).weak(),
        };
        widgets::cell(ui, detail.small());
    });
}

fn runner_ui(ui: &mut Ui, alarm: &Listed<'_>, model: &AlarmsModel) {
    let (place, meaning) = match alarm.runner {
        None => return,
        Some(Runner::Broker) => ("in the broker", "It runs for as long as the broker does."),
        Some(Runner::Window) if model.stands_in_for(alarm.name) => (
            "in this window",
            "It is the broker's, which does not say now that it runs it. Only the broker publishes \
             its changes.",
        ),
        Some(Runner::Window) => ("in this window", "It stops when this window closes."),
    };
    let label = ui.label(RichText::new(place).small().weak());
    widgets::spoken_as(label, format!("{} runs {place}", alarm.name)).on_hover_text(meaning);
    ui.add_space(6.0);
}

fn episode_ui(ui: &mut Ui, episode: &Episode, session: &Session, intents: &mut Vec<Intent>) {
    widgets::sides(
        ui,
        |ui| evidence_ui(ui, episode, session, false, intents),
        |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            let colour = if episode.is_acknowledged {
                palette(ui.visuals()).weak
            } else {
                palette(ui.visuals()).error
            };
            ui.label(
                RichText::new(moment(episode, session.sources.now))
                    .monospace()
                    .size(11.5)
                    .color(colour),
            );
            widgets::cell(ui, format!("{}, {}", episode.title(), length(episode)))
                .on_hover_text(&episode.cause);
        },
    );
}

/// The buttons that show what happened, drawn from the right.
fn evidence_ui(
    ui: &mut Ui,
    episode: &Episode,
    session: &Session,
    has_room: bool,
    intents: &mut Vec<Intent>,
) {
    ui.spacing_mut().item_spacing.x = if has_room { 4.0 } else { 0.0 };
    let mut button = |is_enabled: bool, icon: &str, name: &str| {
        if has_room {
            widgets::button_if(ui, is_enabled, icon, name)
        } else {
            widgets::icon_button_if(ui, is_enabled, icon, name)
        }
    };
    if let Some(path) = &episode.recording {
        let open = button(
            !session.alarms.status().recording.contains(path),
            icons::FILM_STRIP,
            "Open its recording",
        );
        intents.extend(
            open.on_disabled_hover_text("It is still being recorded")
                .clicked()
                .then(|| AlarmsIntent::OpenRecording(path.clone()).into()),
        );
    }
    let at = episode.began_at();
    if session.has_plots_of(at) && button(true, icons::CHART_LINE, "Show on the plots").clicked() {
        intents.push(showing(at, Some(&episode.alarm), session));
    }
}

/// Goes to that time on the plots of an alarm's signals.
pub(super) fn showing(at: f64, alarm: Option<&str>, session: &Session) -> Intent {
    let subjects_of = |name| session.alarms.subjects_of(name, session.signals.signals());
    let subjects = alarm.map(subjects_of).unwrap_or_default();
    PlotsIntent::ShowPast { at, subjects }.into()
}

fn acknowledgement(episode: &Episode) -> Intent {
    AlarmsIntent::Acknowledge(Some(episode.alarm.clone()), episode.number).into()
}

/// The buttons of an open alarm in the list of problems, drawn from the right.
pub fn open_alarm_buttons_ui(
    ui: &mut Ui,
    number: u64,
    session: &Session,
    intents: &mut Vec<Intent>,
) {
    let Some(episode) = session
        .alarms
        .episodes()
        .iter()
        .rfind(|it| it.number == number)
    else {
        return;
    };
    if !episode.is_acknowledged && widgets::button(ui, icons::CHECK, "Acknowledge").clicked() {
        intents.push(acknowledgement(episode));
    }
    evidence_ui(ui, episode, session, true, intents);
}

/// For the latest alarm that waits to be acknowledged.
pub fn alarm_banner(model: &AlarmsModel, now: f64) -> Option<Banner> {
    let mut open = model.status().open().into_iter();
    let latest = open.find(|it| it.unacknowledged > 0)?.latest;
    Some(Banner::new(
        Tone::Error,
        format!(
            "{}, at {}, {}.",
            latest.headline(),
            moment(latest, now),
            length(latest)
        ),
        [
            ("Details", ShellIntent::Show(Pane::Problems).into()),
            ("Acknowledge", acknowledgement(latest)),
        ],
    ))
}
