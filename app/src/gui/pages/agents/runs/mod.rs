//! The Agents pane for exchanges: a card for each, and beneath them the components or the queues
//! of the chosen one.

mod components;
mod list;
mod progress;
mod queues;

use eframe::egui::{Align, Button, Layout, RichText, ScrollArea, StrokeKind, Ui, vec2};
use list::run_list_ui;
pub use list::{keep_intent, keep_ui};
use mads_core::simulation::file_stem;
use mads_core::store::SourceId;
use mads_core::text::{counted, excerpt};
use progress::progress_ui;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::intent::{FileIntent, Intent, Purpose};
use crate::gui::model::runs::Runs;
use crate::gui::model::sources::{OpenRun, OpenSource, Sources};

const LEAST_CARD_WIDTH: f32 = 210.0;

const CARD_HEIGHT: f32 = 76.0;

#[derive(Clone, Copy)]
pub struct RunsInputs<'a> {
    pub runs: &'a Runs,
    pub sources: &'a Sources,
}

#[derive(Default)]
pub struct RunsView {
    /// In a session that has a broker too.
    shows_broker: bool,
    chosen: Option<SourceId>,
    shows_queues: bool,
    component: Option<String>,
}

impl RunsView {
    /// Returns whether the pane is its own. If not, it is for the broker's agents.
    pub fn ui(&mut self, ui: &mut Ui, inputs: RunsInputs<'_>, intents: &mut Vec<Intent>) -> bool {
        let RunsInputs { runs, sources } = inputs;
        let mut shown = Vec::from_iter(
            sources
                .iter()
                .filter(|it| it.bound().is_some() || sources.run_of(it).is_some()),
        );
        shown.sort_by_key(|it| sources.is_management(it));
        let Some(&first) = shown.first() else {
            return false;
        };
        if sources.first().is_some_and(OpenSource::is_broker) {
            ui.horizontal(|ui| {
                widgets::choice(
                    ui,
                    &mut self.shows_broker,
                    &[(true, "The broker's agents"), (false, "Exchanges and runs")],
                )
            });
            if self.shows_broker {
                return false;
            }
        }
        let chosen = shown
            .iter()
            .find(|it| self.chosen.as_ref() == Some(&it.id))
            .map_or(first, |it| it);
        self.cards_ui(ui, &shown, chosen, sources);
        let run = sources.run_of(chosen);
        if let Some(failure) = run.and_then(|it| it.run.failure.as_ref()) {
            let text = match &failure.component {
                Some(component) => format!("{component}: {}", failure.description),
                None => failure.description.clone(),
            };
            widgets::statement(ui, Tone::Error, &excerpt(&text, 300));
        }
        if let Some(gaps) = run.and_then(|it| it.gaps()) {
            widgets::statement(
                ui,
                Tone::Info,
                &format!("This is only a part of the run: {gaps}."),
            );
        }
        let is_platform = sources.is_management(chosen);
        let has_other_tab = run.is_some() || is_platform;
        widgets::sides(
            ui,
            |ui| {
                if let Some(run) = run
                    && widgets::button(ui, icons::TABLE, "Export the results…").clicked()
                {
                    intents.push(export_intent(run));
                }
            },
            |ui| match chosen.is_live() {
                true if has_other_tab => widgets::choice(
                    ui,
                    &mut self.shows_queues,
                    &[
                        (false, if run.is_some() { "Components" } else { "Runs" }),
                        (true, "Queues"),
                    ],
                ),
                true => widgets::heading(ui, "Queues"),
                false => widgets::heading(ui, "Components"),
            },
        );
        match run {
            _ if chosen.is_live() && (self.shows_queues || !has_other_tab) => {
                queues::queues_ui(ui, chosen)
            }
            Some(run) => components::components_ui(ui, run, &mut self.component),
            None => {
                _ = ScrollArea::vertical()
                    .id_salt("runs")
                    .follow_focus(ui, |ui| run_list_ui(ui, chosen, sources, runs, intents))
            }
        }
        true
    }

    fn cards_ui(
        &mut self,
        ui: &mut Ui,
        shown: &[&OpenSource],
        chosen: &OpenSource,
        sources: &Sources,
    ) {
        let area = ScrollArea::vertical()
            .id_salt("cards")
            .max_height(ui.available_height() * 0.4)
            .min_scrolled_height(0.0);
        area.auto_shrink([false, true]).follow_focus(ui, |ui| {
            let (room, gap) = (ui.available_width(), ui.spacing().item_spacing.x);
            let columns = ((room / LEAST_CARD_WIDTH) as usize).clamp(1, shown.len().max(2));
            let width = (room + gap) / columns as f32 - gap - 20.5;
            for row in shown.chunks(columns) {
                ui.horizontal_top(|ui| {
                    for source in row {
                        let card =
                            |ui: &mut Ui| card_ui(ui, source, sources, source.id == chosen.id);
                        let size = vec2(width + 20.0, CARD_HEIGHT);
                        if ui
                            .push_id(&source.id, |ui| {
                                ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), card)
                                    .inner
                            })
                            .inner
                        {
                            self.chosen = Some(source.id.clone());
                        }
                    }
                });
            }
        });
    }
}

/// Asks for a file, under the run's name.
pub fn export_intent(run: OpenRun<'_>) -> Intent {
    FileIntent::Browse(Purpose::ExportRun(
        format!("{}.csv", file_stem(run.name())),
        run.source.id.clone(),
    ))
    .into()
}

/// Returns whether it was clicked.
fn card_ui(ui: &mut Ui, source: &OpenSource, sources: &Sources, is_chosen: bool) -> bool {
    let run = sources.run_of(source);
    let name = run
        .as_ref()
        .map_or_else(|| source.name(), |it| it.name().to_owned());
    ui.style_mut().interaction.selectable_labels = false;
    let card = ui.scope_builder(
        eframe::egui::UiBuilder::new().sense(eframe::egui::Sense::CLICK),
        |ui| {
            widgets::card(ui, |ui| {
                ui.set_min_height(CARD_HEIGHT);
                ui.spacing_mut().item_spacing.y = 3.0;
                ui.spacing_mut().interact_size.y = 18.0;
                let title = Button::new(RichText::new(&name).font(theme::bold(13.5)))
                    .frame(false)
                    .truncate();
                let is_pressed = ui
                    .add(title)
                    .accessible_name(format!("Show {name}"))
                    .clicked();
                match run {
                    Some(run) => progress_ui(ui, run),
                    None => _ = widgets::hint(ui, summary(source, sources)),
                }
                is_pressed
            })
        },
    );
    if is_chosen {
        ui.painter().rect_stroke(
            card.response.rect,
            8,
            (1.5, palette(ui.visuals()).accent),
            StrokeKind::Inside,
        );
    }
    card.inner || card.response.clicked()
}

fn summary(source: &OpenSource, sources: &Sources) -> String {
    match queues::of(source) {
        _ if source.has_ended() => "It has ended.".to_owned(),
        _ if source.is_run() => "Nothing has been heard from this run yet.".to_owned(),
        _ if sources.is_management(source) => "Runs are announced here.".to_owned(),
        Ok(queues) => format!("{} bound to it.", counted(queues.len(), "queue")),
        Err(_) => "Its queues cannot be seen.".to_owned(),
    }
}
