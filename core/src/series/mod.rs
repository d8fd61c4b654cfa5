//! From payloads to points over time: where a field is, when its samples were taken, and the
//! indexed lines that plots are drawn from.

mod alignment;
mod archive;
mod cache;
mod chunk;
mod clock;
mod columns;
mod continuity;
mod curve;
mod dates;
mod epochs;
mod field;
mod intake;
mod lane;
mod line;
mod outline;
mod overflow;
mod pages;
mod point;
mod run;
mod senders;
mod stamp;
mod states;
mod suggest;

pub(crate) use archive::Archive;
pub(crate) use cache::ChunkCache;
pub use clock::Pace;
pub use continuity::Continuity;
pub use curve::Curve;
pub(crate) use curve::{Change, MAX_MOVED_POINTS};
pub(crate) use epochs::Epochs;
pub use field::{Field, FieldError, Sample, Timing};
pub(crate) use intake::Intake;
pub use lane::{Band, Lane};
pub(crate) use line::Position;
pub use line::{Line, Statistics};
pub(crate) use overflow::Overflow;
pub use point::Point;
pub(crate) use run::Run;
pub(crate) use senders::SavedSeries;
pub use senders::{MAX_SENDERS, Notes, Series};
pub use stamp::TimeUnit;
pub(crate) use stamp::seconds_of;
pub use states::{State, States};
pub use suggest::{ENVELOPE, Example, MAX_SUGGESTED_LINES, Suggestion};

/// Every time that there is.
pub const ALL_TIME: std::ops::RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;
