//! Whether each agent receives a topic: one answer, from the settings and the wire together.

mod answer;
mod listener;
mod subscriber;
mod supply;
#[cfg(test)]
mod tests;

pub use answer::{Answer, Reason, Reception, Share};
pub use listener::{Listener, listeners};
pub(super) use subscriber::Subscriber;
pub use supply::Supply;
