//! Topics whose names begin alike.

use eframe::egui::{Label, Ui};
use mads_core::settings::{Edit, Fix, Overlap};
use mads_core::text::{self, excerpt};
use mads_core::topic::{Subscription, Syntax};

use super::{TesterInputs, marks};
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::Intent;

const MAX_LISTED: usize = 30;

pub fn overlaps_ui(
    ui: &mut Ui,
    overlaps: &[Overlap],
    inputs: TesterInputs<'_>,
    intents: &mut Vec<Intent>,
) {
    widgets::section(ui, "Overlapping names");
    widgets::hint(
        ui,
        if overlaps.is_empty() {
            "None: no topic's name begins with another's."
        } else {
            "A subscription matches by its beginning, so one to the shorter name catches the \
             longer too."
        },
    );
    for overlap in overlaps.iter().take(MAX_LISTED) {
        widgets::card(ui, |ui| overlap_ui(ui, overlap, inputs, intents));
    }
    if overlaps.len() > MAX_LISTED {
        ui.weak(format!("… and {} more", overlaps.len() - MAX_LISTED));
    }
}

fn overlap_ui(
    ui: &mut Ui,
    Overlap {
        short,
        long,
        wrongly_reached,
        ..
    }: &Overlap,
    inputs: TesterInputs<'_>,
    intents: &mut Vec<Intent>,
) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let subscription = Subscription::new(Syntax::Prefix, short);
    ui.horizontal(|ui| {
        widgets::tone_icon(
            ui,
            if wrongly_reached.is_empty() {
                Tone::Info
            } else {
                Tone::Warning
            },
        );
        marks::topic_ui(ui, short, &subscription);
        ui.weak("also catches");
        marks::topic_ui(ui, long, &subscription);
    });
    if wrongly_reached.is_empty() {
        widgets::hint(ui, "So far, no agent gets a wrong topic because of this.");
        return;
    }
    let (agents, shown) = (text::list(wrongly_reached, 6), excerpt(short, 60));
    ui.add(
        Label::new(format!(
            "{} reaches {agents}, which asked only for {shown}.",
            excerpt(long, 60)
        ))
        .wrap(),
    );
    if long
        .strip_prefix(short.as_str())
        .is_some_and(|rest| rest.starts_with('/'))
    {
        widgets::hint(
            ui,
            "It is one level below. If you do not want it, you must rename it.",
        );
        return;
    }
    widgets::hint(
        ui,
        format!(
            "Rename one of the two, or subscribe to {shown}/#, which needs MADS 2.4.1 or later."
        ),
    );
    if let Some(settings) = inputs
        .draft
        .settings()
        .ok()
        .filter(|_| inputs.broker.rights.edit)
    {
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            for agent in wrongly_reached.iter().take(6) {
                if widgets::button(
                    ui,
                    icons::WRENCH,
                    &format!("Subscribe {} to {shown}/#", excerpt(agent, 40)),
                )
                .clicked()
                {
                    intents.push(Edit::Fix(Fix::exact_subscription(settings, agent, short)).into());
                }
            }
        });
    }
}
