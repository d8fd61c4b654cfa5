//! Gives the machine its processes and its clock, on one thread.
//!
//! The thread polls, since a process that was taken over gives no event when it ends. It rests
//! several times as long as it has worked, so processes that flood their output only slow
//! themselves.

mod owning;
mod reading;
mod reloading;
mod run;
#[cfg(unix)]
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Receiver;
use parking_lot::Mutex;
use reloading::Following;
use run::Run;

use super::machine::{Action, Machine};
use super::name::identity;
use super::output::Screens;
use super::record::Record;
use super::system::{Remains, Table, TcpSockets, Tree};
use super::{Crash, Instance, PlanStatus, Setup, Usage, file};
use crate::{Cancel, Severity, Worker};

/// Between two passes: while something starts or ends, while anything runs, and otherwise.
const BUSY_PERIOD: Duration = Duration::from_millis(10);
const RUNNING_PERIOD: Duration = Duration::from_millis(50);
const IDLE_PERIOD: Duration = Duration::from_secs(1);
const REST_FACTOR: f64 = 4.0;
const MAX_REST_SECONDS: f64 = 0.25;
const FILE_SECONDS: f64 = 0.5;
/// Processor time cannot be measured over less.
const MIN_SAMPLE_SECONDS: f64 = 0.25;
/// The broker's end waits this long for a process that even a kill does not end.
const GIVE_UP_SECONDS: f64 = 10.0;

/// Takes a line for the broker's log.
pub(crate) type Logger = Box<dyn Fn(Severity, String) + Send>;

/// What the driver and its handle share. Neither lock is held during a wait.
#[derive(Default)]
pub(super) struct Shared {
    pub state: Mutex<State>,
    pub screens: Mutex<Screens>,
}

#[derive(Default)]
pub(super) struct State {
    pub machine: Machine,
    pub plan: Option<PlanStatus>,
    /// By identity.
    pub runs: HashMap<String, RunState>,
    pub is_handing_over: bool,
}

/// What is known of a run beyond the machine's view.
#[derive(Default)]
pub(super) struct RunState {
    pub pid: u32,
    pub since: f64,
    pub usage: Option<Usage>,
    pub rebuilt: Option<String>,
    /// What is still to be sent to it.
    pub input: Vec<u8>,
}

pub(super) struct Driver {
    shared: Arc<Shared>,
    folder: PathBuf,
    log: Logger,
    table: Table,
    /// By identity.
    runs: BTreeMap<String, Run>,
    /// The `ready` tests of processes that have ended well. Each ends once it has passed.
    probes: HashMap<String, Worker>,
    following: Option<Following>,
    /// As it was last stored.
    record: Record,
    /// The process whose output was read last.
    read_last: String,
    has_disk_failed: bool,
    sample_seconds: f64,
    sampled_at: f64,
    files_checked_at: f64,
    /// When a process last began or went.
    changed_at: f64,
}

impl Driver {
    pub(super) fn new(
        setup: Option<Setup>,
        folder: PathBuf,
        shared: Arc<Shared>,
        log: Logger,
    ) -> io::Result<Self> {
        let runs_at_once = matches!(setup, Some(Setup::Run(_)));
        shared.state.lock().machine.needs_approval = !runs_at_once;
        let mut driver = Self {
            shared,
            folder,
            log,
            table: Table::new()?,
            runs: BTreeMap::new(),
            probes: HashMap::new(),
            following: setup.map(Following::new),
            record: Record::default(),
            read_last: String::new(),
            has_disk_failed: false,
            sample_seconds: file::DEFAULT_SAMPLE_SECONDS,
            sampled_at: crate::uptime(),
            files_checked_at: crate::uptime(),
            changed_at: crate::uptime(),
        };
        driver.follow_file();
        driver.take_over();
        if runs_at_once {
            driver.shared.state.lock().machine.start_all();
        }
        Ok(driver)
    }

    /// `news` is ready when the machine has been given an order.
    pub(super) fn run(mut self, news: &Receiver<()>, cancel: &Cancel) {
        self.show_earlier_output();
        let mut has_news = true;
        while !cancel.is_cancelled() {
            let rest = self.pass(has_news);
            has_news = news.recv_timeout(rest).is_ok();
        }
        if self.shared.state.lock().is_handing_over {
            return self.hand_over();
        }
        self.shared.state.lock().machine.stop_all();
        self.changed_at = crate::uptime();
        while !self.runs.is_empty() && crate::uptime() - self.changed_at < GIVE_UP_SECONDS {
            std::thread::sleep(self.pass(false));
        }
        for name in self.runs.keys() {
            (self.log)(Severity::Error, format!("Process {name} cannot be ended"));
        }
        self.store_record(None);
    }

    /// Returns how long to rest.
    fn pass(&mut self, has_news: bool) -> Duration {
        let start = crate::uptime();
        self.read_some_output();
        self.watch_runs();
        self.watch_probes();
        let actions = self.shared.state.lock().machine.step(crate::uptime());
        self.carry_out(actions);
        self.remove_what_is_gone();
        if has_news || self.changed_at >= start {
            self.store_record(None);
        }
        for run in self.runs.values_mut() {
            run.release();
        }
        if start - self.files_checked_at >= FILE_SECONDS {
            self.files_checked_at = start;
            self.follow_file();
            self.look_for_rebuilds();
        }
        if start - self.sampled_at >= self.sample_seconds.max(MIN_SAMPLE_SECONDS) {
            self.sampled_at = start;
            self.measure();
        }
        let now = crate::uptime();
        let period = if now - self.changed_at < 0.5 {
            BUSY_PERIOD
        } else if self.shared.state.lock().machine.is_idle() {
            IDLE_PERIOD
        } else {
            RUNNING_PERIOD
        };
        let earned = ((now - start) * REST_FACTOR).min(MAX_REST_SECONDS);
        period.max(Duration::from_secs_f64(earned))
    }

    fn watch_runs(&mut self) {
        for (name, run) in &mut self.runs {
            let pid = run.take_new_pid();
            let exit = run.take_new_exit(&mut self.table);
            let is_ready = run.take_readiness();
            let mut state = self.shared.state.lock();
            if is_ready {
                state.machine.note_ready(name);
                (self.log)(Severity::Note, format!("Process {} is ready", run.name));
            }
            let Some(shown) = state.runs.get_mut(name) else {
                continue;
            };
            shown.pid = pid.unwrap_or(shown.pid);
            // This write never waits.
            if !shown.input.is_empty() {
                let taken = run.tree.write(&shown.input);
                shown.input.drain(..taken);
            }
            drop(state);
            if let Some(exit) = exit {
                // Its last line may be the one that makes it ready.
                let _ = run.read(&self.shared.screens);
                let mut state = self.shared.state.lock();
                if run.take_readiness() {
                    state.machine.note_ready(name);
                }
                state.machine.note_exit(name, exit.code);
            }
        }
    }

    fn watch_probes(&mut self) {
        let awaited = self.shared.state.lock().machine.awaited_services();
        self.probes.retain(|name, _| awaited.contains_key(name));
        for (name, service) in awaited {
            match self.probes.get_mut(&name).map(|it| it.has_ended()) {
                Some(true) => {
                    self.shared.state.lock().machine.note_ready(&name);
                    (self.log)(Severity::Note, format!("Process {name} is ready"));
                }
                Some(false) => {}
                None => self.probes.extend(service.probe().map(|it| (name, it))),
            }
        }
    }

    fn carry_out(&mut self, actions: Vec<Action>) {
        let ends_any = actions.iter().any(|it| !matches!(it, Action::Spawn(_)));
        if ends_any || self.runs.values().any(|it| it.is_ending) {
            self.table.refresh();
        }
        for action in actions {
            match action {
                Action::Spawn(instance) => self.spawn(&instance),
                Action::Terminate(name) => {
                    self.changed_at = crate::uptime();
                    if let Some(run) = self.runs.get_mut(identity(&name)) {
                        run.is_ending = true;
                        run.tree.terminate(&self.table);
                    }
                }
                Action::Kill(name) => {
                    if let Some(run) = self.runs.get_mut(identity(&name)) {
                        run.is_ending = true;
                        run.tree.kill(&self.table);
                    }
                }
                Action::Decline(name) => {
                    let cause =
                        "its command has changed, and is not approved. Start it in the window";
                    self.note(&name, &format!("Not started: {cause}"));
                    let text = format!("Process {name} is not started: {cause}");
                    (self.log)(Severity::Warning, text);
                }
            }
        }
    }

    fn spawn(&mut self, instance: &Instance) {
        let name = &instance.name;
        self.changed_at = crate::uptime();
        match self.begin_run(instance) {
            Ok(run) => {
                self.add_run(run, crate::now());
                self.note(name, "Started");
                (self.log)(Severity::Note, format!("Process {name} is started"));
            }
            Err(error) => {
                self.note(name, &format!("Not started: {error}"));
                let text = format!("Process {name} cannot start: {error}");
                (self.log)(Severity::Error, text);
                let machine = &mut self.shared.state.lock().machine;
                machine.note_failed_spawn(name, error.to_string(), crate::uptime());
            }
        }
    }

    fn begin_run(&mut self, instance: &Instance) -> io::Result<Run> {
        let workdir = Path::new(&instance.launch.workdir);
        if !workdir.is_dir() {
            let text = format!("its workdir, {}, is not a folder", workdir.display());
            return Err(io::Error::other(text));
        }
        crate::file::create_private_folder(&self.folder)?;
        let stem = self.stem_of(&instance.name);
        let line = &instance.launch.command;
        let tree = Tree::spawn(line, workdir, instance.has_tty, &stem, &mut self.table)?;
        let mut run = Run::new(&instance.name, tree, &stem, &instance.launch, None);
        run.test_readiness(instance.ready.clone());
        Ok(run)
    }

    fn add_run(&mut self, run: Run, since: f64) {
        let shown = RunState {
            pid: run.tree.mark().leader.pid,
            since,
            ..RunState::default()
        };
        let key = identity(&run.name).to_owned();
        self.shared.state.lock().runs.insert(key.clone(), shown);
        self.runs.insert(key, run);
    }

    fn remove_what_is_gone(&mut self) {
        let is_gone = |_: &String, run: &mut Run| {
            run.is_ending && run.exit.is_some() && run.tree.is_gone(&self.table)
        };
        for (_, mut run) in Vec::from_iter(self.runs.extract_if(.., is_gone)) {
            let _ = run.read(&self.shared.screens);
            run.end_line(&self.shared.screens);
            let code = run.exit.and_then(|it| it.code);
            let name = run.name;
            let remains = Remains::take(&self.stem_of(&name));
            run.tree.clean_up();
            self.conclude(&name, code);
            if remains.had_children {
                let text = "left programs in the background, which were ended with it. \
                            To keep one running, start it without &";
                self.note(&name, &format!("It {text}"));
                (self.log)(Severity::Warning, format!("Process {name} {text}"));
            }
        }
    }

    /// Tells all who need to know that nothing of a run is left.
    fn conclude(&mut self, name: &str, code: Option<i32>) {
        self.changed_at = crate::uptime();
        let last_lines = self.last_lines(name);
        let mut state = self.shared.state.lock();
        state.runs.remove(identity(name));
        let end = Crash {
            exit_code: code,
            last_lines,
        };
        let has_failed = state.machine.note_gone(name, end, crate::uptime());
        drop(state);
        match (has_failed, code) {
            (true, Some(code)) => {
                self.note(name, &format!("Failed with exit code {code}"));
                let text = format!("Process {name} has failed with exit code {code}");
                (self.log)(Severity::Error, text);
            }
            (true, None) => {
                self.note(name, "Killed");
                (self.log)(Severity::Error, format!("Process {name} was killed"));
            }
            (false, _) => {
                self.note(name, "Stopped");
                (self.log)(Severity::Note, format!("Process {name} has stopped"));
            }
        }
    }

    fn look_for_rebuilds(&mut self) {
        for (name, run) in &mut self.runs {
            let rebuilt = run.programs.rebuilt();
            if let Some(shown) = self.shared.state.lock().runs.get_mut(name) {
                shown.rebuilt = rebuilt;
            }
        }
    }

    fn measure(&mut self) {
        if self.runs.is_empty() {
            return;
        }
        self.table.measure();
        let sockets = TcpSockets::read();
        for (name, run) in &mut self.runs {
            let members = run.tree.members(&self.table);
            let (processor, memory) = self.table.processor_and_memory(members);
            let pids = Vec::from_iter(members.iter().map(|it| it.pid));
            let usage = Usage {
                processor,
                memory,
                tcp_ports: pids.iter().flat_map(|&pid| sockets.ports_of(pid)).collect(),
                pids,
            };
            if let Some(shown) = self.shared.state.lock().runs.get_mut(name) {
                shown.usage = Some(usage);
            }
        }
    }

    /// The path of a process's files, without their extensions. A name can be any text.
    fn stem_of(&self, name: &str) -> PathBuf {
        let name = identity(name);
        let plain = |it: char| if it.is_ascii_alphanumeric() { it } else { '_' };
        let readable = String::from_iter(name.chars().take(40).map(plain));
        let hash = crc32fast::hash(name.as_bytes());
        self.folder.join(format!("{readable}-{hash:08x}"))
    }

    fn report_disk_failure(&mut self, outcome: io::Result<()>) {
        if let Err(error) = outcome
            && !std::mem::replace(&mut self.has_disk_failed, true)
        {
            let text = format!("Cannot write in {}: {error}", self.folder.display());
            (self.log)(Severity::Warning, text);
        }
    }
}
