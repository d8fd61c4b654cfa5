//! How the connection to a source is doing.

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder as _, ExponentialBuilder};
use parking_lot::Mutex;

use crate::Waker;

const MAX_WARNINGS: usize = 100;

/// The state of a connection.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Link {
    /// The first attempt is under way.
    #[default]
    Connecting,
    /// Messages arrive.
    Up {
        /// How many wait on an exchange's server.
        backlog: u32,
        /// Whether those fill its queue, or nearly, so that it drops the oldest.
        is_full: bool,
    },
    /// It is not connected, for this reason, and keeps trying.
    Down(String),
    /// It has given up, because trying again would not help, or could get the user locked out.
    Failed(String),
    /// There is nothing more to come, for this reason.
    Ended(&'static str),
}

impl Link {
    pub(crate) const UP: Self = Self::Up {
        backlog: 0,
        is_full: false,
    };
}

/// Where a connection's thread leaves its state and its warnings.
#[derive(Clone, Debug)]
pub(crate) struct LinkCell {
    shared: Arc<Mutex<Shared>>,
    waker: Waker,
}

#[derive(Debug, Default)]
struct Shared {
    link: Link,
    warnings: Vec<String>,
    /// How many times it has gone down after being up.
    outages: u64,
}

impl LinkCell {
    pub(crate) fn new(waker: Waker) -> Self {
        Self {
            shared: Arc::default(),
            waker,
        }
    }

    pub(crate) fn get(&self) -> Link {
        self.shared.lock().link.clone()
    }

    /// The state, and how many outages there have been.
    pub(crate) fn with_outages(&self) -> (Link, u64) {
        let shared = self.shared.lock();
        (shared.link.clone(), shared.outages)
    }

    pub(crate) fn set(&self, link: Link) {
        let mut shared = self.shared.lock();
        shared.outages += u64::from(matches!(
            (&shared.link, &link),
            (Link::Up { .. }, Link::Down(_))
        ));
        if shared.link != link {
            shared.link = link;
            drop(shared);
            self.waker.wake();
        }
    }

    /// The last of a full list stands for all that follow.
    pub(crate) fn warn(&self, warning: String) {
        let warnings = &mut self.shared.lock().warnings;
        match warnings.len() {
            0..MAX_WARNINGS => warnings.push(warning),
            MAX_WARNINGS => warnings.push("There were further warnings.".to_owned()),
            _ => {}
        }
        self.waker.wake();
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().warnings)
    }
}

/// The waits between attempts to connect, from 0.1 s to `longest`. Chance keeps many clients from
/// coming back at one moment.
pub(crate) fn backoff(longest: Duration) -> impl Iterator<Item = Duration> + Send + use<> {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(longest / 2)
        .with_jitter()
        .without_max_times()
        .build()
}
