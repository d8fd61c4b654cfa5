//! An array of one message, and its view as a curve.

use std::sync::Arc;

use eframe::egui::{TextureHandle, Ui};
use mads_core::Value;
use mads_core::series::Line;
use mads_core::store::Inspected;
use mads_core::text::{counted, excerpt};

use super::chart::Chart;
use super::{Tile, distribution, line, overlays};
use crate::gui::kit::widgets;
use crate::gui::model::layout::Trace;

/// A plot's arrays, one for each trace, as they were last read.
#[derive(Default)]
pub struct Cache {
    pub arrays: Vec<Array>,
    read_from: Vec<(Trace, Option<Arc<Inspected>>)>,
    /// A heat map's picture, and the colour axis that it was made with.
    pub picture: Option<(TextureHandle, [f64; 2], bool)>,
}

#[derive(Default)]
pub struct Array {
    /// Row after row. What is not a number is NaN.
    pub values: Vec<f64>,
    pub columns: usize,
    /// The values against their index.
    line: Line,
}

impl Cache {
    pub fn refresh(&mut self, tile: Tile<'_>) {
        let current: Vec<(Trace, Option<Arc<Inspected>>)> = {
            let history = &tile.plotted.sources.history;
            let with_message = |trace: &Trace| {
                (
                    trace.clone(),
                    history.inspected(&tile.plotted.probe_of(trace)).cloned(),
                )
            };
            tile.plot.traces.iter().map(with_message).collect()
        };
        let identity = |(trace, message): &(Trace, Option<Arc<Inspected>>)| {
            (trace.clone(), message.as_ref().map(Arc::as_ptr))
        };
        if !current
            .iter()
            .map(identity)
            .eq(self.read_from.iter().map(identity))
        {
            let read = |(trace, message): &(Trace, Option<Arc<Inspected>>)| {
                let payload = message
                    .as_ref()
                    .and_then(|it| it.decoded.payload.as_ref().ok());
                payload
                    .filter(|_| !trace.style.is_hidden)
                    .map(|payload| Array::of(trace, payload))
                    .unwrap_or_default()
            };
            (self.arrays, self.picture) = (current.iter().map(read).collect(), None);
            self.read_from = current;
        }
    }
}

impl Array {
    fn of(trace: &Trace, payload: &Value) -> Self {
        let samples = trace.field.samples(payload, 0.0);
        let items: Vec<&Value> = match samples.as_slice() {
            [only] if let Value::Array(items) = only.value.opened() => items.iter().collect(),
            _ => samples.iter().map(|sample| sample.value).collect(),
        };
        let number = |value: Option<&Value>| {
            value
                .and_then(|it| trace.field.read(it).as_point())
                .map_or(f64::NAN, |it| trace.calibration.apply(it))
        };
        let (values, columns): (Vec<f64>, usize) = match items.first() {
            Some(Value::Array(first)) => {
                // Rows are cut or padded to the first, but not to more than a payload can hold.
                let columns = first
                    .len()
                    .clamp(1, (mads_core::wire::MAX_VALUES / items.len()).max(1));
                let cell = |row: &Value, column: usize| match row {
                    Value::Array(cells) => number(cells.get(column)),
                    _ => f64::NAN,
                };
                (
                    items
                        .iter()
                        .flat_map(|row| (0..columns).map(move |column| cell(row, column)))
                        .collect(),
                    columns,
                )
            }
            _ => {
                let columns = tensor_width(trace, payload)
                    .filter(|&it| it > 0 && items.len().is_multiple_of(it));
                (
                    items.iter().map(|item| number(Some(item))).collect(),
                    columns.unwrap_or(items.len()),
                )
            }
        };
        let line: Line = values
            .iter()
            .enumerate()
            .map(|(index, &value)| [index as f64, value])
            .collect();
        Self {
            values,
            columns,
            line,
        }
    }
}

/// The last of the dimensions in a `shape` beside the array.
fn tensor_width(trace: &Trace, payload: &Value) -> Option<usize> {
    match trace.field.pointer.parent()?.child("shape").find(payload)? {
        Value::Array(shape) => shape.last()?.as_i64()?.try_into().ok(),
        _ => None,
    }
}

pub fn curve_ui(ui: &mut Ui, tile: Tile<'_>, cache: &mut Cache) {
    cache.refresh(tile);
    let longest = cache
        .arrays
        .iter()
        .map(|array| array.values.len())
        .max()
        .unwrap_or(0);
    if longest == 0 {
        return widgets::empty(ui, "", "Waiting for a message that has an array there.");
    }
    let x = cache
        .arrays
        .first()
        .filter(|_| tile.plot.first_is_x && cache.arrays.len() > 1);
    let path = |array: &Array| match x {
        Some(x) => x
            .values
            .iter()
            .zip(&array.values)
            .map(|(&x, &y)| [x, y])
            .collect(),
        None => array.line.outline(
            0.0..=longest as f64,
            ui.available_width() as usize,
            f64::INFINITY,
        ),
    };
    let drawn = || {
        cache
            .arrays
            .iter()
            .zip(&tile.scene.lines)
            .skip(x.iter().len())
    };
    let paths: Vec<Vec<[f64; 2]>> = drawn().map(|(array, _)| path(array)).collect();
    let chart = Chart::around(ui, tile.plot, &paths);
    for (path, (_, line)) in paths.iter().zip(drawn()) {
        line::paint(&chart, &chart.y, path, line.colour, true, tile.medium);
    }
    overlays::thresholds(ui, &chart, &tile.plot.thresholds);
    let against = x.map_or("their index".to_owned(), |_| {
        excerpt(&tile.scene.lines[0].name, 40)
    });
    chart.caption(
        ui,
        &format!("{} against {against}", counted(longest, "value")),
    );
    distribution::nearest_point_tag(ui, &chart, paths.iter().flatten());
}
