//! The broker: it forwards messages, serves the settings, and advertises itself.
//!
//! A [`Broker`] is a handle on a supervisor thread, which binds the addresses and hands them to
//! the engine. Commands go in; a [`Status`] and a log come out.

mod alarms;
mod attachments;
mod counters;
mod driver;
pub(crate) mod edit;
pub(crate) mod engine;
pub(crate) mod ipc;
mod kept_encryption;
mod launch;
mod listener;
pub(crate) mod log;
mod refusal;
pub(crate) mod reply;
mod report;
mod roster;
mod state;
mod status;
mod supervisor;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use alarms::{AlarmAnswer, AlarmReport, AlarmRequest, AlarmSummary, Occurrence};
pub use counters::{Counters, Rate};
pub use kept_encryption::{KeptEncryption, TRIAL_SECONDS};
pub use log::{Level, LogLine};
pub use refusal::Refusal;
pub use state::StateFolder;
use status::StatusCell;
pub use status::{Failure, SettingsUri, State, Status};
use supervisor::Supervisor;
use tokio::sync::{mpsc, oneshot};

use crate::Waker;
use crate::health::Instruction;
pub use crate::health::{Count, Identity, Peer, Traffic};
use crate::keys::{KeyFolder, NamedKey, PublicKey};
use crate::plan::{self, Output};
use crate::recording::Recording;
use crate::settings::{Addresses, Endpoint, Prefix, Role};
use crate::stream::Inlet;
use crate::topic::Subscription;
use crate::worker::{self, Worker};

const MAX_WAITING_COMMANDS: usize = 64;

/// A command, and where its reply goes.
type Request = (Command, oneshot::Sender<Result<Reply, Failure>>);

/// How to run a broker, beyond what its settings file says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The file to serve and to watch.
    pub settings_path: PathBuf,
    /// The section of that file with the broker's own keys.
    pub section: String,
    /// Where relative attachments start.
    pub prefix: Prefix,
    /// The room to advertise.
    pub room: String,
    /// Whether it binds nothing until it is told to start. Its file can be edited all the same.
    pub starts_stopped: bool,
    /// Whether to advertise at all.
    pub discovery: bool,
    /// Consent to listen beyond this computer. Without it, a launch that would is refused.
    pub may_listen_widely: bool,
    /// With this set, only clients whose keys are in its folder get in.
    pub encryption: Option<Encryption>,
    /// How long [`Command::TryEncryption`] waits for [`Command::KeepEncryption`].
    pub encryption_trial_seconds: f64,
    /// Gets a copy of the watched messages. Publishers then send those, whoever else wants them.
    pub tap: Option<Inlet>,
    /// What the tap gets; everything if there are no subscriptions.
    pub watched: Vec<Subscription>,
    /// Holds all that must outlive a restart. Without one, nothing does.
    pub state: Option<StateFolder>,
    /// Where the journal is kept, if not in the state folder.
    pub journal_folder: Option<PathBuf>,
    /// The folder of this user's usual state folders, where a killed broker may have left a record
    /// of the plan's processes.
    pub usual_states: Option<PathBuf>,
    /// Where the alarms record, if not in the state folder.
    pub alarm_recordings: Option<PathBuf>,
    /// Where the agents' comings and goings are kept, if not in the state folder.
    pub history_path: Option<PathBuf>,
    /// Who chose that path.
    pub history_owner: crate::file::Owner,
    /// The plan whose processes it owns.
    pub plan: Option<plan::Setup>,
    /// Called when the status or the log has changed.
    pub waker: Waker,
}

/// Where an encrypted broker finds its keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encryption {
    /// Holds the broker's pair, and the public key of each client.
    pub folder: KeyFolder,
    /// The name of the broker's pair.
    pub key_name: String,
}

/// What a broker can be told.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Binds the ports, if they are not bound.
    Start,
    /// Ends the plan's processes, delivers what waits, for up to two seconds, and releases the
    /// ports.
    Stop,
    /// The same, but the processes run on, for the next broker with this state folder.
    HandOver,
    /// Returns once the plan has taken the order. The status shows how that goes on.
    Plan(plan::Order),
    /// Asks what the plan's processes have printed.
    ReadOutput {
        /// Without one, all of them.
        process: Option<String>,
        /// The revision of an earlier answer, or 0.
        after: u64,
    },
    /// Asks about the signals and the alarms, or changes them.
    Alarms(AlarmRequest),
    /// Holds messages instead of forwarding them. Settings are still served.
    Pause,
    /// Forwards what was held, in order, and goes on.
    Resume,
    /// Takes up the file as it is now, or stays as it is if that fails. A pause goes on.
    Relaunch,
    /// Advertises under another name.
    SetRoom(String),
    /// Gives [`Options::may_listen_widely`], for the launches that follow.
    AllowListeningWidely,
    /// Starts again on the same addresses, with or without encryption. If that fails the broker
    /// stays down.
    SetEncryption(Option<Encryption>),
    /// Encrypts with keys in the state folder, and lets in this one. It goes back to plain text
    /// unless [`Command::KeepEncryption`] follows in time.
    TryEncryption(NamedKey),
    /// Keeps the encryption that is on trial, also across restarts.
    KeepEncryption,
    /// Reads the settings and the clients' keys now, rather than within a second.
    Reload,
    /// Brings the connections and their counts in the status up to this moment.
    Refresh,
    /// Sends a message of these frames to the subscribers.
    Publish(Vec<Vec<u8>>),
    /// Changes [`Options::watched`].
    Watch(Vec<Subscription>),
    /// Adds a client's public key to the key folder.
    Enrol(NamedKey),
    /// Sets a client's key aside, and disconnects its holders.
    Revoke(PublicKey),
    /// Takes what is lost of these agents as not started, and dismisses their errors. See
    /// [`AgentStatus::is_meant_by`](crate::health::AgentStatus::is_meant_by).
    Forget(String),
    /// Sends a command to these agents' connections alone. The status has its roll call.
    Tell(Instruction, Vec<String>),
    /// Makes the engine's thread panic.
    #[cfg(test)]
    Panic,
}

/// What a command has done.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// There is no more to say.
    Done,
    /// The ids of the connections that a published message goes to.
    Published(Vec<u64>),
    /// The number of the roll call that follows the agents.
    Called(u64),
    /// What processes have printed.
    Output(Output),
    /// The answer about the signals and the alarms.
    Alarms(AlarmAnswer),
    /// The public key with which it encrypts from now on.
    Encrypting(PublicKey),
}

/// A broker, which runs until this is dropped. Its ports are free when the drop returns.
#[derive(Debug)]
pub struct Broker {
    commands: mpsc::Sender<Request>,
    settings_path: PathBuf,
    cell: Arc<StatusCell>,
    _supervisor: Worker,
}

impl Options {
    /// An unencrypted broker that reads `[broker]` and advertises the default room.
    pub fn new(settings_path: impl Into<PathBuf>) -> Self {
        Self {
            settings_path: settings_path.into(),
            section: "broker".to_owned(),
            prefix: Prefix::of_this_program(),
            room: crate::discovery::DEFAULT_ROOM.to_owned(),
            starts_stopped: false,
            discovery: true,
            may_listen_widely: false,
            encryption: None,
            encryption_trial_seconds: TRIAL_SECONDS,
            tap: None,
            watched: Vec::new(),
            state: None,
            journal_folder: None,
            usual_states: None,
            alarm_recordings: None,
            history_path: None,
            history_owner: crate::file::Owner::User,
            plan: None,
            waker: Waker::default(),
        }
    }
}

impl Reply {
    /// The answer to [`Command::ReadOutput`].
    pub fn into_output(self) -> Output {
        match self {
            Self::Output(output) => output,
            _ => Output::default(),
        }
    }
}

impl Encryption {
    /// The pair called `key_name` in `folder`.
    pub fn new(folder: KeyFolder, key_name: impl Into<String>) -> Self {
        let key_name = key_name.into();
        Self { folder, key_name }
    }
}

impl Broker {
    /// Returns at once. Whether the start succeeded shows in the status.
    pub fn start(options: Options) -> io::Result<Self> {
        let (commands, inbox) = mpsc::channel(MAX_WAITING_COMMANDS);
        let settings_path = options.settings_path.clone();
        let cell = Arc::new(StatusCell::new(options.waker.clone()));
        let shared = cell.clone();
        let runtime = worker::runtime()?;
        let own_commands = commands.downgrade();
        let supervisor = Worker::spawn("broker", move |_| {
            runtime.block_on(Supervisor::run(options, shared, inbox, own_commands));
            // A read from a stalled disk must not keep the handle's drop waiting.
            runtime.shutdown_background();
        })?;
        Ok(Self {
            commands,
            settings_path,
            cell,
            _supervisor: supervisor,
        })
    }

    /// Waits for the start to succeed or fail, and gives the address of the settings socket.
    pub fn wait_until_started(&self) -> Result<Endpoint, Failure> {
        let status = self.cell.wait_for(|status| status.state != State::Starting);
        match (&status.state, &status.bound) {
            (State::Failed(failure), _) => Err(failure.clone()),
            (_, Some(bound)) => Ok(bound.settings.clone()),
            (_, None) => Err(Failure::new("the broker was stopped")),
        }
    }

    /// Returns once the command has taken effect and the status shows that, or with the reason why
    /// it has not.
    pub fn command(&self, command: Command) -> Result<Reply, Failure> {
        let (reply, outcome) = oneshot::channel();
        let _ = self.commands.blocking_send((command, reply));
        outcome
            .blocking_recv()
            .unwrap_or_else(|_| Err(Failure::new("the broker has failed")))
    }

    /// The file that it serves.
    pub fn settings_path(&self) -> &Path {
        &self.settings_path
    }

    /// The latest status.
    pub fn status(&self) -> Arc<Status> {
        self.cell.status()
    }

    /// Its journal, while it keeps one.
    pub fn journal(&self) -> Option<Arc<dyn Recording>> {
        Some(self.cell.catalog.lock().clone()?)
    }

    /// The counters at this instant. They run on across relaunches.
    pub fn counters(&self) -> Counters {
        self.cell.meters.read()
    }

    /// The lines of the log that are still held, from that number on.
    pub fn log_from(&self, number: u64) -> Vec<LogLine> {
        self.cell.log_from(number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{free_ports, loopback_sections};
    use crate::source::{JoinOptions, Network, Stream};

    #[test]
    fn a_worker_that_panics_is_reported_and_started_again() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, loopback_sections(free_ports().unwrap())).unwrap();
        let mut options = Options::new(file.path());
        options.discovery = false;
        let broker = Broker::start(options).unwrap();
        let uri = broker.wait_until_started().unwrap();
        // The file now asks for more than the broker may do.
        let opened = std::fs::read_to_string(&file)
            .unwrap()
            .replace("127.0.0.1", "*");
        std::fs::write(&file, opened).unwrap();
        let next = broker.log_from(0).len() as u64;
        broker.command(Command::Panic).unwrap();
        let mut log = String::new();
        crate::testing::until(|| {
            log = broker
                .log_from(next)
                .into_iter()
                .map(|line| line.text)
                .collect();
            log.contains("Settings are provided")
        });
        assert!(!log.contains("tcp://*"), "{log}");
        assert!(log.contains("has ended unexpectedly"), "{log}");

        let network = Network::join(&uri.into(), &JoinOptions::default()).unwrap();
        let (inlet, stream) = Stream::lossless();
        let _subscriber = network.subscribe(&[], inlet).unwrap();
        crate::testing::until(|| {
            broker.command(Command::Publish(vec![b"t".into()])).unwrap();
            !stream.receive(Default::default()).is_empty()
        });
    }

    #[test]
    fn a_panic_in_a_pause_counts_what_was_held_and_the_pause_goes_on() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, loopback_sections(free_ports().unwrap())).unwrap();
        let mut options = Options::new(file.path());
        options.discovery = false;
        let broker = Broker::start(options).unwrap();
        let publish = || broker.command(Command::Publish(vec![b"t".into()])).unwrap();
        broker.command(Command::Pause).unwrap();
        publish();
        publish();
        broker.command(Command::Panic).unwrap();
        crate::testing::until(|| broker.counters().dropped == 2);
        publish();
        assert_eq!(
            (broker.counters().held, broker.status().state.clone()),
            (1, State::Paused)
        );
    }
}
