//! Exchanges and bridges, against a real RabbitMQ that is started privately on loopback.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod bridge;
mod client;
mod losses;
mod named;
mod queues;
mod raw;
mod runs;
mod server;
mod source;
#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the window's own tests use the rest")]
#[path = "../window/user.rs"]
mod user;
mod window;
