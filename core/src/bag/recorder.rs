//! Records a source beside whatever else reads it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{BagError, Writer};
use crate::stream::{Arrived, Inlet, Stream};
use crate::wire::Message;
use crate::{Cancel, Waker, Worker};

/// Messages gather for this long, and are then written at once.
const GATHER_TIME: Duration = Duration::from_millis(20);
/// In a silence, the writer still gets its turn to sync.
const IDLE_PERIOD: Duration = Duration::from_secs(1);
const WRITE_BYTES: usize = 1 << 20;
const EARLIER_PER_WRITE: usize = 256;

/// Writes what an inlet gets, from a queue and a thread of its own. Dropping it waits until what
/// has arrived is written and the file is finished.
#[derive(Debug)]
pub struct Recorder {
    stream: Arc<Stream>,
    status: Arc<Mutex<RecorderStatus>>,
    _worker: Worker,
}

/// How a recording is going.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecorderStatus {
    /// Messages in the file.
    pub messages: u64,
    /// The size of the file.
    pub bytes: u64,
    /// Messages that are missing from it, because the disk did not keep up.
    pub missing: u64,
    /// When the latest gap ended.
    pub gap_at: Option<f64>,
    /// What else it lacks.
    pub warning: Option<String>,
    /// Why it has stopped by itself.
    pub failure: Option<String>,
}

impl Recorder {
    /// `waker` is called when there is a gap or a failure.
    pub fn start(writer: Writer, inlet: &Inlet, waker: Waker) -> io::Result<Self> {
        Self::start_after(writer, Vec::new, inlet.branch(), waker)
    }

    /// The same, where the file begins with the messages that `earlier` gives. That may wait.
    pub fn start_after(
        mut writer: Writer,
        earlier: impl FnOnce() -> Vec<Message> + Send + 'static,
        stream: Stream,
        waker: Waker,
    ) -> io::Result<Self> {
        let stream = Arc::new(stream);
        let status: Arc<Mutex<RecorderStatus>> = Arc::default();
        let shared = (stream.clone(), status.clone());
        let worker = Worker::spawn("recorder", move |cancel| {
            let (stream, status) = shared;
            let begun = earlier()
                .chunks(EARLIER_PER_WRITE)
                .try_for_each(|it| writer.write(it));
            if let Err(error) =
                begun.and_then(|()| record(writer, &stream, &status, &cancel, &waker))
            {
                stream.close();
                status.lock().failure = Some(error.to_string());
                waker.wake();
            }
        })?;
        Ok(Self {
            stream,
            status,
            _worker: worker,
        })
    }

    /// How it is going.
    pub fn status(&self) -> RecorderStatus {
        let status = self.status.lock().clone();
        // The worker cannot count while a stalled disk holds it up.
        RecorderStatus {
            missing: status.missing.max(self.stream.skipped()),
            ..status
        }
    }

    /// Waits until the file is finished.
    pub fn finish(self) -> RecorderStatus {
        let status = self.status.clone();
        drop(self);
        status.lock().clone()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.stream.close();
    }
}

fn record(
    mut writer: Writer,
    stream: &Stream,
    status: &Mutex<RecorderStatus>,
    cancel: &Cancel,
    waker: &Waker,
) -> Result<(), BagError> {
    loop {
        let is_last = cancel.is_cancelled();
        let mut messages: Vec<Message> = Vec::new();
        let mut bytes: usize = 0;
        while bytes < WRITE_BYTES
            && let Ok(Arrived {
                skipped,
                messages: mut more,
                ..
            }) = stream.try_receive()
        {
            if skipped > 0 {
                status.lock().gap_at =
                    Some(more.first().map_or_else(crate::now, Message::received_at));
                waker.wake();
            }
            bytes += more.iter().map(Message::footprint).sum::<usize>();
            messages.append(&mut more);
        }
        writer.write(&messages)?;
        stream.confirm_received();
        {
            let mut status = status.lock();
            status.messages = writer.count();
            status.bytes = writer.bytes();
            status.missing = stream.skipped();
            let warnings = writer.admission().warnings();
            status.warning = (!warnings.is_empty()).then(|| warnings.join(" "));
        }
        if bytes < WRITE_BYTES {
            if is_last {
                return writer.finish();
            }
            stream.wait(cancel, IDLE_PERIOD);
            cancel.sleep(GATHER_TIME);
        }
    }
}
