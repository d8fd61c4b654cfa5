//! One frame of the graph: what is in view, and what stands out.

use eframe::egui::{Pos2, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo};

use super::super::selection::Selection;
use super::graph::{Edge, Graph, Layout, Link};
use super::paint::{Drawing, Emphasis, Path};
use super::status::Status;

/// How far from a line the pointer still counts as on it.
const REACH: f32 = 6.0;

#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub graph: &'a Graph,
    pub statuses: &'a [Status],
    /// For each node, whether it has the topic that is being tested. It is empty while none is.
    pub lit: &'a [bool],
    /// Whether the lines are those of the settings file, and so can be selected.
    pub is_of_file: bool,
    pub is_editable: bool,
}

pub struct NodeInView {
    pub index: usize,
    pub response: Response,
}

pub struct LineInView {
    pub edge: Edge,
    path: Path,
    /// A spot at its middle, which stands for it with the keyboard and for screen readers.
    pub handle: Option<Response>,
}

pub struct Scene<'a> {
    pub shown: Shown<'a>,
    pub nodes: Vec<NodeInView>,
    pub lines: Vec<LineInView>,
    /// The node under the pointer.
    pub pointed: Option<usize>,
    /// Among `lines`.
    pub pointed_line: Option<usize>,
    selected: Option<usize>,
    selected_ends: Option<(usize, usize)>,
}

impl<'a> Scene<'a> {
    /// Makes a control of each node and each line that is in view.
    pub fn new(
        ui: &Ui,
        canvas: &Response,
        shown: Shown<'a>,
        layout: &Layout,
        drawing: &Drawing<'_>,
        selection: &Selection,
    ) -> Self {
        let graph = shown.graph;
        let mut scene = Self {
            shown,
            nodes: Vec::new(),
            lines: Vec::new(),
            pointed: None,
            pointed_line: None,
            selected: graph.find(selection),
            selected_ends: match selection {
                Selection::Line(line) => graph.ends_of(line),
                _ => None,
            },
        };
        for (index, rect) in layout.nodes.iter().enumerate() {
            let place = (drawing.view * *rect).expand2(Vec2::X * 4.0);
            if place.intersects(canvas.rect) {
                scene.add_node(ui, canvas, index, place);
            }
        }
        for (index, edge) in graph.edges.iter().enumerate() {
            scene.add_line(
                ui,
                canvas,
                *edge,
                drawing.path(&layout.curves(graph, index)),
            );
        }
        for edge in scene.catch_all_edges() {
            scene.add_line(
                ui,
                canvas,
                edge,
                drawing.path(&layout.free_curves(edge.from, edge.to)),
            );
        }
        let pointed = scene.nodes.iter().find(|it| it.response.contains_pointer());
        scene.pointed = pointed.map(|it| it.index);
        if scene.pointed.is_none() && ui.rect_contains_pointer(canvas.rect) && shown.is_of_file {
            let pointer = ui.input(|input| input.pointer.latest_pos());
            scene.pointed_line = pointer.and_then(|it| scene.line_at(it));
        }
        scene
    }

    /// The node that has the focus.
    pub fn focused(&self) -> Option<usize> {
        self.nodes
            .iter()
            .find(|it| it.response.has_focus())
            .map(|it| it.index)
    }

    fn add_node(&mut self, ui: &Ui, canvas: &Response, index: usize, place: Rect) {
        let node = &self.shown.graph.nodes[index];
        let sense = if self.shown.is_editable {
            Sense::click_and_drag()
        } else {
            Sense::click()
        };
        let id = canvas.id.with((node.noun(), &node.name));
        let response = ui.interact(place.intersect(canvas.rect), id, sense);
        response.widget_info(|| {
            let is_lit = node.is_agent() && self.is_lit(index);
            let answer = if is_lit {
                ", gets the tested topic"
            } else {
                ""
            };
            let name = format!(
                "{} {}{}{answer}",
                node.label(),
                node.noun(),
                self.shown.statuses[index].spoken()
            );
            WidgetInfo::labeled(Role::Button, true, name)
        });
        self.nodes.push(NodeInView { index, response });
    }

    fn add_line(&mut self, ui: &Ui, canvas: &Response, edge: Edge, path: Option<Path>) {
        let Some(path) = path else { return };
        let graph = self.shown.graph;
        let mut handle = None;
        if self.shown.is_of_file && canvas.rect.contains(path.middle()) {
            let [from, to] = [edge.from, edge.to].map(|it| &graph.nodes[it]);
            let id = canvas.id.with((from.noun(), &from.name, &to.name));
            let spot = ui.interact(
                Rect::from_center_size(path.middle(), Vec2::splat(8.0)),
                id,
                Sense::click(),
            );
            spot.widget_info(|| {
                let how = match edge.link {
                    Link::Plain => "",
                    Link::Accidental => ", by accident",
                    Link::CatchAll => ", with all others",
                };
                let statuses = self.shown.statuses;
                let topic = &statuses[graph.topic_of(&edge)];
                let flow = if to.is_agent() && topic.flows_to(to, &statuses[edge.to]) {
                    ", flowing"
                } else {
                    ""
                };
                let name = format!(
                    "Line from {} {} to {}{how}{flow}",
                    from.noun(),
                    from.label(),
                    to.label()
                );
                WidgetInfo::labeled(Role::Button, true, name)
            });
            handle = Some(spot);
        }
        self.lines.push(LineInView { edge, path, handle });
    }

    /// These are drawn only for what is selected.
    fn catch_all_edges(&self) -> Vec<Edge> {
        let graph = self.shown.graph;
        match (self.selected, self.selected_ends) {
            (Some(node), _) => graph.catch_all_edges(node),
            (None, Some((from, to))) => {
                let mut edges = graph.catch_all_edges(from);
                edges.retain(|edge| (edge.from, edge.to) == (from, to));
                edges
            }
            (None, None) => Vec::new(),
        }
    }

    fn line_at(&self, pointer: Pos2) -> Option<usize> {
        let distances = self
            .lines
            .iter()
            .map(|it| it.path.distance_to(pointer))
            .enumerate();
        let (nearest, distance) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
        (distance <= REACH).then_some(nearest)
    }

    fn is_lit(&self, node: usize) -> bool {
        self.shown.lit.get(node) == Some(&true)
    }

    /// While a line is being made, the others are not faded, since it is to be seen among them.
    pub fn paint(&self, layout: &Layout, drawing: &Drawing<'_>, is_joining: bool) {
        let Shown {
            graph, statuses, ..
        } = self.shown;
        let is_testing = !self.shown.lit.is_empty();
        let mut publishers = vec![0_usize; graph.nodes.len()];
        for edge in &graph.edges {
            publishers[edge.to] += 1;
        }
        for (number, LineInView { edge, path, .. }) in self.lines.iter().enumerate() {
            let emphasis = match self.pointed {
                _ if self.selected_ends == Some((edge.from, edge.to)) => Emphasis::Selected,
                _ if is_joining => Emphasis::Usual,
                _ if self.pointed_line == Some(number) => Emphasis::Pointed,
                _ if self.is_lit(edge.from)
                    && self.is_lit(edge.to)
                    && graph.nodes[edge.from].is_topic() =>
                {
                    Emphasis::Lit
                }
                Some(node) if node == edge.from || node == edge.to => Emphasis::Pointed,
                // A line that has just been made by accident must not fade.
                Some(_) if edge.link == Link::Accidental => Emphasis::Usual,
                Some(_) => Emphasis::Faded,
                None if is_testing => Emphasis::Faded,
                None => Emphasis::Usual,
            };
            let topic = &statuses[graph.topic_of(edge)];
            let is_flowing = topic.flows_to(&graph.nodes[edge.to], &statuses[edge.to]);
            drawing.line(path, edge.link, is_flowing, emphasis);
            // A topic's rate is not that of any one of several publishers.
            let is_shared = graph.nodes[edge.to].is_topic() && publishers[edge.to] > 1;
            if let Some(rate) = topic.rate
                && is_flowing
                && !is_shared
                && emphasis != Emphasis::Faded
            {
                drawing.rate(path, rate);
            }
        }
        for &NodeInView { index, .. } in &self.nodes {
            let emphasis = if self.is_lit(index) {
                Emphasis::Lit
            } else if self.selected == Some(index) && !is_testing {
                Emphasis::Selected
            } else if self.pointed == Some(index) {
                Emphasis::Pointed
            } else if is_testing {
                Emphasis::Faded
            } else {
                Emphasis::Usual
            };
            drawing.node(
                &graph.nodes[index],
                layout.nodes[index],
                &statuses[index],
                emphasis,
                self.shown.is_editable,
            );
        }
    }
}
