//! Where each node and edge of the graph goes. Messages flow from left to right.

use eframe::egui::{Pos2, Rect, Vec2, pos2, vec2};
use rust_sugiyama::configure::{Config, RankingType};

use super::{Graph, NOTES_ZOOM};

/// Between columns, and between the nodes of one.
pub(super) const GAP: Vec2 = vec2(46.0, 16.0);

/// Between parts that are not connected.
pub(super) const PART_GAP: Vec2 = vec2(44.0, 22.0);

/// A graph that is lower than this fits any pane, and needs no second column.
const MIN_HEIGHT: f32 = 400.0;

/// Rows have more lines that turn back, so they must be clearly larger to be worth it.
const MIN_ROWS_ZOOM: f32 = 0.85;

/// How far a line that turns back swings out.
const TURN: f32 = 26.0;

/// Past this many, long edges go straight rather than around nodes.
const MAX_WAYPOINTS: usize = 1500;

/// A cubic Bézier curve.
pub type Curve = [Pos2; 4];

#[derive(Debug, Default)]
pub struct Layout {
    pub nodes: Vec<Rect>,
    /// For each edge, the points between its two ends that it passes through. One that the layout
    /// has not made room for has no such list, and finds its own way.
    pub(super) waypoints: Vec<Option<Vec<Pos2>>>,
}

impl Layout {
    /// The best layout for that much room.
    pub fn tidy(graph: &Graph, room: Vec2) -> Self {
        if !graph.positions.is_empty() {
            return Self::from_positions(graph, |name| graph.positions.get(name).copied());
        }
        let aspect = (room.x / room.y.max(1.0)).clamp(0.7, 2.5);
        let flowing = Self::automatic(graph, aspect);
        if flowing.zoom_for(room) < NOTES_ZOOM {
            // A short chain in a narrow room is easier to read with a row for each agent.
            let rows = Self::from_positions(graph, |_| None);
            if rows.zoom_for(room) > MIN_ROWS_ZOOM {
                return rows;
            }
        }
        flowing
    }

    /// The zoom at which it fills that much room.
    pub fn zoom_for(&self, room: Vec2) -> f32 {
        (room / self.bounds().size()).min_elem()
    }

    /// The layout library keeps a lane free for each long edge, but does not say where. So a
    /// first pass finds the columns, and a second places those lanes as nodes of our own.
    pub(super) fn automatic(graph: &Graph, aspect: f32) -> Self {
        let mut sizes: Vec<Vec2> = graph.nodes.iter().map(super::Node::size).collect();
        let links: Vec<(usize, usize)> = graph
            .edges
            .iter()
            .map(|edge| (edge.from, edge.to))
            .collect();
        let mut columns: Vec<usize> = vec![0; sizes.len()];
        for part in parts(&sizes, &links, false) {
            let mut places: Vec<f32> = part
                .iter()
                .map(|(_, rect)| rect.center().x.round())
                .collect();
            places.sort_by(f32::total_cmp);
            places.dedup();
            for (node, rect) in part {
                columns[node] = places.partition_point(|&x| x < rect.center().x.round());
            }
        }

        let count = sizes.len();
        let mut steps: Vec<(usize, usize)> = Vec::new();
        let mut lanes: Vec<Vec<usize>> = Vec::new();
        for &(from, to) in &links {
            let (left, right) = if columns[from] <= columns[to] {
                (from, to)
            } else {
                (to, from)
            };
            let between: usize = (columns[right] - columns[left]).saturating_sub(1);
            let mut lane: Vec<usize> = Vec::new();
            if sizes.len() < count + MAX_WAYPOINTS {
                lane.extend(sizes.len()..sizes.len() + between);
            }
            sizes.extend(lane.iter().map(|_| Vec2::ZERO));
            let chain = [&[left], lane.as_slice(), &[right]].concat();
            steps.extend(chain.windows(2).map(|pair| (pair[0], pair[1])));
            if left != from {
                lane.reverse();
            }
            lanes.push(lane);
        }
        let mut rects = pack(parts(&sizes, &steps, true), sizes.len(), aspect);
        let waypoints = lanes
            .iter()
            .map(|lane| Some(lane.iter().map(|&node| rects[node].center()).collect()))
            .collect();
        rects.truncate(count);
        Self {
            nodes: rects,
            waypoints,
        }
    }

    pub fn bounds(&self) -> Rect {
        let nodes = self
            .nodes
            .iter()
            .fold(Rect::NOTHING, |all, &rect| all.union(rect));
        self.waypoints
            .iter()
            .flatten()
            .flatten()
            .fold(nodes, |all, &point| all.union(Rect::from_pos(point)))
    }

    /// Moves each node by that share of its way to `target`. Returns whether all have arrived.
    pub fn approach(&mut self, target: &Self, share: f32) -> bool {
        self.waypoints.fill(None);
        let mut has_arrived = true;
        for (rect, goal) in self.nodes.iter_mut().zip(&target.nodes) {
            *rect = rect.lerp_towards(goal, share);
            has_arrived &= rect.min.distance(goal.min) < 1.0;
        }
        has_arrived
    }

    /// The graph's edge of that number, from the side of one node to the side of the other.
    pub fn curves(&self, graph: &Graph, index: usize) -> Vec<Curve> {
        let edge = &graph.edges[index];
        let Some(waypoints) = &self.waypoints[index] else {
            return self.free_curves(edge.from, edge.to);
        };
        let from = self.nodes[edge.from];
        let to = self.nodes[edge.to];
        let is_forward = to.center().x >= from.center().x;
        let direction = if is_forward { 1.0 } else { -1.0 };
        // A backward edge is drawn lower, to avoid a forward edge between the same nodes.
        let lower = vec2(0.0, 11.0);
        let start = if is_forward {
            from.right_center()
        } else {
            from.left_center() + lower
        };
        let end = if is_forward {
            to.left_center()
        } else {
            to.right_center() + lower
        };
        // A lane is straight for as long as a column is wide.
        let lanes = waypoints
            .iter()
            .flat_map(|&point| [-1.0, 1.0].map(|side| point + vec2(side * direction * 48.0, 0.0)));
        let points: Vec<Pos2> = [start].into_iter().chain(lanes).chain([end]).collect();
        points
            .windows(2)
            .map(|pair| level_curve(pair[0], pair[1], direction))
            .collect()
    }

    /// From the right of one node to the left of another. To go back, it runs between two rows.
    pub fn free_curves(&self, from: usize, to: usize) -> Vec<Curve> {
        let start = self.nodes[from].right_center();
        let goal = self.nodes[to];
        let end = goal.left_center();
        if end.x > start.x + 8.0 {
            return vec![level_curve(start, end, 1.0)];
        }
        let lane = if start.y < end.y - 1.0 {
            goal.top() - PART_GAP.y / 2.0
        } else {
            goal.bottom() + PART_GAP.y / 2.0
        };
        // Lines to one node keep apart, and go round what is wider than their start.
        let lane = lane + (from % 3) as f32 * 4.0 - 4.0;
        let passage = Rect::from_two_pos(start, pos2(start.x + TURN, lane));
        let passed = self.nodes.iter().filter(|it| it.intersects(passage));
        let overhang = passed.fold(0.0_f32, |most, it| most.max(it.right() - start.x));
        let wide_turn = vec2(TURN + 1.5 * overhang, 0.0);
        let turn = vec2(TURN, 0.0);
        let right = pos2(start.x, lane);
        let left = pos2(end.x, lane);
        vec![
            [start, start + wide_turn, right + wide_turn, right],
            level_curve(right, left, -1.0),
            [left, left - turn, end - turn, end],
        ]
    }
}

/// A curve that is level at both ends. `direction` is 1 to the right, and -1 to the left.
fn level_curve(start: Pos2, end: Pos2, direction: f32) -> Curve {
    let pull = vec2(direction * ((end.x - start.x).abs() / 2.0).max(12.0), 0.0);
    [start, start + pull, end - pull, end]
}

/// Each connected part, laid out by itself. The library works from the top down, so the axes swap.
fn parts(sizes: &[Vec2], links: &[(usize, usize)], is_final: bool) -> Vec<Vec<(usize, Rect)>> {
    let vertices: Vec<(u32, (f64, f64))> = (0..)
        .zip(
            sizes
                .iter()
                .map(|size| ((size.y + GAP.y).into(), (size.x + GAP.x).into())),
        )
        .collect();
    let mut edges: Vec<(u32, u32)> = links
        .iter()
        .map(|&(from, to)| (from as u32, to as u32))
        .collect();
    edges.sort_unstable();
    edges.dedup();
    let config = Config {
        vertex_spacing: 0.0,
        dummy_vertices: is_final,
        ranking_type: RankingType::MinimizeEdgeLength,
        transpose: is_final && sizes.len() < 400,
        ..Config::default()
    };
    let rect = |(node, (y, x)): (usize, (f64, f64))| {
        (
            node,
            Rect::from_center_size(pos2(x as f32, y as f32), sizes[node]),
        )
    };
    let laid_out = rust_sugiyama::from_vertices_and_edges(&vertices, &edges, &config);
    laid_out
        .into_iter()
        .map(|(nodes, ..)| nodes.into_iter().map(rect).collect())
        .collect()
}

/// Stacks the parts in columns, the largest first, at the height that fills a pane best.
fn pack(parts: Vec<Vec<(usize, Rect)>>, count: usize, aspect: f32) -> Vec<Rect> {
    let bounds = |part: &[(usize, Rect)]| {
        part.iter()
            .fold(Rect::NOTHING, |all, (_, rect)| all.union(*rect))
    };
    let mut parts: Vec<(Rect, Vec<(usize, Rect)>)> = parts
        .into_iter()
        .map(|part| (bounds(&part), part))
        .collect();
    parts.sort_by_key(|(_, part)| {
        (
            std::cmp::Reverse(part.len()),
            part.iter().map(|(node, _)| *node).min(),
        )
    });
    let total: f32 = parts
        .iter()
        .map(|(bounds, _)| bounds.height() + PART_GAP.y)
        .sum();
    // For a limit on the height: where each part's corner goes, and how much room they all take.
    let stack = |limit: f32| -> (Vec<Pos2>, Vec2) {
        let mut corner = Pos2::ZERO;
        let mut size = Vec2::ZERO;
        let place = |(bounds, _): &(Rect, _)| {
            if corner.y > 0.0 && corner.y + bounds.height() > limit {
                corner = pos2(size.x + PART_GAP.x, 0.0);
            }
            size = size.max(corner.to_vec2() + bounds.size());
            let below = corner + vec2(0.0, bounds.height() + PART_GAP.y);
            std::mem::replace(&mut corner, below)
        };
        (parts.iter().map(place).collect(), size)
    };
    let trials = (1..=12)
        .rev()
        .map(|twelfths| stack(total * twelfths as f32 / 12.0));
    let best = trials.min_by_key(|(_, size)| (size.x / aspect).max(size.y).max(MIN_HEIGHT) as u32);

    let mut rects = vec![Rect::ZERO; count];
    for ((bounds, part), corner) in parts.iter().zip(best.unwrap_or_default().0) {
        for &(node, rect) in part {
            rects[node] = rect.translate(corner - bounds.min);
        }
    }
    rects
}

#[cfg(test)]
mod tests {
    use super::super::file::tests::graph;
    use super::*;

    #[track_caller]
    fn assert_apart(layout: &Layout, text: &str) {
        for (index, rect) in layout.nodes.iter().enumerate() {
            assert!(rect.is_finite() && rect.is_positive(), "{text}");
            assert!(
                layout.nodes[..index]
                    .iter()
                    .all(|other| !other.intersects(*rect)),
                "{text}"
            );
        }
    }

    #[test]
    fn no_two_nodes_overlap_in_any_network_loops_included() {
        let mut random = fastrand::Rng::with_seed(4);
        for agents in (0..=50).chain([1, 2, 3, 4, 5, 6].repeat(20)) {
            let mut section = |index: usize| {
                let subscriptions: Vec<_> = (0..random.usize(0..3))
                    .map(|_| format!("t{:02}", random.usize(0..agents)))
                    .collect();
                format!(
                    "[agent{index}]\npub_topic = 't{:02}'\nsub_topic = {subscriptions:?}\n",
                    random.usize(0..agents)
                )
            };
            let text: String = (0..agents).map(&mut section).collect();
            let graph = graph(&text, &["stray"], "");
            assert_apart(&Layout::automatic(&graph, 1.3), &text);
            assert_apart(
                &Layout::from_positions(&graph, |name| name.ends_with('1').then_some([5.0, 5.0])),
                &text,
            );
        }
    }

    #[test]
    fn a_chain_can_be_read_in_a_narrow_room_too() {
        let text = "[a]\n[b]\nsub_topic = 'a'\n[c]\nsub_topic = 'b'\npub_topic = 'c'\n";
        let graph = graph(text, &[], "");
        for room in [vec2(440.0, 420.0), vec2(900.0, 200.0)] {
            let layout = Layout::tidy(&graph, room);
            assert_apart(&layout, text);
            assert!(layout.zoom_for(room) > 1.0, "{room:?}");
        }
    }

    #[test]
    fn a_chain_runs_from_left_to_right_unless_positions_are_saved() {
        let graph = graph("[c]\nsub_topic = 'b'\n[b]\nsub_topic = 'a'\n[a]\n", &[], "");
        let order = |layout: Layout| layout.nodes[..3].is_sorted_by_key(|rect| rect.left());
        assert!(!order(Layout::automatic(&graph, 1.3)));
        assert!(order(Layout::from_positions(&graph, |name| Some([
            300.0 * "cba".find(name)? as f32,
            0.0
        ]))));
    }
}
