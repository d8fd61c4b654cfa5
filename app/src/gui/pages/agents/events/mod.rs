//! When agents started, stopped and spoke up, as lanes and as a list.

mod happening;
mod lanes;

use eframe::egui::{RichText, ScrollArea, Ui, vec2};
pub use happening::{Happening, happenings};
use mads_core::admin::Contact;
use mads_core::store::SourceId;
use mads_core::text::{counted, excerpt};

use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, PlotsIntent, Selected};
use crate::gui::model::layout::TimeView;
use crate::gui::model::sources::{OpenSource, Sources};
use crate::gui::parts::chooser::chooser_ui;
use crate::units;

#[derive(Clone, Copy)]
pub struct EventsInputs<'a> {
    pub sources: &'a Sources,
    pub broker: &'a BrokerModel,
    /// The run that is chosen on the page. With none, the source is chosen here.
    pub run: Option<&'a OpenSource>,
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
    /// Returns the agent whose event was clicked.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: EventsInputs<'_>,
        intents: &mut Vec<Intent>,
    ) -> Option<String> {
        let source = inputs.run.or_else(|| self.source_ui(ui, inputs));
        let mut events = happenings(source, inputs.sources, inputs.broker);
        let title = inputs
            .run
            .map_or("Events".to_owned(), |it| format!("Events of {}", it.name()));
        widgets::sides(
            ui,
            |ui| {
                if events.iter().any(Happening::is_epoch) {
                    ui.checkbox(&mut self.hides_epochs, "Leave out the usual epochs");
                }
            },
            |ui| widgets::cell(ui, RichText::new(title).font(theme::bold(13.5))),
        );
        if self.hides_epochs {
            events.retain(|it| !it.is_epoch());
        }
        match source {
            Some(source) if !events.is_empty() => {
                return events_ui(ui, source, &events, inputs, intents);
            }
            _ if inputs.run.is_some() => widgets::empty(
                ui,
                icons::FLAG,
                "A run's epochs, warnings and errors appear here.",
            ),
            _ => widgets::empty(
                ui,
                icons::FLAG,
                "No agent has reported yet. Start-ups, shutdowns, losses, errors and markers appear here.",
            ),
        }
        None
    }

    fn source_ui<'a>(&mut self, ui: &mut Ui, inputs: EventsInputs<'a>) -> Option<&'a OpenSource> {
        let sources = inputs.sources;
        let has_events = |source: &&OpenSource| {
            let history = sources.history.source(&source.id);
            source.is_broker() || history.is_some_and(|it| !it.events().is_empty())
        };
        let offered = Vec::from_iter(sources.iter().filter(has_events));
        let mut wanted = self
            .chosen
            .iter()
            .chain(inputs.selected.map(|it| &it.source));
        let usual = wanted
            .find_map(|id| offered.iter().find(|it| it.id == *id))
            .or(offered.first())?;
        let shown = chooser_ui(ui, "Events of", &offered, usual);
        if shown.id != usual.id {
            self.chosen = Some(shown.id.clone());
        }
        Some(shown)
    }
}

fn events_ui(
    ui: &mut Ui,
    open: &OpenSource,
    events: &[Happening<'_>],
    inputs: EventsInputs<'_>,
    intents: &mut Vec<Intent>,
) -> Option<String> {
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
    let until = match events.last() {
        Some(last) if open.has_ended() => last.at,
        _ => known_until,
    };
    lanes::lanes_ui(ui, events, until);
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
    let show = |event: &Happening<'_>| {
        let mut time = time.clone();
        if let Some(at) = event.simulated_at {
            time.mark_simulated(at);
        } else {
            time.freeze(
                &timeline,
                (event.at + time.seconds(&timeline) / 2.0).min(end),
            );
            time.cursors = Some((timeline.clone(), [event.at; 2]));
        }
        Intent::from(PlotsIntent::GoTo(time))
    };
    let mut clicked = None;
    let area = ScrollArea::vertical()
        .auto_shrink(false)
        .min_scrolled_height(0.0);
    area.show_rows(ui, ROW_HEIGHT, events.len(), |ui, range| {
        for event in events.iter().rev().skip(range.start).take(range.len()) {
            let name = format!(
                "Show on the plots: {} of {}",
                excerpt(event.kind, 60),
                excerpt(event.agent, 60)
            );
            let (to_plots, is_clicked) = widgets::sides(
                ui,
                |ui| widgets::icon_button(ui, icons::CHART_LINE, &name),
                |ui| event_ui(ui, event, end),
            );
            if to_plots.clicked() {
                intents.push(show(event));
            }
            if is_clicked {
                clicked = Some(event.agent.to_owned());
            }
        }
    });
    clicked
}

/// Returns whether it was clicked.
fn event_ui(ui: &mut Ui, event: &Happening<'_>, end: f64) -> bool {
    let (icon, colour) = event.look(ui.visuals());
    let [agent, kind, detail] =
        [event.agent, event.kind, event.detail].map(|text| excerpt(text, 300));
    let atoms = (
        RichText::new(units::dated_time(event.at, end))
            .monospace()
            .weak(),
        RichText::new(icon).color(colour),
        eframe::egui::AtomExt::atom_shrink(format!("{agent}: {kind}  {detail}"), true),
        eframe::egui::Atom::grow(),
    );
    let button = eframe::egui::Button::selectable(false, atoms)
        .gap(7.0)
        .truncate()
        .min_size(vec2(ui.available_width(), ROW_HEIGHT));
    let place = if event.host.is_empty() {
        String::new()
    } else {
        format!(" on {}", excerpt(event.host, 60))
    };
    let whole = format!("{agent}{place}: {kind} {detail}");
    let button = ui.add(button).accessible_name(whole.trim_end());
    button.on_hover_text(whole).clicked()
}
