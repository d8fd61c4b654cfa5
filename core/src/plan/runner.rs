//! The handle on a plan that is being run.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::driver::{Driver, Logger, Shared};
use super::machine::Refusal;
use super::record::Record;
use super::{Launch, Output, PlanStatus, ProcessStatus};
use crate::{Waker, Worker};

/// Of the input that a process has not taken yet.
const MAX_INPUT_BYTES: usize = 4096;

/// Which plan a broker follows, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setup {
    /// It starts the plan, and runs whatever the file says.
    Run(PathBuf),
    /// It starts only what it is told to, and only commands that were approved. The file need not
    /// exist yet.
    Offer(PathBuf),
}

/// What a plan can be told. A broker also takes the name of a table, or of a process's agent.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// Starts the enabled processes, each when its `after` is ready.
    StartAll,
    /// Stops all, in reverse order.
    StopAll,
    /// Starts one now.
    Start(String),
    /// Ends one, with its children.
    Stop(String),
    /// Ends one, and starts it again.
    Restart(String),
    /// Sends a line to the input of one.
    Input {
        /// Whose.
        process: String,
        /// Without its line end.
        line: String,
    },
    /// Notes that the user has seen these commands, and agrees to them.
    Approve(Vec<Launch>),
}

/// Dropping it stops the processes in order, and waits until they have gone.
pub(crate) struct Runner {
    shared: Arc<Shared>,
    waker: Waker,
    driver: Worker,
}

impl Setup {
    /// The plan's file.
    pub fn path(&self) -> &Path {
        match self {
            Self::Run(path) | Self::Offer(path) => path,
        }
    }
}

impl Runner {
    /// Whether an earlier broker may have left processes that are recorded in this folder.
    pub(crate) fn has_run_in(folder: &Path) -> bool {
        Record::is_in(folder)
    }

    /// Takes over what is recorded in `folder`, which no other runner may be using.
    pub(crate) fn start(setup: Option<Setup>, folder: PathBuf, log: Logger) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let driver = Driver::new(setup, folder, shared.clone(), log)?;
        let (waker, news) = Waker::channel();
        let driver = Worker::spawn("plan", move |cancel| driver.run(&news, &cancel))?;
        Ok(Self {
            shared,
            waker,
            driver,
        })
    }

    /// Leaves the processes running, for the next runner in that folder.
    pub(crate) fn hand_over(self) {
        self.shared.state.lock().is_handing_over = true;
    }

    /// Returns once the statuses show that it was taken, and not when it is done.
    pub(crate) fn obey(&self, order: Order) -> Result<(), Refusal> {
        let outcome = self.apply(order);
        self.waker.wake();
        outcome
    }

    fn apply(&self, order: Order) -> Result<(), Refusal> {
        let mut state = self.shared.state.lock();
        match order {
            Order::StartAll => state.machine.start_all(),
            Order::StopAll => state.machine.stop_all(),
            Order::Start(name) => state.machine.start(&name)?,
            Order::Stop(name) => state.machine.stop(&name)?,
            Order::Restart(name) => state.machine.restart(&name)?,
            Order::Approve(launches) => state.machine.approve(launches),
            Order::Input { process, line } => match state.runs.get_mut(&process) {
                None => return Err(Refusal::NotRunning(process)),
                Some(run) if run.input.len() + line.len() >= MAX_INPUT_BYTES => {
                    return Err(Refusal::InputFull(process));
                }
                Some(run) => run.input.extend(line.bytes().chain([b'\n'])),
            },
        }
        Ok(())
    }

    pub(crate) fn plan(&self) -> Option<PlanStatus> {
        self.shared.state.lock().plan.clone()
    }

    pub(crate) fn processes(&self) -> Vec<ProcessStatus> {
        let state = self.shared.state.lock();
        let mut processes = state.machine.statuses(crate::uptime());
        for process in &mut processes {
            if let Some(run) = state.runs.get(&process.name) {
                process.pid = Some(run.pid);
                process.since = Some(run.since);
                process.usage.clone_from(&run.usage);
                process.rebuilt.clone_from(&run.rebuilt);
            }
        }
        processes
    }

    /// What the processes with these names have printed after that revision.
    pub(crate) fn output(&self, names: &[String], revision: u64) -> Output {
        self.shared.screens.lock().after(revision, names)
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.driver.cancel();
        self.waker.wake();
    }
}
