//! Runs the plan while the broker is up, and tells which process is which agent.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::{fs, io};

use super::Supervisor;
use crate::Severity;
use crate::broker::{Failure, Level, Peer, StateFolder, Status};
use crate::health::{AgentKey, AgentState, Instruction, Problem, is_tool, problems_of_plan};
use crate::plan::{Order, Output, ProcessStatus, Rates, Runner, Setup};
use crate::settings::{Role, SectionKind};
use crate::text::{excerpt, list};

/// In the state folder.
const FOLDER: &str = "processes";
/// What the end of a process shows of its agent is not listed beside the process's failure.
const CONSEQUENCES: [&str; 3] = ["agent-lost", "crash-loop", "failed-start"];
/// A process's rates are measured over this time.
const RATE_SECONDS: f64 = 2.0;

#[derive(Default)]
pub(super) struct Processes {
    runner: Option<Runner>,
    /// Why there is no runner, though there is a plan.
    fault: Option<String>,
    /// Takes the place of a state folder that cannot be used.
    temporary: Option<tempfile::TempDir>,
    /// The agent that each process was last seen to run.
    agents: HashMap<String, String>,
    meters: HashMap<String, Meter>,
    /// Other state folders have been searched for processes of the plan.
    has_ended_strays: bool,
}

/// Makes rates of the counts of one process's connections.
struct Meter {
    at: f64,
    published: u64,
    delivered: u64,
    rates: Rates,
}

impl Meter {
    fn of(peers: &[&Peer], at: f64) -> Self {
        let total = |role| {
            let of_role = peers.iter().filter(|it| it.role == role);
            of_role.map(|it| it.traffic.total.messages).sum()
        };
        Self {
            at,
            published: total(Role::Publisher),
            delivered: total(Role::Subscriber),
            rates: Rates::default(),
        }
    }

    fn advance(&mut self, mut next: Self) {
        let seconds = next.at - self.at;
        if seconds >= RATE_SECONDS {
            next.rates = Rates {
                published: next.published.saturating_sub(self.published) as f64 / seconds,
                delivered: next.delivered.saturating_sub(self.delivered) as f64 / seconds,
            };
            *self = next;
        }
    }
}

impl Supervisor {
    /// Also takes over the processes that an earlier broker has left, even with no plan.
    pub(super) fn begin_plan(&mut self) {
        if self.processes.runner.is_some() {
            return;
        }
        self.processes.fault = self.start_runner().err().map(|it| it.to_string());
        if let Some(fault) = &self.processes.fault {
            self.log(Level::Error, format!("The plan is not run: {fault}"));
        }
    }

    fn start_runner(&mut self) -> io::Result<()> {
        let setup = self.options.plan.clone();
        if let Some(setup) = &setup
            && same_file::is_same_file(setup.path(), &self.options.settings_path).unwrap_or(false)
        {
            return Err(io::Error::other(
                "it is also the settings file, which administrators can edit",
            ));
        }
        let folder = match self.writable_state() {
            Some(state) => state.join(FOLDER),
            None if setup.is_none() => return Ok(()),
            None => {
                let temporary = tempfile::Builder::new().prefix("mads-plan-").tempdir()?;
                self.processes
                    .temporary
                    .insert(temporary)
                    .path()
                    .join(FOLDER)
            }
        };
        if matches!(setup, Some(Setup::Run(_))) {
            self.end_strays();
        }
        if setup.is_some() || Runner::has_run_in(&folder) {
            self.processes.runner = Some(self.new_runner(setup, folder)?);
        }
        Ok(())
    }

    fn new_runner(&self, setup: Option<Setup>, folder: PathBuf) -> io::Result<Runner> {
        let reporter = self.reporter.clone();
        let log = move |severity, text: String| reporter.log(level_of(severity), text);
        Runner::start(setup, folder, Box::new(log))
    }

    /// Stops what a killed broker of another settings file has left of this plan. Those processes
    /// have the other settings, and would run twice.
    fn end_strays(&mut self) {
        if std::mem::replace(&mut self.processes.has_ended_strays, true) {
            return;
        }
        let (Some(setup), Some(parent)) = (&self.options.plan, &self.options.usual_states) else {
            return;
        };
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let state = StateFolder::at(entry.path());
            let folder = state.join(FOLDER);
            if self.options.state.as_ref() != Some(&state)
                && Runner::has_left_running(&folder, setup.path())
                && let Ok(_lock) = state.hold()
            {
                let text = "Stopping what a broker with other settings has left of this plan";
                self.log(Level::Info, text);
                let offer = Setup::Offer(setup.path().to_owned());
                match self.new_runner(Some(offer), folder) {
                    Ok(runner) => drop(runner),
                    Err(error) => self.log(Level::Error, format!("Cannot stop that: {error}")),
                }
            }
        }
    }

    /// Returns once they have gone. The engine forwards meanwhile, so agents can say goodbye.
    pub(super) fn end_plan(&mut self) {
        let processes = self.status.processes.clone();
        self.expect_ends(processes.iter());
        self.processes = Processes::default();
    }

    pub(super) fn hand_plan_over(&mut self) {
        // Nobody would find a record in a temporary folder.
        if self.processes.temporary.is_none()
            && let Some(runner) = self.processes.runner.take()
        {
            runner.hand_over();
            self.status.processes = Default::default();
        }
    }

    pub(super) fn order_plan(&mut self, order: Order) -> Result<(), Failure> {
        if matches!(order, Order::StartAll | Order::Start(_) | Order::Restart(_)) {
            self.end_strays();
        }
        self.follow_plan();
        let (name, order_for): (String, fn(String) -> Order) = match order {
            Order::Start(name) => (name, Order::Start),
            Order::Stop(name) => (name, Order::Stop),
            Order::Restart(name) => (name, Order::Restart),
            Order::StopAll => {
                let processes = self.status.processes.clone();
                self.expect_ends(processes.iter());
                return self.runner()?.obey(order).map_err(Failure::new);
            }
            _ => return self.runner()?.obey(order).map_err(Failure::new),
        };
        for process in self.processes_named(&name)? {
            let order = order_for(process.name.clone());
            let ends_it = !matches!(order, Order::Start(_));
            self.runner()?.obey(order).map_err(Failure::new)?;
            if ends_it {
                self.expect_ends([&process]);
            }
        }
        Ok(())
    }

    /// Carries out a command for the targets that the plan runs, and returns the others.
    pub(super) fn tell_processes(
        &mut self,
        instruction: Instruction,
        targets: Vec<String>,
    ) -> Result<Vec<String>, Failure> {
        let order_for = match instruction {
            Instruction::Restart => Order::Restart,
            Instruction::Shutdown => Order::Stop,
            Instruction::Info => return Ok(targets),
        };
        self.follow_plan();
        let mut names = BTreeSet::new();
        let mut others = Vec::new();
        for target in targets {
            let processes = self.status.processes_meant_by(&target);
            if processes.is_empty() {
                others.push(target);
                continue;
            }
            names.extend(processes.into_iter().map(|it| it.name.clone()));
            let elsewhere = self.status.agents.iter().filter(|it| it.address.is_some());
            let namesakes = elsewhere.filter(|it| it.is_meant_by(&target) && it.takes_commands());
            others.extend(namesakes.map(|it| it.target()));
        }
        for name in names {
            self.order_plan(order_for(name))?;
        }
        Ok(others)
    }

    /// With no name, that of all processes.
    pub(super) fn read_output(&self, name: Option<&str>, revision: u64) -> Result<Output, Failure> {
        let processes = match name {
            Some(name) => self.processes_named(name)?,
            None => self.status.processes.to_vec(),
        };
        let names = Vec::from_iter(processes.into_iter().map(|it| it.name));
        Ok(self.runner()?.output(&names, revision))
    }

    fn runner(&self) -> Result<&Runner, Failure> {
        match (&self.processes.runner, &self.launched) {
            (Some(runner), _) => Ok(runner),
            (None, Some(_)) => Err(Failure::new("the broker has no plan")),
            (None, None) => Err(Failure::new("the broker is not running")),
        }
    }

    fn processes_named(&self, name: &str) -> Result<Vec<ProcessStatus>, Failure> {
        let found = self.status.processes_named(name);
        if !found.is_empty() {
            return Ok(found.into_iter().cloned().collect());
        }
        let name = excerpt(name, 80);
        let known = list(self.status.processes.iter().map(|it| &it.name), 12);
        Err(Failure::new(if known.is_empty() {
            format!("there is no process {name:?}, since the broker runs no plan")
        } else {
            format!("the plan has no process {name:?}. It has {known}")
        }))
    }

    fn expect_ends<'a>(&mut self, processes: impl IntoIterator<Item = &'a ProcessStatus>) {
        for process in processes.into_iter().filter(|it| it.state.is_alive()) {
            if let Some(agent) = process.agent.as_ref().or(process.section.as_ref()) {
                let now = self.now();
                self.roster.expect_restart(agent, now);
            }
        }
    }

    pub(super) fn follow_plan(&mut self) {
        let runner = self.processes.runner.as_ref();
        self.status.plan = runner.and_then(Runner::plan);
        let mut processes = runner.map(Runner::processes).unwrap_or_default();
        if !processes.is_empty() {
            join_agents(&mut processes, &mut self.processes.agents, &self.status);
            measure_rates(&mut processes, &mut self.processes.meters, &self.status);
        }
        self.status.processes = processes.into();
    }

    pub(super) fn add_problems_of_plan(&self, problems: &mut Vec<Problem>) {
        let status = &self.status;
        let failed = status.processes.iter().filter(|it| it.crash.is_some());
        let explained = Vec::from_iter(failed.filter_map(|it| it.section.as_ref()));
        let is_explained =
            |agent: &AgentKey| agent.address.is_none() && explained.contains(&&agent.name);
        problems.retain(|problem| {
            !CONSEQUENCES.contains(&problem.code.as_str())
                || !problem.concerned.iter().all(is_explained)
        });
        // The problem of a missing section names the cause of the failure, and has a remedy.
        let missing = problems.iter().filter(|it| it.code == "missing-section");
        let missing = Vec::from_iter(missing.filter_map(|it| it.agent.clone()));
        let lacks_section = |process: &ProcessStatus| {
            process.crash.is_some() && process.likely_names.iter().any(|it| missing.contains(it))
        };
        let others = status.processes.iter().filter(|it| !lacks_section(it));
        problems.extend(problems_of_plan(
            status.plan.as_ref(),
            &Vec::from_iter(others.cloned()),
        ));
        problems.extend(
            self.processes
                .fault
                .iter()
                .map(|fault| Problem::new("plan", Severity::Error, "The plan is not run.", fault)),
        );
    }
}

fn level_of(severity: Severity) -> Level {
    match severity {
        Severity::Error => Level::Error,
        Severity::Warning => Level::Warning,
        Severity::Note => Level::Info,
    }
}

/// A connection is known to be a process's own where the system says so. Otherwise its agent must
/// have the name that the command suggests, and have connected from here since the process began.
fn join_agents(
    processes: &mut [ProcessStatus],
    seen: &mut HashMap<String, String>,
    status: &Status,
) {
    let is_here = |name: &str| {
        let mut agents = status.agents.iter();
        agents.any(|it| it.name == name && it.address.is_none() && it.state == AgentState::Running)
    };
    let mut unclaimed: Vec<(&Peer, &String)> = Vec::new();
    for peer in status.peers.iter().filter(|it| it.role != Role::Settings) {
        let Some(agent) = peer.agent.as_ref().map(|it| &it.name) else {
            continue;
        };
        if is_tool(agent) || !is_here(agent) {
            continue;
        }
        match processes.iter_mut().find(|it| has_connection(it, peer)) {
            Some(owner) if owner.agent.is_none() => {
                seen.insert(owner.name.clone(), agent.clone());
                owner.agent = Some(agent.clone());
            }
            Some(_) => {}
            None => unclaimed.push((peer, agent)),
        }
    }
    let is_section = |name: &&String| {
        status.served.as_ref().is_some_and(|settings| {
            settings.get(&[name]).is_some() && settings.kind_of(name) == SectionKind::Agent
        })
    };
    for process in processes {
        let likely = || process.likely_names.iter().find(is_section);
        process.section = seen.get(&process.name).or_else(likely).cloned();
        let is_its_own = |(peer, agent): &(&Peer, &String)| {
            process.section.as_ref() == Some(agent)
                && process.since.is_some_and(|at| at <= peer.since)
        };
        if process.agent.is_none() && unclaimed.iter().any(is_its_own) {
            process.agent.clone_from(&process.section);
        }
    }
}

fn measure_rates(
    processes: &mut [ProcessStatus],
    meters: &mut HashMap<String, Meter>,
    status: &Status,
) {
    let mut earlier = std::mem::take(meters);
    for process in processes.iter_mut().filter(|it| it.agent.is_some()) {
        let peers = Vec::from_iter(status.peers.iter().filter(|it| has_connection(process, it)));
        if peers.is_empty() {
            continue;
        }
        let mut meter = Meter::of(&peers, crate::uptime());
        if let Some(mut known) = earlier.remove(&process.name) {
            known.advance(meter);
            meter = known;
        }
        process.rates = Some(meter.rates);
        meters.insert(process.name.clone(), meter);
    }
}

fn has_connection(process: &ProcessStatus, peer: &Peer) -> bool {
    process
        .usage
        .as_ref()
        .is_some_and(|usage| match peer.address {
            Some(address) => usage.tcp_ports.contains(&address.port()),
            None => peer.process.is_some_and(|pid| usage.pids.contains(&pid)),
        })
}
