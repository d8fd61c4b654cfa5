//! Receives from a network.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;

use super::{Address, JoinError, JoinOptions, Network};
use crate::settings::Role;
use crate::sockets::{self, Bell, Event, Monitored};
use crate::stream::{Batch, Inlet, Link, LinkCell, backoff};
use crate::topic::{Subscription, Watch};
use crate::{Cancel, Waker, Worker};

const BURST_MESSAGES: usize = 1024;
const BURST_BYTES: usize = 4 << 20;
const LONGEST_RETRY: Duration = Duration::from_secs(1);

/// A connection to a broker's backend, which feeds an [`Inlet`] until it is dropped. If the
/// broker goes, it connects again by itself.
#[derive(Debug)]
pub struct Subscriber {
    shared: Arc<Shared>,
    waker: Waker,
    _worker: Worker,
}

#[derive(Debug)]
struct Shared {
    watch: ArcSwap<Watch>,
    network: ArcSwap<Option<Network>>,
}

/// The thread's side.
struct Receiver {
    shared: Arc<Shared>,
    inlet: Inlet,
    bell: Bell,
    cancel: Cancel,
}

/// A socket, and the subscriptions that it has.
struct Backend {
    zmq: Monitored,
    watch: Arc<Watch>,
}

impl Network {
    /// Receives what any of the subscriptions matches, or everything if there are none.
    pub fn subscribe(
        &self,
        subscriptions: &[Subscription],
        inlet: Inlet,
    ) -> Result<Subscriber, JoinError> {
        let receiver = Receiver::new(subscriptions.to_vec().into(), inlet)?;
        let mut backend = receiver.subscribe(self.connect(Role::Subscriber, zmq::SUB)?)?;
        // libzmq makes a broken connection again.
        receiver.spawn(move |receiver| {
            while receiver
                .listen(&mut backend)
                .is_ok_and(|()| !receiver.cancel.is_cancelled())
            {}
        })
    }
}

impl Address {
    /// A socket that has no subscriptions yet, and the network if there is a broker.
    pub(crate) fn listen(
        &self,
        options: &JoinOptions,
    ) -> Result<(Monitored, Option<Network>), JoinError> {
        if let Self::Publisher(at) = self {
            return Ok((options.connect(at, zmq::SUB)?, None));
        }
        let network = Network::join(self, options)?;
        Ok((network.connect(Role::Subscriber, zmq::SUB)?, Some(network)))
    }
}

impl Subscriber {
    /// Returns at once. Whenever the broker comes back it joins anew, because the room may have
    /// moved and the ports may have changed.
    pub(super) fn start(
        address: Address,
        watch: Watch,
        options: &JoinOptions,
        inlet: Inlet,
        link: LinkCell,
    ) -> Result<Self, JoinError> {
        let receiver = Receiver::new(watch, inlet)?;
        let options = JoinOptions {
            cancel: receiver.cancel.clone(),
            ..options.clone()
        };
        receiver.spawn(move |receiver| {
            let mut waits = backoff(LONGEST_RETRY);
            loop {
                let outcome = address.listen(&options).and_then(|(socket, network)| {
                    let mut backend = receiver.subscribe(socket)?;
                    receiver.shared.network.store(network.into());
                    link.set(Link::UP);
                    waits = backoff(LONGEST_RETRY);
                    Ok(receiver.listen(&mut backend)?)
                });
                if receiver.cancel.is_cancelled() {
                    return;
                }
                link.set(Link::Down(match outcome {
                    Ok(()) if matches!(address, Address::Publisher(_)) => {
                        "the publisher closed the connection".to_owned()
                    }
                    Ok(()) => "the broker closed the connection".to_owned(),
                    Err(error) => error.to_string(),
                }));
                receiver.cancel.sleep(waits.next().unwrap_or(LONGEST_RETRY));
            }
        })
    }

    /// Changes the subscriptions, with no gap in what both the old and the new ones match.
    pub(super) fn watch(&self, watch: Watch) {
        self.shared.watch.store(watch.into());
        self.waker.wake();
    }

    pub(super) fn network(&self) -> Option<Network> {
        Option::clone(&self.shared.network.load())
    }
}

impl Receiver {
    fn new(watch: Watch, inlet: Inlet) -> zmq::Result<Self> {
        let cancel = Cancel::default();
        let shared = Arc::new(Shared {
            watch: ArcSwap::from_pointee(watch),
            network: ArcSwap::default(),
        });
        Ok(Self {
            shared,
            inlet,
            bell: Bell::new(&cancel)?,
            cancel,
        })
    }

    fn spawn(self, work: impl FnOnce(&Self) + Send + 'static) -> Result<Subscriber, JoinError> {
        Ok(Subscriber {
            shared: self.shared.clone(),
            waker: self.bell.waker(),
            _worker: Worker::spawn_with("subscriber", self.cancel.clone(), move || work(&self))?,
        })
    }

    fn subscribe(&self, zmq: Monitored) -> Result<Backend, JoinError> {
        let watch = self.shared.watch.load_full();
        prefixes(&watch)
            .into_iter()
            .try_for_each(|prefix| zmq.socket.set_subscribe(prefix))?;
        Ok(Backend { zmq, watch })
    }

    /// Returns when it is cancelled, or when the broker has gone and all that it sent is passed on.
    fn listen(&self, backend: &mut Backend) -> zmq::Result<()> {
        let mut frames = Vec::new();
        let mut batch = Batch::default();
        let mut has_gone = false;
        while !self.cancel.is_cancelled()
            && (!self.inlet.is_lossless() || self.inlet.wait_for_room(&self.cancel))
        {
            backend.follow(self.shared.watch.load_full())?;
            let Monitored { socket, events } = &backend.zmq;
            has_gone |= std::iter::from_fn(|| backend.zmq.next_event())
                .any(|it| matches!(it, Event::Disconnected));
            let mut count = 0;
            let mut bytes = 0;
            while count < BURST_MESSAGES
                && bytes < BURST_BYTES
                && sockets::receive(socket, &mut frames)?
            {
                count += 1;
                bytes += frames.iter().map(|frame| frame.len()).sum::<usize>();
                if backend
                    .watch
                    .takes(frames.first().map_or(&[], |topic| topic))
                {
                    self.inlet.collect(&mut batch, crate::now(), &frames);
                }
            }
            self.inlet.deliver(&mut batch, true);
            if has_gone && count == 0 {
                break;
            } else if !has_gone {
                self.bell.wait(&[socket, events], Duration::MAX)?;
            }
        }
        Ok(())
    }
}

impl Backend {
    fn follow(&mut self, watch: Arc<Watch>) -> zmq::Result<()> {
        if !Arc::ptr_eq(&self.watch, &watch) {
            let old = prefixes(&self.watch);
            let new = prefixes(&watch);
            new.difference(&old)
                .try_for_each(|prefix| self.zmq.socket.set_subscribe(prefix))?;
            old.difference(&new)
                .try_for_each(|prefix| self.zmq.socket.set_unsubscribe(prefix))?;
            self.watch = watch;
        }
        Ok(())
    }
}

fn prefixes(watch: &Watch) -> BTreeSet<&[u8]> {
    let prefixes = watch.wire_prefixes().into_iter();
    prefixes
        .map(|prefix| sockets::safe_prefix(prefix.as_bytes()))
        .collect()
}
