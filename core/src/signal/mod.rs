//! Named fields, formulas, spectra and the judging of alarms: values in, values out.
//!
//! A formula becomes a small graph of series. Each part of it is worked out from its inputs' lines
//! and its own last points, and keeps no other state. So filling in from history, keeping up, and
//! correcting for a late message are the same code.

mod cadence;
mod calculator;
mod compile;
mod definition;
mod derivation;
pub mod distribution;
mod file;
mod file_faults;
mod filter;
mod join;
mod judge;
mod key;
mod merging;
mod names;
mod program;
mod rule;
mod segments;
mod set;
mod spectrogram;
mod spectrum;
mod syntax;
mod taper;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use calculator::{Calculator, Decoded};
pub use compile::FUNCTIONS;
pub use definition::{Body, Definition, Rgb};
pub(crate) use derivation::Derivation;
pub use file::{Edit, SignalsError};
pub(crate) use judge::Judge;
pub use judge::Transition;
pub use key::{SeriesKey, Signal, SourceId};
pub use names::Signals;
pub use rule::{Capture, Rule};
pub(crate) use set::SeriesSet;
pub use spectrogram::Spectrogram;
pub use spectrum::{Peak, Spectrum};
pub use syntax::{FormulaError, quoted_name};
pub use taper::Taper;
