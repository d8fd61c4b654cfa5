//! Jobs that run one after the other.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crossbeam_channel::Sender;
use mads_core::Worker;

use super::outcome::Outbox;
use crate::gui::kit::theme::Tone;

pub(super) const MAX_WAITING_JOBS: usize = 1024;

type Job = (Outbox, Box<dyn FnOnce(&Outbox) + Send>);

/// Dropping it waits for the jobs, so a save or a publish that was asked for is finished.
pub(super) struct Queue {
    jobs: Sender<Job>,
    _worker: Worker,
}

impl Queue {
    pub fn start(name: &str) -> io::Result<Self> {
        let (jobs, waiting) = crossbeam_channel::bounded::<Job>(MAX_WAITING_JOBS);
        let _worker = Worker::spawn(name, move |_| {
            for (outbox, job) in waiting {
                if catch_unwind(AssertUnwindSafe(|| job(&outbox))).is_err() {
                    outbox.notify(
                        Tone::Error,
                        "An internal error has ended a job. The log has more.",
                    );
                }
            }
        })?;
        Ok(Self { jobs, _worker })
    }

    /// Returns whether there was room for it.
    pub fn push(&self, outbox: Outbox, job: impl FnOnce(&Outbox) + Send + 'static) -> bool {
        self.jobs.try_send((outbox, Box::new(job))).is_ok()
    }
}
