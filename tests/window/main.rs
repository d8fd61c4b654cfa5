//! Each flow of the window, driven by its labels, against real sockets on loopback.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod broker;
mod plots;
mod routing;
mod security;
mod settings;
mod start;
#[path = "../support/mod.rs"]
mod support;
mod tester;
mod user;
