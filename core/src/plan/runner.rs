//! The handle on a plan that is being run.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::driver::{Driver, Logger, Shared};
use super::machine::Refusal;
use super::name::identity;
use super::record::Record;
use super::{Launch, Output, PlanStatus, ProcessStatus};
use crate::{Waker, Worker};

/// Of the input that a process has not taken yet.
const MAX_INPUT_BYTES: usize = 4096;
/// How long a program that must end now waits for its processes to be killed.
const KILL_TIME: Duration = Duration::from_secs(2);

/// All of this program's runners, since a signal is for the whole program.
static RUNNERS: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

/// Kills the processes of every plan that this program runs, for when it must end at once.
pub fn kill_processes() {
    let runners = Vec::from_iter(RUNNERS.lock().iter().filter_map(Weak::upgrade));
    for runner in &runners {
        runner.state.lock().machine.kill_all();
    }
    let start = Instant::now();
    let has_processes = |runner: &Arc<Shared>| !runner.state.lock().runs.is_empty();
    while runners.iter().any(has_processes) && start.elapsed() < KILL_TIME {
        std::thread::sleep(Duration::from_millis(10));
    }
}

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

    /// Whether processes of that plan were running when this folder's record was last written.
    pub(crate) fn has_left_running(folder: &Path, plan: &Path) -> bool {
        Record::load(folder).is_ok_and(|record| {
            let is_that_plan = |path| same_file::is_same_file(path, plan).unwrap_or(false);
            record.processes.iter().any(|it| it.mark.is_some())
                && record.plan.is_some_and(is_that_plan)
        })
    }

    /// Takes over what is recorded in `folder`, which no other runner may be using.
    pub(crate) fn start(setup: Option<Setup>, folder: PathBuf, log: Logger) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let driver = Driver::new(setup, folder, shared.clone(), log)?;
        let mut runners = RUNNERS.lock();
        runners.retain(|it| it.strong_count() > 0);
        runners.push(Arc::downgrade(&shared));
        drop(runners);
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
            Order::Input { process, line } => match state.runs.get_mut(identity(&process)) {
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
            if let Some(run) = state.runs.get(identity(&process.name)) {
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
