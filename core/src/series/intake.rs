//! What some messages hold for one field. It is gathered apart from the series, on any thread.

use std::sync::Arc;

use super::{Epochs, Field, Point, TimeUnit};
use crate::pointer::Payload;

/// The most characters that are kept of a state or a sender's name.
pub(super) const MAX_LABEL_CHARS: usize = 120;

#[derive(Debug, Default)]
pub(crate) struct Intake {
    pub(super) arrivals: Vec<Arrival>,
    /// Those of all the arrivals, in order.
    pub(super) points: Vec<Point>,
    /// For each point that is a state: its index within its arrival, and its text.
    pub(super) states: Vec<(usize, Arc<str>)>,
    pub(super) unit: Option<TimeUnit>,
    name: String,
}

/// What one message holds for one sender's curve.
#[derive(Debug)]
pub(super) struct Arrival {
    pub at: f64,
    /// Consecutive arrivals from one sender share this allocation.
    pub sender: Arc<str>,
    /// How many of the intake's points belong to this arrival.
    pub points: usize,
    pub states: usize,
}

impl Intake {
    pub(crate) fn add(&mut self, field: &Field, payload: &Payload<'_>, at: f64, epochs: &Epochs) {
        let mut samples = field.samples_in(payload, at);
        // Points are placed by epoch number until the first epoch is known. At that moment the
        // store builds the series again.
        if epochs.are_known() {
            epochs.place(&mut samples);
        }
        field.by_sender(payload, &samples, &mut self.name, |sender, samples| {
            self.unit = samples.iter().find_map(|sample| sample.unit).or(self.unit);
            let before = (self.points.len(), self.states.len());
            let timed = samples
                .iter()
                .filter_map(|it| Some((it.time?, field.read(it.value))));
            for (index, (time, value)) in timed.enumerate() {
                self.points.push(Point::of(time, &value));
                self.states
                    .extend(value.as_state().map(|text| (index, label(text).into())));
            }
            let known = self
                .arrivals
                .last()
                .map(|last| &last.sender)
                .filter(|known| ***known == *label(sender));
            self.arrivals.push(Arrival {
                at,
                sender: known.cloned().unwrap_or_else(|| label(sender).into()),
                points: self.points.len() - before.0,
                states: self.states.len() - before.1,
            });
        });
    }
}

fn label(text: &str) -> &str {
    let end = (text.len() > MAX_LABEL_CHARS)
        .then(|| text.char_indices().nth(MAX_LABEL_CHARS))
        .flatten();
    end.map_or(text, |(end, _)| &text[..end])
}
