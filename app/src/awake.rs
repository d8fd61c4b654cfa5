//! Keeps the computer from sleeping while a program's work needs it. The screen may still blank.

use std::io;
use std::path::Path;

use crossbeam_channel::{Receiver, Sender};
use mads_core::Worker;
use mads_core::source::Source;

use crate::cli;
use crate::folders::NAME;

/// Why the computer must stay awake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Agents,
    Recording,
    Alarms,
    Relaying,
}

/// Its thread asks the system, which on Linux means waiting for D-Bus.
pub struct Wakefulness {
    /// Closing this channel ends the thread, which releases the lock.
    changes: Sender<Option<Need>>,
    need: Option<Need>,
}

impl Need {
    /// As the system shows it to the user.
    fn reason(self) -> &'static str {
        match self {
            Self::Agents => "Agents are connected to its broker",
            Self::Recording => "It is recording",
            Self::Alarms => "It is watching alarms",
            Self::Relaying => "It is relaying messages",
        }
    }
}

impl Wakefulness {
    /// `warn` is told of the system's first refusal.
    pub fn start(warn: impl FnOnce(String) + Send + 'static) -> io::Result<Self> {
        let (changes, changed) = crossbeam_channel::unbounded();
        let warn = |error: anyhow::Error| {
            if can_fall_asleep() {
                warn(format!("The computer cannot be kept awake: {error}"));
            }
        };
        // Nothing can cancel the wait for a bus that does not answer.
        Worker::spawn("awake", move |_| follow(&changed, forbid_sleep, warn))?.detach();
        Ok(Self {
            changes,
            need: None,
        })
    }

    /// For a command, until it is dropped. Reading a file misses nothing by sleeping.
    pub fn while_reading(source: &Source, need: Need) -> io::Result<Option<Self>> {
        if matches!(source, Source::Recording(_)) {
            return Ok(None);
        }
        let mut wakefulness = Self::start(|warning| cli::complain(&warning))?;
        wakefulness.set_need(Some(need));
        Ok(Some(wakefulness))
    }

    pub fn set_need(&mut self, need: Option<Need>) {
        if self.need != need {
            self.need = need;
            let _ = self.changes.send(need);
        }
    }
}

/// Holds what `forbid` returns for as long as it is needed.
fn follow<Lock>(
    changed: &Receiver<Option<Need>>,
    forbid: impl Fn(Need) -> anyhow::Result<Lock>,
    warn: impl FnOnce(anyhow::Error),
) {
    let mut lock = None;
    let mut warn = Some(warn);
    for need in changed {
        // On Windows, releasing an earlier lock would undo a later one.
        drop(lock.take());
        match need.map(&forbid) {
            Some(Ok(held)) => lock = Some(held),
            Some(Err(error)) => {
                if let Some(warn) = warn.take() {
                    warn(error);
                }
            }
            None => {}
        }
    }
}

fn forbid_sleep(need: Need) -> anyhow::Result<keepawake::KeepAwake> {
    Ok(keepawake::Builder::default()
        // A Linux desktop suspends by its own timer, which logind's idle lock does not stop.
        .sleep(cfg!(target_os = "linux"))
        .idle(!cfg!(target_os = "linux"))
        .app_name(NAME)
        .reason(need.reason())
        .create()?)
}

/// Without logind, as in a container, nothing suspends Linux by itself.
fn can_fall_asleep() -> bool {
    let signs_of_logind = ["/run/systemd/seats", "/run/dbus/system_bus_socket"];
    !cfg!(target_os = "linux") || signs_of_logind.iter().all(|it| Path::new(it).exists())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    struct Lock<'a>(&'a RefCell<Vec<&'static str>>);

    impl Drop for Lock<'_> {
        fn drop(&mut self) {
            self.0.borrow_mut().push("released");
        }
    }

    #[test]
    fn the_lock_follows_the_need_and_outlives_a_refusal() {
        let (changes, changed) = crossbeam_channel::unbounded();
        for is_needed in [true, false, true, false, true] {
            changes.send(is_needed.then_some(Need::Agents)).unwrap();
        }
        drop(changes);
        let events: RefCell<Vec<&str>> = RefCell::default();
        let forbid = |_| {
            if events.borrow().is_empty() {
                anyhow::bail!("no bus");
            }
            events.borrow_mut().push("held");
            Ok(Lock(&events))
        };
        follow(&changed, forbid, |_| events.borrow_mut().push("refused"));
        assert_eq!(
            events.take(),
            ["refused", "held", "released", "held", "released"]
        );
    }
}
