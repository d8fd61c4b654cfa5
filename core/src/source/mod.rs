//! The client's side: opening a source of any kind, publishing, and replaying.

mod address;
mod connection;
mod dial;
mod feed;
mod identity;
mod lookback;
mod network;
mod outlet;
mod publisher;
mod reading;
mod replay;
mod restamp;
mod sieve;
mod subscriber;
mod uplink;

use std::io;

pub use address::{Address, Source};
pub use connection::{Connection, Request};
pub use feed::{Feed, Losses};
pub use identity::Identity;
pub(crate) use lookback::Lookback;
pub use network::{JoinError, JoinOptions, Network};
pub use outlet::Outlet;
pub use publisher::Publisher;
pub use replay::{Replay, Replayed};
pub use subscriber::Subscriber;

use crate::amqp::AmqpError;
use crate::recording::RecordingError;
use crate::settings::EndpointError;
pub use crate::stream::{Inlet, Link, Stream, Tally};

/// Why a source cannot be named or read, or a destination written to.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SourceError {
    #[error(transparent)]
    Address(#[from] EndpointError),
    #[error(transparent)]
    Join(#[from] JoinError),
    #[error(transparent)]
    Amqp(#[from] AmqpError),
    #[error(transparent)]
    Recording(#[from] RecordingError),
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The reason that a [`Link`] gave.
    #[error("{0}")]
    Link(String),
    #[error("{0} is a recording, and this takes a network")]
    NotANetwork(String),
}
