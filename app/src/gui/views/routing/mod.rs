//! The Routing pane: agents and topics as a graph.

mod canvas;
mod status;

use eframe::egui::{Popup, RichText, Ui};
use mads_core::text;
use status::Status;

use crate::gui::action::Action;
use crate::gui::graph::{Graph, Layout, export};
use crate::gui::state::{Session, State};
use crate::gui::{icons, widgets};

#[derive(Default)]
pub struct RoutingView {
    filter: String,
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
    pub fn ui(&mut self, ui: &mut Ui, state: &State, session: &Session, actions: &mut Vec<Action>) {
        self.rebuild(session);
        let statuses: Vec<Status> = status::of_nodes(&self.graph, state, session);
        ui.horizontal(|ui| {
            widgets::text_field(ui, &mut self.filter, "Filter the graph", "Filter", 150.0);
            if self.has_positions {
                let mut follows: bool = !self.ignores_positions;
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
                self.export_ui(ui, &statuses, actions);
                if widgets::button(ui, icons::CORNERS_OUT, "Fit")
                    .on_hover_text("Show the whole graph")
                    .clicked()
                {
                    self.canvas = canvas::Canvas::default();
                }
                let help = "Drag a topic onto an agent to subscribe it. The wheel zooms.";
                ui.with_layout(
                    eframe::egui::Layout::left_to_right(eframe::egui::Align::Center),
                    |ui| widgets::cell(ui, RichText::new(help).small().weak()),
                );
            });
        });
        let mut remarks: Vec<String> = Vec::from_iter(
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
        if !remarks.is_empty() {
            widgets::hint(ui, remarks.join(" "));
        }
        if self.graph.nodes.is_empty() {
            return widgets::empty(
                ui,
                icons::FLOW_ARROW,
                "Nothing to draw. Add agents in the Settings, or clear the filter.",
            );
        }
        ui.ctx().request_repaint_after_secs(1.0);
        self.canvas
            .ui(ui, &self.graph, &self.layout, &statuses, session, actions);
    }

    /// The layout is made again only if the graph itself has changed.
    fn rebuild(&mut self, session: &Session) {
        let inputs = Some((
            session.editor.revision(),
            session.live_topics.revision,
            self.filter.clone(),
        ));
        if self.made_from == inputs {
            return;
        }
        self.made_from = inputs;
        let graph = Graph::of(
            session.editor.routing(),
            &session.live_topics.names,
            &self.filter,
        );
        let saved = |name: &str| session.editor.settings().ok()?.position_of(name);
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

    fn export_ui(&self, ui: &mut Ui, statuses: &[Status], actions: &mut Vec<Action>) {
        let notes =
            || -> Vec<String> { statuses.iter().map(|status| status.note.clone()).collect() };
        let menu = widgets::button(ui, icons::CARET_DOWN, "Export");
        Popup::menu(&menu).show(|ui| {
            if ui.button("As SVG…").clicked() {
                actions.push(Action::save_text(
                    "routing.svg",
                    export::svg(&self.graph, &self.layout, &notes()),
                ));
            }
            if ui.button("As DOT…").clicked() {
                actions.push(Action::save_text(
                    "routing.dot",
                    export::dot(&self.graph, &notes()),
                ));
            }
        });
    }
}
