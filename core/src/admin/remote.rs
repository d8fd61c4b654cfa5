//! A broker somewhere else, followed by a thread that asks for its news.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Sender, select};
use parking_lot::Mutex;

use super::{Admin, AdminError, Client, Contact, Login, Rights, Route};
use crate::broker::log::Log;
use crate::broker::{AlarmAnswer, Command, Failure, LogLine, Reply, SettingsUri, State, Status};
use crate::keys::{NamedKey, PublicKey};
use crate::password::Password;
use crate::recording::Recording;
use crate::settings::{SaveError, Settings, Tag};
use crate::source::{Address, JoinOptions, Network};
use crate::{Cancel, Waker, Worker};

/// How often a broker is asked: for its status, for less than that, and where each asking is a line
/// in its log.
const PERIODS: [Duration; 3] = [
    Duration::from_secs(1),
    Duration::from_secs(5),
    Duration::from_secs(60),
];
/// The skew stays until an answer proves it wrong by this much, so that times do not jitter with the
/// link.
const SKEW_SECONDS: f64 = 0.05;

type Job = Box<dyn FnOnce(&mut Follower) + Send>;

/// It does as much as the broker allows, and reconnects by itself. Times are on our clock.
pub struct Remote {
    known: Arc<Mutex<Known>>,
    jobs: Sender<Job>,
    _follower: Worker,
}

#[derive(Default)]
struct Known {
    rights: Rights,
    contact: Contact,
    route: Option<Route>,
    status: Arc<Status>,
    log: Log,
    journal: Option<Arc<dyn Recording>>,
    skew: f64,
}

struct Follower {
    client: Client,
    known: Arc<Mutex<Known>>,
    waker: Waker,
    served: Option<Settings>,
    /// Of the file that was last read from MADS's broker.
    etag: String,
    /// The broker whose log is being read, and the number of its next line.
    log_position: (f64, u64),
    /// By how much our clock is ahead of the broker's.
    skew: f64,
    heard_at: f64,
    was_refused: bool,
}

impl Remote {
    /// Returns at once. `waker` is called when there is news.
    pub fn start(
        address: Address,
        options: &JoinOptions,
        login: Login,
        waker: Waker,
    ) -> io::Result<Self> {
        let known = Arc::new(Mutex::new(Known {
            contact: Contact::Connecting,
            ..Known::default()
        }));
        let (jobs, waiting) = crossbeam_channel::bounded::<Job>(16);
        let options = JoinOptions {
            cancel: Cancel::default(),
            ..options.clone()
        };
        let shared = known.clone();
        let cancel = options.cancel.clone();
        let follow = move || {
            let client = Client::new(address, &options, login);
            let mut follower = Follower {
                client,
                known: shared,
                waker,
                served: None,
                etag: String::new(),
                log_position: (0.0, 0),
                skew: 0.0,
                heard_at: 0.0,
                was_refused: false,
            };
            loop {
                let period = follower.poll();
                select! {
                    recv(options.cancel.receiver()) -> _ => return,
                    recv(waiting) -> job => match job {
                        Ok(job) => job(&mut follower),
                        Err(_) => return,
                    },
                    default(period) => {}
                }
            }
        };
        Ok(Self {
            known,
            jobs,
            _follower: Worker::spawn_with("remote", cancel, follow)?,
        })
    }

    /// Tries this password. It returns once [`Admin::contact`] says how that went.
    pub fn sign_in(&self, password: Password) {
        self.run(|follower| {
            follower.client.set_password(Some(password));
            follower.was_refused = false;
        });
    }

    /// Makes the broker encrypt, and gives its public key. `own` is the only key that then gets
    /// in. Unless a `Remote` that has it signs in within a minute, the broker goes back.
    pub fn try_encryption(&self, own: PublicKey) -> Result<PublicKey, AdminError> {
        let host = crate::host::name().replace(|c: char| !c.is_alphanumeric(), "-");
        let command = Command::TryEncryption(NamedKey {
            name: format!("window-{host}"),
            key: own,
        });
        match self.ask(|client| client.command(command))? {
            Reply::Encrypting(key) => Ok(key),
            _ => Err(AdminError::BadReply("it has no key".into())),
        }
    }

    /// What it signs in with now.
    pub fn login(&self) -> Login {
        self.run(|follower| follower.client.login.clone())
            .unwrap_or_default()
    }

    /// Asks the broker now. It does not wait for that.
    pub fn refresh(&self) {
        let _already_busy = self.jobs.try_send(Box::new(|_| {}));
    }

    /// The status has caught up when this returns.
    fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Follower) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, outcome) = crossbeam_channel::bounded(1);
        let job = move |follower: &mut Follower| {
            let done = job(follower);
            follower.poll();
            let _ = reply.send(done);
        };
        self.jobs.send(Box::new(job)).ok()?;
        outcome.recv().ok()
    }

    fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Client) -> Result<T, AdminError> + Send + 'static,
    ) -> Result<T, AdminError> {
        if let Contact::Stale { reason, .. } = self.contact() {
            return Err(AdminError::Refused(reason));
        }
        self.run(|follower| job(&mut follower.client))
            .unwrap_or_else(|| {
                Err(AdminError::Refused(
                    "the link to the broker has failed".into(),
                ))
            })
    }
}

impl Admin for Remote {
    fn rights(&self) -> Rights {
        self.known.lock().rights
    }

    fn contact(&self) -> Contact {
        self.known.lock().contact.clone()
    }

    fn route(&self) -> Option<Route> {
        self.known.lock().route.clone()
    }

    fn status(&self) -> Arc<Status> {
        self.known.lock().status.clone()
    }

    fn log_from(&self, number: u64) -> Vec<LogLine> {
        self.known.lock().log.from(number)
    }

    fn journal(&self) -> Option<Arc<dyn Recording>> {
        self.known.lock().journal.clone()
    }

    fn clock_offset(&self) -> f64 {
        self.known.lock().skew
    }

    fn command(&self, command: Command) -> Result<Reply, Failure> {
        let mut reply = self.ask(|client| client.command(command));
        let skew = self.known.lock().skew;
        match &mut reply {
            Ok(Reply::Output(output)) => output.lines.iter_mut().for_each(|line| line.time += skew),
            Ok(Reply::Alarms(AlarmAnswer::Report(report))) => report.shift(skew),
            _ => {}
        }
        reply.map_err(Failure::new)
    }

    fn read_settings(&self) -> Result<String, SaveError> {
        self.ask(|client: &mut Client| client.get().map(|(_, text)| text))
            .map_err(|error| SaveError::Remote(error.to_string()))
    }

    fn save_settings(&self, base: Tag, text: &str) -> Result<(), SaveError> {
        let text = text.to_owned();
        // An etag is the broker's own business, so the texts are compared.
        let save = move |client: &mut Client| match client.get()? {
            (_, on_disk) if on_disk == text => Ok(()),
            (etag, on_disk) if Tag::of(&on_disk) == base => client.put(&etag, &text),
            (_, on_disk) => Err(AdminError::Conflict { on_disk }),
        };
        self.ask(save).map_err(|error| match error {
            AdminError::Conflict { on_disk } => SaveError::Conflict { on_disk },
            other => SaveError::Remote(other.to_string()),
        })
    }
}

impl Follower {
    /// Returns how long to wait before the next.
    fn poll(&mut self) -> Duration {
        let [often, sometimes, seldom] = PERIODS;
        let outcome = match self.observe() {
            Ok(()) => Ok(often),
            Err(AdminError::OnlyEdits) => self.follow_file().map(|()| sometimes),
            // The settings socket may answer though the edit port does not.
            Err(error @ AdminError::Join(_))
                if !self.client.has_answered || self.known.lock().rights.edit =>
            {
                Err(error)
            }
            Err(error @ AdminError::LockedOut) => Err(error),
            Err(error) => {
                let contact = self.contact_after(error);
                self.watch(contact).map(|()| {
                    if self.client.served_tag.is_some() {
                        sometimes
                    } else {
                        seldom
                    }
                })
            }
        };
        match outcome {
            Ok(_) => self.heard_at = crate::now(),
            Err(_) if self.served.is_none() => {}
            Err(ref error) => self.post(|known| {
                known.contact = Contact::Stale {
                    since: self.heard_at,
                    reason: error.to_string(),
                };
                known.rights.control = false;
                known.rights.manage_keys = false;
                known.rights.stop_encrypting = false;
            }),
        }
        outcome.unwrap_or(often)
    }

    /// A refused password is not tried again, or it would lock everybody out.
    fn contact_after(&mut self, error: AdminError) -> Contact {
        if matches!(error, AdminError::WrongPassword) {
            self.client.set_password(None);
            self.was_refused = true;
        }
        match error {
            AdminError::NeedsPassword | AdminError::WrongPassword => Contact::NeedsPassword {
                was_refused: self.was_refused,
            },
            other => Contact::Limited(other.to_string()),
        }
    }

    fn observe(&mut self) -> Result<(), AdminError> {
        let etag = self
            .served
            .as_ref()
            .map(|it| it.tag().to_string())
            .unwrap_or_default();
        let asked_at = crate::now();
        let (status, outcome) = self.client.news(Some(self.log_position.1), Some(etag))?;
        let answered_at = crate::now();
        let mut status = Arc::unwrap_or_clone(status);
        let mut log = outcome.log;
        if self.log_position.0 != status.started_at && self.log_position.1 > 0 {
            log = self.client.log_from(0)?.1;
            self.log_position.1 = 0;
        }
        self.log_position = (
            status.started_at,
            log.last()
                .map_or(self.log_position.1, |last| last.number + 1),
        );
        if let Some(text) = outcome.settings {
            self.served = Some(
                Settings::parse(text).map_err(|error| AdminError::BadReply(error.to_string()))?,
            );
        }
        let possible = asked_at - SKEW_SECONDS..=answered_at + SKEW_SECONDS;
        if !possible.contains(&(outcome.time + self.skew)) {
            self.skew = asked_at.midpoint(answered_at) - outcome.time;
        }
        shift_times(&mut status, self.skew);
        status.served.clone_from(&self.served);
        let route = Route {
            section: status.section.clone(),
            caller: outcome.caller,
            ..self.route()
        };
        let is_private = self
            .client
            .link
            .as_ref()
            .is_some_and(|link| link.is_ipc() || link.is_encrypted);
        let rights = Rights {
            observe: true,
            control: true,
            configure: false,
            edit: true,
            manage_keys: is_private && status.encrypted,
            stop_encrypting: route.is_ipc && status.kept_encryption.is_some(),
        };
        let awaited = status.kept_encryption.as_ref().and_then(|it| it.awaited);
        if awaited.is_some_and(|key| route.keys.contains(&key)) {
            // The next status says whether this has worked.
            let _ = self.client.command(Command::KeepEncryption);
        }
        self.post(|known| {
            for line in log {
                known.log.push(LogLine {
                    time: line.time + self.skew,
                    ..LogLine::new(line.level, line.text)
                });
            }
            let journal = known.journal.take();
            if status.journal.is_some() {
                known.journal = journal.or_else(|| Some(self.client.journal()));
            }
            known.rights = rights;
            known.contact = Contact::Live;
            known.skew = self.skew;
            known.route = Some(route);
            known.status = status.into();
        });
        Ok(())
    }

    /// For MADS's broker.
    fn follow_file(&mut self) -> Result<(), AdminError> {
        if self.client.etag()? != self.etag {
            let (etag, text) = self.client.get()?;
            self.etag = etag;
            self.served = Settings::parse(text)
                .ok()
                .or(self.served.take())
                .or(self.client.served.take());
        }
        self.post_settings(
            Rights {
                edit: true,
                ..Rights::default()
            },
            Contact::Limited(AdminError::OnlyEdits.to_string()),
        );
        Ok(())
    }

    /// Learns what any agent can.
    fn watch(&mut self, contact: Contact) -> Result<(), AdminError> {
        let is_current =
            |settings: &Settings| self.client.served_tag == Some(settings.tag().to_string());
        self.served = Some(
            match self
                .client
                .served
                .take()
                .or(self.served.clone().filter(is_current))
            {
                Some(settings) => settings,
                None => Network::join(&self.client.address, &self.client.options)?
                    .settings()
                    .clone(),
            },
        );
        // The next poll looks for the broker anew, and so learns of newer settings.
        self.client.link = None;
        self.post_settings(Rights::default(), contact);
        Ok(())
    }

    fn post_settings(&self, rights: Rights, contact: Contact) {
        let uri = self.client.uri.clone().map(|uri| SettingsUri {
            uri,
            label: "connected".to_owned(),
        });
        let status = Status {
            state: State::Running,
            settings_uris: uri.into_iter().collect(),
            served: self.served.clone(),
            served_tag: self.served.as_ref().map(Settings::tag),
            ..Status::default()
        };
        let route = rights.edit.then(|| self.route());
        self.post(|known| {
            known.rights = rights;
            known.contact = contact;
            known.journal = None;
            known.route = route;
            known.status = status.into();
        });
    }

    fn route(&self) -> Route {
        let Client {
            address,
            options,
            login,
            link,
            ..
        } = &self.client;
        Route {
            section: "broker".to_owned(),
            is_ipc: link.as_ref().is_some_and(|link| link.is_ipc()),
            caller: None,
            settings_port: if let Address::Uri(uri) = address {
                uri.port()
            } else {
                None
            },
            keys: [&options.credentials, &login.editor]
                .into_iter()
                .flatten()
                .map(|it| it.public_key())
                .collect(),
        }
    }

    /// Wakes the owner only for news, so that an idle window can rest.
    fn post(&self, change: impl FnOnce(&mut Known)) {
        let summary = |known: &Known| {
            (
                known.rights,
                known.contact.clone(),
                known.status.clone(),
                known.log.next_number(),
            )
        };
        let mut known = self.known.lock();
        let before = summary(&known);
        change(&mut known);
        let after = summary(&known);
        drop(known);
        if before != after {
            self.waker.wake();
        }
    }
}

fn shift_times(status: &mut Status, seconds: f64) {
    let mut times: Vec<&mut f64> = Vec::new();
    for peer in Arc::make_mut(&mut status.peers) {
        times.push(&mut peer.since);
        times.extend(&mut peer.traffic.last_at);
        times.extend(&mut peer.traffic.stalled_since);
    }
    for agent in Arc::make_mut(&mut status.agents) {
        times.extend(&mut agent.last_seen);
        times.extend(&mut agent.lost_at);
        times.extend(&mut agent.last_message);
        times.extend(agent.last_error.as_mut().map(|it| &mut it.at));
        times.extend(agent.silence.as_mut().map(|it| &mut it.since));
    }
    let problems = Arc::make_mut(&mut status.problems).iter_mut();
    times.extend(problems.filter_map(|it| it.since.as_mut()));
    times.extend(
        Arc::make_mut(&mut status.history)
            .iter_mut()
            .map(|it| &mut it.at),
    );
    let processes = Arc::make_mut(&mut status.processes).iter_mut();
    times.extend(processes.filter_map(|it| it.since.as_mut()));
    times.extend(status.refusals.iter_mut().map(|it| &mut it.last_at));
    times.extend(status.roll_calls.iter_mut().map(|it| &mut it.at));
    for time in times {
        *time += seconds;
    }
}
