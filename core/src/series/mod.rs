//! From payloads to points over time: where a field is, when its samples were taken, and the
//! indexed lines that plots are drawn from.

mod archive;
mod arrival;
mod cache;
mod calibration;
mod chunk;
mod column;
mod continuity;
mod dates;
mod encoding;
mod epochs;
mod field;
mod intake;
mod lane;
mod line;
mod outline;
mod overflow;
mod pace;
mod pages;
mod point;
mod reading;
mod sampler;
mod senders;
mod stamp;
mod states;
mod strips;
mod suggest;
mod sweep;
mod timeline;

pub(crate) use archive::Archive;
pub(crate) use arrival::{Arrival, ArrivalClock, HANDOVER_SECONDS};
pub(crate) use cache::ChunkCache;
pub use calibration::Calibration;
pub(crate) use column::{Column, Detail, SAME_CLOCK_SECONDS, Span, SpanKind, Values};
pub use continuity::Continuity;
pub(crate) use epochs::Epochs;
pub use field::{Field, FieldError, Sample, Timing};
pub(crate) use intake::{Entry, Intake, is_same_name};
pub use lane::{Band, Lane};
pub(crate) use line::MAX_MOVED_POINTS;
pub use line::{Line, Statistics};
pub(crate) use overflow::Overflow;
pub(crate) use pace::LEAST_SILENCE;
pub use pace::Pace;
pub use point::Point;
pub(crate) use reading::Reading;
pub(crate) use senders::SavedSeries;
pub use senders::{MAX_SENDERS, Notes, Series};
pub use stamp::{Stamp, TimeUnit};
pub(crate) use stamp::{seconds_of, seconds_under_key};
pub use states::{State, States};
pub use suggest::{ENVELOPE, Example, MAX_SUGGESTED_LINES, Suggestion};
pub(crate) use sweep::Sweep;
pub(crate) use timeline::{Batch, Steadiness, Timeline};

/// Every time that there is.
pub const ALL_TIME: std::ops::RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;
