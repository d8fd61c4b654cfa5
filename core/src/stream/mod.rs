//! How messages get from whatever receives them to whatever looks at them. Nothing here knows a
//! transport.

mod blobs;
mod link;
mod queue;
mod tally;

pub use link::Link;
pub(crate) use link::{LinkCell, backoff};
pub(crate) use queue::{Arrived, Batch, Unseen};
pub use queue::{Inlet, Stream};
pub(crate) use tally::NO_SUBSCRIBER;
pub use tally::Tally;
