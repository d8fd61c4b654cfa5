//! Simulated agents, which join a network over real sockets as MADS's own do.

mod agent;
mod cabinet;
mod press;
mod rig;
mod sensing;
mod simulation;
mod tool;

use std::io;
use std::sync::Arc;

use mads_core::settings::Endpoint;
use mads_core::source::JoinOptions;
use mads_core::{Cancel, Worker};
pub use simulation::Simulation;

/// The sections of the simulated agents.
pub const SECTIONS: &str = include_str!("../../../assets/demo.ini");

/// The running agents. Dropping this stops them all at once.
pub struct Agents(Vec<Worker>);

/// Runs the agents, and cancels `ended` once all of them have been told to shut down.
pub fn start(uri: &Endpoint, options: &JoinOptions, ended: &Cancel) -> io::Result<Agents> {
    let mut agents = Agents(Vec::new());
    let last_out = Arc::new(CancelOnDrop(ended.clone()));
    for (name, behaviour) in rig::agents() {
        let uri = uri.clone();
        let mut options = options.clone();
        let last_out = last_out.clone();
        agents.0.push(Worker::spawn(name, move |cancel| {
            options.name = name.to_owned();
            options.cancel = cancel;
            agent::live(&uri.into(), &options, behaviour);
            drop(last_out);
        })?);
    }
    Ok(agents)
}

impl Drop for Agents {
    fn drop(&mut self) {
        self.0.iter().for_each(Worker::cancel);
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
