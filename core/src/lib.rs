//! The MADS broker, and all that a client of one needs, with no user interface.
//!
//! Only the names in this example, used as it uses them, are stable. All else can change in any
//! release.
//!
//! A broker on a free loopback port, and one message through it:
//!
//! ```
//! use std::time::Duration;
//!
//! use mads_core::broker::{Broker, Options};
//! use mads_core::source::{JoinOptions, Network, Stream};
//! use mads_core::{Value, wire};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("mads.ini");
//! # let ports = mads_core::settings::free_ports()?;
//! # std::fs::write(&path, mads_core::settings::loopback_sections(ports))?;
//! let broker = Broker::start(Options::new(path))?;
//! let uri = broker.wait_until_started()?.seen_from_here();
//!
//! let network = Network::join(&uri.into(), &JoinOptions::default())?;
//! let (inlet, stream) = Stream::lossless();
//! let _subscriber = network.subscribe(&[], inlet)?;
//! let mut publisher = network.publisher()?;
//! assert!(publisher.wait_for_subscriber(b"oven", Duration::from_secs(5)));
//! let payload = Value::object([("celsius", 181.5.into())]);
//! publisher.send(&wire::encode(b"oven", &payload, wire::Encoding::Json))?;
//!
//! let messages = stream.receive(Duration::from_secs(5));
//! assert_eq!(wire::decode(&messages[0]).payload?, payload);
//! # Ok(())
//! # }
//! ```

#![warn(unreachable_pub)]

pub mod admin;
pub mod alarm;
pub mod amqp;
pub mod bag;
pub mod bridge;
pub mod broker;
pub mod discovery;
pub mod export;
pub mod file;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
pub mod health;
pub mod index;
pub mod journal;
pub mod keys;
pub mod password;
pub mod plan;
pub mod pose;
pub mod python_agent;
pub mod recording;
pub mod series;
pub mod settings;
pub mod signal;
pub mod simulation;
pub mod source;
pub mod store;
pub mod text;
pub mod topic;
pub mod wire;

mod cancel;
mod clock;
mod host;
mod http;
#[cfg(test)]
mod layers;
mod listen;
mod open_files;
mod pipeline;
mod pointer;
mod progress;
mod rate_limit;
mod severity;
mod sockets;
mod stream;
#[cfg(test)]
mod testing;
mod value;
mod worker;
mod zmtp;

pub use cancel::{Cancel, OnCancel};
pub use clock::{Elapsed, now, uptime};
pub use open_files::raise_open_file_limit;
pub use pointer::{Pointer, PointerError};
pub use progress::Progress;
pub use severity::Severity;
pub use value::Value;
pub use worker::{Waker, Worker};

/// The release of MADS whose protocol this crate speaks.
pub const PROTOCOL_VERSION: &str = "v3.0.0";
/// The same release, as a message header holds it.
const PROTOCOL_NUMBER: u32 = 30_000;
