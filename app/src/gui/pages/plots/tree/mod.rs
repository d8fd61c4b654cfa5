//! One tree of the sources, their topics with how busy they are, and the signals.

mod columns;
mod nodes;
mod remarks;
mod row;
mod signals;
mod topics;

use std::fmt::Debug;
use std::hash::Hash;

use columns::Column;
use eframe::egui::{Frame, Margin, Panel, Popup, RichText, ScrollArea, Ui, UiBuilder};
use mads_core::store::SourceId;
use nodes::{Listing, Order};
use row::NodeRow;
use topics::Topics;

use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{
    Dialog, FileIntent, Intent, Pane, PasswordUse, Purpose, SessionIntent, ShellIntent,
};
use crate::gui::model::session::Session;
use crate::gui::model::sources::OpenSource;

#[derive(Default)]
pub struct TreeView {
    topics: Topics,
    are_signals_folded: bool,
}

impl TreeView {
    /// Returns the source whose row was clicked.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        shown_source: Option<&SourceId>,
        intents: &mut Vec<Intent>,
    ) -> Option<SourceId> {
        let sources = &session.sources;
        self.filter_ui(ui);
        Panel::bottom("tree buttons")
            .frame(Frame::new().inner_margin(Margin {
                top: 6,
                ..Margin::ZERO
            }))
            .show_separator_line(false)
            .show(ui, |ui| {
                remarks::remarks_ui(ui, sources, intents);
                ui.horizontal(|ui| buttons_ui(ui, session, intents));
            });
        let mut area = ScrollArea::vertical()
            .auto_shrink(false)
            .min_scrolled_height(0.0)
            .animated(false);
        if let Some(offset) = self.topics.refresh(ui, sources) {
            area = area.vertical_scroll_offset(offset);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut columns = Vec::new();
        if !self.topics.is_empty() {
            self.topics.repaint_for_figures(ui, sources.now);
            let room = ui.available_width() - self.topics.name_width;
            columns = Column::fitting(room, sources.iter().any(OpenSource::is_live));
            header_ui(ui, &columns, &mut self.topics.listing);
        }
        let signals = self.listed_signals(session);
        let has_signals_row =
            !self.topics.is_empty() || !session.signals.signals().signals.is_empty();
        let topic_rows = self.topics.rows.len();
        let count = topic_rows + usize::from(has_signals_row) + signals.len();
        let mut clicked = None;
        let scrolled = area.show_rows(ui, ROW_HEIGHT, count, |ui, range| {
            let is_at_the_end = range.end == count;
            for index in range {
                if let Some(row) = self.topics.rows.get(index) {
                    let node = &self.topics.tree.nodes[row.node];
                    let row = NodeRow {
                        row,
                        node,
                        columns: &columns,
                        sources,
                        selected: session.message.selected(),
                        shown_source,
                    };
                    // Two topics can be written alike, so the name is not enough for an id.
                    ui.scope_builder(row_scope(ui, (&node.key, &node.topic)), |ui| {
                        clicked = row
                            .ui(ui, &mut self.topics.listing, intents)
                            .or(clicked.take());
                    });
                } else if index == topic_rows {
                    signals::heading_ui(ui, session, &mut self.are_signals_folded, intents);
                } else {
                    let name = signals[index - topic_rows - 1];
                    ui.scope_builder(row_scope(ui, name), |ui| {
                        signals::row_ui(ui, name, session.plots_inputs(), intents)
                    });
                }
            }
            if is_at_the_end && let Some(sentence) = self.advice(session) {
                ui.add_space(6.0);
                widgets::hint(ui, sentence);
            }
        });
        self.topics.scrolled = scrolled.state.clamped_offset().y;
        clicked
    }

    fn listed_signals<'a>(&self, session: &'a Session) -> Vec<&'a String> {
        let listing = &self.topics.listing;
        if self.are_signals_folded && listing.filter.trim().is_empty() {
            return Vec::new();
        }
        let is_match = listing.matcher();
        let names = session.signals.signals().signals.keys();
        names.filter(|name| is_match(name)).collect()
    }

    /// What to do next, where the tree is empty.
    fn advice(&self, session: &Session) -> Option<&'static str> {
        let is_own = session.sources.first().is_some_and(OpenSource::is_own);
        let is_filtered = !self.topics.listing.filter.trim().is_empty();
        if self.topics.is_empty() && is_own {
            Some(
                "No messages yet. Start an agent with the settings address in the toolbar, and its topics appear here.",
            )
        } else if self.topics.is_empty() {
            Some("No messages yet. Topics appear here as they come.")
        } else if is_filtered {
            let has_no_topic = self.topics.rows.iter().all(|row| row.depth == 0);
            has_no_topic.then_some("No topic has all these words in its name.")
        } else if session.signals.signals().signals.is_empty() && !self.are_signals_folded {
            Some(
                "Formulas and named lines are listed here. To name a line, click it in its plot's legend.",
            )
        } else {
            None
        }
    }

    fn filter_ui(&mut self, ui: &mut Ui) {
        let Listing {
            filter, is_flat, ..
        } = &mut self.topics.listing;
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
}

/// Keeps a row's ids the same wherever it is in the list.
fn row_scope(ui: &Ui, key: impl Hash + Debug) -> UiBuilder {
    UiBuilder::new().scope_id(ui.scope_id().with(key))
}

fn header_ui(ui: &mut Ui, columns: &[Column], listing: &mut Listing) {
    let shown = listing.clone();
    let mut by_column = None;
    let mut by_name = None;
    row::selectable_row(ui, false, |ui| {
        row::cells(
            ui,
            columns,
            |ui, column| by_column = title_ui(ui, column.title, column.order, &shown).or(by_column),
            |ui| by_name = title_ui(ui, "Topic", Some(Order::Name), &shown),
        )
    });
    if let Some(order) = by_column.or(by_name) {
        listing.is_reversed = listing.order == order && !listing.is_reversed;
        listing.order = order;
    }
}

/// Returns the order, if its title was clicked.
fn title_ui(ui: &mut Ui, title: &str, order: Option<Order>, listing: &Listing) -> Option<Order> {
    if order.is_none() {
        ui.label(RichText::new(title).small().weak());
        return None;
    }
    let is_reversed = (Some(listing.order) == order).then_some(listing.is_reversed);
    let button = widgets::sort_title(ui, title, is_reversed);
    if button.clicked() { order } else { None }
}

fn buttons_ui(ui: &mut Ui, session: &Session, intents: &mut Vec<Intent>) {
    let add = widgets::button(ui, icons::PLUS, "Add").accessible_name("Add to the tree");
    Popup::menu(&add).show(|ui| {
        let items: [(&str, Intent); 4] = [
            ("Add a network…", ShellIntent::Open(Dialog::Connect).into()),
            (
                "Add a recording…",
                FileIntent::Browse(Purpose::OpenRecording).into(),
            ),
            (
                "Add a formula…",
                ShellIntent::Open(Dialog::Signal(None)).into(),
            ),
            (
                "Use a file of signals…",
                FileIntent::Browse(Purpose::UseSignals).into(),
            ),
        ];
        for (label, intent) in items {
            if ui.button(label).clicked() {
                intents.push(intent);
            }
        }
        for database in session.logger_databases() {
            let label = format!("Add the logger's database, {}", database.short_name());
            if ui.button(label).clicked() {
                let open = SessionIntent::OpenDatabase(database.into(), PasswordUse::AsBefore);
                intents.push(open.into());
            }
        }
    });
    if session.has_pane(Pane::Publish) {
        let publish = widgets::button(ui, icons::PAPER_PLANE_TILT, "Publish…");
        if publish
            .on_hover_text("Send a message of your own")
            .clicked()
        {
            intents.push(ShellIntent::Show(Pane::Publish).into());
        }
    }
}
