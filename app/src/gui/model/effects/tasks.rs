//! Jobs that have a thread each.

use std::io;
use std::time::Instant;

use mads_core::{Progress, Worker};

use crate::gui::model::intent::TaskId;

const MAX_TASKS: usize = 64;

/// Dropping it cancels the tasks, and waits for them.
#[derive(Default)]
pub struct Tasks {
    started: u64,
    running: Vec<Task>,
}

pub struct Task {
    pub id: TaskId,
    /// One that has a title shows its progress, and the user can cancel it.
    title: Option<String>,
    pub progress: Progress,
    pub started_at: Instant,
    worker: Worker,
}

impl Tasks {
    /// Those that the user is waiting for, with their titles.
    pub fn shown(&self) -> impl Iterator<Item = (&str, &Task)> {
        let going = self
            .running
            .iter()
            .filter(|task| !task.progress.cancel.is_cancelled());
        going.filter_map(|task| Some((task.title.as_deref()?, task)))
    }

    pub fn cancel(&self, id: TaskId) {
        for task in self.running.iter().filter(|task| task.id == id) {
            task.worker.cancel();
        }
    }

    pub fn cancel_shown(&self) {
        for (_, task) in self.shown() {
            task.worker.cancel();
        }
    }

    pub(super) fn start(
        &mut self,
        title: Option<String>,
        job: impl FnOnce(&Progress) + Send + 'static,
    ) -> io::Result<()> {
        self.running.retain(|task| !task.worker.has_ended());
        if self.running.len() == MAX_TASKS {
            return Err(io::Error::other(format!(
                "{MAX_TASKS} jobs are running already"
            )));
        }
        let progress = Progress::default();
        let shared = progress.clone();
        let worker = Worker::spawn_with("task", progress.cancel.clone(), move || job(&shared))?;
        self.started += 1;
        self.running.push(Task {
            id: TaskId(self.started),
            title,
            progress,
            started_at: Instant::now(),
            worker,
        });
        Ok(())
    }
}

impl Drop for Tasks {
    fn drop(&mut self) {
        // All are cancelled first, because dropping a worker waits for its thread.
        for task in &self.running {
            task.worker.cancel();
        }
    }
}
