//! Waits for messages, and gives them to the watcher.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, TryRecvError};

use super::Job;
use crate::Cancel;
use crate::alarm::{Announcer, Event, Order};
use crate::wire::Message;

/// With alarms to run, the time is looked at this often.
const TICK: Duration = Duration::from_millis(200);
/// A rest between rounds lets messages gather, so that a round's fixed cost is shared.
const REST: Duration = Duration::from_millis(10);
/// A wait of one tick that takes this long was held up.
const STALL: Duration = Duration::from_secs(1);
const ROUND_MESSAGES: usize = 8192;
const ROUND_BYTES: usize = 8 << 20;

impl Job {
    pub(super) fn wait(&mut self, orders: &Receiver<Order>, cancel: &Cancel) {
        let began = Instant::now();
        self.wait_for_news(orders, cancel);
        // The whole program has stood still, and what was sent meanwhile has yet to be read.
        if began.elapsed() > STALL {
            self.watcher.excuse_silences(began.elapsed().as_secs_f64());
        }
    }

    fn wait_for_news(&self, orders: &Receiver<Order>, cancel: &Cancel) {
        cancel.sleep(REST);
        let mut select = Select::new();
        select.recv(orders);
        select.recv(cancel.receiver());
        self.streams
            .iter()
            .for_each(|(_, stream, _)| _ = select.recv(&stream.deliveries));
        let is_busy = self.has_news || self.is_unsaved || !self.status.recording.is_empty();
        if is_busy || !self.signals.alarms.is_empty() {
            let _ = select.ready_timeout(TICK);
        } else {
            select.ready();
        }
    }

    /// Returns whether more is waiting.
    pub(super) fn take_in(&mut self) -> bool {
        let now = crate::now();
        self.watcher.compare_clocks(now, crate::uptime());
        let mut is_behind = false;
        let mut has_messages = false;
        let mut events = Vec::new();
        self.streams.retain(|(source, stream, format)| {
            let mut messages: Vec<Message> = Vec::new();
            let mut bytes = 0;
            let stop = loop {
                if messages.len() >= ROUND_MESSAGES || bytes >= ROUND_BYTES {
                    break None;
                }
                let mut arrived = match stream.try_receive() {
                    Ok(arrived) => arrived,
                    Err(error) => break Some(error),
                };
                if arrived.skipped > 0 {
                    events.append(&mut self.watcher.add(source, &messages));
                    messages.clear();
                    self.watcher.miss(source, "messages came too fast");
                }
                bytes += arrived
                    .messages
                    .iter()
                    .map(Message::footprint)
                    .sum::<usize>();
                arrived
                    .messages
                    .iter_mut()
                    .for_each(|it| it.declare(*format));
                messages.append(&mut arrived.messages);
            };
            has_messages |= !messages.is_empty();
            events.append(&mut self.watcher.add(source, &messages));
            stream.confirm_received();
            is_behind |= stop.is_none();
            stop != Some(TryRecvError::Disconnected)
        });
        // Messages tell the time themselves, but only that of their own source.
        if !is_behind && (!has_messages || self.ticked_at.elapsed() >= TICK) {
            self.ticked_at = Instant::now();
            events.append(&mut self.watcher.wait_until(now));
        }
        events.extend(
            self.announcer
                .as_ref()
                .and_then(Announcer::take_failure)
                .map(Event::Trouble),
        );
        self.handle(events);
        is_behind
    }
}
