//! What some messages hold for one field. It is gathered apart from the series, on any thread.

use std::sync::Arc;

use super::{Field, Point, Sample, TimeUnit};
use crate::Value;
use crate::simulation::Epochs;

/// The most characters that are kept of a state or a sender's name.
pub(super) const MAX_LABEL_CHARS: usize = 120;

#[derive(Debug, Default)]
pub(crate) struct Intake {
    pub(super) arrivals: Vec<Arrival>,
    /// Those of all the arrivals, in order.
    pub(super) points: Vec<Point>,
    /// The text of each point that is a state, after its index in its arrival.
    pub(super) states: Vec<(usize, Arc<str>)>,
    pub(super) unit: Option<TimeUnit>,
    name: String,
}

/// What one message holds for one sender's curve.
#[derive(Debug)]
pub(super) struct Arrival {
    pub at: f64,
    /// Neighbours with one sender share this.
    pub sender: Arc<str>,
    pub is_stamped: bool,
    /// How many of the intake's are its own.
    pub points: usize,
    pub states: usize,
}

impl Intake {
    pub(crate) fn add(&mut self, field: &Field, payload: &Value, at: f64, epochs: &Epochs) {
        let mut samples: Vec<Sample<'_>> = field.samples(payload, at);
        epochs.place(&mut samples);
        field.by_sender(payload, &samples, &mut self.name, |sender, samples| {
            let stamped: Option<&Sample<'_>> = field
                .timing
                .stamp
                .as_ref()
                .and_then(|_| samples.iter().find(|it| it.is_stamped));
            self.unit = stamped.and_then(|sample| sample.unit).or(self.unit);
            let before: (usize, usize) = (self.points.len(), self.states.len());
            // In a batch that has times, a sample without one has no place.
            let placed = samples
                .iter()
                .filter(|sample| sample.is_stamped == stamped.is_some());
            for (index, sample) in placed.enumerate() {
                self.points.push(Point::of(sample.time, sample.value));
                self.states.extend(
                    sample
                        .value
                        .as_state()
                        .map(|text| (index, label(text).into())),
                );
            }
            let known = self
                .arrivals
                .last()
                .map(|last| &last.sender)
                .filter(|known| ***known == *label(sender));
            self.arrivals.push(Arrival {
                at,
                sender: known.cloned().unwrap_or_else(|| label(sender).into()),
                is_stamped: stamped.is_some(),
                points: self.points.len() - before.0,
                states: self.states.len() - before.1,
            });
        });
    }
}

fn label(text: &str) -> &str {
    let end: Option<(usize, char)> = (text.len() > MAX_LABEL_CHARS)
        .then(|| text.char_indices().nth(MAX_LABEL_CHARS))
        .flatten();
    end.map_or(text, |(end, _)| &text[..end])
}
