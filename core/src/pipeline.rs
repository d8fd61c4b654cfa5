//! Jobs that run side by side, and whose results are taken in order.

use std::collections::VecDeque;
use std::sync::LazyLock;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use crate::Worker;

/// How many threads can run at once.
pub(crate) static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

type Job = Box<dyn FnOnce() + Send>;

/// Its threads start as they are needed. The owner bounds the jobs, by taking their results.
pub(crate) struct Pipeline<T> {
    name: &'static str,
    most_threads: usize,
    results: VecDeque<Receiver<T>>,
    /// Dropped before the workers, which end when it is gone.
    jobs: Sender<Job>,
    unstarted: Receiver<Job>,
    workers: Vec<Worker>,
}

impl<T: Send + 'static> Pipeline<T> {
    /// `name` is that of its threads.
    pub(crate) fn new(name: &'static str, most_threads: usize) -> Self {
        let (jobs, unstarted) = crossbeam_channel::unbounded();
        Self {
            name,
            most_threads,
            results: VecDeque::new(),
            jobs,
            unstarted,
            workers: Vec::new(),
        }
    }

    /// How many results have yet to be taken.
    pub(crate) fn len(&self) -> usize {
        self.results.len()
    }

    pub(crate) fn start(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        if self.workers.len() < self.most_threads && self.workers.len() <= self.results.len() {
            self.add_worker();
        }
        if self.workers.is_empty() {
            return self.add_result(work());
        }
        let (done, result) = crossbeam_channel::bounded(1);
        self.results.push_back(result);
        let _nobody_waits = self.jobs.send(Box::new(move || drop(done.send(work()))));
    }

    /// For work that the caller has done itself.
    pub(crate) fn add_result(&mut self, value: T) {
        let (done, result) = crossbeam_channel::bounded(1);
        self.results.push_back(result);
        let _there_is_room = done.send(value);
    }

    /// Whether the oldest result can be had with no wait.
    pub(crate) fn has_result(&self) -> bool {
        self.results.front().is_some_and(|it| !it.is_empty())
    }

    /// Waits for the oldest result, if any is to come. If its job has panicked, so does this.
    pub(crate) fn take(&mut self) -> Option<T> {
        match self.results.pop_front()?.recv() {
            Ok(result) => Some(result),
            Err(_) => panic!("the thread {:?} has panicked", self.name),
        }
    }

    /// If the system has no thread to spare, the others do the work, or else the caller.
    fn add_worker(&mut self) {
        let unstarted = self.unstarted.clone();
        let worker = Worker::spawn(self.name, move |cancel| {
            let wanted = unstarted.iter().take_while(|_| !cancel.is_cancelled());
            wanted.for_each(|job| job());
        });
        self.workers.extend(worker.ok());
    }
}

/// Works on parts of that size with that many threads, of which this is one. The results are in order.
pub(crate) fn in_parts<T: Sync, R: Send>(
    items: &[T],
    size: usize,
    threads: usize,
    work: impl Fn(&[T]) -> R + Sync,
) -> Vec<R> {
    let mut results: Vec<Option<R>> = Vec::from_iter(items.chunks(size).map(|_| None));
    let waiting = Mutex::new(items.chunks(size).zip(&mut results));
    let next = || waiting.lock().next();
    let work_off = || {
        while let Some((part, result)) = next() {
            *result = Some(work(part));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            let helper = std::thread::Builder::new().name("decoding".into());
            let _this_thread_does_its_share = helper.spawn_scoped(scope, work_off);
        }
        work_off();
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_run_side_by_side_and_their_results_come_in_order() {
        let mut pipeline = Pipeline::new("test", 2);
        let (tell, told) = crossbeam_channel::bounded(0);
        pipeline.start(move || told.recv().unwrap());
        assert!(!pipeline.has_result());
        pipeline.start(move || tell.send(1).map_or(0, |()| 2));
        pipeline.add_result(3);
        assert_eq!(
            Vec::from_iter(std::iter::from_fn(|| pipeline.take())),
            [1, 2, 3]
        );
    }

    #[test]
    fn with_no_thread_the_caller_does_the_work() {
        let mut pipeline = Pipeline::new("test", 0);
        pipeline.start(|| std::thread::current().id());
        assert_eq!(pipeline.take(), Some(std::thread::current().id()));
    }

    #[test]
    #[should_panic(expected = "has panicked")]
    fn a_panic_reaches_the_owner() {
        let mut pipeline = Pipeline::<()>::new("test", 1);
        pipeline.start(|| panic!("a fault"));
        pipeline.take();
    }
}
