//! Agents and topics as a graph, on which the file is edited.

mod canvas;
mod graph;
mod joining;
mod overlaps;
mod paint;
mod renaming;
mod scene;
mod stage;
mod status;

use std::sync::Arc;

use canvas::{Canvas, Requests};
use eframe::egui::{Popup, RichText, Ui};
use graph::{Graph, Link, MAX_AGENTS, Node, Scope, export};
use mads_core::store::SourceId;
use mads_core::{broker, text};
use overlaps::OverlapCard;
use scene::Shown;
use status::Status;

use super::inputs::{Inputs, OverlapPlace};
use super::selection::{Action, Selection};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{FileIntent, Intent, MessageIntent, Pane, Selected, ShellIntent};
use crate::gui::model::sources::{OpenSource, Sources, queues_unknown};
use crate::gui::parts::chooser::chooser_ui;

/// The statuses, and the graph of a very large file, are made anew no more often than this.
const PERIOD_SECONDS: f64 = 0.25;

/// Which graph is wanted. When this changes, it is laid out afresh.
#[derive(Clone, PartialEq)]
struct Subject {
    source: SourceId,
    filter: String,
    ignores_positions: bool,
}

/// What the graph is made of. When this changes, its nodes stay in their places.
#[derive(PartialEq)]
enum Version {
    File {
        draft: u64,
        live_topics: u64,
        /// It matters only if not all agents can be drawn.
        selected: Option<String>,
    },
    /// The second in which the exchange was looked at.
    Exchange(u64),
}

#[derive(Default)]
pub struct GraphView {
    /// For when the page has no search of its own.
    filter: String,
    /// The topic whose receivers are lit.
    tested: String,
    source: Option<SourceId>,
    /// The user prefers the automatic layout to the positions in the file.
    ignores_positions: bool,
    has_positions: bool,
    made_from: Option<(Subject, Version)>,
    made_at: f64,
    graph: Graph,
    statuses: Vec<Status>,
    /// The broker's status that those are from, and when they were made.
    statuses_from: Option<(Arc<broker::Status>, f64)>,
    canvas: Canvas,
    overlap: OverlapCard,
}

impl GraphView {
    /// The source whose graph is drawn.
    pub fn source<'a>(&self, sources: &'a Sources) -> Option<&'a OpenSource> {
        let offered = offered(sources);
        let chosen = offered
            .iter()
            .find(|it| self.source.as_ref() == Some(&it.id));
        chosen
            .or(offered.iter().min_by_key(|it| sources.is_management(it)))
            .copied()
    }

    /// `found` are the sections that fit the page's search, if it has one.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        found: Option<&[String]>,
        actions: &mut Vec<Action>,
        intents: &mut Vec<Intent>,
    ) {
        let sources = &inputs.session.sources;
        let Some(usual) = self.source(sources) else {
            return;
        };
        let source = chooser_ui(ui, "Routing of", &offered(sources), usual);
        if source.id != usual.id {
            self.source = Some(source.id.clone());
        }
        let is_of_file = found.is_some() && !is_exchange(source, sources);
        self.rebuild(ui, inputs, source, found);
        self.refresh_statuses(inputs, source);
        ui.horizontal(|ui| {
            if found.is_none() {
                widgets::text_field(ui, &mut self.filter, "Filter the graph", "Filter", 150.0);
            } else if is_of_file {
                widgets::text_field(ui, &mut self.tested, "Test a topic", "Test a topic", 150.0)
                    .on_hover_text("Type a topic, and the agents that would receive it light up");
            }
            self.buttons_ui(ui, intents);
        });
        let mut lit = Vec::new();
        if is_of_file && !self.tested.trim().is_empty() {
            lit = self.test_ui(ui, inputs);
        } else {
            self.remarks_ui(ui, inputs, source, is_of_file, intents);
        }
        if is_of_file
            && inputs.overlaps_in == OverlapPlace::Card
            && !self.is_accident(inputs.selection)
        {
            self.overlap.ui(ui, inputs, intents);
        }
        let is_editable = is_of_file && inputs.is_editable;
        if self.graph.nodes.is_empty() {
            return nothing_ui(ui, inputs, is_editable, actions);
        }
        ui.ctx().request_repaint_after_secs(1.0);
        let shown = Shown {
            graph: &self.graph,
            statuses: &self.statuses,
            lit: &lit,
            is_of_file,
            is_editable,
        };
        self.canvas
            .ui(ui, shown, inputs, &mut Requests { actions, intents });
    }

    fn rebuild(
        &mut self,
        ui: &Ui,
        inputs: Inputs<'_>,
        source: &OpenSource,
        found: Option<&[String]>,
    ) {
        let sources = &inputs.session.sources;
        let routing = inputs.draft.routing();
        let is_large = routing.agents.len() > MAX_AGENTS;
        let subject = Subject {
            source: source.id.clone(),
            filter: match found {
                Some(_) => inputs.searched.to_owned(),
                None => self.filter.trim().to_lowercase(),
            },
            ignores_positions: self.ignores_positions,
        };
        // A topic or the background that is clicked keeps the agents that are on show.
        let on_show = self.graph.nodes.first().map(|it| it.name.as_str());
        let selected = inputs
            .selection
            .agent()
            .filter(|name| is_large && routing.agent(name).is_some())
            .or(on_show);
        let version = if is_exchange(source, sources) {
            Version::Exchange(sources.uptime as u64)
        } else {
            Version::File {
                draft: inputs.draft.revision(),
                live_topics: sources.live_topics.revision,
                selected: if is_large {
                    selected.map(str::to_owned)
                } else {
                    None
                },
            }
        };
        let is_same_subject = self
            .made_from
            .as_ref()
            .is_some_and(|(it, _)| *it == subject);
        if is_same_subject
            && self
                .made_from
                .as_ref()
                .is_some_and(|(_, it)| *it == version)
        {
            return;
        }
        if is_same_subject && is_large && sources.uptime - self.made_at < PERIOD_SECONDS {
            return ui.ctx().request_repaint_after_secs(PERIOD_SECONDS as f32);
        }
        let mut graph = if is_exchange(source, sources) {
            Graph::of_exchange(source, sources, &subject.filter)
        } else {
            let scope = Scope {
                filter: &subject.filter,
                found: found.unwrap_or_default(),
                selected,
            };
            Graph::of(routing, inputs.live_topics, scope)
        };
        self.read_positions(&mut graph, inputs);
        if !is_same_subject {
            self.canvas.stage.start(&graph, ui.available_size());
        } else if graph != self.graph {
            self.canvas.stage.follow(ui, &self.graph, &graph);
        }
        self.graph = graph;
        self.made_from = Some((subject, version));
        self.made_at = sources.uptime;
        self.statuses_from = None;
    }

    fn read_positions(&mut self, graph: &mut Graph, inputs: Inputs<'_>) {
        let Ok(settings) = inputs.draft.settings() else {
            return;
        };
        let agents = graph.nodes.iter().filter(|node| node.is_agent());
        let saved =
            agents.filter_map(|it| Some((it.name.clone(), settings.position_of(&it.name)?)));
        graph.positions = saved.collect();
        self.has_positions = !graph.positions.is_empty();
        if self.ignores_positions {
            graph.positions.clear();
        }
    }

    fn refresh_statuses(&mut self, inputs: Inputs<'_>, source: &OpenSource) {
        let broker = &inputs.session.broker;
        let sources = &inputs.session.sources;
        if let Some((status, at)) = &self.statuses_from
            && Arc::ptr_eq(status, &broker.status)
            && sources.uptime - at < PERIOD_SECONDS
        {
            return;
        }
        self.statuses_from = Some((broker.status.clone(), sources.uptime));
        self.statuses = if is_exchange(source, sources) {
            status::of_exchange(&self.graph, source, sources)
        } else {
            status::of_nodes(&self.graph, inputs.session)
        };
    }

    /// The form of such a line explains it, so the card does not.
    fn is_accident(&self, selection: &Selection) -> bool {
        let Selection::Line(line) = selection else {
            return false;
        };
        let ends = self.graph.ends_of(line);
        self.graph
            .edges
            .iter()
            .any(|it| it.link == Link::Accidental && Some((it.from, it.to)) == ends)
    }

    fn buttons_ui(&mut self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        widgets::right_aligned(ui, |ui| {
            self.export_ui(ui, intents);
            if widgets::button(ui, icons::CORNERS_OUT, "Fit")
                .on_hover_text("Tidy the graph, and show all of it")
                .clicked()
            {
                self.canvas.stage.fit(&self.graph);
            }
            if self.has_positions {
                let mut follows = !self.ignores_positions;
                let help = "Place agents where MADS's editor has, by the #@ comments in the file";
                ui.checkbox(&mut follows, "Saved positions")
                    .on_hover_text(help);
                self.ignores_positions = !follows;
            }
        });
    }

    fn export_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        let notes = || Vec::from_iter(self.statuses.iter().map(Status::note));
        let menu = widgets::button(ui, icons::CARET_DOWN, "Export");
        Popup::menu(&menu).show(|ui| {
            if ui.button("As SVG…").clicked() {
                let svg = export::svg(&self.graph, &self.canvas.stage.layout, &notes());
                intents.push(FileIntent::save_text("routing.svg", svg).into());
            }
            if ui.button("As DOT…").clicked() {
                let dot = export::dot(&self.graph, &notes());
                intents.push(FileIntent::save_text("routing.dot", dot).into());
            }
        });
    }

    /// Says who receives the topic that is typed. Returns whether each node is lit.
    fn test_ui(&self, ui: &mut Ui, inputs: Inputs<'_>) -> Vec<bool> {
        let topic = self.tested.trim();
        let agents = inputs.draft.routing().agents.iter();
        let receivers = Vec::from_iter(
            agents
                .filter(|it| it.receives(topic.as_bytes()))
                .map(|it| it.name.as_str()),
        );
        let shown = text::excerpt(topic, 40);
        let colours = palette(ui.visuals());
        let answer = if receivers.is_empty() {
            RichText::new(format!("In this file, no agent receives {shown}."))
                .color(colours.warning)
        } else {
            RichText::new(format!(
                "In this file, {shown} goes to {}.",
                text::list(&receivers, 6)
            ))
            .color(colours.good)
        };
        caption_row(ui, |ui| widgets::cell(ui, answer));
        let is_lit = |node: &Node| {
            if node.is_agent() {
                receivers.contains(&node.name.as_str())
            } else {
                node.name == topic
            }
        };
        self.graph.nodes.iter().map(is_lit).collect()
    }

    fn remarks_ui(
        &self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        source: &OpenSource,
        is_of_file: bool,
        intents: &mut Vec<Intent>,
    ) {
        let mut remarks = Vec::new();
        if self.canvas.is_joining() {
            remarks.push("Choose where the line ends. Escape cancels.".to_owned());
        }
        if self.graph.left_out > 0 {
            let count = text::count(self.graph.left_out as u64);
            remarks.push(format!("{count} more do not fit: search for them."));
        }
        if !self.graph.catch_alls.is_empty() {
            remarks.push(export::caption(&self.graph));
        }
        if remarks.is_empty() && is_of_file && inputs.is_editable && self.graph.nodes.len() > 2 {
            remarks.push("Drag from one agent to another to join them.".to_owned());
        }
        caption_row(ui, |ui| {
            // With no form beside the graph, this row leads on from what is selected.
            match inputs.selection {
                Selection::Topic(name)
                    if !is_of_file
                        && ui
                            .link(format!("Show the messages of {}", text::excerpt(name, 40)))
                            .clicked() =>
                {
                    let topic = Selected::new(&source.id, &name.as_str().into());
                    intents.push(MessageIntent::Select(topic).into());
                }
                Selection::Peer(name)
                    if ui
                        .link(format!("Show {} in its list", text::excerpt(name, 40)))
                        .clicked() =>
                {
                    intents.push(ShellIntent::Show(Pane::Agents).into());
                }
                _ => {}
            }
            widgets::cell(ui, RichText::new(remarks.join(" ")).weak())
        });
        if source.bound().is_some() && !source.survey().is_some_and(Result::is_ok) {
            widgets::hint(
                ui,
                queues_unknown(source.survey().and_then(|it| it.as_ref().err())),
            );
        }
    }
}

/// It is always one line high, so that the graph under it stays in place.
fn caption_row<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        ui.horizontal(add);
    });
}

fn nothing_ui(ui: &mut Ui, inputs: Inputs<'_>, is_editable: bool, actions: &mut Vec<Action>) {
    if !is_editable || !inputs.searched.is_empty() {
        return widgets::empty(
            ui,
            icons::FLOW_ARROW,
            "Nothing to draw: no message has come, or nothing fits the search.",
        );
    }
    widgets::empty(
        ui,
        icons::FLOW_ARROW,
        "This file has no agents yet. Each program that sends or receives messages is one.",
    );
    ui.vertical_centered(|ui| {
        if widgets::primary_button(ui, true, icons::PLUS, "Add the first agent").clicked() {
            actions.push(Action::NewAgent);
        }
    });
}

fn is_exchange(source: &OpenSource, sources: &Sources) -> bool {
    source.bound().is_some() || sources.run_of(source).is_some()
}

/// The first source, and each that has a graph of its own.
fn offered(sources: &Sources) -> Vec<&OpenSource> {
    let others = sources.iter().skip(1).filter(|it| is_exchange(it, sources));
    sources.first().into_iter().chain(others).collect()
}
