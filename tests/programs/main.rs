//! The broker and the command-line programs, against real libzmq clients on loopback.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod administration;
mod alarms;
mod analysis;
#[cfg(target_os = "linux")]
mod awake;
mod choosing;
mod commands;
mod cycles;
#[cfg(feature = "mongodb")]
mod database;
mod defaults;
mod delivery;
mod differential;
mod encryption;
mod faults;
mod formats;
mod forwarding;
mod health;
mod journal;
mod kept_encryption;
mod kills;
mod lifecycle;
mod matching;
#[cfg(target_os = "linux")]
mod outages;
mod packaging;
#[cfg(unix)]
mod plans;
#[cfg(unix)]
mod python_agent;
mod recording;
mod runs;
mod scale;
mod senders;
mod settings;
mod state;
#[path = "../support/mod.rs"]
mod support;
mod unattended;

use mads_core::broker::{Broker, Command, Options, State};
use support::{Site, until};

fn options(site: &Site) -> Options {
    let mut options = Options::new(site.path());
    options.discovery = false;
    options
}

fn start(site: &Site) -> Broker {
    let broker = Broker::start(options(site)).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

/// Gives a command, and waits until the log says `text`. Returns what it said meanwhile.
#[track_caller]
fn command(broker: &Broker, command: Command, text: &str) -> String {
    let next = broker.log_from(0).last().map_or(0, |line| line.number + 1);
    let _ = broker.command(command);
    logged_from(broker, next, text)
}

#[track_caller]
fn logged(broker: &Broker, text: &str) -> String {
    logged_from(broker, 0, text)
}

#[track_caller]
fn logged_from(broker: &Broker, number: u64, text: &str) -> String {
    let mut log = String::new();
    until(text, || {
        log = broker
            .log_from(number)
            .into_iter()
            .map(|line| line.text + "\n")
            .collect();
        log.contains(text)
    });
    log
}

#[track_caller]
fn pause(broker: &Broker) {
    broker.command(Command::Pause).unwrap();
    assert_eq!(broker.status().state, State::Paused);
}
