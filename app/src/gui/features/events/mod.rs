//! The Events pane: when agents started, stopped and spoke up, as lanes and as a list.

mod happening;
mod lanes;

use eframe::egui::{RichText, ScrollArea, Ui, vec2};
pub use happening::{Happening, happenings};
use mads_core::admin::Contact;
use mads_core::text::{counted, excerpt};

use crate::gui::features::broker::BrokerModel;
use crate::gui::features::message::Selected;
use crate::gui::features::plots::{PlotsIntent, TimeView};
use crate::gui::features::sources::Sources;
use crate::gui::intent::Intent;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{icons, widgets};
use crate::units;

pub fn events_ui(
    ui: &mut Ui,
    sources: &Sources,
    broker: &BrokerModel,
    selected: Option<&Selected>,
    time: &TimeView,
    intents: &mut Vec<Intent>,
) {
    let history = &sources.history;
    let selected = selected.and_then(|selected| sources.get(&selected.source));
    let source = selected.or(sources.first());
    let events = happenings(source, sources, broker);
    let Some(open) = source.filter(|_| !events.is_empty()) else {
        let sentence = "No agent has reported yet. Start-ups, shutdowns, losses, errors and markers appear here.";
        return widgets::empty(ui, icons::FLAG, sentence);
    };
    if sources.are_several() {
        widgets::heading(ui, &open.name());
    }
    let (timeline, present) = sources.present(&open.id);
    let end = open
        .playback()
        .map_or(present, |playback| *playback.span.end());
    let known_until = if let Contact::Stale { since, .. } = broker.contact {
        since
    } else {
        end
    };
    lanes::lanes_ui(ui, &events, known_until);
    let dropped = history.source(&open.id).map_or(0, |it| it.dropped_events());
    if dropped > 0 {
        let count = counted(dropped as usize, "older event");
        widgets::hint(ui, format!("{count} removed, to make room."));
    }
    if open.is_live() {
        ui.ctx()
            .request_repaint_after_secs((10.0 - sources.now % 10.0) as f32);
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        ROW_HEIGHT,
        events.len(),
        |ui, range| {
            for event in events.iter().rev().skip(range.start).take(range.len()) {
                if event_ui(ui, event) {
                    let mut time = time.clone();
                    time.freeze(
                        &timeline,
                        (event.at + time.seconds(&timeline) / 2.0).min(end),
                    );
                    time.cursors = Some((timeline.clone(), [event.at; 2]));
                    intents.push(PlotsIntent::GoTo(time).into());
                }
            }
        },
    );
}

/// Returns whether it was clicked.
fn event_ui(ui: &mut Ui, event: &Happening<'_>) -> bool {
    let (icon, colour) = event.look(ui.visuals());
    let [agent, kind, detail] =
        [event.agent, event.kind, event.detail].map(|text| excerpt(text, 300));
    let atoms = (
        RichText::new(units::local_time(event.at, "%H:%M:%S"))
            .monospace()
            .weak(),
        RichText::new(icon).color(colour),
        eframe::egui::AtomExt::atom_shrink(format!("{agent}: {kind}  {detail}"), true),
        eframe::egui::Atom::grow(),
    );
    let button = eframe::egui::Button::selectable(false, atoms)
        .truncate()
        .min_size(vec2(ui.available_width(), ROW_HEIGHT));
    let whole = format!("{agent} on {}: {kind} {detail}", excerpt(event.host, 60));
    let button = ui.add(button).accessible_name(whole.trim_end());
    button
        .on_hover_text(format!("{whole}\nClick to see that moment in the plots."))
        .clicked()
}
