//! Simulated agents, which join a network over real sockets as MADS's own do.

mod agent;
mod rig;
mod simulation;

use std::io;

use mads_core::settings::Endpoint;
use mads_core::source::JoinOptions;

use crate::threads::Threads;
pub use simulation::Simulation;

/// The sections of the simulated agents.
pub const SECTIONS: &str = include_str!("../../../assets/demo.ini");

/// Runs the agents until the result is dropped, or until they are told to shut down.
pub fn start(uri: &Endpoint, options: &JoinOptions) -> io::Result<Threads> {
    let mut threads = Threads::default();
    for (name, behaviour) in rig::agents() {
        let (uri, mut options) = (uri.clone(), options.clone());
        threads.spawn(name, move |should_stop| {
            options.name = name.to_owned();
            options.cancelled = should_stop;
            agent::live(&uri.into(), &options, behaviour);
        })?;
    }
    Ok(threads)
}
