//! Keeps the computer from sleeping under the agents that depend on it. The screen may still blank.

use std::io;

use crossbeam_channel::{Receiver, Sender};
use mads_core::Worker;

use crate::gui::NAME;

/// Its thread asks the system, which on Linux means waiting for D-Bus.
pub struct Wakefulness {
    /// Dropped before `_thread`, because closing this channel ends the thread.
    changes: Sender<bool>,
    is_needed: bool,
    _thread: Worker,
}

impl Wakefulness {
    pub fn start() -> io::Result<Self> {
        let (changes, changed) = crossbeam_channel::unbounded();
        let thread = Worker::spawn("awake", move |_| follow(&changed, forbid_sleep))?;
        Ok(Self {
            changes,
            is_needed: false,
            _thread: thread,
        })
    }

    pub fn set_needed(&mut self, is_needed: bool) {
        if self.is_needed != is_needed {
            self.is_needed = is_needed;
            let _ = self.changes.send(is_needed);
        }
    }
}

/// Holds what `forbid` returns for as long as it is needed.
fn follow<Lock>(changed: &Receiver<bool>, forbid: impl Fn() -> anyhow::Result<Lock>) {
    let mut _lock = None;
    let mut has_warned = false;
    for is_needed in changed {
        _lock = match is_needed.then(&forbid) {
            Some(Ok(lock)) => Some(lock),
            Some(Err(error)) if !has_warned => {
                has_warned = true;
                log::warn!("cannot keep the computer awake: {error:#}");
                None
            }
            _ => None,
        };
    }
}

fn forbid_sleep() -> anyhow::Result<keepawake::KeepAwake> {
    Ok(keepawake::Builder::default()
        // A Linux desktop suspends by its own timer, which logind's idle lock does not stop.
        .sleep(cfg!(target_os = "linux"))
        .idle(!cfg!(target_os = "linux"))
        .app_name(NAME)
        .reason("Agents are connected to its broker")
        .create()?)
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
            changes.send(is_needed).unwrap();
        }
        drop(changes);
        let events: RefCell<Vec<&str>> = RefCell::default();
        follow(&changed, || {
            if events.borrow().is_empty() {
                events.borrow_mut().push("refused");
                anyhow::bail!("no bus");
            }
            events.borrow_mut().push("held");
            Ok(Lock(&events))
        });
        assert_eq!(
            events.take(),
            ["refused", "held", "released", "held", "released"]
        );
    }
}
