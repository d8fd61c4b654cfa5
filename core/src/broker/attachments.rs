//! Reads attachments on threads of their own, so that a large one keeps nobody else waiting.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::{fs, io};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::Level;
use super::report::Reporter;
use super::service::Order;
use crate::sockets::{Outbox, raw};
use crate::worker::Worker;

const MAX_ATTACHMENT_BYTES: u64 = 1 << 30;
/// An agent waits for its reply, so this is reached only by a client that does not.
const MAX_WAITING_REPLIES: usize = 4096;

/// A reply with its envelope.
type Reply = Vec<zmq::Message>;

pub(super) struct Readers {
    jobs: Sender<(Reply, PathBuf)>,
    waiting: Receiver<(Reply, PathBuf)>,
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
    pub(super) fn start(
        count: usize,
        service: &Outbox<Order>,
        reporter: &Reporter,
    ) -> io::Result<Self> {
        let (jobs, waiting) = crossbeam_channel::bounded(MAX_WAITING_REPLIES);
        // Made first, so that on a failure the queue closes before the threads are joined.
        let mut readers = Self {
            jobs,
            waiting,
            workers: Vec::new(),
        };
        let in_flight: Arc<InFlight> = Arc::default();
        for _ in 0..count {
            let (waiting, in_flight) = (readers.waiting.clone(), in_flight.clone());
            let (service, reporter) = (service.clone(), reporter.clone());
            readers.workers.push(Worker::spawn("attachments", move |_| {
                for (mut reply, path) in waiting {
                    // Without its file the reply still goes: the agent may have the plugin already.
                    match in_flight.read(&path) {
                        Ok(contents) => reply.push(raw::borrowing(contents)),
                        Err(error) => {
                            let text =
                                format!("Cannot send the attachment {}: {error}", path.display());
                            reporter.log(Level::Error, text);
                        }
                    }
                    service.send(Order::Send(reply));
                }
            })?);
        }
        Ok(readers)
    }

    /// Adds the file to the reply, and has that sent. With too many waiting, it gives the reply
    /// back.
    pub(super) fn complete(&self, reply: Reply, path: PathBuf) -> Result<(), Reply> {
        self.jobs
            .try_send((reply, path))
            .map_err(|refused| refused.into_inner().0)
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
        let bytes = fs::read(path)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_share_a_copy_until_the_file_changes() {
        let (file, in_flight) = (tempfile::NamedTempFile::new().unwrap(), InFlight::default());
        fs::write(&file, "old").unwrap();
        let [first, second] = [(); 2].map(|()| in_flight.read(file.path()).unwrap());
        assert!(Arc::ptr_eq(&first.0, &second.0));
        fs::write(&file, "new").unwrap();
        assert_eq!(in_flight.read(file.path()).unwrap().as_ref(), b"new");
    }
}
