//! Answers administrators, one request at a time, on a thread that forwarding never waits for.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::envelope::{self, Action, Call, Envelope, Outcome};
use super::gate::{Gate, LOCKOUT_SECONDS, Rejection};
use super::saving::{self, NotSaved};
use super::{Policy, pages};
use crate::broker::engine::EditRequest;
use crate::broker::report::Reporter;
use crate::broker::status::StatusCell;
use crate::broker::{Command, Failure, Level, Reply, Request};
use crate::keys::{NamedKey, PublicKey};
use crate::plan::Order;
use crate::settings::Tag;

const MAX_FRAMES: usize = 8;

pub(super) struct Service {
    pub path: PathBuf,
    pub policy: Arc<Mutex<Policy>>,
    pub cell: Arc<StatusCell>,
    /// It must not keep the supervisor running.
    pub commands: mpsc::WeakSender<Request>,
    pub reporter: Reporter,
    pub gate: Gate,
}

/// A reply's status and results.
pub(super) type Frames = Vec<Bytes>;

pub(super) enum Answer {
    Now(Frames),
    /// It takes time, so it is for another thread to work out.
    Later(Box<dyn FnOnce() -> Frames + Send>),
}

/// Who is asking.
struct Caller<'a> {
    request: &'a EditRequest,
    has_password: bool,
    /// Nobody else can read or change what passes.
    is_private: bool,
    backups: usize,
}

impl Service {
    /// The reply repeats the request's version, so that editors of every release are served.
    pub(super) fn answer(&mut self, request: &EditRequest) -> Answer {
        let version = request
            .frames
            .first()
            .cloned()
            .unwrap_or(crate::PROTOCOL_VERSION.into());
        let reply = |frames: Frames| Answer::Now([vec![version.clone()], frames].concat());
        let ([_, command, auth, arguments @ ..], ..=MAX_FRAMES) =
            (&request.frames[..], request.frames.len())
        else {
            return reply(error("malformed request"));
        };
        let policy = self.policy.lock().clone();
        let is_ipc = request.host.is_none();
        if !is_ipc && !policy.admits(request.key_name.is_some()) {
            return reply(error("not authorized"));
        }
        let verifier = if is_ipc { None } else { policy.verifier };
        let now = crate::uptime();
        if command == "hello" {
            let greeting = verifier.map_or(Ok(serde_json::json!({"auth": "none"})), |it| {
                self.gate.challenge(&it, now)
            });
            return reply(greeting.map_or_else(error, |json| ok([json.to_string()])));
        }
        let caller = Caller {
            request,
            has_password: verifier.is_some(),
            is_private: is_ipc || request.key_name.is_some(),
            backups: policy.backups,
        };
        let proof = verifier
            .as_ref()
            .map(|it| self.gate.check(it, auth, command, arguments, now));
        let transcript = match proof.transpose() {
            Ok(transcript) => transcript,
            Err(rejection) => {
                self.log_rejection(&rejection, &caller);
                return reply(vec!["auth".into(), "authentication failed".into()]);
            }
        };
        let signer = verifier.zip(transcript);
        let sign = {
            let version = version.clone();
            move |frames: Frames| {
                let mut frames = [vec![version], frames].concat();
                if let Some((verifier, transcript)) = signer {
                    frames.push(Bytes::from_owner(verifier.sign(&transcript, &frames)));
                }
                frames
            }
        };
        if command == envelope::JOURNAL_COMMAND {
            let cell = self.cell.clone();
            let request = arguments.concat();
            return Answer::Later(Box::new(move || sign(pages::answer(&cell, &request))));
        }
        match self.carry_out(command, arguments, &caller) {
            Some(frames) => Answer::Now(sign(frames)),
            None => reply(error("unknown command")),
        }
    }

    fn carry_out(
        &self,
        command: &[u8],
        arguments: &[Bytes],
        caller: &Caller<'_>,
    ) -> Option<Frames> {
        let unreadable = |cause| error(format!("cannot read the settings file: {cause}"));
        Some(match (str::from_utf8(command).ok()?, arguments) {
            ("get", []) => saving::read(&self.path).map_or_else(unreadable, |text| {
                ok([Bytes::from(Tag::of(&text).to_string()), text.into()])
            }),
            ("info", []) => saving::read(&self.path)
                .map_or_else(unreadable, |text| ok([self.info(&text, caller)])),
            ("put", [base, text]) => self.put(base, text, caller),
            (envelope::COMMAND, [envelope, frames @ ..]) => self
                .call(envelope, frames, caller)
                .map_or_else(error, |json| ok([json])),
            (name @ ("get" | "info" | "put" | envelope::COMMAND), _) => {
                error(format!("malformed {name}"))
            }
            _ => return None,
        })
    }

    fn info(&self, text: &[u8], caller: &Caller<'_>) -> String {
        let changed = std::fs::metadata(&self.path)
            .and_then(|it| it.modified())
            .ok()
            .and_then(|it| jiff::Timestamp::try_from(it).ok());
        let info = serde_json::json!({
            "auth": if caller.has_password { "password" } else { "none" },
            "etag": Tag::of(text).to_string(),
            "mtime": changed.map(|it| it.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()).unwrap_or_default(),
            "path": self.path.to_string_lossy(),
            "size": text.len(),
            "version": crate::PROTOCOL_VERSION,
        });
        info.to_string()
    }

    fn put(&self, base: &[u8], text: &[u8], caller: &Caller<'_>) -> Frames {
        let saved = saving::put(
            &self.path,
            base,
            text,
            caller.backups,
            jiff::Timestamp::now(),
        );
        let is_saved = saved.is_ok();
        let (outcome, frames) = match saved {
            Ok(()) => (
                format!("ok, {} bytes", text.len()),
                ok([Tag::of(text).to_string()]),
            ),
            Err(NotSaved::Conflict(text)) => (
                "conflict".to_owned(),
                vec![
                    "conflict".into(),
                    Tag::of(&text).to_string().into(),
                    text.into(),
                ],
            ),
            Err(NotSaved::Failed(reason)) => (reason.clone(), error(reason)),
        };
        // As MADS's broker words it.
        let line = format!("Settings editing: put by {caller}: {outcome}");
        self.reporter.log(Level::Info, line);
        if is_saved {
            // The status says so if the file cannot be served.
            let _ = self.command(Command::Reload);
        }
        frames
    }

    fn call(
        &self,
        envelope: &[u8],
        frames: &[Bytes],
        caller: &Caller<'_>,
    ) -> Result<String, Failure> {
        let mut outcome = Outcome {
            version: envelope::VERSION,
            time: crate::now(),
            caller: caller.request.host,
            ..Outcome::default()
        };
        match open(envelope)? {
            Call::Status { log_from, etag } => {
                // One who follows the log asks again soon, and can wait for the next count.
                if log_from.is_none() {
                    self.command(Command::Refresh)?;
                }
                let status = self.cell.status();
                let changed = status
                    .served
                    .as_ref()
                    .filter(|served| etag.is_some_and(|known| known != served.tag().to_string()));
                outcome.settings = changed.map(|served| served.text().to_owned());
                outcome.log = log_from
                    .map(|number| self.cell.log_from(number))
                    .unwrap_or_default();
                outcome.status = Some(status);
            }
            Call::Output { process, after } => {
                let reply = self.command(Command::ReadOutput { process, after })?;
                outcome.output = Some(reply.into_output());
            }
            Call::Alarms { request } => {
                if let Some(name) = request.action() {
                    self.log(Level::Info, format!("{name}, asked for by {caller}"));
                }
                if let Reply::Alarms(answer) = self.command(Command::Alarms(request))? {
                    outcome.alarms = Some(answer);
                }
            }
            Call::Action(action) => {
                let (name, command) = command_for(action, frames, caller)?;
                self.log(Level::Info, format!("{name}, asked for by {caller}"));
                match self.command(command)? {
                    Reply::Published(receivers) => outcome.receivers = Some(receivers),
                    Reply::Encrypting(key) => outcome.key = Some(key.to_string()),
                    Reply::Called(number) => outcome.roll_call = Some(number),
                    Reply::Done | Reply::Output(_) | Reply::Alarms(_) => {}
                }
            }
        }
        serde_json::to_string(&outcome).map_err(Failure::new)
    }

    fn command(&self, command: Command) -> Result<Reply, Failure> {
        let (reply, outcome) = oneshot::channel();
        let ending = || Failure::new("the broker is ending");
        let commands = self.commands.upgrade().ok_or_else(ending)?;
        commands
            .blocking_send((command, reply))
            .map_err(|_| ending())?;
        outcome.blocking_recv().map_err(|_| ending())?
    }

    fn log_rejection(&self, rejection: &Rejection, caller: &Caller<'_>) {
        match rejection {
            Rejection::Ignored => {}
            Rejection::Wrong => self.log(Level::Warning, format!("a wrong password from {caller}")),
            Rejection::Locking => self.log(
                Level::Warning,
                format!(
                    "locked for {LOCKOUT_SECONDS} s, after another wrong password from {caller}"
                ),
            ),
        }
    }

    fn log(&self, level: Level, text: String) {
        self.reporter.log(level, format!("Administration: {text}"));
    }
}

/// The version is read first, because another one may have other commands.
fn open(envelope: &[u8]) -> Result<Call, Failure> {
    let malformed = |error: serde_json::Error| {
        Failure::new(format!("this broker does not know that request: {error}"))
    };
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u64,
    }
    match serde_json::from_slice(envelope).map_err(malformed)? {
        Versioned {
            version: envelope::VERSION,
        } => Ok(serde_json::from_slice::<Envelope>(envelope)
            .map_err(malformed)?
            .call),
        Versioned { version } => Err(Failure::new(format!(
            "the request has version {version} of the administration protocol, and this broker serves version {}. Upgrade the older program",
            envelope::VERSION
        ))),
    }
}

/// With its name for the log, if the caller may give it.
fn command_for(
    action: Action,
    frames: &[Bytes],
    caller: &Caller<'_>,
) -> Result<(&'static str, Command), Failure> {
    let parse = |key: &str| {
        PublicKey::parse(key).ok_or_else(|| Failure::new("a key is 40 characters of Z85"))
    };
    Ok(match action {
        // A process may be a shell, or take its input for commands in another way.
        Action::Input { .. } if caller.request.host.is_some() => {
            return Err(Failure::new(
                "a process takes input only from its own computer",
            ));
        }
        Action::Quit | Action::HandOver if caller.request.host.is_some() => {
            return Err(Failure::new(
                "it can be stopped only from its own computer, since nobody could start it again from afar",
            ));
        }
        Action::Enrol { .. } | Action::Revoke { .. } if !caller.is_private => {
            return Err(Failure::new(
                "keys are changed only over an encrypted link, or from the broker's own computer",
            ));
        }
        Action::KeepEncryption if !caller.is_private => {
            return Err(Failure::new(
                "encryption is kept only over an encrypted link",
            ));
        }
        Action::StopEncrypting if caller.request.host.is_some() => {
            return Err(Failure::new(
                "only the broker's own user, on its computer, can turn encryption off",
            ));
        }
        Action::Publish if frames.is_empty() => {
            return Err(Failure::new("a message has at least one frame"));
        }
        Action::Pause => ("pause", Command::Pause),
        Action::Resume => ("resume", Command::Resume),
        Action::Relaunch => ("relaunch", Command::Relaunch),
        Action::Quit => ("quit", Command::Stop),
        Action::HandOver => ("hand-over", Command::HandOver),
        Action::StartAll => ("start of all processes", Command::Plan(Order::StartAll)),
        Action::StopAll => ("stop of all processes", Command::Plan(Order::StopAll)),
        Action::StartProcess { name } => ("start of a process", Command::Plan(Order::Start(name))),
        Action::StopProcess { name } => ("stop of a process", Command::Plan(Order::Stop(name))),
        Action::RestartProcess { name } => {
            ("restart of a process", Command::Plan(Order::Restart(name)))
        }
        Action::Input { process, line } => (
            "input to a process",
            Command::Plan(Order::Input { process, line }),
        ),
        Action::Publish => (
            "publish",
            Command::Publish(frames.iter().map(|it| it.to_vec()).collect()),
        ),
        Action::Enrol { name, key } => (
            "enrol",
            Command::Enrol(NamedKey {
                name,
                key: parse(&key)?,
            }),
        ),
        Action::Revoke { key } => ("revoke", Command::Revoke(parse(&key)?)),
        Action::TryEncryption { name, key } => {
            let key = parse(&key)?;
            ("encrypt", Command::TryEncryption(NamedKey { name, key }))
        }
        Action::KeepEncryption => ("keep encrypting", Command::KeepEncryption),
        Action::StopEncrypting => ("stop encrypting", Command::SetEncryption(None)),
        Action::Forget { agent } => ("forget", Command::Forget(agent)),
        Action::Tell {
            instruction,
            agents,
        } => (instruction.name(), Command::Tell(instruction, agents)),
    })
}

pub(super) fn ok<const N: usize>(results: [impl Into<Bytes>; N]) -> Frames {
    ["ok".into()]
        .into_iter()
        .chain(results.map(Into::into))
        .collect()
}

pub(super) fn error(message: impl ToString) -> Frames {
    vec!["error".into(), message.to_string().into()]
}

/// Such as `ipc`, `10.0.0.7` or `desk at 10.0.0.7`.
impl std::fmt::Display for Caller<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.request.key_name, self.request.host) {
            (_, None) => f.write_str("ipc"),
            (None, Some(host)) => host.fmt(f),
            (Some(key), Some(host)) => write!(f, "{key} at {host}"),
        }
    }
}
