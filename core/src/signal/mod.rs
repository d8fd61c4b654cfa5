//! Named fields, formulas, spectra, cycles and the judging of alarms: values in, values out.
//!
//! A formula becomes a small graph of series, which the evaluator works out.

mod cadence;
mod channel;
pub mod comparison;
mod compile;
pub mod cycles;
mod decoder;
mod definition;
pub mod distribution;
mod entry;
mod evaluator;
pub(crate) mod file;
mod file_faults;
mod functions;
mod judge;
mod key;
mod merging;
mod names;
mod parallel;
mod predicate;
mod program;
mod rule;
mod segments;
mod sharing;
mod spectrogram;
mod spectrum;
mod syntax;
mod taper;
#[cfg(test)]
pub(crate) mod tests;
mod webhook;

pub use channel::Channel;
pub(crate) use decoder::{Columns, Decoder};
pub use definition::{Body, Definition, Rgb};
pub(crate) use evaluator::{Clocks, Evaluator, Latest, Outputs};
pub use file::{Edit, SignalsError};
pub use functions::FUNCTIONS;
pub(crate) use judge::Judge;
pub use judge::{Blindness, Finding, Outages, SightChange, Transition};
pub use key::{SeriesKey, Signal, SourceId, name_with_sender};
pub use names::Signals;
pub(crate) use parallel::{Decoded, ParallelDecoder};
pub use predicate::Predicate;
pub use rule::{Capture, Rule};
pub use spectrogram::Spectrogram;
pub use spectrum::{Peak, Spectrum};
pub use syntax::{FormulaError, quoted_name};
pub use taper::Taper;
pub use webhook::Webhook;
