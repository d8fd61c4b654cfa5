//! `mads-inspect restart` and `stop`.

use std::time::Duration;

use anyhow::{Context as _, bail};
use mads_core::admin::Client;
use mads_core::broker::{self, Reply};
use mads_core::health::Instruction;
use mads_core::source::Address;

use super::admin::Administered;
use super::{Common, plan, say};

const POLLING_PERIOD: Duration = Duration::from_millis(200);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Restart one agent or process, and wait until it is back
    Restart(Args),
    /// Stop one agent or process, and wait until it has gone
    Stop(Args),
}

#[derive(Debug, clap::Args)]
pub struct Args {
    source: Address,
    /// The name of an agent or of a plan's process, or NAME@HOST for that of one computer
    name: String,
}

pub fn run(command: Command, common: &Common) -> anyhow::Result<()> {
    let (instruction, Args { source, name }) = match command {
        Command::Restart(args) => (Instruction::Restart, args),
        Command::Stop(args) => (Instruction::Shutdown, args),
    };
    let mut broker = Administered::at(source, common)?;
    let before = broker.ask(Client::status)?;
    let processes = before.processes_meant_by(&name);
    let order = broker::Command::Tell(instruction, vec![name]);
    let reply = broker.ask(|client| client.command(order.clone()))?;
    plan::wait_for(&processes, &mut broker, common)?;
    let Reply::Called(number) = reply else {
        return Ok(());
    };
    loop {
        let status = broker.ask(Client::status)?;
        let call = status.roll_calls.iter().find(|it| it.number == number);
        let call = call.context("the broker no longer knows what came of the command")?;
        if call.is_over() && !call.has_succeeded() {
            bail!("{}", call.summary());
        }
        if call.is_over() {
            return Ok(if common.json {
                Ok(())
            } else {
                say(call.summary())
            }?);
        }
        if !broker.wait(POLLING_PERIOD) {
            bail!("the wait was interrupted, and the broker goes on with the command");
        }
    }
}
