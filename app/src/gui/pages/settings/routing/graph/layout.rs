//! Where each node and edge of the graph goes. Messages flow from left to right.

use eframe::egui::{Pos2, Rect, Vec2, pos2, vec2};
use rust_sugiyama::configure::{Config, RankingType};

use super::Graph;

/// Between columns, and between the nodes of one.
const GAP: Vec2 = vec2(56.0, 14.0);

/// Between parts that are not connected.
const PART_GAP: Vec2 = vec2(60.0, 22.0);

/// The shape to aim for, as width over height.
const ASPECT: f32 = 1.3;

/// A graph that is lower than this fits any pane, and needs no second column.
const MIN_HEIGHT: f32 = 480.0;

/// MADS's editor has no boxes for topics, so its positions need spreading out.
const SAVED_STRETCH: Vec2 = vec2(1.9, 1.0);

/// Past this many, long edges go straight rather than around nodes.
const MAX_WAYPOINTS: usize = 1500;

#[derive(Debug, Default)]
pub struct Layout {
    pub nodes: Vec<Rect>,
    /// For each edge, the points between its two ends that it passes through.
    waypoints: Vec<Vec<Pos2>>,
}

impl Layout {
    /// The layout library keeps a lane free for each long edge, but does not say where. So a
    /// first pass finds the columns, and a second places those lanes as nodes of our own.
    pub fn automatic(graph: &Graph) -> Self {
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
            let mut lane: Vec<usize> = (sizes.len()..sizes.len() + between)
                .filter(|_| sizes.len() < count + MAX_WAYPOINTS)
                .collect();
            sizes.extend(lane.iter().map(|_| Vec2::ZERO));
            let chain = [&[left], lane.as_slice(), &[right]].concat();
            steps.extend(chain.windows(2).map(|pair| (pair[0], pair[1])));
            if left != from {
                lane.reverse();
            }
            lanes.push(lane);
        }
        let mut rects = pack(parts(&sizes, &steps, true), sizes.len());
        let waypoints = lanes
            .iter()
            .map(|lane| lane.iter().map(|&node| rects[node].center()).collect())
            .collect();
        rects.truncate(count);
        Self {
            nodes: rects,
            waypoints,
        }
    }

    /// Agents go where `saved` says, each topic beside its publisher, and the rest in rows below.
    pub fn from_positions(graph: &Graph, saved: impl Fn(&str) -> Option<[f32; 2]>) -> Self {
        let mut nodes = vec![Rect::NOTHING; graph.nodes.len()];
        let place = |nodes: &mut Vec<Rect>, index: usize, corner: Pos2| {
            let mut rect = Rect::from_min_size(corner, graph.nodes[index].size());
            while let Some(taken) = nodes
                .iter()
                .find(|other| other.expand(GAP.y / 2.0).intersects(rect))
            {
                rect = rect.translate(vec2(0.0, taken.bottom() + GAP.y - rect.top()));
            }
            nodes[index] = rect;
        };
        let agents = || {
            graph
                .nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.is_agent())
        };
        for (index, position) in
            agents().filter_map(|(index, node)| Some((index, saved(&node.name)?)))
        {
            let within_reach = Vec2::from(position).clamp(Vec2::splat(-1e5), Vec2::splat(1e5));
            place(&mut nodes, index, (within_reach * SAVED_STRETCH).to_pos2());
        }
        let placed = nodes
            .iter()
            .fold(Rect::NOTHING, |all, &rect| all.union(rect));
        let below = if placed.is_positive() {
            placed.left_bottom() + vec2(0.0, 50.0)
        } else {
            Pos2::ZERO
        };
        // Agents come before topics, so a publisher is placed before its topic.
        for index in 0..graph.nodes.len() {
            let publisher = graph
                .edges
                .iter()
                .find(|edge| edge.to == index && !graph.nodes[index].is_agent());
            let corner = publisher.map_or(below, |edge| {
                nodes[edge.from].right_top() + vec2(GAP.x * 0.7, 0.0)
            });
            if !nodes[index].is_positive() {
                place(&mut nodes, index, corner);
            }
        }
        Self {
            nodes,
            waypoints: vec![Vec::new(); graph.edges.len()],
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
            .fold(nodes, |all, &point| all.union(Rect::from_pos(point)))
    }

    /// An edge as cubic Bézier curves, from the side of one node to the side of the other.
    pub fn curves(&self, graph: &Graph, index: usize) -> Vec<[Pos2; 4]> {
        let (from, to) = (
            self.nodes[graph.edges[index].from],
            self.nodes[graph.edges[index].to],
        );
        // A backward edge is drawn lower, to avoid a forward edge between the same nodes.
        let (start, end, direction): (Pos2, Pos2, f32) = if to.center().x >= from.center().x {
            (from.right_center(), to.left_center(), 1.0)
        } else {
            (
                from.left_center() + vec2(0.0, 11.0),
                to.right_center() + vec2(0.0, 11.0),
                -1.0,
            )
        };
        // A lane is straight for as long as a column is wide.
        let lanes = self.waypoints[index]
            .iter()
            .flat_map(|&point| [-1.0, 1.0].map(|side| point + vec2(side * direction * 48.0, 0.0)));
        let points: Vec<Pos2> = [start].into_iter().chain(lanes).chain([end]).collect();
        let curve = |pair: &[Pos2]| {
            let pull = vec2(
                direction * ((pair[1].x - pair[0].x).abs() / 2.0).max(12.0),
                0.0,
            );
            [pair[0], pair[0] + pull, pair[1] - pull, pair[1]]
        };
        points.windows(2).map(curve).collect()
    }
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
fn pack(parts: Vec<Vec<(usize, Rect)>>, count: usize) -> Vec<Rect> {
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
        let (mut corner, mut size) = (Pos2::ZERO, Vec2::ZERO);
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
    let best = trials.min_by_key(|(_, size)| (size.x / ASPECT).max(size.y).max(MIN_HEIGHT) as u32);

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
    use super::super::tests::graph;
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
            assert_apart(&Layout::automatic(&graph), &text);
            assert_apart(
                &Layout::from_positions(&graph, |name| name.ends_with('1').then_some([5.0, 5.0])),
                &text,
            );
        }
    }

    #[test]
    fn a_chain_runs_from_left_to_right_unless_positions_are_saved() {
        let graph = graph("[c]\nsub_topic = 'b'\n[b]\nsub_topic = 'a'\n[a]\n", &[], "");
        let order = |layout: Layout| layout.nodes[..3].is_sorted_by_key(|rect| rect.left());
        assert!(!order(Layout::automatic(&graph)));
        assert!(order(Layout::from_positions(&graph, |name| Some([
            300.0 * "cba".find(name)? as f32,
            0.0
        ]))));
    }
}
