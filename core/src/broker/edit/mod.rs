//! Administration from other programs: MADS's edit service, with commands of our own in it.
//!
//! It has an engine to itself, so that no administrator's handshake or file delays forwarding.

pub(crate) mod envelope;
mod gate;
mod pages;
mod policy;
mod saving;
mod service;

use std::io;
use std::sync::Arc;

use envelope::Offer;
use parking_lot::Mutex;
use policy::Policy;
use service::{Answer, Service};
use tokio::sync::mpsc;

use super::driver::{Command, Driver};
use super::engine::{Authenticator, EditRequest, Limits, Order, Setup};
use super::launch::Launched;
use super::listener::Listener;
use super::report::Reporter;
use super::status::StatusCell;
use super::{Level, Options, Request, ipc};
use crate::Worker;
use crate::settings::{DEFAULT_EDIT_PORT, Endpoint, MAX_FILE_BYTES, Role};

/// As in MADS. A larger frame closes the connection.
const MAX_FRAME_BYTES: usize = MAX_FILE_BYTES + (64 << 10);
/// For the requests that are still arriving, all together.
const MAX_UNFINISHED_BYTES: usize = 64 << 20;

/// The sockets of the edit service. Its threads start with the first.
pub(super) struct Editing {
    listeners: Vec<Listener>,
    threads: Option<Threads>,
    policy: Arc<Mutex<Policy>>,
    /// Why a socket that the settings ask for is not there.
    pub problems: Vec<String>,
    pub offer: Offer,
    /// Where the tcp socket listens.
    pub address: Option<Endpoint>,
    cell: Arc<StatusCell>,
    commands: mpsc::WeakSender<Request>,
    reporter: Reporter,
}

struct Threads {
    /// It ends first, so that the engine still delivers its last reply.
    _service: Worker,
    _pages: Worker,
    driver: Driver,
    requests: crossbeam_channel::Sender<EditRequest>,
}

impl Editing {
    pub(super) fn new(
        cell: Arc<StatusCell>,
        commands: mpsc::WeakSender<Request>,
        reporter: &Reporter,
    ) -> Self {
        Self {
            listeners: Vec::new(),
            threads: None,
            policy: Arc::default(),
            problems: Vec::new(),
            offer: Offer::default(),
            address: None,
            cell,
            commands,
            reporter: reporter.for_editing(),
        }
    }

    /// Opens and closes sockets as the launch, the password file and the keys now ask. A failure
    /// here never stops the broker.
    pub(super) fn follow(&mut self, launched: Option<&Launched>, options: &Options) {
        let mut problems = Vec::new();
        let mut policy = Policy::default();
        let mut own_file = None;
        let mut mads_file = None;
        let mut address = None;
        if let Some(launched @ Launched { config, .. }) = launched {
            let edit = &config.edit;
            // The agents' socket files have the same folder, and the log says if that fails.
            let file = |explicit, name, port| {
                let path = ipc::path_for(&config.ipc, explicit, name, port).ok()?;
                config.ipc.enabled.then_some(Endpoint::Ipc(path))
            };
            if config.ipc.enabled {
                own_file = file(None, "admin", launched.bound.settings.port());
                mads_file = edit.address.as_ref().and_then(|at| {
                    file(
                        edit.ipc.as_deref(),
                        "edit",
                        at.port().or(Some(DEFAULT_EDIT_PORT)),
                    )
                });
            }
            policy.backups = edit.backups;
            if let Some(at) = edit.address.as_ref().filter(|at| at.port().is_some()) {
                match Policy::read(
                    edit,
                    options,
                    launched.own_pair().map(|_| launched.authorised()),
                ) {
                    Ok(found) => (policy, address) = (found, Some(at.clone())),
                    Err(reason) => problems.push(format!(
                        "remote_edit is on, but nothing listens at {at}, because {reason}"
                    )),
                }
            }
        }
        let wanted = Vec::from_iter([&own_file, &mads_file, &address].into_iter().flatten());
        self.close_all_but(&wanted);
        if let Some(launched) = launched
            && !wanted.is_empty()
        {
            match self.configure(launched, policy, options) {
                Ok(()) => problems.extend(wanted.iter().filter_map(|at| self.listen(at).err())),
                Err(error) => problems.push(format!("administration is off: {error}")),
            }
        }
        let bound = |wanted: Option<Endpoint>| Some(self.find(&wanted?)?.bound.clone());
        let socket = bound(own_file);
        let address = bound(address);
        self.offer = Offer {
            socket,
            port: address.as_ref().and_then(Endpoint::port),
            ..Offer::default()
        };
        self.address = address;
        for problem in problems.iter().filter(|it| !self.problems.contains(it)) {
            self.reporter
                .log(Level::Warning, format!("Administration: {problem}"));
        }
        self.problems = problems;
    }

    fn find(&self, wanted: &Endpoint) -> Option<&Listener> {
        self.listeners
            .iter()
            .find(|it| it.serves(Role::Settings, wanted))
    }

    fn close_all_but(&mut self, wanted: &[&Endpoint]) {
        let Some(Threads { driver, .. }) = &self.threads else {
            return;
        };
        let is_wanted =
            |listener: &Listener| wanted.iter().any(|at| listener.serves(Role::Settings, at));
        for id in Vec::from_iter(
            self.listeners
                .extract_if(.., |it| !is_wanted(it))
                .map(|it| it.id),
        ) {
            driver.mailbox.send(Command::Unlisten(id));
            driver.wait();
        }
    }

    /// The engine learns who may come in before a listener lets anybody reach it.
    fn configure(
        &mut self,
        launched: &Launched,
        policy: Policy,
        options: &Options,
    ) -> io::Result<()> {
        let authenticator = Authenticator {
            keys: launched
                .own_pair()
                .cloned()
                .map(|pair| (pair, policy.keys.clone().unwrap_or_default())),
            whitelist: launched.config.whitelist.clone(),
            trusts_ipc: true,
        };
        *self.policy.lock() = policy;
        let setup = Setup {
            authenticator,
            logs_admissions: false,
            limits: Limits {
                frame: MAX_FRAME_BYTES,
                message: MAX_FRAME_BYTES + (64 << 10),
            },
            max_queue_bytes: MAX_UNFINISHED_BYTES,
            heartbeat: None,
            has_subscription_table: false,
            editors: None,
        };
        let threads = match self.threads.take() {
            Some(threads) => threads,
            None => self.start(setup.clone(), options)?,
        };
        let setup = Setup {
            editors: Some(threads.requests.clone()),
            ..setup
        };
        threads
            .driver
            .mailbox
            .send(Order::Configure(Box::new(setup)));
        threads
            .driver
            .mailbox
            .send(Command::Tune(launched.config.socket.clone(), 0));
        self.threads = Some(threads);
        Ok(())
    }

    fn start(&self, setup: Setup, options: &Options) -> io::Result<Threads> {
        let driver = Driver::start(setup, None, Arc::default(), self.reporter.clone())?;
        let (requests, waiting) = crossbeam_channel::bounded::<EditRequest>(1);
        let mut service = Service {
            path: options.settings_path.clone(),
            policy: self.policy.clone(),
            cell: self.cell.clone(),
            commands: self.commands.clone(),
            reporter: self.reporter.clone(),
            gate: gate::Gate::default(),
        };
        let engine = driver.mailbox.clone();
        let (page_jobs, _pages) = pages::start()?;
        let _service = Worker::spawn("editing", move |cancel| {
            while let Ok(request) = crossbeam_channel::select_biased! {
                recv(cancel.receiver()) -> _ => return,
                recv(waiting) -> request => request,
            } {
                let answer = service.answer(&request);
                let engine = engine.clone();
                let reply = move |frames| {
                    let frames = [request.envelope, frames].concat();
                    engine.send(Order::Reply(request.peer, frames));
                };
                match answer {
                    Answer::Now(frames) => reply(frames),
                    Answer::Later(work) => _ = page_jobs.send(Box::new(move || reply(work()))),
                }
            }
        })?;
        Ok(Threads {
            _service,
            _pages,
            driver,
            requests,
        })
    }

    fn listen(&mut self, at: &Endpoint) -> Result<(), String> {
        let (Some(Threads { driver, .. }), None) = (&self.threads, self.find(at)) else {
            return Ok(());
        };
        let mut listener = Listener::bind(Role::Settings, at)
            .map_err(|error| format!("cannot listen on {at}: {error}"))?;
        listener.hand_to(driver);
        let is_plain = at.port().is_some() && self.policy.lock().keys.is_none();
        let caveat = if is_plain {
            ". It is not encrypted, so others on the network can read what passes"
        } else {
            ""
        };
        self.reporter.log(
            Level::Banner,
            format!("Settings editing: listening on {at}{caveat}"),
        );
        self.listeners.push(listener);
        Ok(())
    }
}
