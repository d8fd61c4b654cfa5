//! Threads that end with their owner.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

/// Dropping this raises a flag, and waits for every thread to have seen it.
#[derive(Debug, Default)]
pub struct Threads {
    should_stop: Arc<AtomicBool>,
    handles: Vec<JoinHandle<()>>,
}

impl Threads {
    pub fn spawn(
        &mut self,
        name: &str,
        work: impl FnOnce(Arc<AtomicBool>) + Send + 'static,
    ) -> io::Result<()> {
        self.handles.retain(|handle| !handle.is_finished());
        let should_stop: Arc<AtomicBool> = self.should_stop.clone();
        let builder = std::thread::Builder::new().name(name.to_owned());
        self.handles.push(builder.spawn(move || work(should_stop))?);
        Ok(())
    }

    pub fn have_ended(&self) -> bool {
        self.handles.iter().all(JoinHandle::is_finished)
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.should_stop.store(true, Ordering::Relaxed);
        for handle in self.handles.drain(..) {
            // The panic hook has already reported a panic.
            let _ = handle.join();
        }
    }
}
