//! Work that may wait for a disk, a socket or the user, off the window's thread.

use std::io;

use crossbeam_channel::{Receiver, Sender};
use mads_core::{Waker, Worker};

use crate::gui::action::Action;

type Job = Box<dyn FnOnce() -> Option<Action> + Send>;

/// Dropping it waits for the queued jobs, so a save that has begun is finished.
pub struct Jobs {
    queue: Sender<Job>,
    results: Sender<Action>,
    finished: Receiver<Action>,
    waker: Waker,
    _worker: Worker,
}

impl Jobs {
    pub fn start(waker: Waker) -> io::Result<Self> {
        let (queue, queued) = crossbeam_channel::unbounded::<Job>();
        let (results, finished) = crossbeam_channel::unbounded();
        let (sender, wake) = (results.clone(), waker.clone());
        let worker = Worker::spawn("jobs", move |_| {
            for action in queued.iter().filter_map(|job| job()) {
                let _ = sender.send(action);
                wake.wake();
            }
        })?;
        Ok(Self {
            queue,
            results,
            finished,
            waker,
            _worker: worker,
        })
    }

    /// Runs a job after those before it.
    pub fn run(&self, job: impl FnOnce() -> Option<Action> + Send + 'static) {
        if self.queue.send(Box::new(job)).is_err() {
            self.poster()(Action::error(
                "The thread that reads and saves files has failed. Please restart.",
            ));
        }
    }

    /// Runs a job that may take long, and that no other job depends on. Nothing waits for it.
    pub fn run_aside(&self, name: &str, job: impl FnOnce() -> Option<Action> + Send + 'static) {
        let post = self.poster();
        if let Err(error) = std::thread::Builder::new()
            .name(name.into())
            .spawn(move || job().map(post))
        {
            self.poster()(Action::error(format!("Cannot start a thread: {error}")));
        }
    }

    /// A call that hands an action to the window, from any thread.
    pub fn poster(&self) -> impl Fn(Action) + Send + Sync + use<> {
        let (results, waker) = (self.results.clone(), self.waker.clone());
        move |action| {
            // With the window gone, there is nobody to tell.
            let _ = results.send(action);
            waker.wake();
        }
    }

    pub fn finished(&self) -> Vec<Action> {
        self.finished.try_iter().collect()
    }
}
