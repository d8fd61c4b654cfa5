//! The Routing pane: agents and topics as a graph.

mod canvas;
mod graph;
mod status;

use eframe::egui::{Popup, RichText, Ui};
use graph::{Graph, Layout, export};
use mads_core::settings::Draft;
use mads_core::store::SourceId;
use mads_core::text;
use status::Status;

use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{FileIntent, Intent};
use crate::gui::model::sources::{OpenSource, Sources, queues_unknown};
use crate::gui::parts::chooser::chooser_ui;

#[derive(Clone, Copy)]
pub struct RoutingInputs<'a> {
    pub broker: &'a BrokerModel,
    pub draft: &'a Draft,
    pub sources: &'a Sources,
}

#[derive(Default)]
pub struct RoutingView {
    filter: String,
    source: Option<SourceId>,
    /// The source, the second and the filter that `graph` is of, if it is of an exchange.
    exchange_from: Option<(SourceId, u64, String)>,
    /// The user prefers the automatic layout to the positions in the file.
    ignores_positions: bool,
    /// The revision of the settings, that of the live topics, and the filter that `graph` is of.
    made_from: Option<(u64, u64, String)>,
    graph: Graph,
    /// The positions that `layout` follows, one for each node; none if it is automatic.
    positions: Option<Vec<Option<[f32; 2]>>>,
    has_positions: bool,
    layout: Layout,
    canvas: canvas::Canvas,
}

impl RoutingView {
    pub fn ui(&mut self, ui: &mut Ui, inputs: RoutingInputs<'_>, intents: &mut Vec<Intent>) {
        let sources = inputs.sources;
        let is_exchange = |it: &OpenSource| it.bound().is_some() || sources.run_of(it).is_some();
        let offered = Vec::from_iter(
            sources
                .iter()
                .enumerate()
                .filter(|(place, it)| *place == 0 || is_exchange(it))
                .map(|(_, it)| it),
        );
        let known = offered
            .iter()
            .copied()
            .find(|it| self.source.as_ref() == Some(&it.id));
        let Some(usual) = known.or(offered
            .iter()
            .copied()
            .min_by_key(|it| sources.is_management(it)))
        else {
            return;
        };
        let source = chooser_ui(ui, "Routing of", &offered, usual);
        if source.id != usual.id {
            (self.source, self.canvas) = (Some(source.id.clone()), canvas::Canvas::default());
        }
        let statuses = if is_exchange(source) {
            self.rebuild_exchange(source, sources);
            status::of_exchange(&self.graph, source, sources)
        } else {
            self.rebuild(inputs);
            status::of_nodes(&self.graph, inputs)
        };
        ui.horizontal(|ui| {
            widgets::text_field(ui, &mut self.filter, "Filter the graph", "Filter", 150.0);
            if self.has_positions {
                let mut follows = !self.ignores_positions;
                let help = "Place agents where MADS's editor has, by the #@ comments in the file";
                if ui
                    .checkbox(&mut follows, "Saved positions")
                    .on_hover_text(help)
                    .changed()
                {
                    (self.ignores_positions, self.made_from) = (!follows, None);
                }
            }
            widgets::right_aligned(ui, |ui| {
                self.export_ui(ui, &statuses, intents);
                if widgets::button(ui, icons::CORNERS_OUT, "Fit")
                    .on_hover_text("Show the whole graph")
                    .clicked()
                {
                    self.canvas = canvas::Canvas::default();
                }
                let help = if source.is_broker() {
                    "Drag a topic onto an agent to subscribe it. The wheel zooms."
                } else {
                    "The wheel zooms."
                };
                ui.with_layout(
                    eframe::egui::Layout::left_to_right(eframe::egui::Align::Center),
                    |ui| widgets::cell(ui, RichText::new(help).small().weak()),
                );
            });
        });
        let mut remarks = Vec::from_iter(
            (!self.graph.catch_alls.is_empty()).then(|| export::caption(&self.graph)),
        );
        if self.graph.edges.iter().any(|edge| edge.is_accidental) {
            remarks.push(
                "A dashed line is a topic that arrives only because its name begins like another."
                    .to_owned(),
            );
        }
        if self.graph.left_out > 0 {
            remarks.push(format!(
                "{} more do not fit: use the filter.",
                text::count(self.graph.left_out as u64)
            ));
        }
        if source.bound().is_some() && !source.survey().is_some_and(Result::is_ok) {
            remarks.push(queues_unknown(
                source.survey().and_then(|it| it.as_ref().err()),
            ));
        }
        if !remarks.is_empty() {
            widgets::hint(ui, remarks.join(" "));
        }
        if self.graph.nodes.is_empty() {
            return widgets::empty(
                ui,
                icons::FLOW_ARROW,
                if source.is_broker() {
                    "Nothing to draw. Add agents in the Settings, or clear the filter."
                } else {
                    "Nothing to draw: no message has come, or none fits the filter."
                },
            );
        }
        ui.ctx().request_repaint_after_secs(1.0);
        let shown = canvas::Shown {
            graph: &self.graph,
            layout: &self.layout,
            statuses: &statuses,
            source,
        };
        self.canvas.ui(ui, shown, inputs, intents);
    }

    /// The layout is made again only if the graph itself has changed.
    fn rebuild(&mut self, inputs: RoutingInputs<'_>) {
        let made_from = Some((
            inputs.draft.revision(),
            inputs.sources.live_topics.revision,
            self.filter.clone(),
        ));
        if self.made_from == made_from {
            return;
        }
        (self.made_from, self.exchange_from) = (made_from, None);
        let graph = Graph::of(
            inputs.draft.routing(),
            &inputs.sources.live_topics.names,
            &self.filter,
        );
        let saved = |name: &str| inputs.draft.settings().ok()?.position_of(name);
        let positions: Vec<Option<[f32; 2]>> = graph
            .nodes
            .iter()
            .map(|node| saved(&node.name).filter(|_| node.is_agent()))
            .collect();
        self.has_positions = positions.iter().any(Option::is_some);
        let positions = Some(positions).filter(|_| self.has_positions && !self.ignores_positions);
        if (&graph.nodes, &graph.edges, &positions)
            != (&self.graph.nodes, &self.graph.edges, &self.positions)
        {
            self.layout = if positions.is_some() {
                Layout::from_positions(&graph, saved)
            } else {
                Layout::automatic(&graph)
            };
        }
        (self.graph, self.positions) = (graph, positions);
    }

    fn rebuild_exchange(&mut self, source: &OpenSource, sources: &Sources) {
        let made_from = Some((
            source.id.clone(),
            sources.uptime as u64,
            self.filter.clone(),
        ));
        if std::mem::replace(&mut self.exchange_from, made_from.clone()) != made_from {
            let graph = Graph::of_exchange(source, sources, &self.filter);
            if graph != self.graph {
                self.layout = Layout::automatic(&graph);
            }
            (
                self.graph,
                self.made_from,
                self.positions,
                self.has_positions,
            ) = (graph, None, None, false);
        }
    }

    fn export_ui(&self, ui: &mut Ui, statuses: &[Status], intents: &mut Vec<Intent>) {
        let notes =
            || -> Vec<String> { statuses.iter().map(|status| status.note.clone()).collect() };
        let menu = widgets::button(ui, icons::CARET_DOWN, "Export");
        Popup::menu(&menu).show(|ui| {
            if ui.button("As SVG…").clicked() {
                intents.push(
                    FileIntent::save_text(
                        "routing.svg",
                        export::svg(&self.graph, &self.layout, &notes()),
                    )
                    .into(),
                );
            }
            if ui.button("As DOT…").clicked() {
                intents.push(
                    FileIntent::save_text("routing.dot", export::dot(&self.graph, &notes())).into(),
                );
            }
        });
    }
}
