//! The Topics pane: every topic seen, and how busy it is.

use eframe::egui::{Align, Layout, RichText, Sense, Ui, vec2};
use egui_extras::{Column, TableBuilder};
use mads_core::store::{SourceHistory, TopicHistory};
use mads_core::topic::Topic;
use mads_core::wire::Format;

use crate::gui::action::Action;
use crate::gui::state::{Session, State};
use crate::gui::theme::{Tone, palette};
use crate::gui::widgets::{self, ROW_HEIGHT};
use crate::gui::{format, icons};
use crate::units;

const NAME_WIDTH: f32 = 110.0;
/// The columns after the name, each with its width. A narrow pane drops the last ones.
const FIGURES: [(Figure, &str, f32); 5] = [
    (Figure::Rate, "Rate", 58.0),
    (Figure::Age, "Age", 42.0),
    (Figure::Bandwidth, "Bandwidth", 68.0),
    (Figure::Activity, "Last 30 s", 56.0),
    (Figure::Format, "Format", 58.0),
];

#[derive(Clone, Copy)]
enum Figure {
    Rate,
    Age,
    Bandwidth,
    Activity,
    Format,
}

#[derive(Default)]
pub struct TopicsView {
    filter: String,
    listed: Vec<Topic>,
    /// The filter and the number of topics that `listed` was made from. Topics are never removed.
    listed_for: (String, usize),
}

impl TopicsView {
    pub fn ui(&mut self, ui: &mut Ui, state: &State, session: &Session, actions: &mut Vec<Action>) {
        let history = state.store.read();
        let Some(source) = history
            .source(&session.source)
            .filter(|source| source.topics().len() > 0)
        else {
            return widgets::empty(
                ui,
                icons::LIST_BULLETS,
                "No messages yet. Start an agent with the settings URI in the toolbar, and its \
                 topics appear here.",
            );
        };
        // The ages go on even when nothing arrives.
        ui.ctx().request_repaint_after_secs(1.0);
        widgets::text_field(
            ui,
            &mut self.filter,
            "Filter topics",
            "Filter",
            f32::INFINITY,
        );
        self.list(source);
        if source.skipped() > 0 {
            let text = format!(
                "{} messages are not shown: they came too fast, or on too many topics. Agents got \
                 them all the same.",
                units::count(source.skipped())
            );
            widgets::statement(ui, Tone::Warning, &text);
        }
        if source.evicted() > 0 {
            widgets::hint(
                ui,
                format!(
                    "The history is full: the oldest {} messages have gone.",
                    units::count(source.evicted())
                ),
            );
        }
        if self.listed.is_empty() {
            return widgets::empty(ui, "", "No topic has all these words in its name.");
        }
        self.table_ui(ui, source, state.now, session.selected.as_ref(), actions);
    }

    fn list(&mut self, source: &SourceHistory) {
        let wanted: (String, usize) = (self.filter.to_lowercase(), source.topics().len());
        if wanted != self.listed_for {
            let has_all_words = |topic: &&Topic| {
                wanted
                    .0
                    .split_whitespace()
                    .all(|word| topic.to_string().to_lowercase().contains(word))
            };
            self.listed = source
                .topics()
                .map(|(topic, _)| topic)
                .filter(has_all_words)
                .cloned()
                .collect();
            self.listed_for = wanted;
        }
    }

    fn table_ui(
        &self,
        ui: &mut Ui,
        source: &SourceHistory,
        now: f64,
        selected: Option<&Topic>,
        actions: &mut Vec<Action>,
    ) {
        ui.spacing_mut().item_spacing = vec2(6.0, 0.0);
        let mut room: f32 = ui.available_width() - NAME_WIDTH;
        let fits = |&(.., width): &(Figure, &str, f32)| {
            room -= width + 6.0;
            room >= 0.0
        };
        let figures: Vec<(Figure, &str, f32)> = FIGURES.into_iter().take_while(fits).collect();
        let table = (TableBuilder::new(ui)
            .id_salt(figures.len())
            .striped(true)
            .sense(Sense::click()))
        .cell_layout(Layout::left_to_right(Align::Center))
        .min_scrolled_height(0.0)
        .column(Column::remainder().clip(true));
        let table = figures.iter().fold(table, |table, &(.., width)| {
            table.column(Column::exact(width).clip(true))
        });
        let table = table.header(ROW_HEIGHT, |mut row| {
            row.col(|ui| {
                ui.label(RichText::new("Topic").small().weak());
            });
            for &(_, title, _) in &figures {
                row.col(|ui| {
                    widgets::right_aligned(ui, |ui| ui.label(RichText::new(title).small().weak()));
                });
            }
        });
        table.body(|body| {
            body.rows(ROW_HEIGHT, self.listed.len(), |mut row| {
                let topic: &Topic = &self.listed[row.index()];
                let Some(history) = source.topic(topic) else {
                    return;
                };
                row.set_selected(selected == Some(topic));
                let name: String = if topic.as_bytes().is_empty() {
                    "(empty)".into()
                } else {
                    format::excerpt(&topic.to_string(), 200)
                };
                row.col(|ui| {
                    widgets::spoken_as(widgets::cell(ui, &name), format!("Topic {name}"));
                });
                for &(figure, ..) in &figures {
                    row.col(|ui| {
                        widgets::right_aligned(ui, |ui| figure_ui(ui, figure, history, now))
                    });
                }
                if row.response().clicked() {
                    actions.push(Action::SelectTopic(topic.clone()));
                }
            });
        });
    }
}

fn figure_ui(ui: &mut Ui, figure: Figure, history: &TopicHistory, now: f64) {
    match figure {
        Figure::Rate => ui.label(format::rate(history.rates(now).0)),
        Figure::Age => ui.weak(format::duration(now - history.last_at())),
        Figure::Bandwidth => ui.weak(format::bandwidth(history.rates(now).1)),
        Figure::Format => ui.weak(
            history
                .latest()
                .map_or("", |message| format_name(message.format())),
        ),
        Figure::Activity => {
            let (counts, colour): (Vec<f64>, _) = (
                history.activity(now).collect(),
                palette(ui.visuals()).accent,
            );
            widgets::sparkline(ui, vec2(48.0, 14.0), &counts, colour)
        }
    };
}

pub(super) fn format_name(format: Format) -> &'static str {
    match format {
        Format::Json => "JSON",
        Format::MsgPack => "MsgPack",
        _ => "bytes",
    }
}
