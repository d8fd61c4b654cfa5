//! The row of a source, of a topic, or of a folder of topics.

use eframe::egui::{Align, Key, Label, Layout, Response, RichText, Sense, Ui, UiBuilder, vec2};
use mads_core::store::SourceId;
use mads_core::text::{self, excerpt};

use super::columns::{Column, Subject};
use super::nodes::{Listing, Node, Row};
use crate::gui::kit::icons;
use crate::gui::kit::theme::{self, Tone, palette};
use crate::gui::kit::widgets::{self, ROW_HEIGHT};
use crate::gui::model::intent::{Intent, MessageIntent, Selected};
use crate::gui::model::sources::{OpenSource, Sources};

pub const INDENT: f32 = 10.0;

pub struct NodeRow<'a> {
    pub row: &'a Row,
    pub node: &'a Node,
    pub columns: &'a [Column],
    pub sources: &'a Sources,
    pub selected: Option<&'a Selected>,
    /// The source whose details are on show.
    pub shown_source: Option<&'a SourceId>,
}

/// What was done to a row's name.
#[derive(Default)]
struct Gesture {
    is_toggled: bool,
    is_entered: bool,
}

impl NodeRow<'_> {
    /// Returns the source, if its own row was clicked.
    pub fn ui(
        &self,
        ui: &mut Ui,
        listing: &mut Listing,
        intents: &mut Vec<Intent>,
    ) -> Option<SourceId> {
        let key = &self.node.key;
        let (id, name) = key;
        let is_open = self.row.is_folder && listing.is_open(key);
        let mut gesture = Gesture::default();
        let mut clicked_source = None;
        if self.node.parent.is_none() {
            let source = self.sources.get(id)?;
            let response = selectable_row(ui, self.shown_source == Some(id), |ui| {
                gesture = source_name_ui(ui, source, is_open);
            });
            if response.on_hover_text("Click for its options").clicked() || gesture.is_entered {
                clicked_source = Some(id.clone());
            }
        } else {
            let topic = self.node.topic.as_ref();
            let subject = topic.and_then(|topic| Subject::of(self.sources, id, topic));
            let is_selected = self
                .selected
                .is_some_and(|it| it.source == *id && Some(&it.topic) == topic);
            let mut response = selectable_row(ui, is_selected, |ui| {
                gesture = self.cells_ui(ui, subject.as_ref(), is_open);
            });
            if let Some(subject) = &subject {
                response = response.on_hover_ui(|ui| subject.details_ui(ui, name));
            }
            match topic {
                Some(topic) if response.clicked() || gesture.is_entered => {
                    // Enter on the topic that is on show counts as the second click.
                    let is_to_be_plotted =
                        response.double_clicked() || (gesture.is_entered && is_selected);
                    let selected = Selected {
                        is_to_be_plotted,
                        ..Selected::new(id, topic)
                    };
                    intents.push(MessageIntent::Select(selected).into());
                }
                _ => gesture.is_toggled |= response.clicked(),
            }
        }
        if gesture.is_toggled && !listing.folded.remove(key) {
            listing.folded.insert(key.clone());
        }
        clicked_source
    }

    fn cells_ui(&self, ui: &mut Ui, subject: Option<&Subject<'_>>, is_open: bool) -> Gesture {
        // A folder gives its sums, unless it is also a topic and its children are on show.
        let own = if self.row.is_folder && !is_open {
            None
        } else {
            subject
        };
        let figures = own.map_or(self.node.figures, Subject::figures);
        cells(
            ui,
            self.columns,
            |ui, column| column.cell_ui(ui, &figures, own, self.sources.now),
            |ui| self.name_ui(ui, is_open, subject.is_some_and(Subject::is_stale)),
        )
    }

    fn name_ui(&self, ui: &mut Ui, is_open: bool, is_stale: bool) -> Gesture {
        let (_, whole_name) = &self.node.key;
        let name = excerpt(whole_name, 200);
        let mut label = RichText::new(excerpt(&whole_name[self.row.label_start..], 200));
        let mut gesture = Gesture::default();
        ui.add_space(self.row.depth as f32 * INDENT);
        if self.row.is_folder {
            gesture.is_toggled = widgets::fold_button(ui, is_open, "", &name).clicked();
        } else {
            ui.add_space(7.0);
        }
        if is_stale {
            let mark = RichText::new(icons::MOON).color(Tone::Warning.colour(ui.visuals()));
            widgets::spoken_as(ui.label(mark), format!("{name} is silent"));
            label = label.weak();
        }
        if self.node.topic.is_some() {
            gesture.is_entered = focusable_name(ui, label, &format!("Topic {name}"));
        } else {
            widgets::cell(ui, label);
            let count = text::count(self.node.figures.topics as u64);
            ui.label(RichText::new(count).small().weak());
        }
        gesture
    }
}

/// A name at the left, and a cell for each column at the right.
pub fn cells<R>(
    ui: &mut Ui,
    columns: &[Column],
    mut cell: impl FnMut(&mut Ui, &Column),
    name: impl FnOnce(&mut Ui) -> R,
) -> R {
    let mut rest = ui.max_rect();
    for column in columns.iter().rev() {
        let (left, own) = rest.split_left_right_at_x(rest.right() - column.width);
        let builder = UiBuilder::new()
            .id_salt(column.title)
            .max_rect(own)
            .layout(Layout::right_to_left(Align::Center));
        cell(&mut ui.new_child(builder), column);
        rest = left.with_max_x(left.right() - Column::GAP);
    }
    name(&mut ui.new_child(UiBuilder::new().max_rect(rest)))
}

/// Only the names in it take the focus, so that a row is one stop.
pub fn selectable_row(ui: &mut Ui, is_selected: bool, add: impl FnOnce(&mut Ui)) -> Response {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
    if is_selected {
        ui.painter()
            .rect_filled(rect, 5, ui.visuals().selection.bg_fill);
    } else if response.contains_pointer() {
        ui.painter()
            .rect_filled(rect, 5, palette(ui.visuals()).control);
    }
    let builder = UiBuilder::new()
        .max_rect(rect.shrink2(vec2(4.0, 0.0)))
        .layout(Layout::left_to_right(Align::Center));
    let mut row = ui.new_child(builder);
    row.spacing_mut().item_spacing.x = 3.0;
    row.style_mut().interaction.selectable_labels = false;
    add(&mut row);
    response
}

fn source_name_ui(ui: &mut Ui, source: &OpenSource, is_open: bool) -> Gesture {
    let name = source.name();
    let is_toggled = widgets::fold_button(ui, is_open, "", &name).clicked();
    if let Some(problem) = source.problem() {
        widgets::tone_icon(ui, Tone::Warning).on_hover_text(problem);
    }
    let label = RichText::new(&name).font(theme::bold(13.0));
    Gesture {
        is_toggled,
        is_entered: focusable_name(ui, label, &format!("Source {name}")),
    }
}

/// Returns whether Enter was pressed on it.
fn focusable_name(ui: &mut Ui, text: RichText, spoken: &str) -> bool {
    let label = Label::new(text)
        .truncate()
        .sense(Sense::FOCUSABLE)
        .show_tooltip_when_elided(false);
    let label = widgets::spoken_as(ui.add(label), spoken);
    if label.gained_focus() {
        ui.scroll_to_rect(label.rect.expand2(vec2(0.0, 2.0 * ROW_HEIGHT)), None);
    }
    label.has_focus() && ui.input(|input| input.key_pressed(Key::Enter))
}
