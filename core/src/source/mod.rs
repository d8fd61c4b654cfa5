//! Streams of messages, and the client's side of a MADS network.

mod address;
mod attachment;
mod dial;
mod feed;
mod network;
mod outlet;
mod publisher;
mod stream;
mod subscriber;
mod tally;

pub use address::{Address, Source};
pub use attachment::{Attachment, Link};
pub use feed::{Feed, SourceError};
pub use network::{JoinError, JoinOptions, Network};
pub use outlet::Outlet;
pub use publisher::Publisher;
pub(crate) use stream::Batch;
pub use stream::{Inlet, Stream};
pub use subscriber::Subscriber;
pub(crate) use tally::NO_SUBSCRIBER;
pub use tally::Tally;
