//! The Topics pane: every topic seen, and how busy it is.

mod columns;
mod tree;

use columns::{Column, Subject};
use eframe::egui::{Align, Button, Key, Layout, RichText, Sense, Ui, vec2};
use egui_extras::{TableBuilder, TableRow};
use mads_core::store::SourceId;
use mads_core::text;
use mads_core::text::{counted, excerpt};
use mads_core::topic::Topic;
use tree::{Listing, Node, Order, Row, Tree};

use crate::gui::features::message::{MessageIntent, Selected};
use crate::gui::features::sources::{OpenSource, Sources};
use crate::gui::intent::Intent;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::shell::{Pane, ShellIntent};
use crate::units;

const SETTLING_SECONDS: f64 = 32.0;
const INDENT: f32 = 12.0;
/// While topics pour in, the tree is made anew only this often, in seconds for each node.
const REBUILD_SECONDS: f64 = 5e-5;

#[derive(Default)]
pub struct TopicsView {
    listing: Listing,
    tree: Tree,
    rows: Vec<Row>,
    /// What the tree, its figures and the rows were made from.
    revisions: Vec<(SourceId, u64)>,
    built_at: f64,
    measured_at: f64,
    /// When the latest message came.
    last_at: f64,
    listed_as: Option<Listing>,
    name_width: f32,
    scrolled: f32,
}

impl TopicsView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        sources: &Sources,
        selected: Option<&Selected>,
        intents: &mut Vec<Intent>,
    ) {
        let has_topics = self.tree.nodes.iter().any(|node| node.topic.is_some());
        if has_topics {
            self.filter_ui(ui);
        }
        remarks_ui(ui, sources, intents);
        let scroll_to = self.refresh(ui, sources);
        if self.rows.is_empty() {
            let sentence = if has_topics {
                "No topic has all these words in its name."
            } else if sources.first().is_some_and(OpenSource::is_own) {
                "No messages yet. Start an agent with the settings address in the toolbar, and its \
                 topics appear here."
            } else {
                "No messages yet. Topics appear here as they come."
            };
            return widgets::empty(ui, icons::LIST_BULLETS, sentence);
        }
        // Rates and sparklines go on falling for a while after the last message.
        // A frame that the figures were not measured in may have brought news.
        let is_recent =
            sources.now - self.last_at < SETTLING_SECONDS || self.measured_at != sources.now;
        ui.ctx().request_repaint_after_secs(if is_recent {
            1.0
        } else {
            (10.0 - sources.now % 10.0) as f32
        });
        self.table_ui(ui, sources, selected, scroll_to, intents);
    }

    fn filter_ui(&mut self, ui: &mut Ui) {
        let Listing {
            filter, is_flat, ..
        } = &mut self.listing;
        let (icon, name) = if *is_flat {
            (icons::TREE_STRUCTURE, "Show as a tree")
        } else {
            (icons::LIST_BULLETS, "Show as a list")
        };
        widgets::sides(
            ui,
            |ui| *is_flat ^= widgets::icon_button(ui, icon, name).clicked(),
            |ui| widgets::text_field(ui, filter, "Filter topics", "Filter", f32::INFINITY),
        );
    }

    /// Returns where to scroll to, so that the rows in view stay there while others come and go.
    fn refresh(&mut self, ui: &Ui, sources: &Sources) -> Option<f32> {
        let top = (self.scrolled / ROW_HEIGHT) as usize;
        let anchor = self
            .rows
            .get(top)
            .filter(|_| self.scrolled > 0.0)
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
            (self.rows, self.listed_as) =
                (self.tree.rows(&self.listing), Some(self.listing.clone()));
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
                .clamp(110.0, 190.0);
        }
        let anchor = anchor.filter(|_| is_rebuilt && is_as_listed)?;
        let place = self
            .rows
            .iter()
            .position(|row| self.tree.nodes[row.node].key == anchor)?;
        (place != top).then_some(self.scrolled + (place as f32 - top as f32) * ROW_HEIGHT)
    }

    fn rebuild(&mut self, ui: &Ui, sources: &Sources) -> bool {
        let history = &sources.history;
        let held = || {
            sources
                .iter()
                .filter_map(|open| Some((&open.id, history.source(&open.id)?)))
        };
        let revisions: Vec<(SourceId, u64)> = held()
            .map(|(id, source)| (id.clone(), source.revision()))
            .collect();
        let wait = self.built_at + REBUILD_SECONDS * self.tree.nodes.len() as f64 - sources.uptime;
        if revisions == self.revisions {
            return false;
        } else if wait > 0.0 {
            ui.ctx().request_repaint_after_secs(wait as f32);
            return false;
        }
        let names: Vec<Vec<Topic>> = held()
            .map(|(_, source)| source.topics().map(|(name, _)| name.clone()).collect())
            .collect();
        self.tree = Tree::default();
        for ((id, _), names) in revisions.iter().zip(names) {
            self.tree.add_source(id, names);
        }
        (self.revisions, self.built_at) = (revisions, sources.uptime);
        true
    }

    fn table_ui(
        &mut self,
        ui: &mut Ui,
        sources: &Sources,
        selected: Option<&Selected>,
        scroll_to: Option<f32>,
        intents: &mut Vec<Intent>,
    ) {
        ui.spacing_mut().item_spacing = vec2(6.0, 0.0);
        let columns = Column::fitting(
            ui.available_width() - self.name_width,
            sources.iter().any(OpenSource::is_live),
        );
        let mut table = (TableBuilder::new(ui)
            .id_salt(columns.len())
            .striped(true)
            // Only the name takes the focus, so that a row is one stop.
            .sense(Sense::CLICK))
        .cell_layout(Layout::left_to_right(Align::Center))
        .min_scrolled_height(0.0)
        .animate_scrolling(false)
        .column(egui_extras::Column::remainder().clip(true));
        for column in &columns {
            table = table.column(egui_extras::Column::exact(column.width).clip(true));
        }
        if let Some(offset) = scroll_to {
            table = table.vertical_scroll_offset(offset);
        }
        let table = table.header(ROW_HEIGHT, |mut row| {
            row.col(|ui| title_ui(ui, "Topic", Some(Order::Name), &mut self.listing));
            for column in &columns {
                row.col(|ui| {
                    widgets::right_aligned(ui, |ui| {
                        title_ui(ui, column.title, column.order, &mut self.listing)
                    })
                });
            }
        });
        let scrolled = table.body(|body| {
            body.rows(ROW_HEIGHT, self.rows.len(), |mut line| {
                let row = &self.rows[line.index()];
                let shown = Shown {
                    row,
                    node: &self.tree.nodes[row.node],
                    sources,
                    selected,
                };
                shown.ui(&mut line, &columns, &mut self.listing, intents);
            });
        });
        self.scrolled = scrolled.state.clamped_offset().y;
    }
}

struct Shown<'a> {
    row: &'a Row,
    node: &'a Node,
    sources: &'a Sources,
    selected: Option<&'a Selected>,
}

impl Shown<'_> {
    fn ui(
        &self,
        line: &mut TableRow<'_, '_>,
        columns: &[Column],
        listing: &mut Listing,
        intents: &mut Vec<Intent>,
    ) {
        let (Node { key, topic, .. }, is_folder) = (self.node, self.row.is_folder);
        let subject = topic
            .as_ref()
            .and_then(|topic| Subject::of(self.sources, &key.0, topic));
        let is_open = is_folder && listing.is_open(key);
        // A folder gives its sums, unless it is also a topic and its children are on show.
        let own = subject.as_ref().filter(|_| !is_folder || is_open);
        let figures = own.map_or(self.node.figures, Subject::figures);

        let is_selected = self
            .selected
            .is_some_and(|it| it.source == key.0 && Some(&it.topic) == topic.as_ref());
        line.set_selected(is_selected);
        let (mut is_toggled, mut is_entered) = (false, false);
        line.col(|ui| {
            (is_toggled, is_entered) =
                self.name_ui(ui, is_open, subject.as_ref().is_some_and(Subject::is_stale))
        });
        for column in columns {
            line.col(|ui| {
                widgets::right_aligned(ui, |ui| column.cell_ui(ui, &figures, own, self.sources.now))
            });
        }
        let response = line.response();
        if let Some(subject) = &subject {
            response
                .clone()
                .on_hover_ui(|ui| subject.details_ui(ui, &key.1));
        }
        if let Some(topic) = topic.as_ref().filter(|_| response.clicked() || is_entered) {
            // Enter on the topic that is on show counts as the second click.
            let is_to_be_plotted = response.double_clicked() || (is_entered && is_selected);
            intents.push(
                MessageIntent::Select(Selected {
                    is_to_be_plotted,
                    ..Selected::new(&key.0, topic)
                })
                .into(),
            );
        } else if (is_toggled || response.clicked()) && !listing.folded.remove(key) {
            listing.folded.insert(key.clone());
        }
    }

    /// Returns whether it is to be folded or unfolded, and whether Enter was pressed on it.
    fn name_ui(&self, ui: &mut Ui, is_open: bool, is_stale: bool) -> (bool, bool) {
        let (source, name) = &self.node.key;
        let (label, name) = match self.sources.get(source).filter(|_| name.is_empty()) {
            Some(source) => (
                RichText::new(source.name()).font(theme::bold(13.0)),
                source.name(),
            ),
            None => (
                excerpt(&name[self.row.label_start..], 200).into(),
                excerpt(name, 200),
            ),
        };
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.add_space(self.row.depth as f32 * INDENT + if self.row.is_folder { 0.0 } else { 4.0 });
        let is_toggled =
            self.row.is_folder && widgets::fold_button(ui, is_open, "", &name).clicked();
        if is_stale {
            let mark =
                ui.label(RichText::new(icons::MOON).color(Tone::Warning.colour(ui.visuals())));
            widgets::spoken_as(mark, format!("{name} is silent"));
        }
        let label = ui.add(
            eframe::egui::Label::new(if is_stale { label.weak() } else { label })
                .truncate()
                .sense(if self.node.topic.is_some() {
                    Sense::FOCUSABLE
                } else {
                    Sense::hover()
                })
                .show_tooltip_when_elided(false),
        );
        let is_entered = label.has_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if label.gained_focus() {
            ui.scroll_to_rect(label.rect.expand2(vec2(0.0, 2.0 * ROW_HEIGHT)), None);
        }
        if self.node.topic.is_some() {
            widgets::spoken_as(label, format!("Topic {name}"));
        } else {
            ui.add_space(3.0);
            ui.label(
                RichText::new(text::count(self.node.figures.topics as u64))
                    .small()
                    .weak(),
            );
        }
        (is_toggled, is_entered)
    }
}

fn title_ui(ui: &mut Ui, title: &str, order: Option<Order>, listing: &mut Listing) {
    let Some(order) = order else {
        ui.label(RichText::new(title).small().weak());
        return;
    };
    let is_chosen = listing.order == order;
    let arrow = match (is_chosen, listing.is_reversed) {
        (false, _) => "",
        (true, false) => icons::CARET_DOWN,
        (true, true) => icons::CARET_UP,
    };
    let button = Button::new(RichText::new(format!("{title}{arrow}")).small().weak()).frame(false);
    if ui
        .add(button)
        .accessible_name(format!("Sort by {title}"))
        .clicked()
    {
        (listing.order, listing.is_reversed) = (order, is_chosen && !listing.is_reversed);
    }
}

/// What is not in the list, and why. The Sources pane has the whole story.
fn remarks_ui(ui: &mut Ui, sources: &Sources, intents: &mut Vec<Intent>) {
    let history = &sources.history;
    let live = || {
        sources
            .iter()
            .filter(|open| open.is_live())
            .filter_map(|open| history.source(&open.id))
    };
    let skipped: u64 = live().map(|source| source.skipped()).sum();
    let whole_since = live()
        .filter_map(|source| source.whole_since())
        .reduce(f64::max);
    let forgotten: u64 = live().map(|source| source.forgotten_topics()).sum();
    let remarks = [
        (skipped > 0).then(|| format!("{} {} skipped", icons::WARNING, text::count(skipped))),
        sources
            .iter()
            .any(|it| !it.watched.is_empty())
            .then(|| format!("{} Narrowed", icons::FUNNEL)),
        whole_since.map(|since| format!("History: {}", units::duration(sources.now - since))),
        sources.iter().find_map(|it| it.playback()?.part_remark()),
        (forgotten > 0)
            .then(|| format!("{} forgotten", counted(forgotten as usize, "silent topic"))),
    ];
    let text = Vec::from_iter(remarks.into_iter().flatten()).join("  ·  ");
    let colour = if skipped > 0 {
        Tone::Warning
    } else {
        Tone::Info
    }
    .colour(ui.visuals());
    if !text.is_empty()
        && ui
            .link(RichText::new(text).small().color(colour))
            .on_hover_text("More in the Sources")
            .clicked()
    {
        intents.push(ShellIntent::Show(Pane::Sources).into());
    }
}
