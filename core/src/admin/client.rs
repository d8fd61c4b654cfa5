//! An administrator's side of the edit protocol. It works with MADS's broker too, for editing.

use std::sync::Arc;
use std::time::Duration;

use crate::broker::edit::envelope::{self, Action, Call, Envelope, Outcome};
use crate::broker::{Command, LogLine, Reply, Status};
use crate::health::ADMINISTRATOR;
use crate::journal::{Page, PageRequest};
use crate::keys::{Credentials, NamedKey, PublicKey};
use crate::password::proof::{self, ClientSecrets, Cost, Transcript};
use crate::password::{Password, from_base64};
use crate::plan::Order;
use crate::settings::{Endpoint, Settings};
use crate::sockets::Monitored;
use crate::source::{Address, JoinError, JoinOptions};
use crate::text::{excerpt, to_text};

/// A relaunch or a stop first waits for subscribers, and a save for the disk.
const ACTION_TIME: Duration = Duration::from_secs(15);
/// A page of the journal may be a megabyte, on a slow link.
const PAGE_TIME: Duration = Duration::from_secs(30);

/// What an administrator on another computer shows.
#[derive(Clone, Debug, Default)]
pub struct Login {
    /// The edit password.
    pub password: Option<Password>,
    /// An editor's key. Without one, an encrypted link uses the client's.
    pub editor: Option<Credentials>,
}

/// Why a broker was not administered.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum AdminError {
    #[error(transparent)]
    Join(#[from] JoinError),
    #[error(
        "the broker at {0} cannot be administered from here. On its computer, set remote_edit = true and edit_address = \"tcp://*:9094\" \
         in [broker], run `mads-inspect password FILE`, and relaunch it"
    )]
    NotOffered(Endpoint),
    #[error("the broker asks for its edit password")]
    NeedsPassword,
    #[error("the broker refused the password. After five wrong ones, it refuses any for 30 s")]
    WrongPassword,
    #[error("the broker refuses everybody for 30 s, after five wrong passwords from somebody else")]
    LockedOut,
    #[error("MADS's own broker lets others edit its settings, and nothing more")]
    OnlyEdits,
    #[error("the file has changed meanwhile")]
    Conflict { on_disk: String },
    /// The broker's own words.
    #[error("{0}")]
    Refused(String),
    #[error("the broker's reply cannot be trusted: {0}")]
    BadReply(String),
}

/// Talks to one broker. It connects when it needs to, and again after a failure.
pub struct Client {
    pub(super) address: Address,
    pub(super) options: JoinOptions,
    pub(super) login: Login,
    pub(super) link: Option<Link>,
    /// What was learnt when the broker was last looked for.
    pub(super) uri: Option<Endpoint>,
    pub(super) has_answered: bool,
    pub(super) served_tag: Option<String>,
    pub(super) served: Option<Settings>,
    /// With whether the broker has accepted them.
    secrets: Option<(ClientSecrets, bool)>,
}

pub(super) struct Link {
    pub at: Endpoint,
    socket: Monitored,
    /// Of MADS, as the broker wants it.
    version: Vec<u8>,
    pub is_encrypted: bool,
}

#[derive(serde::Deserialize)]
#[serde(tag = "auth", rename_all = "lowercase")]
enum Greeting {
    None,
    Password {
        opslimit: u32,
        memlimit: u32,
        salt: String,
        nonce: String,
    },
}

impl Link {
    pub(super) fn open(
        at: Endpoint,
        options: &JoinOptions,
        keys: Option<&Credentials>,
    ) -> Result<Self, AdminError> {
        let options = JoinOptions {
            credentials: keys.cloned(),
            ..options.clone()
        };
        let socket = options.connect(&at, zmq::REQ).map_err(|error| match error {
            JoinError::Denied { at } => AdminError::Refused(format!("{at} refused our key or our address: it needs an editor's key, and obeys ip_whitelist")),
            other => other.into(),
        })?;
        Ok(Self {
            at,
            socket,
            version: crate::PROTOCOL_VERSION.into(),
            is_encrypted: keys.is_some(),
        })
    }

    pub(super) fn is_ipc(&self) -> bool {
        self.at.host().is_none()
    }

    /// The reply has at least a version and a status.
    fn ask(&mut self, options: &JoinOptions, frames: &[&[u8]]) -> Result<Vec<Vec<u8>>, AdminError> {
        while self.socket.next_event().is_some() {}
        let reply = options.ask_over(
            &mut self.socket,
            &self.at,
            &[&[&self.version[..]], frames].concat(),
        )?;
        if reply.len() < 2 {
            Err(bad("it is not of MADS's edit service"))
        } else {
            Ok(reply)
        }
    }

    fn hello(&mut self, options: &JoinOptions) -> Result<Greeting, AdminError> {
        let mut reply = self.ask(options, &[b"hello", b""])?;
        // MADS's broker serves only its own version, and names that when it refuses.
        if reply[1] == b"error" && reply[0] != self.version {
            self.version = reply.swap_remove(0);
            reply = self.ask(options, &[b"hello", b""])?;
        }
        serde_json::from_slice(results(reply)?.first().map_or(&[], Vec::as_slice)).map_err(bad)
    }
}

impl Client {
    /// It does not connect yet.
    pub fn new(address: Address, options: &JoinOptions, login: Login) -> Self {
        let options = JoinOptions {
            name: ADMINISTRATOR.to_owned(),
            ..options.clone()
        };
        Self {
            address,
            options,
            login,
            link: None,
            uri: None,
            has_answered: false,
            served_tag: None,
            served: None,
            secrets: None,
        }
    }

    /// For the calls that follow.
    pub fn set_password(&mut self, password: Option<Password>) {
        self.login.password = password;
        self.secrets = None;
    }

    /// The broker at this moment, without its settings.
    pub fn status(&mut self) -> Result<Arc<Status>, AdminError> {
        Ok(self.news(None, None)?.0)
    }

    /// The lines of its log from that number on, with the status.
    pub fn log_from(&mut self, number: u64) -> Result<(Arc<Status>, Vec<LogLine>), AdminError> {
        self.news(Some(number), None)
            .map(|(status, outcome)| (status, outcome.log))
    }

    /// Returns once the command has taken effect.
    pub fn command(&mut self, command: Command) -> Result<Reply, AdminError> {
        let (action, frames) = match command {
            Command::Pause => (Action::Pause, Vec::new()),
            Command::Resume => (Action::Resume, Vec::new()),
            Command::Relaunch => (Action::Relaunch, Vec::new()),
            Command::Stop => (Action::Quit, Vec::new()),
            Command::HandOver => (Action::HandOver, Vec::new()),
            Command::Plan(order) => (action_for(order)?, Vec::new()),
            Command::ReadOutput { process, after } => {
                let outcome = self.call(Call::Output { process, after }, &[], Duration::ZERO)?;
                return Ok(Reply::Output(outcome.output.unwrap_or_default()));
            }
            Command::Alarms(request) => {
                let outcome = self.call(Call::Alarms { request }, &[], ACTION_TIME)?;
                let answer = outcome.alarms.ok_or_else(|| bad("it has no answer"))?;
                return Ok(Reply::Alarms(answer));
            }
            Command::Publish(frames) => (Action::Publish, frames),
            Command::Enrol(named) => (
                Action::Enrol {
                    name: named.name,
                    key: named.key.to_string(),
                },
                Vec::new(),
            ),
            Command::Revoke(key) => (
                Action::Revoke {
                    key: key.to_string(),
                },
                Vec::new(),
            ),
            Command::TryEncryption(NamedKey { name, key }) => {
                let key = key.to_string();
                (Action::TryEncryption { name, key }, Vec::new())
            }
            Command::KeepEncryption => (Action::KeepEncryption, Vec::new()),
            Command::SetEncryption(None) => (Action::StopEncrypting, Vec::new()),
            Command::Forget(agent) => (Action::Forget { agent }, Vec::new()),
            Command::Tell(instruction, agents) => (
                Action::Tell {
                    instruction,
                    agents,
                },
                Vec::new(),
            ),
            // It follows its files by itself.
            Command::Reload | Command::Refresh => return Ok(Reply::Done),
            _ => {
                return Err(AdminError::Refused(
                    "that can be done only where the broker runs".into(),
                ));
            }
        };
        let may_move = matches!(
            action,
            Action::Relaunch | Action::Quit | Action::HandOver | Action::TryEncryption { .. }
        );
        let outcome = self.call(Call::Action(action), &frames, ACTION_TIME);
        self.link.take_if(|_| may_move);
        let outcome = outcome?;
        if let Some(key) = outcome.key {
            let key = PublicKey::parse(&key).ok_or_else(|| bad("its key is malformed"))?;
            return Ok(Reply::Encrypting(key));
        }
        let called = outcome.roll_call.map_or(Reply::Done, Reply::Called);
        Ok(outcome.receivers.map_or(called, Reply::Published))
    }

    /// The time on the broker's clock, with its status.
    pub fn time_and_status(&mut self) -> Result<(f64, Arc<Status>), AdminError> {
        let (status, outcome) = self.news(None, None)?;
        Ok((outcome.time, status))
    }

    /// Another for the same broker, which need not work out the password's secrets again.
    pub(super) fn twin(&self) -> Self {
        Self {
            secrets: self.secrets.clone(),
            ..Self::new(self.address.clone(), &self.options, self.login.clone())
        }
    }

    /// With its blocks.
    pub(super) fn journal_page(
        &mut self,
        request: &PageRequest,
    ) -> Result<(Page, Vec<u8>), AdminError> {
        let request = serde_json::to_vec(request).map_err(bad)?;
        let [page, blocks] = self
            .own_request(envelope::JOURNAL_COMMAND, &[&request], PAGE_TIME)?
            .try_into()
            .map_err(|_| bad("it lacks a part"))?;
        Ok((serde_json::from_slice(&page).map_err(bad)?, blocks))
    }

    /// The file as it is on the broker's disk, with its etag.
    pub fn get(&mut self) -> Result<(String, String), AdminError> {
        let [etag, text] = self
            .request("get", &[], Duration::ZERO)?
            .try_into()
            .map_err(|_| bad("it lacks a part"))?;
        let text = String::from_utf8(text)
            .map_err(|_| AdminError::Refused("the broker's settings file is not UTF-8".into()))?;
        Ok((to_text(&etag).into(), text))
    }

    /// Replaces the file, unless its etag is no longer `base`.
    pub fn put(&mut self, base: &str, text: &str) -> Result<(), AdminError> {
        self.request("put", &[base.as_bytes(), text.as_bytes()], ACTION_TIME)
            .map(drop)
    }

    /// The etag of the file as it is now.
    pub(super) fn etag(&mut self) -> Result<String, AdminError> {
        let info: serde_json::Value =
            serde_json::from_slice(&self.request("info", &[], Duration::ZERO)?.concat())
                .map_err(bad)?;
        Ok(info["etag"].as_str().unwrap_or_default().to_owned())
    }

    pub(super) fn news(
        &mut self,
        log_from: Option<u64>,
        etag: Option<String>,
    ) -> Result<(Arc<Status>, Outcome), AdminError> {
        let mut outcome = self.call(Call::Status { log_from, etag }, &[], Duration::ZERO)?;
        Ok((
            outcome
                .status
                .take()
                .ok_or_else(|| bad("it has no status"))?,
            outcome,
        ))
    }

    fn call(
        &mut self,
        call: Call,
        frames: &[Vec<u8>],
        timeout: Duration,
    ) -> Result<Outcome, AdminError> {
        let envelope = serde_json::to_vec(&Envelope {
            version: envelope::VERSION,
            call,
        })
        .map_err(bad)?;
        let arguments = Vec::from_iter([&envelope].into_iter().chain(frames).map(Vec::as_slice));
        let results = self.own_request(envelope::COMMAND, &arguments, timeout)?;
        serde_json::from_slice(&results.concat()).map_err(bad)
    }

    /// One that MADS's broker does not know.
    fn own_request(
        &mut self,
        command: &str,
        arguments: &[&[u8]],
        timeout: Duration,
    ) -> Result<Vec<Vec<u8>>, AdminError> {
        match self.request(command, arguments, timeout) {
            Err(AdminError::Refused(reason)) if reason == "unknown command" => {
                Err(AdminError::OnlyEdits)
            }
            outcome => outcome,
        }
    }

    fn request(
        &mut self,
        command: &str,
        arguments: &[&[u8]],
        timeout: Duration,
    ) -> Result<Vec<Vec<u8>>, AdminError> {
        let mut link = self.link.take().map_or_else(|| self.locate(), Ok)?;
        let outcome = self.request_over(&mut link, command.as_bytes(), arguments, timeout);
        // A socket whose reply has not come cannot ask again.
        if !matches!(outcome, Err(AdminError::Join(_))) {
            self.link = Some(link);
        }
        outcome
    }

    fn request_over(
        &mut self,
        link: &mut Link,
        command: &[u8],
        arguments: &[&[u8]],
        timeout: Duration,
    ) -> Result<Vec<Vec<u8>>, AdminError> {
        let patient = JoinOptions {
            timeout: self.options.timeout.max(timeout),
            ..self.options.clone()
        };
        let Greeting::Password {
            opslimit,
            memlimit,
            salt,
            nonce,
        } = link.hello(&self.options)?
        else {
            // Over plain tcp, anybody could answer so, and get the text.
            if !link.is_ipc() && !link.is_encrypted {
                return Err(bad("it asks for no password over plain tcp"));
            }
            return results(link.ask(&patient, &[&[command, b""], arguments].concat())?);
        };
        let challenge = Cost::new(opslimit, memlimit)
            .zip(from_base64(&salt))
            .zip(from_base64(&nonce));
        let ((cost, salt), nonce) =
            challenge.ok_or_else(|| bad("its challenge is malformed, or costs too much"))?;
        let known = self
            .secrets
            .take()
            .filter(|(it, _)| (it.salt, it.cost) == (salt, cost));
        let (secrets, is_accepted) = self.secrets.insert(match (known, &self.login.password) {
            (Some(known), _) => known,
            (None, Some(password)) => (
                ClientSecrets::derive(password, salt, cost).map_err(JoinError::Io)?,
                false,
            ),
            (None, None) => return Err(AdminError::NeedsPassword),
        });
        let own_nonce = proof::random().map_err(JoinError::Io)?;
        let transcript = Transcript::new([&nonce, &own_nonce], command, arguments);
        let auth = [nonce, own_nonce, secrets.prove(&transcript)].concat();
        let mut reply = link.ask(&patient, &[&[command, &auth], arguments].concat())?;
        match reply.split_last() {
            Some((signature, rest))
                if rest.len() >= 2 && secrets.is_signed(&transcript, rest, signature) =>
            {
                reply.pop();
                *is_accepted = true;
            }
            _ if reply[1] == b"auth" && *is_accepted => return Err(AdminError::LockedOut),
            // Refusals are not signed, and nothing else is taken without that.
            _ if matches!(&reply[1][..], b"auth" | b"error") => {}
            _ => return Err(bad("its signature is wrong")),
        }
        results(reply)
    }
}

fn results(mut reply: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, AdminError> {
    let results = reply.split_off(2);
    match (&reply[1][..], &results[..]) {
        (b"ok", _) => Ok(results),
        (b"auth", _) => Err(AdminError::WrongPassword),
        (b"conflict", [_, text]) => Err(AdminError::Conflict {
            on_disk: String::from_utf8_lossy(text).into(),
        }),
        (b"error", [message]) => Err(AdminError::Refused(excerpt(&to_text(message), 1000))),
        _ => Err(bad("it is not of MADS's edit service")),
    }
}

fn action_for(order: Order) -> Result<Action, AdminError> {
    Ok(match order {
        Order::StartAll => Action::StartAll,
        Order::StopAll => Action::StopAll,
        Order::Start(name) => Action::StartProcess { name },
        Order::Stop(name) => Action::StopProcess { name },
        Order::Restart(name) => Action::RestartProcess { name },
        Order::Input { process, line } => Action::Input { process, line },
        Order::Approve(_) => {
            let reason = "commands are approved only where the broker runs";
            return Err(AdminError::Refused(reason.into()));
        }
    })
}

fn bad(reason: impl ToString) -> AdminError {
    AdminError::BadReply(reason.to_string())
}
