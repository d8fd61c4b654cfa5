//! Stays attached to somebody else's broker.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Address, Inlet, JoinError, JoinOptions, Network};
use crate::topic::Subscription;
use crate::worker::{Waker, Worker};

const GLANCE: Duration = Duration::from_millis(50);
const GLANCES_BETWEEN_ATTEMPTS: usize = 20;

/// How an [`Attachment`] is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Link {
    /// The first attempt is under way.
    Connecting,
    /// Messages arrive from this network.
    Up(Network),
    /// It is not connected, for this reason, and keeps trying.
    Down(String),
}

/// Feeds an [`Inlet`] with the messages of a network, until it is dropped. When the broker comes
/// back it joins anew, because the room may have moved and the ports may have changed.
#[derive(Debug)]
pub struct Attachment {
    link: Arc<Mutex<Link>>,
    watched: Arc<Mutex<Vec<Subscription>>>,
    cancelled: Arc<AtomicBool>,
    _worker: Worker,
}

impl Attachment {
    /// Returns at once. With no subscriptions it receives everything. `waker` is called when the link changes.
    pub fn start(
        address: Address,
        subscriptions: Vec<Subscription>,
        mut options: JoinOptions,
        inlet: Inlet,
        waker: Waker,
    ) -> io::Result<Self> {
        let link: Arc<Mutex<Link>> = Arc::new(Mutex::new(Link::Connecting));
        let cancelled: Arc<AtomicBool> = Arc::default();
        options.cancelled = cancelled.clone();
        let watched: Arc<Mutex<Vec<Subscription>>> = Arc::new(Mutex::new(subscriptions));
        let (shared, wanted) = (link.clone(), watched.clone());
        let report = move |new: Link| {
            *shared.lock() = new;
            waker.wake();
        };
        let worker = Worker::spawn("attachment", move || {
            let goes_on = || {
                std::thread::sleep(GLANCE);
                !options.cancelled.load(Relaxed)
            };
            let stay = || -> Result<(), JoinError> {
                let network = Network::join(&address, &options)?;
                loop {
                    let subscriptions: Vec<Subscription> = wanted.lock().clone();
                    let subscriber = network.subscribe(&subscriptions, inlet.clone())?;
                    report(Link::Up(network.clone()));
                    while *wanted.lock() == subscriptions {
                        if !subscriber.is_connected() || !goes_on() {
                            return Ok(());
                        }
                    }
                }
            };
            loop {
                let (reason, glances): (String, usize) = match stay() {
                    Ok(()) => ("the broker closed the connection".to_owned(), 1),
                    Err(error) => (error.to_string(), GLANCES_BETWEEN_ATTEMPTS),
                };
                report(Link::Down(reason));
                if !(0..glances).all(|_| goes_on()) {
                    return;
                }
            }
        })?;
        Ok(Self {
            link,
            watched,
            cancelled,
            _worker: worker,
        })
    }

    /// Changes the subscriptions. Messages can be missed at that moment.
    pub fn watch(&self, subscriptions: Vec<Subscription>) {
        *self.watched.lock() = subscriptions;
    }

    /// How it is doing now.
    pub fn link(&self) -> Link {
        self.link.lock().clone()
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.cancelled.store(true, Relaxed);
    }
}
