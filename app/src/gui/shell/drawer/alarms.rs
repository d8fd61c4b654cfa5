//! The list of alarms, the alarms among the problems, and their banner.

use eframe::egui::{RichText, ScrollArea, Ui};
use mads_core::alarm::{BlindSpan, Episode};
use mads_core::signal::{Blindness, Rule};
use mads_core::text::excerpt;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::alarms::wording::{length, moment, time_of_day};
use crate::gui::model::alarms::{AlarmsModel, OpenAlarm};
use crate::gui::model::intent::{
    AlarmsIntent, Banner, Dialog, Intent, Pane, PlotsIntent, SessionIntent, ShellIntent,
    SignalsIntent,
};
use crate::gui::model::layout::Timeline;
use crate::gui::model::plots::PlotsInputs;

/// `corner_ui` draws at the right of the heading.
pub fn alarms_ui(
    ui: &mut Ui,
    model: &AlarmsModel,
    inputs: PlotsInputs<'_>,
    corner_ui: impl FnOnce(&mut Ui, &mut Vec<Intent>),
    intents: &mut Vec<Intent>,
) {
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
    if inputs.signals.alarms.is_empty() && model.episodes().is_empty() {
        return widgets::empty(
            ui,
            icons::BELL,
            "Right-click a plot at the level that you want to be warned of. An alarm runs whether it is plotted or not.",
        );
    }
    ScrollArea::vertical()
        .auto_shrink(false)
        .follow_focus(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let open = model.open();
            for (name, rule) in &inputs.signals.alarms {
                row(ui, name, |ui| {
                    rule_ui(
                        ui,
                        name,
                        rule,
                        open.iter()
                            .filter(|it| it.latest.alarm == *name)
                            .min_by_key(|it| it.latest.cleared_at.is_some()),
                        model.status.blind.get(name),
                        intents,
                    )
                });
            }
            history_ui(ui, model, inputs, intents);
        });
}

/// The raisings and the blind spans, the latest first.
fn history_ui(
    ui: &mut Ui,
    model: &AlarmsModel,
    inputs: PlotsInputs<'_>,
    intents: &mut Vec<Intent>,
) {
    let mut episodes = model.episodes().iter().rev().peekable();
    let mut spans = model.status.blind_spans.iter().enumerate().rev().peekable();
    if episodes.peek().is_some() || spans.peek().is_some() {
        widgets::section(ui, "History");
    }
    loop {
        let raised_at = episodes
            .peek()
            .map_or(f64::NEG_INFINITY, |it| it.arrived_at);
        if let Some((place, span)) = spans.next_if(|(_, it)| it.from >= raised_at) {
            row(ui, ("blind", place), |ui| {
                blind_span_ui(ui, span, inputs.sources.now)
            });
        } else if let Some(episode) = episodes.next() {
            row(ui, episode.number, |ui| {
                episode_ui(ui, episode, model, inputs, intents)
            });
        } else {
            break;
        }
    }
}

fn blind_span_ui(ui: &mut Ui, span: &BlindSpan, now: f64) {
    let length = match span.to {
        Some(to) => format!("blind for {}", format::interval(to - span.from)),
        None => "still blind".to_owned(),
    };
    let text = format!(
        "{}, {length}: {}",
        span.alarm.as_deref().unwrap_or("All alarms"),
        span.cause
    );
    widgets::sides(
        ui,
        |_| {},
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
    name: &str,
    rule: &Rule,
    open: Option<&OpenAlarm<'_>>,
    blindness: Option<&Blindness>,
    intents: &mut Vec<Intent>,
) {
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        if widgets::icon_button(ui, icons::TRASH, &format!("Remove the alarm {name}")).clicked() {
            intents.push(SignalsIntent::RemoveAlarm(name.to_owned()).into());
        }
        if widgets::icon_button(ui, icons::PENCIL_SIMPLE, &format!("Edit the alarm {name}"))
            .clicked()
        {
            intents.push(ShellIntent::Open(Dialog::Alarm(Some(name.to_owned()))).into());
        }
    };
    widgets::sides(ui, buttons, |ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        let (tone, state) = match open {
            Some(open) if open.latest.cleared_at.is_none() => (Tone::Error, "is raised"),
            _ if blindness.is_some() => (Tone::Warning, "is blind"),
            Some(_) => (Tone::Warning, "was raised"),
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

fn episode_ui(
    ui: &mut Ui,
    episode: &Episode,
    model: &AlarmsModel,
    inputs: PlotsInputs<'_>,
    intents: &mut Vec<Intent>,
) {
    widgets::sides(
        ui,
        |ui| evidence_ui(ui, episode, model, inputs, false, intents),
        |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            let colour = if episode.is_acknowledged {
                palette(ui.visuals()).weak
            } else {
                palette(ui.visuals()).error
            };
            ui.label(
                RichText::new(moment(episode, inputs.sources.now))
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
    model: &AlarmsModel,
    inputs: PlotsInputs<'_>,
    has_room: bool,
    intents: &mut Vec<Intent>,
) {
    ui.spacing_mut().item_spacing.x = if has_room { 4.0 } else { 0.0 };
    let mut button = |is_enabled: bool, icon: &str, name: &str| match has_room {
        true => widgets::button_if(ui, is_enabled, icon, name),
        false => widgets::icon_button_if(ui, is_enabled, icon, name),
    };
    if let Some(path) = &episode.recording {
        let open = button(
            !model.status.recording.contains(path),
            icons::FILM_STRIP,
            "Open its recording",
        );
        intents.extend(
            open.on_disabled_hover_text("It is still being recorded")
                .clicked()
                .then(|| SessionIntent::OpenRecording(path.into()).into()),
        );
    }
    if episode.number > model.status.restored
        && button(true, icons::CHART_LINE, "Show on the plots").clicked()
    {
        let mut time = inputs.model.own_layout().time.clone();
        time.mark(
            &Timeline::Live,
            *episode.arrivals(inputs.sources.now).start(),
        );
        intents.extend([PlotsIntent::Visit(None), PlotsIntent::GoTo(time)].map(Intent::from));
    }
}

fn acknowledgement(episode: &Episode) -> Intent {
    AlarmsIntent::Acknowledge(Some(episode.alarm.clone()), episode.number).into()
}

/// The buttons of an open alarm in the list of problems, drawn from the right.
pub fn open_alarm_buttons_ui(
    ui: &mut Ui,
    number: u64,
    model: &AlarmsModel,
    inputs: PlotsInputs<'_>,
    intents: &mut Vec<Intent>,
) {
    let Some(episode) = model.episodes().iter().rfind(|it| it.number == number) else {
        return;
    };
    if !episode.is_acknowledged && widgets::button(ui, icons::CHECK, "Acknowledge").clicked() {
        intents.push(acknowledgement(episode));
    }
    evidence_ui(ui, episode, model, inputs, true, intents);
}

/// For the latest alarm that waits to be acknowledged.
pub fn alarm_banner(model: &AlarmsModel, now: f64) -> Option<Banner> {
    let open = model.open().into_iter().find(|it| it.unacknowledged > 0)?;
    let problem = open.problem(now);
    Some(Banner::new(
        problem.severity.into(),
        problem.message,
        [
            ("Details", ShellIntent::Show(Pane::Problems).into()),
            ("Acknowledge", acknowledgement(open.latest)),
        ],
    ))
}
