//! Topics whose names begin alike, and the ways to keep them apart.

use eframe::egui::{Button, Label, Ui};
use mads_core::health::Supply;
use mads_core::settings::{Edit, Fix, Overlap, Settings};
use mads_core::text::{self, excerpt};
use mads_core::topic::{Subscription, Syntax};

use super::marks;
use super::names::JudgedOverlap;
use super::receivers::restart_button;
use super::rows::more_ui;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::session::Session;

const MAX_LISTED: usize = 30;
const MAX_AGENTS: usize = 6;

/// Returns the topic whose receivers the user has asked for.
pub fn overlaps_ui(
    ui: &mut Ui,
    overlaps: &[JudgedOverlap],
    session: &Session,
    intents: &mut Vec<Intent>,
) -> Option<String> {
    widgets::heading(ui, "Overlapping names");
    let introduction = if overlaps.is_empty() {
        "None: no topic's name begins with another's."
    } else {
        "A subscription matches by its beginning, so one to the shorter name catches the longer \
         too."
    };
    widgets::hint(ui, introduction);
    let mut picked = None;
    for judged in overlaps.iter().take(MAX_LISTED) {
        widgets::card(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            title_ui(ui, judged);
            effects_ui(ui, judged, session, intents);
            let long = &judged.overlap.long;
            let question = format!("Who receives {}?", excerpt(long, 24));
            if ui.link(question).clicked() {
                picked = Some(long.clone());
            }
        });
    }
    more_ui(ui, overlaps.len(), MAX_LISTED);
    picked
}

fn title_ui(ui: &mut Ui, judged: &JudgedOverlap) {
    let Overlap { short, long, .. } = &judged.overlap;
    let subscription = Subscription::new(Syntax::Prefix, short);
    let tone = if judged.is_harmful() {
        Tone::Warning
    } else {
        Tone::Info
    };
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        widgets::tone_icon(ui, tone);
        marks::short_topic_ui(ui, short, &subscription, 0.3);
        ui.weak("also catches");
        marks::topic_ui(ui, long, &subscription);
    });
}

fn effects_ui(ui: &mut Ui, judged: &JudgedOverlap, session: &Session, intents: &mut Vec<Intent>) {
    let overlap = &judged.overlap;
    let short = excerpt(&overlap.short, 60);
    let long = excerpt(&overlap.long, 60);
    if judged.supply == Supply::Ended {
        widgets::hint(ui, format!("Nobody publishes {long} any more."));
        return;
    }
    if !judged.is_harmful() {
        widgets::hint(ui, "So far, no agent gets a wrong topic because of this.");
    }
    for (agent, answer) in judged.still_reached.iter().take(MAX_AGENTS) {
        let agent = excerpt(agent, 60);
        ui.add(Label::new(format!("{long} still reaches {agent}: it {answer}.")).wrap());
    }
    more_ui(ui, judged.still_reached.len(), MAX_AGENTS);
    let mut answers = judged.still_reached.iter().map(|(_, answer)| answer);
    if answers.any(|answer| answer.awaits_restart()) {
        restart_button(ui, &session.broker, intents);
    }
    if overlap.wrongly_reached.is_empty() {
        return;
    }
    let agents = text::list(&overlap.wrongly_reached, MAX_AGENTS);
    let text = format!("{long} reaches {agents}, which asked only for {short}.");
    ui.add(Label::new(text).wrap());
    match &judged.supply {
        Supply::UntilSavedAndRestarted(senders) => {
            let senders = text::list(senders, MAX_AGENTS);
            widgets::hint(
                ui,
                format!("That ends once you save and restart {senders}."),
            );
        }
        Supply::UntilRestarted(senders) => {
            let senders = text::list(senders, MAX_AGENTS);
            widgets::hint(ui, format!("That ends once you restart {senders}."));
            restart_button(ui, &session.broker, intents);
        }
        Supply::Lasting | Supply::Ended => {
            widgets::hint(ui, advice(judged));
            if let Ok(settings) = session.settings.draft.settings()
                && session.broker.rights.edit
            {
                fixes_ui(ui, judged, settings, intents);
            }
        }
    }
}

/// `name/#` still matches what is below the name.
fn is_one_level_below(overlap: &Overlap) -> bool {
    let rest = overlap.long.strip_prefix(&overlap.short);
    rest.is_some_and(|rest| rest.starts_with('/'))
}

fn advice(judged: &JudgedOverlap) -> String {
    if is_one_level_below(&judged.overlap) {
        "It is one level below. If you do not want it, you must rename it.".to_owned()
    } else if judged.without_wildcards.is_empty() {
        let short = excerpt(&judged.overlap.short, 60);
        format!(
            "Rename one of the two, or subscribe to {short}/#, which needs MADS 2.4.1 or later."
        )
    } else {
        let old = text::list(&judged.without_wildcards, MAX_AGENTS);
        format!("Rename one of the two. A wildcard would not work for {old}: it needs MADS 2.4.1.")
    }
}

fn fixes_ui(ui: &mut Ui, judged: &JudgedOverlap, settings: &Settings, intents: &mut Vec<Intent>) {
    let overlap = &judged.overlap;
    if let Some(fix) = &overlap.renaming
        && fix_button(ui, fix.label())
    {
        intents.push(Edit::Fix(fix.clone()).into());
    }
    if is_one_level_below(overlap) {
        return;
    }
    let agents = overlap.wrongly_reached.iter();
    let capable = agents.filter(|it| !judged.without_wildcards.contains(it));
    for agent in capable.take(MAX_AGENTS) {
        let short = excerpt(&overlap.short, 60);
        if fix_button(
            ui,
            &format!("Subscribe {} to {short}/#", excerpt(agent, 40)),
        ) {
            let fix = Fix::exact_subscription(settings, agent, &overlap.short);
            intents.push(Edit::Fix(fix).into());
        }
    }
}

fn fix_button(ui: &mut Ui, label: &str) -> bool {
    let button = Button::new(widgets::with_icon(icons::WRENCH, label)).wrap();
    ui.add(button).accessible_name(label).clicked()
}
