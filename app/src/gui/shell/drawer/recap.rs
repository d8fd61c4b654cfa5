//! "Since you last looked", above the problems.

use eframe::egui::{Atom, AtomExt as _, Button, RichText, Ui, vec2};
use mads_core::text::counted;
use mads_core::topic::is_reserved;

use super::alarms::showing;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::alarms::{RecapItem, ShownRecap};
use crate::gui::model::intent::{AlarmsIntent, Intent, PlotsIntent, Subject};
use crate::gui::model::session::Session;
use crate::units;

/// Each costs the layout of its text in every frame.
const MAX_SHOWN: usize = 200;
const MAX_TOPICS: usize = 4;
const DATE: &str = "%a %b %e %H:%M:%S";

pub(super) fn recap_ui(
    ui: &mut Ui,
    recap: &ShownRecap,
    session: &Session,
    intents: &mut Vec<Intent>,
) {
    widgets::card(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let close = |ui: &mut Ui| widgets::button(ui, icons::CHECK, "Done").clicked();
        let (is_closed, ()) = widgets::sides(ui, close, |ui| heading_ui(ui, recap));
        if is_closed {
            intents.push(AlarmsIntent::CloseRecap.into());
        }
        ui.add_space(2.0);
        for item in recap.items.iter().take(MAX_SHOWN) {
            item_ui(ui, item, session, intents);
        }
        if recap.items.is_empty() {
            widgets::hint(ui, "Nothing has happened.");
        } else if recap.items.len() > MAX_SHOWN {
            widgets::hint(
                ui,
                format!("{} more are left out.", recap.items.len() - MAX_SHOWN),
            );
        }
        if recap.items.iter().any(|it| !has_evidence(it, session)) {
            ui.add_space(4.0);
            let text = if session.broker.status.journal.is_some() {
                "Some of these have no plot, since the journal does not reach back so far."
            } else {
                "The broker keeps no journal, so there are no plots of that time. The Broker page \
                 turns it on."
            };
            widgets::hint(ui, text);
        }
    });
}

fn heading_ui(ui: &mut Ui, recap: &ShownRecap) {
    if recap.is_since_last_look {
        widgets::heading(ui, "Since you last looked");
        let time = units::local_time(recap.since, "on %a %b %-d at %H:%M");
        widgets::cell(ui, RichText::new(time).weak());
    } else {
        widgets::heading(ui, "In the last seven days");
    }
}

fn item_ui(ui: &mut Ui, item: &RecapItem, session: &Session, intents: &mut Vec<Intent>) {
    let tone = Tone::from(item.severity);
    let date = units::local_time(item.at, DATE);
    let mut text = item.text.clone();
    if item.earlier > 0 {
        text += &format!(" It came {} before.", counted(item.earlier, "time"));
    }
    let has_evidence = has_evidence(item, session);
    let atoms = (
        RichText::new(tone.icon())
            .size(15.0)
            .color(tone.colour(ui.visuals())),
        RichText::new(&date).monospace().size(11.5).weak(),
        RichText::new(&text).atom_shrink(true),
        Atom::grow(),
        RichText::new(if has_evidence { icons::CHART_LINE } else { "" }).size(14.0),
    );
    let row = Button::selectable(false, atoms)
        .truncate()
        .gap(6.0)
        .min_size(vec2(ui.available_width(), widgets::ROW_HEIGHT));
    let row = ui.add(row).accessible_name(format!("{date}: {text}"));
    if has_evidence {
        text += "\nClick for its plot.";
    }
    if row.on_hover_text(text).clicked() {
        intents.extend(evidence_of(item, session));
    }
}

fn has_evidence(item: &RecapItem, session: &Session) -> bool {
    session.has_plots_of(item.at) || item.recording.is_some()
}

/// Without a journal, an alarm's own recording is all that there is.
fn evidence_of(item: &RecapItem, session: &Session) -> Option<Intent> {
    if !session.has_plots_of(item.at) {
        return Some(AlarmsIntent::OpenRecording(item.recording.clone()?).into());
    }
    if item.alarm.is_some() {
        return Some(showing(item.at, item.alarm.as_deref(), session));
    }
    let mut subjects = Vec::from_iter(item.topics.iter().cloned().map(Subject::Topic));
    if subjects.is_empty() && session.plots.own_layout().of_series().next().is_none() {
        subjects = any_topics(session);
    }
    Some(
        PlotsIntent::ShowPast {
            at: item.at,
            subjects,
        }
        .into(),
    )
}

/// For what concerns the whole network, when nothing is plotted.
fn any_topics(session: &Session) -> Vec<Subject> {
    let kept = session
        .broker
        .status
        .journal
        .iter()
        .flat_map(|it| &it.topics);
    let topics = kept
        .map(|it| &it.topic)
        .filter(|it| !is_reserved(&it.to_string()));
    topics
        .take(MAX_TOPICS)
        .cloned()
        .map(Subject::Topic)
        .collect()
}
