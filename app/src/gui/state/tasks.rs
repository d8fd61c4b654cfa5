//! Long jobs, which show their progress and can be cancelled.

use std::sync::Arc;
use std::time::Instant;

use mads_core::{Progress, Worker};

use crate::gui::action::Action;

/// Dropping it cancels the tasks, and waits for them to tidy up.
pub struct Tasks {
    running: Vec<Task>,
    post: Arc<dyn Fn(Action) + Send + Sync>,
}

pub struct Task {
    pub title: String,
    pub progress: Progress,
    pub started_at: Instant,
    /// Its thread holds the other reference.
    presence: Arc<()>,
    _worker: Worker,
}

impl Tasks {
    pub fn new(post: impl Fn(Action) + Send + Sync + 'static) -> Self {
        Self {
            running: Vec::new(),
            post: Arc::new(post),
        }
    }

    pub fn running(&self) -> impl Iterator<Item = &Task> {
        (self.running.iter()).filter(|task| Arc::strong_count(&task.presence) > 1)
    }

    pub fn run(
        &mut self,
        title: String,
        job: impl FnOnce(&Progress) -> Option<Action> + Send + 'static,
    ) -> Progress {
        self.running
            .retain(|task| Arc::strong_count(&task.presence) > 1);
        let (progress, presence): (Progress, Arc<()>) = Default::default();
        let shared = (progress.clone(), presence.clone(), self.post.clone());
        let started = Worker::spawn_with("task", progress.cancel.clone(), move || {
            let (progress, presence, post) = shared;
            let result: Option<Action> = job(&progress);
            drop(presence);
            result.into_iter().for_each(|action| post(action));
        });
        match started {
            Ok(_worker) => self.running.push(Task {
                title,
                progress: progress.clone(),
                started_at: Instant::now(),
                presence,
                _worker,
            }),
            Err(error) => (self.post)(Action::error(format!("Cannot start a thread: {error}"))),
        }
        progress
    }

    pub fn cancel_all(&self) {
        self.running
            .iter()
            .for_each(|task| task.progress.cancel.cancel());
    }
}

impl Drop for Tasks {
    fn drop(&mut self) {
        self.cancel_all();
    }
}
