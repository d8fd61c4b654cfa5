//! Runs and exchanges: a row for each, and the components or the queues of the chosen one.

mod closed;
mod components;
mod keeping;
mod progress;
mod queues;
mod row;

use eframe::egui::{RichText, ScrollArea, Ui};
pub use keeping::{keep_intent, keep_ui};
use mads_core::simulation::file_stem;
use mads_core::store::SourceId;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{FileIntent, Intent, Purpose};
use crate::gui::model::session::Session;
use crate::gui::model::sources::{OpenRun, OpenSource, Sources};
use crate::gui::parts::chooser::chooser_ui;

#[derive(Default)]
pub struct RunsView {
    chosen: Option<SourceId>,
    shows_queues: bool,
    component: Option<String>,
}

/// Whether any source is a run, or announces runs.
pub fn has_runs(session: &Session) -> bool {
    let sources = &session.sources;
    sources.runs().next().is_some()
        || sources
            .iter()
            .any(|it| it.is_run() || session.runs.choices(&it.id).is_some())
}

/// The exchanges and the recorded runs. Those that only announce runs come last.
pub fn listed_sources(sources: &Sources) -> Vec<&OpenSource> {
    let is_listed = |it: &&OpenSource| it.bound().is_some() || sources.run_of(it).is_some();
    let mut listed = Vec::from_iter(sources.iter().filter(is_listed));
    listed.sort_by_key(|it| sources.is_management(it));
    listed
}

/// Asks for a file, under the run's name.
pub fn export_intent(run: OpenRun<'_>) -> Intent {
    let name = format!("{}.csv", file_stem(run.name()));
    FileIntent::Browse(Purpose::ExportRun(name, run.source.id.clone())).into()
}

impl RunsView {
    pub fn chosen<'a>(&self, sources: &'a Sources) -> Option<&'a OpenSource> {
        let clicked = self.chosen.as_ref().and_then(|id| sources.get(id));
        clicked.or_else(|| listed_sources(sources).first().copied())
    }

    pub fn choose_component(&mut self, name: String) {
        self.component = Some(name);
        self.shows_queues = false;
    }

    /// Returns whether a row was clicked.
    pub fn table_ui(&mut self, ui: &mut Ui, session: &Session, intents: &mut Vec<Intent>) -> bool {
        let sources = &session.sources;
        let chosen = self.chosen(sources).map(|it| &it.id);
        let platforms = Vec::from_iter(
            sources
                .iter()
                .filter_map(|it| Some((it, session.runs.choices(&it.id)?))),
        );
        let mut was_clicked = false;
        let area = ScrollArea::vertical()
            .id_salt("runs")
            .auto_shrink(false)
            .min_scrolled_height(0.0);
        area.follow_focus(ui, |ui| {
            widgets::heading(ui, "Runs");
            for (platform, choices) in &platforms {
                ui.push_id(("choices", &platform.id), |ui| {
                    keeping::choices_ui(ui, &platform.id, choices, intents)
                });
            }
            for source in listed_sources(sources) {
                let is_chosen = chosen == Some(&source.id);
                let row = |ui: &mut Ui| row::row_ui(ui, source, session, is_chosen, intents);
                if ui.push_id(&source.id, row).inner {
                    self.chosen = Some(source.id.clone());
                    was_clicked = true;
                }
            }
            for (platform, _) in &platforms {
                ui.push_id(("server", &platform.id), |ui| {
                    closed::on_server_ui(ui, platform, sources, intents)
                });
            }
            closed::recorded_ui(ui, &session.runs.recorded, sources, intents);
        });
        was_clicked
    }

    pub fn details_ui(&mut self, ui: &mut Ui, sources: &Sources, intents: &mut Vec<Intent>) {
        let Some(source) = self.chosen(sources) else {
            return;
        };
        let run = sources.run_of(source);
        widgets::sides(
            ui,
            |ui| {
                if let Some(run) = run
                    && widgets::button(ui, icons::TABLE, "Export the results…").clicked()
                {
                    intents.push(export_intent(run));
                }
            },
            |ui| widgets::cell(ui, RichText::new(source.name()).heading()),
        );
        let Some(run) = run else {
            widgets::heading(ui, "Queues");
            return queues::queues_ui(ui, source);
        };
        if let Some(gaps) = run.gaps() {
            widgets::statement(
                ui,
                Tone::Info,
                &format!("This is only a part of the run: {gaps}."),
            );
        }
        if source.is_live() {
            widgets::tabs(
                ui,
                &mut self.shows_queues,
                &[(false, "Components"), (true, "Queues")],
            );
        }
        if source.is_live() && self.shows_queues {
            queues::queues_ui(ui, source);
        } else {
            components::components_ui(ui, run, &mut self.component);
        }
    }

    /// The whole table, where no exchange has runs.
    pub fn queues_ui(&mut self, ui: &mut Ui, sources: &Sources) {
        let Some(usual) = self.chosen(sources) else {
            return;
        };
        let source = chooser_ui(ui, "Show", &listed_sources(sources), usual);
        if source.id != usual.id {
            self.chosen = Some(source.id.clone());
        }
        widgets::heading(ui, &format!("Queues of {}", source.name()));
        queues::queues_ui(ui, source);
    }
}
