//! Topics whose names begin alike.

use eframe::egui::{Label, RichText, Ui};
use mads_core::topic::{Overlap, Subscription, Syntax};

use super::marks;
use crate::gui::theme::Tone;
use crate::gui::{format, widgets};

const MAX_LISTED: usize = 30;

pub fn overlaps_ui(ui: &mut Ui, overlaps: &[Overlap]) {
    widgets::section(ui, "Overlapping names");
    widgets::hint(
        ui,
        if overlaps.is_empty() {
            "None: no topic's name begins with another's."
        } else {
            "A subscription matches by its beginning, so one to the shorter name catches the longer too."
        },
    );
    for overlap in overlaps.iter().take(MAX_LISTED) {
        widgets::card(ui, |ui| overlap_ui(ui, overlap));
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
    let (short, long): (String, String) = (format::excerpt(short, 60), format::excerpt(long, 60));
    if wrongly_reached.is_empty() {
        widgets::hint(ui, "No agent is misled by this so far.");
    } else {
        let agents: String = format::excerpt(&wrongly_reached.join(", "), 200);
        ui.add(
            Label::new(format!(
                "{long} reaches {agents}, which asked only for {short}."
            ))
            .wrap(),
        );
        ui.add(
            Label::new(
                RichText::new(format!(
                    "Rename one of the two, or subscribe to {short}/# (MADS 2.4.1 and later)."
                ))
                .weak(),
            )
            .wrap(),
        );
    }
}
