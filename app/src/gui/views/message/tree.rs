//! A payload as a tree, in which a click on a number plots it.

use std::collections::HashMap;

use eframe::egui::{Align, Button, Layout, RichText, ScrollArea, Ui, vec2};
use mads_core::Value;
use mads_core::store::Field;
use mads_core::topic::Topic;

use crate::gui::action::Action;
use crate::gui::state::Session;
use crate::gui::theme::palette;
use crate::gui::{format, icons, widgets};
use crate::units;

const ROW_HEIGHT: f32 = 22.0;
const INDENT: f32 = 14.0;
/// A longer array is a batch of samples rather than a vector, and starts folded.
const SHORT_ARRAY: usize = 8;
/// How many children are listed at first, and added by each request for more.
const PAGE: usize = 200;
/// Past this many rows, containers start folded.
const MANY_ROWS: usize = 1000;
/// What agents add to every payload. It is listed last, and quietly.
const ENVELOPE: [&str; 4] = ["agent_id", "hostname", "timecode", "timestamp"];

#[derive(Default)]
pub struct Tree {
    /// How many children the user wants listed, by path; 0 is folded.
    wanted: HashMap<Vec<String>, usize>,
    rows: Option<Vec<Row>>,
}

struct Row {
    path: Vec<String>,
    /// What a click plots. In a batch of rows that is the whole column, so it has a `*`.
    plotted: Vec<String>,
    text: String,
    kind: Kind,
    is_quiet: bool,
}

enum Kind {
    Number,
    Other,
    Container {
        listed: usize,
        is_numbers: bool,
    },
    /// The end of a container that has more children than are listed.
    More {
        listed: usize,
    },
}

impl Tree {
    pub fn outdate(&mut self) {
        self.rows = None;
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        payload: &Value,
        session: &Session,
        topic: &Topic,
        actions: &mut Vec<Action>,
    ) {
        let rows: Vec<Row> = self.rows.take().unwrap_or_else(|| {
            let mut rows: Vec<Row> = Vec::new();
            self.list(payload, Vec::new(), Vec::new(), false, &mut rows);
            rows
        });
        let mut change: Option<(Vec<String>, usize)> = None;
        ui.spacing_mut().item_spacing = vec2(6.0, 0.0);
        ui.spacing_mut().button_padding = vec2(5.0, 1.0);
        ui.spacing_mut().interact_size.y = ROW_HEIGHT - 2.0;
        ScrollArea::vertical()
            .id_salt(topic)
            .auto_shrink(false)
            .show_rows(ui, ROW_HEIGHT, rows.len(), |ui, range| {
                for row in &rows[range] {
                    let field =
                        Field::new(session.source.clone(), topic.clone(), row.plotted.clone());
                    let size = vec2(ui.available_width(), ROW_HEIGHT);
                    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                        ui.set_min_size(size);
                        let wanted: Option<usize> = row.ui(ui, field, session, actions);
                        change = change
                            .take()
                            .or(wanted.map(|count| (row.path.clone(), count)));
                    });
                }
            });
        match change {
            Some((path, count)) => drop(self.wanted.insert(path, count)),
            None => self.rows = Some(rows),
        }
    }

    fn list(
        &self,
        value: &Value,
        path: Vec<String>,
        plotted: Vec<String>,
        is_quiet: bool,
        rows: &mut Vec<Row>,
    ) {
        let row = |text: String, kind: Kind| Row {
            path: path.clone(),
            plotted: plotted.clone(),
            text,
            kind,
            is_quiet,
        };
        let (count, noun): (usize, &str) = match value {
            Value::Object(entries)
                if let [(key, Value::Text(date))] = entries.as_slice()
                    && key == "$date" =>
            {
                return rows.push(row(format::excerpt(date, 200), Kind::Other));
            }
            Value::Object(entries) => (entries.len(), "field"),
            Value::Array(items) => (items.len(), "item"),
            _ => {
                return rows.push(row(
                    scalar_text(value),
                    if is_number(value) {
                        Kind::Number
                    } else {
                        Kind::Other
                    },
                ));
            }
        };
        let is_batch: bool = matches!(value, Value::Array(_)) && count > SHORT_ARRAY;
        let starts_folded: bool = rows.len() > MANY_ROWS || is_batch;
        let listed: usize =
            self.wanted
                .get(&path)
                .copied()
                .unwrap_or(if starts_folded { 0 } else { PAGE });
        if !path.is_empty() || noun == "item" || count == 0 {
            let is_numbers: bool =
                matches!(value, Value::Array(items) if items.iter().take(PAGE).any(is_number));
            rows.push(row(
                units::counted(count, noun),
                Kind::Container { listed, is_numbers },
            ));
        }
        let mut children: Vec<(String, &Value)> = match value {
            Value::Array(items) => items
                .iter()
                .take(listed)
                .enumerate()
                .map(|(i, item)| (i.to_string(), item))
                .collect(),
            _ => value
                .entries()
                .iter()
                .take(listed)
                .map(|(key, child)| (key.clone(), child))
                .collect(),
        };
        let is_envelope = |key: &str| path.is_empty() && ENVELOPE.contains(&key);
        children.sort_by_key(|(key, _)| is_envelope(key));
        for (key, child) in children {
            let is_quiet: bool = is_quiet || is_envelope(&key);
            let is_batch_row: bool =
                is_batch && matches!(child, Value::Array(_) | Value::Object(_));
            let step: String = if is_batch_row {
                "*".to_owned()
            } else {
                key.clone()
            };
            self.list(
                child,
                [path.clone(), vec![key]].concat(),
                [plotted.clone(), vec![step]].concat(),
                is_quiet,
                rows,
            );
        }
        if (1..count).contains(&listed) {
            rows.push(row(
                format!(
                    "Show more of the other {}",
                    units::count((count - listed) as u64)
                ),
                Kind::More { listed },
            ));
        }
    }
}

impl Row {
    /// Returns how many children to list, if the user has asked for another number.
    fn ui(
        &self,
        ui: &mut Ui,
        mut field: Field,
        session: &Session,
        actions: &mut Vec<Action>,
    ) -> Option<usize> {
        let colours = palette(ui.visuals());
        let key: String = format::excerpt(self.path.last().map_or("payload", String::as_str), 40);
        let key = RichText::new(key).color(if self.is_quiet {
            colours.weak
        } else {
            colours.text
        });
        let left: f32 = ui.cursor().left();
        // Values line up in one column, as far as the keys allow.
        let value_column = |ui: &mut Ui| {
            ui.add_space(
                (left + (ui.max_rect().width() * 0.36).min(150.0) - ui.cursor().left()).max(0.0),
            )
        };
        ui.add_space(self.path.len().saturating_sub(1) as f32 * INDENT);
        let mut wanted: Option<usize> = None;
        match self.kind {
            Kind::More { listed } => {
                ui.add_space(2.0 * INDENT);
                wanted = ui.link(&self.text).clicked().then_some(listed + PAGE);
            }
            Kind::Container { listed, is_numbers } => {
                let (caret, verb) = if listed > 0 {
                    (icons::CARET_DOWN, "Fold")
                } else {
                    (icons::CARET_RIGHT, "Unfold")
                };
                let fold = Button::new((RichText::new(caret).size(11.0).weak(), key))
                    .gap(3.0)
                    .frame(false);
                if ui
                    .add(fold)
                    .accessible_name(format!("{verb} {}", field.pointer()))
                    .clicked()
                {
                    wanted = Some(if listed > 0 { 0 } else { PAGE });
                }
                value_column(ui);
                if is_numbers {
                    field.path.push("*".to_owned());
                    let help = "Plot every item, as samples that follow each other";
                    plot_button(ui, RichText::new(&self.text), field, help, session, actions);
                } else {
                    ui.add_space(5.0);
                    ui.weak(&self.text);
                }
            }
            Kind::Number | Kind::Other => {
                ui.add_space(INDENT);
                ui.label(key);
                value_column(ui);
                let text = RichText::new(&self.text).monospace();
                if matches!(self.kind, Kind::Number) {
                    plot_button(ui, text, field, "Click to plot", session, actions);
                } else {
                    ui.add_space(5.0);
                    widgets::cell(ui, if self.is_quiet { text.weak() } else { text });
                }
            }
        }
        wanted
    }
}

fn plot_button(
    ui: &mut Ui,
    text: RichText,
    field: Field,
    help: &str,
    session: &Session,
    actions: &mut Vec<Action>,
) {
    let is_plotted: bool = session.plots.shows(&field);
    let name: String = format!("Plot {}: {}", field.pointer(), text.text());
    let colours = palette(ui.visuals());
    let icon = RichText::new(icons::CHART_LINE).color(if is_plotted {
        colours.accent
    } else {
        colours.weak
    });
    let text: RichText = if is_plotted {
        text
    } else {
        text.color(colours.accent)
    };
    // A fixed width keeps the target still while the digits change.
    let button = Button::selectable(is_plotted, text)
        .right_text(icon)
        .truncate()
        .min_size(vec2(ui.available_width().min(132.0), 0.0));
    let button = ui.add(button).accessible_name(name);
    if button
        .on_hover_text(if is_plotted {
            "Click to take it off the plot"
        } else {
            help
        })
        .clicked()
    {
        actions.push(Action::TogglePlot(field));
    }
}

/// NaN counts: it is a gap in a field that otherwise has numbers.
fn is_number(value: &Value) -> bool {
    matches!(value, Value::Float(_)) || value.as_point().is_some()
}

fn scalar_text(value: &Value) -> String {
    match value {
        Value::Float(number) => format!("{number:?}"),
        Value::Text(text) => format!("\"{}\"", format::excerpt(text, 300)),
        Value::Time(time) => time.clone(),
        Value::Bytes(bytes) if bytes.len() <= 16 => format!("bytes {}", units::hex(bytes, " ")),
        Value::Bytes(bytes) => format!(
            "{}: {} …",
            units::counted(bytes.len(), "byte"),
            units::hex(&bytes[..16], " ")
        ),
        other => other.to_string(),
    }
}
