//! ZeroMQ's protocol with no socket, for the broker's engine and for confirmed publishing.

pub(crate) mod codec;
pub(crate) mod frame;
