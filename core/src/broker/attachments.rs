//! Reads attachments on threads of their own, so that a large one keeps nobody else waiting.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::Level;
use super::driver::Mailbox;
use super::engine::{Order, PeerId};
use super::report::Reporter;
use crate::worker::Worker;

const MAX_ATTACHMENT_BYTES: u64 = 1 << 30;
/// An agent waits for its reply, so this is reached only by a client that does not.
const MAX_WAITING_REPLIES: usize = 4096;

/// A reply that lacks its last frame, and the file for that.
pub(super) struct Attachment {
    pub peer: PeerId,
    pub reply: Vec<Bytes>,
    pub path: PathBuf,
}

pub(super) struct Readers {
    jobs: Sender<Attachment>,
    waiting: Receiver<Attachment>,
    in_flight: Arc<InFlight>,
    engine: Mailbox,
    reporter: Reporter,
    /// After the sender, whose drop ends them.
    workers: Vec<Worker>,
}

/// The contents that replies are still carrying. Replies with the same contents share one copy,
/// or a fleet that starts at once would cost the file's size for each agent.
#[derive(Default)]
struct InFlight(Mutex<HashMap<PathBuf, Weak<Vec<u8>>>>);

struct Contents(Arc<Vec<u8>>);

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Readers {
    pub(super) fn new(engine: Mailbox, reporter: Reporter) -> Self {
        let (jobs, waiting) = crossbeam_channel::bounded(MAX_WAITING_REPLIES);
        Self {
            jobs,
            waiting,
            in_flight: Arc::default(),
            engine,
            reporter,
            workers: Vec::new(),
        }
    }

    /// Starts threads until there are that many.
    pub(super) fn grow_to(&mut self, count: usize) -> io::Result<()> {
        while self.workers.len() < count {
            let waiting = self.waiting.clone();
            let in_flight = self.in_flight.clone();
            let engine = self.engine.clone();
            let reporter = self.reporter.clone();
            self.workers.push(Worker::spawn("attachments", move |_| {
                for Attachment {
                    peer,
                    mut reply,
                    path,
                } in waiting
                {
                    // Without its file the reply still goes: the agent may have the plugin already.
                    match in_flight.read(&path) {
                        Ok(contents) => reply.push(Bytes::from_owner(contents)),
                        Err(error) => reporter.log(
                            Level::Error,
                            format!("Cannot send the attachment {}: {error}", path.display()),
                        ),
                    }
                    engine.send(Order::Reply(peer, reply));
                }
            })?);
        }
        Ok(())
    }

    /// Adds the file to the reply, and has that sent. With too many waiting, it gives the job back.
    pub(super) fn complete(&self, job: Attachment) -> Result<(), Attachment> {
        self.jobs
            .try_send(job)
            .map_err(|refused| refused.into_inner())
    }
}

impl Drop for Readers {
    fn drop(&mut self) {
        // A stop need not wait for files that nobody will get.
        self.waiting.try_iter().for_each(drop);
    }
}

impl InFlight {
    /// The file as it is now.
    fn read(&self, path: &Path) -> io::Result<Contents> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        } else if metadata.len() > MAX_ATTACHMENT_BYTES {
            return Err(io::Error::other("it is larger than 1 GiB"));
        }
        let known = self.0.lock().get(path).and_then(Weak::upgrade);
        if let Some(copy) = known
            && holds(File::open(path)?, &copy)?
        {
            return Ok(Contents(copy));
        }
        let bytes = fs::read(path)?;
        // Another thread may have read it meanwhile.
        let mut copies = self.0.lock();
        let same = copies
            .get(path)
            .and_then(Weak::upgrade)
            .filter(|copy| **copy == bytes);
        let contents = same.unwrap_or_else(|| Arc::new(bytes));
        copies.insert(path.to_owned(), Arc::downgrade(&contents));
        Ok(Contents(contents))
    }
}

/// Compares in parts, so that no second copy is made.
fn holds(mut file: File, mut expected: &[u8]) -> io::Result<bool> {
    let mut part = vec![0; 256 << 10];
    loop {
        let length = file.read(&mut part)?;
        match expected.strip_prefix(&part[..length]) {
            Some(rest) if length > 0 => expected = rest,
            rest => return Ok(rest.is_some_and(<[u8]>::is_empty)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_share_a_copy_until_the_file_changes() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let in_flight = InFlight::default();
        fs::write(&file, "old").unwrap();
        let [first, second] = [(); 2].map(|()| in_flight.read(file.path()).unwrap());
        assert!(Arc::ptr_eq(&first.0, &second.0));
        let mut kept = Vec::new();
        for text in ["new", "newer", "ne"] {
            fs::write(&file, text).unwrap();
            assert_eq!(
                kept.push_mut(in_flight.read(file.path()).unwrap()).as_ref(),
                text.as_bytes()
            );
        }
    }
}
