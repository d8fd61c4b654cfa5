//! The rows of the sources and their topics, kept up to date at a cost that stays small.

use eframe::egui::Ui;
use mads_core::store::SourceId;

use super::columns::Subject;
use super::nodes::{Listing, Order, Row, Tree};
use super::row::INDENT;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::model::sources::Sources;

/// Those of a row, and the place of its caret.
const NAME_MARGINS: f32 = 15.0;
const SETTLING_SECONDS: f64 = 32.0;
/// While topics pour in, the tree is made anew only this often, in seconds for each node.
const REBUILD_SECONDS: f64 = 5e-5;

#[derive(Default)]
pub struct Topics {
    pub listing: Listing,
    pub tree: Tree,
    pub rows: Vec<Row>,
    pub name_width: f32,
    pub scrolled: f32,
    /// What the tree, its figures and the rows were made from.
    revisions: Vec<(SourceId, Option<u64>)>,
    built_at: f64,
    measured_at: f64,
    /// When the latest message came.
    last_at: f64,
    listed_as: Option<Listing>,
}

impl Topics {
    pub fn is_empty(&self) -> bool {
        self.tree.nodes.iter().all(|node| node.topic.is_none())
    }

    /// Rates and sparklines go on falling for a while after the last message.
    pub fn repaint_for_figures(&self, ui: &Ui, now: f64) {
        // A frame that the figures were not measured in may have brought news.
        let is_recent = now - self.last_at < SETTLING_SECONDS || self.measured_at != now;
        let wait = if is_recent { 1.0 } else { 10.0 - now % 10.0 };
        ui.ctx().request_repaint_after_secs(wait as f32);
    }

    /// Returns where to scroll to, so that the rows in view stay there while others come and go.
    pub fn refresh(&mut self, ui: &Ui, sources: &Sources) -> Option<f32> {
        let top = (self.scrolled / ROW_HEIGHT) as usize;
        let anchor = self
            .rows
            .get(top)
            .map(|row| self.tree.nodes[row.node].key.clone());
        let is_rebuilt = self.rebuild(ui, sources);
        let is_measured = is_rebuilt || (sources.now - self.measured_at).abs() >= 1.0;
        if is_measured {
            self.tree.measure(|source, topic| {
                Subject::of(sources, source, topic)
                    .map(|it| it.figures())
                    .unwrap_or_default()
            });
            self.measured_at = sources.now;
            self.last_at = self
                .tree
                .nodes
                .iter()
                .map(|node| node.figures.last_at)
                .fold(0.0, f64::max);
        }
        let is_as_listed = self.listed_as.as_ref() == Some(&self.listing);
        // Rows do not change places under the pointer.
        let is_resorted = is_measured
            && self.listing.order != Order::Name
            && !ui.rect_contains_pointer(ui.max_rect());
        if is_rebuilt || is_resorted || !is_as_listed {
            self.rows = self.tree.rows(&self.listing);
            self.listed_as = Some(self.listing.clone());
            let width = |row: &Row| {
                (row.depth as f32).mul_add(
                    INDENT,
                    7.2 * (self.tree.nodes[row.node].key.1.len() - row.label_start) as f32,
                )
            };
            self.name_width = self
                .rows
                .iter()
                .map(width)
                .fold(0.0, f32::max)
                .clamp(95.0, 170.0)
                + NAME_MARGINS;
        }
        if self.scrolled <= 0.0 || !is_rebuilt || !is_as_listed {
            return None;
        }
        let anchor = anchor?;
        let place = self
            .rows
            .iter()
            .position(|row| self.tree.nodes[row.node].key == anchor)?;
        (place != top).then_some(self.scrolled + (place as f32 - top as f32) * ROW_HEIGHT)
    }

    fn rebuild(&mut self, ui: &Ui, sources: &Sources) -> bool {
        let history = &sources.history;
        let revisions: Vec<(SourceId, Option<u64>)> = sources
            .iter()
            .map(|open| {
                (
                    open.id.clone(),
                    history.source(&open.id).map(|it| it.revision()),
                )
            })
            .collect();
        let wait = self.built_at + REBUILD_SECONDS * self.tree.nodes.len() as f64 - sources.uptime;
        if revisions == self.revisions {
            return false;
        } else if wait > 0.0 {
            ui.ctx().request_repaint_after_secs(wait as f32);
            return false;
        }
        self.tree = Tree::default();
        for (id, _) in &revisions {
            let topics = history.source(id).into_iter().flat_map(|it| it.topics());
            self.tree
                .add_source(id, topics.map(|(name, _)| name.clone()).collect());
        }
        self.revisions = revisions;
        self.built_at = sources.uptime;
        true
    }
}
