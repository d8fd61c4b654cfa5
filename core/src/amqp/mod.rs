//! Topic exchanges of an AMQP 0-9-1 server such as RabbitMQ.
//!
//! A message from an exchange is given the frames that a MADS agent would send, with the routing
//! key as its topic. So everything that reads or records messages works on it unchanged.

mod address;
mod body;
mod consumer;
mod declaration;
mod envelope;
mod error;
mod fullness;
mod ledger;
mod management;
mod monitor;
mod producer;
mod queue;
mod server;
mod surveyor;
mod topology;
mod transport;

pub use address::Exchange;
pub(crate) use body::parts;
pub(crate) use consumer::Consumer;
pub use consumer::ConsumerOptions;
pub use error::AmqpError;
pub use monitor::Monitor;
pub(crate) use producer::Producer;
pub use server::Declared;
pub(crate) use server::{are_the_same, check, identity};
pub use surveyor::{Survey, Surveyor};
pub(crate) use topology::DEPTH_PERIOD;
pub use topology::{BoundQueue, QueueStatus, Route, Topology};
