//! All that an update can do outside its own model. Whatever may wait for a disk, a socket or a
//! thread is a job, and runs off the window's thread.

mod claims;
pub mod key_store;
mod outcome;
mod queue;
mod tasks;
#[cfg(test)]
mod tests;

use std::io;

pub use claims::Claims;
use crossbeam_channel::Receiver;
use eframe::egui::Context;
use mads_core::index::IndexFolder;
use mads_core::store::Store;
use mads_core::{Cancel, Progress, Waker};
pub use outcome::{Envelope, Outbox, Outcome, SessionId};
use queue::Queue;
pub use tasks::Tasks;

use crate::gui::kit::theme::Tone;
use crate::gui::model::intent::{Intent, Page, Pane, ShellIntent};
use crate::gui::model::layout::ViewKind;
use crate::gui::model::preferences::{Preferences, PreferencesFile};

/// When this many outcomes are queued, a job that sends another waits for the window.
const MAX_WAITING_OUTCOMES: usize = 4096;

/// Dropping it finishes the queued jobs.
pub struct Effects {
    /// The time of this frame, in seconds since the Unix epoch.
    pub now: f64,
    /// The same on a clock that never jumps, for timing waits.
    pub uptime: f64,
    pub context: Context,
    preferences: Preferences,
    preferences_file: PreferencesFile,
    requests: Vec<Intent>,
    outbox: Outbox,
    /// It drops before the workers, so that none of them waits to send.
    outcomes: Receiver<Envelope>,
    broker_jobs: Queue,
    file_jobs: Queue,
    pub tasks: Tasks,
    /// What the desktop is to tell the user, who may not be looking at the window.
    pub alerts: Vec<String>,
    /// Those that the last frame drew. What only a hidden page needs is not worked out.
    pub pages_on_show: Vec<Page>,
    /// The kinds of plot that the window can draw.
    pub views: Vec<ViewKind>,
    pub indexes: IndexFolder,
    pub store: Store,
}

impl Effects {
    pub fn start(
        context: &Context,
        preferences: Preferences,
        preferences_file: PreferencesFile,
    ) -> io::Result<Self> {
        let (sender, outcomes) = crossbeam_channel::bounded(MAX_WAITING_OUTCOMES);
        let window = context.clone();
        // An immediate repaint would cost two frames. With a delay, several updates share one.
        let waker = Waker::new(move || window.request_repaint_after_secs(0.02));
        Ok(Self {
            now: mads_core::now(),
            uptime: mads_core::uptime(),
            context: context.clone(),
            store: Store::start(preferences.history_bytes(), waker.clone())?,
            preferences,
            preferences_file,
            requests: Vec::new(),
            outbox: Outbox {
                session: SessionId::default(),
                sender,
                waker,
            },
            outcomes,
            broker_jobs: Queue::start("broker jobs")?,
            file_jobs: Queue::start("file jobs")?,
            tasks: Tasks::default(),
            alerts: Vec::new(),
            pages_on_show: Vec::new(),
            views: Vec::new(),
            indexes: IndexFolder::default(),
        })
    }

    /// Asks for something of another part of the window. It is judged like an intent of the user's.
    pub fn request(&mut self, intent: impl Into<Intent>) {
        self.requests.push(intent.into());
    }

    pub fn notify(&mut self, tone: Tone, text: impl ToString) {
        self.request(Intent::notify(tone, text));
    }

    pub fn show(&mut self, pane: Pane) {
        self.request(ShellIntent::Show(pane));
    }

    /// Runs a job on files, after those before it.
    pub fn with_files(&mut self, job: impl FnOnce(&Outbox) + Send + 'static) {
        if !self.file_jobs.push(self.outbox(), job) {
            self.notify(
                Tone::Error,
                "That was not done, because the disk does not answer.",
            );
        }
    }

    /// Runs a job on the broker, after those before it. A slow disk does not hold it up.
    pub fn with_broker(&mut self, job: impl FnOnce(&Outbox) + Send + 'static) {
        if !self.broker_jobs.push(self.outbox(), job) {
            self.notify(
                Tone::Error,
                "That was not done, because the broker does not answer.",
            );
        }
    }

    /// Runs a job that no other depends on. Its token is cancelled when the window closes.
    pub fn spawn(&mut self, job: impl FnOnce(&Outbox, &Cancel) + Send + 'static) {
        self.start_task(None, |outbox, progress| job(outbox, &progress.cancel));
    }

    /// Runs a long job, with its progress on show. It is cancelled when its session ends.
    pub fn spawn_shown(
        &mut self,
        title: String,
        job: impl FnOnce(&Outbox, &Progress) + Send + 'static,
    ) {
        self.start_task(Some(title), job);
    }

    /// Drops something whose drop waits for a thread or a socket.
    pub fn dispose(&mut self, value: impl Send + 'static) {
        self.with_files(move |_| drop(value));
    }

    pub fn preferences(&self) -> &Preferences {
        &self.preferences
    }

    pub fn preferences_file(&self) -> &PreferencesFile {
        &self.preferences_file
    }

    /// Changes the preferences, here and on disk.
    pub fn remember(&mut self, change: impl Fn(&mut Preferences) + Send + 'static) {
        change(&mut self.preferences);
        let file = self.preferences_file.clone();
        self.with_files(move |outbox| {
            if let Err(problem) = file.update(change) {
                outbox.notify(Tone::Error, problem);
            }
        });
    }

    pub fn outbox(&self) -> Outbox {
        self.outbox.clone()
    }

    /// A call that makes the window draw again.
    pub fn waker(&self) -> Waker {
        self.outbox.waker.clone()
    }

    pub fn session(&self) -> SessionId {
        self.outbox.session
    }

    /// From now on, the outcomes of the jobs so far are for a session that has ended.
    pub fn next_session(&mut self) {
        self.outbox.session.0 += 1;
    }

    pub fn take_requests(&mut self) -> Vec<Intent> {
        std::mem::take(&mut self.requests)
    }

    pub fn take_outcomes(&self) -> Vec<Envelope> {
        self.outcomes.try_iter().collect()
    }

    fn start_task(
        &mut self,
        title: Option<String>,
        job: impl FnOnce(&Outbox, &Progress) + Send + 'static,
    ) {
        let outbox = self.outbox();
        let run = move |progress: &Progress| {
            job(&outbox, progress);
            // This takes it off the list of those that are shown.
            progress.cancel.cancel();
            outbox.waker.wake();
        };
        if let Err(error) = self.tasks.start(title, run) {
            self.notify(Tone::Error, format!("That was not done: {error}."));
        }
    }
}

#[cfg(test)]
impl Effects {
    pub fn for_test() -> Self {
        Self::start(
            &Context::default(),
            Preferences::default(),
            PreferencesFile::in_folder(None),
        )
        .unwrap()
    }

    pub fn next_outcome(&self) -> Envelope {
        self.outcomes
            .recv_timeout(std::time::Duration::from_secs(30))
            .unwrap()
    }
}
