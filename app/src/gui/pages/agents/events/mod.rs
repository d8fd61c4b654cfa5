//! The Events pane: when agents started, stopped and spoke up, as lanes and as a list.

mod happening;
mod lanes;

use eframe::egui::{RichText, ScrollArea, Ui, vec2};
pub use happening::{Happening, happenings};
use mads_core::admin::Contact;
use mads_core::store::SourceId;
use mads_core::text::{counted, excerpt};

use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, PlotsIntent, Selected};
use crate::gui::model::layout::{TimeView, Timeline};
use crate::gui::model::sources::{OpenSource, Sources};
use crate::gui::parts::chooser::chooser_ui;
use crate::units;

#[derive(Clone, Copy)]
pub struct EventsInputs<'a> {
    pub sources: &'a Sources,
    pub broker: &'a BrokerModel,
    pub selected: Option<&'a Selected>,
    pub time: &'a TimeView,
}

#[derive(Default)]
pub struct EventsView {
    /// Until the user chooses here, the source is that of the selected topic.
    chosen: Option<SourceId>,
    hides_epochs: bool,
}

impl EventsView {
    pub fn ui(&mut self, ui: &mut Ui, inputs: EventsInputs<'_>, intents: &mut Vec<Intent>) {
        let EventsInputs {
            sources,
            broker,
            selected,
            ..
        } = inputs;
        let has_events = |it: &&OpenSource| {
            it.is_broker()
                || sources
                    .history
                    .source(&it.id)
                    .is_some_and(|it| !it.events().is_empty())
        };
        let offered = Vec::from_iter(sources.iter().filter(has_events));
        let find = |id: &SourceId| offered.iter().find(|it| it.id == *id);
        let usual = self
            .chosen
            .as_ref()
            .and_then(find)
            .or(selected.and_then(|it| find(&it.source)))
            .or(offered.first());
        let source = usual.map(|usual| chooser_ui(ui, "Events of", &offered, usual));
        if let Some(clicked) = source.filter(|it| Some(&it.id) != usual.map(|it| &it.id)) {
            self.chosen = Some(clicked.id.clone());
        }
        let mut events = happenings(source, sources, broker);
        if events.iter().any(Happening::is_epoch) {
            ui.checkbox(&mut self.hides_epochs, "Leave out the usual epochs");
            events.retain(|it| !(self.hides_epochs && it.is_epoch()));
        }
        match source.filter(|_| !events.is_empty()) {
            Some(open) => events_ui(ui, open, &events, inputs, intents),
            None => widgets::empty(
                ui,
                icons::FLAG,
                "No agent has reported yet. Start-ups, shutdowns, losses, errors and markers appear here.",
            ),
        }
    }
}

fn events_ui(
    ui: &mut Ui,
    open: &OpenSource,
    events: &[Happening<'_>],
    inputs: EventsInputs<'_>,
    intents: &mut Vec<Intent>,
) {
    let EventsInputs {
        sources,
        broker,
        time,
        ..
    } = inputs;
    let history = &sources.history;
    let (timeline, present) = sources.present(&open.id);
    let end = open
        .playback()
        .map_or(present, |playback| *playback.span.end());
    let known_until = if let Contact::Stale { since, .. } = broker.contact {
        since
    } else {
        end
    };
    // A run that has ended would shrink to a sliver of its lanes.
    let last = events.last().filter(|_| open.has_ended()).map(|it| it.at);
    lanes::lanes_ui(ui, events, last.unwrap_or(known_until));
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
                    if let Some(at) = event.simulated_at {
                        time = inputs.time.clone();
                        time.mark_simulated(Timeline::Stamps(open.id.clone()), at);
                    }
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
    let place = if event.host.is_empty() {
        String::new()
    } else {
        format!(" on {}", excerpt(event.host, 60))
    };
    let whole = format!("{agent}{place}: {kind} {detail}");
    let button = ui.add(button).accessible_name(whole.trim_end());
    button
        .on_hover_text(format!("{whole}\nClick to see that moment in the plots."))
        .clicked()
}
