//! Streams of messages, and the client's side of a MADS network.

mod address;
mod attachment;
mod network;
mod publisher;
mod stream;
mod subscriber;

pub use address::Address;
pub use attachment::{Attachment, Link};
pub use network::{JoinError, JoinOptions, Network};
pub use publisher::Publisher;
pub(crate) use stream::Batch;
pub use stream::{Inlet, Stream};
pub use subscriber::Subscriber;
