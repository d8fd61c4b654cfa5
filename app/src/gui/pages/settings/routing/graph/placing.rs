//! Layouts in which some nodes have their places already, and the others go where there is room.

use std::collections::HashMap;

use eframe::egui::{Pos2, Rect, Vec2, vec2};

use super::layout::{GAP, PART_GAP};
use super::{Graph, Layout};

/// MADS's editor has no boxes for topics, so its positions need spreading out.
const SAVED_STRETCH: Vec2 = vec2(1.9, 1.0);

impl Layout {
    /// Agents go where `saved` says.
    pub(super) fn from_positions(graph: &Graph, saved: impl Fn(&str) -> Option<[f32; 2]>) -> Self {
        let mut layout = Self::unplaced(graph);
        for (index, node) in graph.nodes.iter().enumerate() {
            if node.is_agent()
                && let Some(position) = saved(&node.name)
            {
                let within_reach = Vec2::from(position).clamp(Vec2::splat(-1e5), Vec2::splat(1e5));
                layout.place(graph, index, (within_reach * SAVED_STRETCH).to_pos2());
            }
        }
        layout.place_the_rest(graph);
        layout
    }

    /// The layout of `graph` in which all that it shares with `earlier` stays as it is here.
    /// There is none if they share too little.
    pub fn carried_over(&self, earlier: &Graph, graph: &Graph) -> Option<Self> {
        let origins = origins(earlier, graph);
        let kept = origins.iter().flatten().count();
        if kept == 0 || 2 * kept < earlier.nodes.len().min(graph.nodes.len()) {
            return None;
        }
        let mut layout = Self::unplaced(graph);
        for (index, origin) in origins.iter().enumerate() {
            if let Some(origin) = *origin {
                layout.nodes[index] =
                    Rect::from_min_size(self.nodes[origin].min, graph.nodes[index].size());
            }
        }
        let ends = earlier
            .edges
            .iter()
            .map(|edge| (Some(edge.from), Some(edge.to)));
        let ways: HashMap<_, _> = ends.zip(&self.waypoints).collect();
        for (edge, waypoints) in graph.edges.iter().zip(&mut layout.waypoints) {
            if let Some(&way) = ways.get(&(origins[edge.from], origins[edge.to])) {
                waypoints.clone_from(way);
            }
        }
        layout.place_the_rest(graph);
        Some(layout)
    }

    fn unplaced(graph: &Graph) -> Self {
        Self {
            nodes: vec![Rect::NOTHING; graph.nodes.len()],
            waypoints: vec![None; graph.edges.len()],
        }
    }

    /// A topic goes beside its publisher, or else before a receiver. All else goes in rows below.
    fn place_the_rest(&mut self, graph: &Graph) {
        let placed = self.bounds();
        let below = if placed.is_positive() {
            placed.left_bottom() + vec2(0.0, PART_GAP.y)
        } else {
            Pos2::ZERO
        };
        // Agents come before topics, so an agent is placed before its topic.
        for (index, node) in graph.nodes.iter().enumerate() {
            if self.nodes[index].is_positive() {
                continue;
            }
            let mut corner = below;
            if node.is_topic() {
                let edges = || graph.edges.iter();
                let publisher = edges()
                    .find(|it| it.to == index)
                    .map(|it| self.nodes[it.from]);
                let receiver = edges()
                    .find(|it| it.from == index)
                    .map(|it| self.nodes[it.to]);
                if let Some(publisher) = publisher.filter(Rect::is_positive) {
                    corner = publisher.right_top() + vec2(GAP.x, 0.0);
                } else if let Some(receiver) = receiver.filter(Rect::is_positive) {
                    corner = receiver.left_top() - vec2(GAP.x + node.size().x, 0.0);
                }
            }
            self.place(graph, index, corner);
        }
    }

    /// At `corner`, or in the first free place below it.
    fn place(&mut self, graph: &Graph, index: usize, corner: Pos2) {
        let mut rect = Rect::from_min_size(corner, graph.nodes[index].size());
        while let Some(taken) = self
            .nodes
            .iter()
            .find(|other| other.expand(GAP.y / 2.0).intersects(rect))
        {
            rect = rect.translate(vec2(0.0, taken.bottom() + PART_GAP.y - rect.top()));
        }
        self.nodes[index] = rect;
    }
}

/// For each node, the one that it was in `earlier`. If one name has gone and one has come, that is
/// a renaming.
fn origins(earlier: &Graph, graph: &Graph) -> Vec<Option<usize>> {
    let numbered = earlier.nodes.iter().enumerate();
    let mut unmatched: HashMap<_, _> = numbered
        .map(|(index, it)| ((it.noun(), it.name.as_str()), index))
        .collect();
    let mut origins = Vec::from_iter(
        graph
            .nodes
            .iter()
            .map(|it| unmatched.remove(&(it.noun(), it.name.as_str()))),
    );
    for noun in ["agent", "topic"] {
        let gone = Vec::from_iter(unmatched.iter().filter(|((of, _), _)| *of == noun));
        let is_new = |&index: &usize| origins[index].is_none() && graph.nodes[index].noun() == noun;
        let new = Vec::from_iter((0..origins.len()).filter(is_new));
        if let ([(_, gone)], [new]) = (&gone[..], &new[..]) {
            origins[*new] = Some(**gone);
        }
    }
    origins
}

#[cfg(test)]
mod tests {
    use super::super::file::tests::graph;
    use super::*;

    #[test]
    fn an_edit_moves_no_node_and_a_new_one_covers_none() {
        let before = graph("[e]\n[f]\n[g]\nsub_topic = ['e']\n", &[], "");
        let layout = Layout::automatic(&before, 1.3);
        let after = graph(
            "[e]\nsub_topic = ['f', 'x']\n[f]\n[z]\nsub_topic = ['e']\n",
            &["live"],
            "",
        );
        let kept = layout.carried_over(&before, &after).unwrap();
        let corners = |layout: &Layout| Vec::from_iter(layout.nodes[..5].iter().map(|it| it.min));
        assert_eq!(corners(&kept), corners(&layout));
        for (index, rect) in kept.nodes.iter().enumerate().skip(5) {
            assert!(
                rect.is_positive() && kept.nodes[..index].iter().all(|it| !it.intersects(*rect))
            );
        }
        assert_eq!(kept.nodes.len(), 7);
    }
}
