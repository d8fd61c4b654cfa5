//! A publisher's connection that knows how much the broker has read.
//!
//! libzmq tells only that the system has the bytes, and can lose the last of them when it closes.
//! So this speaks ZMTP itself, and follows messages with a PING: every broker answers that in order.

mod socket;
mod state;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, select};
use mio::net::TcpStream;
use mio::{Interest, Poll, Token};
use parking_lot::Mutex;
use socket::{broken_protocol, carry, connect};
use socket2::SockRef;
use state::State;

use super::publisher::prefix_of;
use super::{JoinError, JoinOptions};
use crate::settings::Endpoint;
use crate::wire::Message;
use crate::zmtp::codec::{Codec, Fault};
use crate::{Cancel, Waker, Worker};

/// Sending waits while this much has yet to be written.
const MAX_UNWRITTEN_BYTES: usize = 1 << 20;

/// It does not reconnect. Dropping it waits until the broker has read all, or has stopped reading.
pub(super) struct Uplink {
    /// Before the poller's waker, whose call is lost if it is dropped too soon.
    _thread: Worker,
    state: Arc<Mutex<State>>,
    /// Ready when the state has changed.
    news: Receiver<()>,
    poller: Arc<mio::Waker>,
    timeout: Duration,
    cancel: Cancel,
}

impl Uplink {
    /// Returns once the handshake is done.
    pub(super) fn open(at: &Endpoint, options: &JoinOptions) -> Result<Self, JoinError> {
        let unreachable = |reason: String| JoinError::Unreachable {
            at: at.clone(),
            reason,
        };
        let address = options.look_up(at)?.socket_address();
        let stream = address.and_then(|address| connect(&address));
        let uplink = Self::start(stream.map_err(|it| unreachable(it.to_string()))?, options)?;
        let has_ended = |state: &State| state.is_ready || state.failure.is_some();
        if !uplink.wait_for(options.timeout, has_ended)? {
            return Err(options.no_answer(at));
        }
        let failure = uplink.state.lock().failure.clone();
        failure.map_or(Ok(uplink), |reason| Err(unreachable(reason)))
    }

    fn start(mut stream: TcpStream, options: &JoinOptions) -> io::Result<Self> {
        let poll = Poll::new()?;
        let both = Interest::READABLE | Interest::WRITABLE;
        poll.registry().register(&mut stream, Token(0), both)?;
        let poller = Arc::new(mio::Waker::new(poll.registry(), Token(1))?);
        let codec = Codec::publisher(options.credentials.as_ref());
        let state = Arc::new(Mutex::new(State::new(codec)));
        let (waker, news) = Waker::channel();
        let thread = Worker::spawn("uplink", {
            let state = state.clone();
            let poller = poller.clone();
            move |cancel| {
                let _wakes = cancel.on_cancel(move || _ = poller.wake());
                if let Err(error) = carry(poll, &mut stream, &state, &waker, &cancel) {
                    state.lock().failure.get_or_insert(error.to_string());
                    waker.wake();
                }
                // What is reported as lost must not arrive later after all.
                if state.lock().failure.is_some() {
                    let _ = SockRef::from(&stream).set_linger(Some(Duration::ZERO));
                }
            }
        })?;
        Ok(Self {
            state,
            news,
            poller,
            timeout: options.timeout,
            cancel: options.cancel.clone(),
            _thread: thread,
        })
    }

    /// The prefixes that subscribers have, or had when the connection ended.
    pub(super) fn subscriptions(&self) -> BTreeSet<Vec<u8>> {
        self.state.lock().prefixes.clone()
    }

    /// Whether the broker's own journal or alarms take that topic.
    pub(super) fn is_wanted_by_broker(&self, topic: &[u8]) -> bool {
        prefix_of(&self.state.lock().brokers_prefixes, topic).is_some()
    }

    pub(super) fn is_paused(&self) -> bool {
        self.state.lock().is_paused
    }

    /// Waits at most that long for the subscriptions to be as wanted, and returns whether they are.
    pub(super) fn wait_for_subscriptions(
        &self,
        limit: Duration,
        is_wanted: impl Fn(&BTreeSet<Vec<u8>>) -> bool,
    ) -> Result<bool, JoinError> {
        let has_ended = |state: &State| is_wanted(&state.prefixes) || state.failure.is_some();
        let is_met = self.wait_for(limit, has_ended)?;
        self.state.lock().check()?;
        Ok(is_met)
    }

    /// Waits for room first.
    pub(super) fn send(&self, message: &Message) -> Result<(), JoinError> {
        let has_room = |state: &State| state.unwritten.len() < MAX_UNWRITTEN_BYTES;
        self.wait_for_broker(has_room)?;
        self.queue(|state| state.add(message))
    }

    /// Waits until the broker has read all that was sent.
    pub(super) fn confirm(&self) -> Result<(), JoinError> {
        self.queue(State::ping)?;
        self.wait_for_broker(|state| state.pings.is_empty())
    }

    fn queue(&self, add: impl FnOnce(&mut State) -> Result<(), Fault>) -> Result<(), JoinError> {
        let mut state = self.state.lock();
        state.check()?;
        let is_asleep = state.unwritten.is_empty();
        if is_asleep && state.pings.is_empty() {
            state.progress_at = Instant::now();
        }
        add(&mut state).map_err(broken_protocol)?;
        drop(state);
        if is_asleep {
            self.poller.wake()?;
        }
        Ok(())
    }

    /// Waits for as long as the broker goes on reading, however slowly. A cancel does not cut that
    /// short, so that a command which is told to end still delivers what it has taken.
    fn wait_for_broker(&self, is_done: impl Fn(&State) -> bool) -> Result<(), JoinError> {
        loop {
            let mut state = self.state.lock();
            if is_done(&state) {
                return Ok(());
            }
            let left = self.timeout.saturating_sub(state.progress_at.elapsed());
            if left.is_zero() {
                let seconds = self.timeout.as_secs_f64();
                let reason = format!("the broker has read nothing for {seconds} s");
                state.failure.get_or_insert(reason);
            }
            state.check()?;
            drop(state);
            let _or_the_time_is_up = self.news.recv_timeout(left);
        }
    }

    fn wait_for(
        &self,
        limit: Duration,
        is_met: impl Fn(&State) -> bool,
    ) -> Result<bool, JoinError> {
        let start = Instant::now();
        while !is_met(&self.state.lock()) {
            let Some(left) = limit.checked_sub(start.elapsed()) else {
                return Ok(false);
            };
            select! {
                recv(self.cancel.receiver()) -> _ => return Err(JoinError::Cancelled),
                recv(self.news) -> _ => {}
                default(left) => {}
            }
        }
        Ok(true)
    }
}

impl Drop for Uplink {
    fn drop(&mut self) {
        let state = self.state.lock();
        let has_unconfirmed = state.confirmed < state.sent;
        drop(state);
        if has_unconfirmed {
            let _nobody_to_tell = self.confirm();
        }
    }
}
