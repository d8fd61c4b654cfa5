//! Receives from a network.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::stream::WAIT_FOR_ROOM;
use super::{Batch, Inlet, JoinError, Network};
use crate::broker::Role;
use crate::sockets::{self, Event, Monitored};
use crate::topic::{Subscription, Watch};
use crate::worker::Worker;

/// How soon the worker notices that it should stop.
const GLANCE: Duration = Duration::from_millis(50);
const BURST_MESSAGES: usize = 1024;
const BURST_BYTES: usize = 4 << 20;

/// A connection to a broker's backend, which feeds an [`Inlet`] until it is dropped. If the
/// broker goes, it connects again by itself.
#[derive(Debug)]
pub struct Subscriber {
    flags: Arc<Flags>,
    _worker: Worker,
}

#[derive(Debug, Default)]
struct Flags {
    is_disconnected: AtomicBool,
    should_stop: AtomicBool,
}

impl Network {
    /// Receives what any of the subscriptions matches, or everything if there are none.
    pub fn subscribe(
        &self,
        subscriptions: &[Subscription],
        inlet: Inlet,
    ) -> Result<Subscriber, JoinError> {
        let zmq: Monitored = self.connect(Role::Subscriber, zmq::SUB)?;
        let watch = Watch::from(subscriptions.to_vec());
        for prefix in watch.wire_prefixes() {
            zmq.socket
                .set_subscribe(sockets::safe_prefix(prefix.as_bytes()))?;
        }
        let flags: Arc<Flags> = Arc::default();
        let shared: Arc<Flags> = flags.clone();
        let worker = Worker::spawn("subscriber", move || {
            if listen(&zmq, &watch, &inlet, &shared).is_err() {
                shared.is_disconnected.store(true, Relaxed);
            }
        })?;
        Ok(Subscriber {
            flags,
            _worker: worker,
        })
    }
}

impl Subscriber {
    /// Whether the broker is there at this moment.
    pub(crate) fn is_connected(&self) -> bool {
        !self.flags.is_disconnected.load(Relaxed)
    }
}

impl Drop for Subscriber {
    fn drop(&mut self) {
        self.flags.should_stop.store(true, Relaxed);
    }
}

fn listen(zmq: &Monitored, watch: &Watch, inlet: &Inlet, flags: &Flags) -> zmq::Result<()> {
    let (mut frames, mut batch): (Vec<zmq::Message>, Batch) = Default::default();
    while !flags.should_stop.load(Relaxed) {
        if inlet.asks_to_wait() {
            std::thread::sleep(WAIT_FOR_ROOM);
            continue;
        }
        sockets::poll(
            &mut [&zmq.socket, &zmq.events].map(|s| s.as_poll_item(zmq::POLLIN)),
            GLANCE,
        )?;
        while let Some(event) = zmq.next_event() {
            flags
                .is_disconnected
                .store(!matches!(event, Event::Ready), Relaxed);
        }
        let mut bytes: usize = 0;
        for _ in 0..BURST_MESSAGES {
            if bytes >= BURST_BYTES || !sockets::receive(&zmq.socket, &mut frames)? {
                break;
            }
            let topic: &[u8] = frames.first().map_or(&[], |frame| frame);
            bytes += frames.iter().map(|frame| frame.len()).sum::<usize>();
            if watch.takes(topic) {
                inlet.collect(&mut batch, crate::now(), &frames);
            }
        }
        inlet.deliver(&mut batch);
    }
    Ok(())
}
