//! From payloads to points over time: where a field is, when its samples were taken, and the
//! indexed lines that plots are drawn from.

pub mod analysis;

mod clock;
mod curve;
mod dates;
mod epochs;
mod field;
mod filter;
mod intake;
mod line;
mod outline;
mod pages;
mod run;
mod stamp;
mod suggest;

pub(crate) use curve::Series;
pub use curve::{Curve, MAX_SENDERS};
pub(crate) use epochs::Epochs;
pub use field::{Field, FieldError, Sample, Timing};
pub use filter::Filter;
pub(crate) use intake::Intake;
pub use line::{Line, Statistics};
pub use run::Point;
pub use stamp::TimeUnit;
pub(crate) use stamp::seconds_of;
pub use suggest::{ENVELOPE, Example, MAX_SUGGESTED_LINES, Suggestion};
