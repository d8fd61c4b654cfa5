//! The arrays of one message, as numbers.

use std::sync::Arc;

use mads_core::Value;
use mads_core::series::Line;
use mads_core::store::Inspected;

use crate::gui::model::layout::Trace;
use crate::gui::pages::plots::scene::TileInputs;

pub const AWAITED: &str = "Waiting for a message that has an array there.";

/// A plot's arrays, as they were last read.
#[derive(Default)]
pub struct Arrays(Vec<Read>);

struct Read {
    trace: Trace,
    message: Option<Arc<Inspected>>,
    array: Arc<Array>,
}

#[derive(Default)]
pub struct Array {
    /// Row after row. What is not a number is NaN.
    pub values: Vec<f64>,
    pub columns: usize,
    /// The values against their index.
    pub line: Line,
}

impl Arrays {
    /// One for each trace. That of a hidden trace is empty.
    pub fn read(&mut self, tile: TileInputs<'_>) -> Vec<Arc<Array>> {
        let history = &tile.plotted.sources.history;
        let mut earlier = std::mem::take(&mut self.0).into_iter();
        for trace in &tile.plot.traces {
            let message = history.inspected(&tile.plotted.probe_of(trace));
            let known = earlier.next().filter(|it| {
                it.trace == *trace
                    && it.message.as_ref().map(Arc::as_ptr) == message.map(Arc::as_ptr)
            });
            self.0
                .push(known.unwrap_or_else(|| Read::of(trace, message)));
        }
        self.0.iter().map(|it| it.array.clone()).collect()
    }
}

impl Read {
    fn of(trace: &Trace, message: Option<&Arc<Inspected>>) -> Self {
        let array = match message.map(|it| &it.decoded.payload) {
            Some(Ok(payload)) if !trace.style.is_hidden => Array::of(trace, payload),
            _ => Array::default(),
        };
        Self {
            trace: trace.clone(),
            message: message.cloned(),
            array: Arc::new(array),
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
