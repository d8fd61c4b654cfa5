//! Topic exchanges of an AMQP 0-9-1 server such as RabbitMQ.
//!
//! A message from an exchange is given the frames that a MADS agent would send, with the routing
//! key as its topic. So everything that reads or records messages works on it unchanged.

mod address;
mod body;
mod consumer;
mod error;
mod producer;
mod queue;
mod server;

pub use address::{Exchange, Password};
pub use consumer::{Consumer, Link};
pub use error::AmqpError;
pub(crate) use producer::Producer;
pub use server::Declared;
pub(crate) use server::check;
