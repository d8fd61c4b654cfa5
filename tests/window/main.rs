//! Each flow of the window, driven by its labels, against real sockets on loopback.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod agents;
mod alarms;
mod boards;
mod broker;
mod consent;
mod controls;
mod cycles;
mod dashboards;
#[cfg(feature = "mongodb")]
mod database;
mod filter;
mod formats;
mod health;
mod journal;
mod keyboard;
mod measuring;
mod messages;
mod networks;
mod outages;
mod pages;
mod payloads;
#[cfg(target_os = "linux")]
mod pictures;
#[cfg(unix)]
mod plans;
mod plots;
mod python_agent;
mod recording;
mod routing;
mod runs;
mod security;
mod settings;
mod signals;
mod sources;
mod space;
mod start;
#[path = "../support/mod.rs"]
mod support;
mod tester;
mod tiles;
mod timeline;
mod topics;
mod traps;
mod trials;
mod unattended;
mod user;
