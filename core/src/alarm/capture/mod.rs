//! Records the messages around raisings, from a ring of the latest.
//!
//! Every alarm records all topics. So raisings whose spans overlap share one recording, whichever
//! alarms they are of, and a message is written once.

mod folder;
mod ring;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use folder::{Folder, Stop};
use ring::{MAX_RING_BYTES, Ring};

use super::Event;
use crate::bag::{self, Writer};
use crate::signal::{Capture, Transition};
use crate::wire::Message;

/// A raising can be found this long after its sample, which may have been late itself.
const LATENESS: f64 = 7.0;
/// A sample further than this from its arrival is on another clock.
pub(super) const NEAR_ARRIVAL: f64 = 5.0;
const BYTES_PER_WRITE: u64 = 1 << 20;
/// A recording that has been reopened waits this share of its length for yet another raising.
/// Otherwise a flapping alarm would have the whole index written at each one.
const GRACE_SHARE: f64 = 0.1;

pub(super) struct Captures {
    folder: Folder,
    /// How far back any alarm records, if any does.
    seconds: Option<f64>,
    ring: Ring,
    /// The one that a raising could still add to.
    latest: Option<Recording>,
    /// Messages before this number are in a recording that had to stop, and go in no other.
    floor: u64,
    /// The arrival of the oldest message that has not been judged yet.
    pub oldest_waiting: Option<f64>,
}

struct Recording {
    writer: Writer,
    /// The first and last arrivals that belong in it.
    from: f64,
    until: f64,
    /// The numbers of the first message that belongs in it, of the first that it has, and of the
    /// next.
    wanted: u64,
    first: u64,
    next: u64,
    /// How long after `until` it is completed.
    grace: f64,
    is_complete: bool,
}

impl Captures {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self {
            folder: Folder::new(folder),
            seconds: None,
            ring: Ring::default(),
            latest: None,
            floor: 0,
            oldest_waiting: None,
        }
    }

    pub(super) fn reach_back(&mut self, seconds: Option<f64>) {
        self.seconds = seconds;
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.seconds.is_some() || self.latest.is_some()
    }

    /// This computer's clock has been set forward by that much.
    pub(super) fn shift(&mut self, seconds: f64) {
        self.ring.shift(seconds);
        if let Some(latest) = &mut self.latest {
            latest.from += seconds;
            latest.until += seconds;
        }
    }

    pub(super) fn hold(&mut self, messages: &[Message]) {
        if self.is_wanted() {
            self.ring.add(messages);
        }
    }

    /// Makes the latest recording longer for a raising, or begins another.
    pub(super) fn begin(
        &mut self,
        raising: &Transition,
        capture: Capture,
        events: &mut Vec<Event>,
    ) {
        let alarm = &raising.alarm;
        let sampled_at = if (raising.time - raising.arrived_at).abs() < NEAR_ARRIVAL {
            raising.time.min(raising.arrived_at)
        } else {
            raising.arrived_at
        };
        let from = sampled_at - capture.before;
        let until = raising.arrived_at + capture.after;
        if !self.extend(from, until) {
            self.close(events);
            match self.folder.create(alarm, raising.arrived_at) {
                Ok(writer) => {
                    let first = self.ring.number_at(from).max(self.floor);
                    self.latest = Some(Recording::new(writer, from, until, first));
                }
                Err(stop) => events.push(Event::Trouble(format!(
                    "The alarm {alarm} is not recorded: {stop}."
                ))),
            }
        }
        let Some(recording) = &self.latest else {
            return;
        };
        let path = recording.writer.path();
        events.push(Event::Recording(alarm.clone(), path.to_owned()));
        if let Some(lost_at) = self.ring.crowded_out_at
            && lost_at >= from
            && recording.wanted == self.ring.first()
        {
            events.push(Event::Trouble(format!(
                "{} begins only {:.1} s before the alarm: no more than {} MiB are held.",
                path.display(),
                (sampled_at - lost_at).max(0.0),
                MAX_RING_BYTES >> 20
            )));
        }
    }

    /// Writes what has been held, completes what has ended by that time, and frees the ring.
    pub(super) fn write(&mut self, now: f64, events: &mut Vec<Event>) {
        let judged = self.oldest_waiting.map_or(now, |at| at.min(now));
        let oldest = judged - self.seconds.map_or(0.0, |seconds| seconds + LATENESS);
        if self.latest.as_ref().is_some_and(|it| it.until < oldest) {
            self.close(events);
        } else {
            self.write_latest(now, events);
        }
        self.ring.trim(oldest);
    }

    /// Returns whether the latest recording now takes in that span.
    fn extend(&mut self, from: f64, until: f64) -> bool {
        let Some(latest) = &mut self.latest else {
            return false;
        };
        if from > latest.until || latest.next < self.ring.first() {
            return false;
        }
        let mut wanted = latest.wanted;
        if from < latest.from && wanted > self.ring.first() {
            wanted = self.ring.number_at(from).max(self.floor).min(wanted);
        }
        if latest.is_complete {
            // Somebody may be reading it, so its records must stay where they are.
            if wanted < latest.first || !latest.writer.reopen() {
                return false;
            }
            latest.is_complete = false;
            latest.grace = GRACE_SHARE * (until - latest.from).max(0.0);
        }
        latest.wanted = wanted;
        latest.from = latest.from.min(from);
        latest.until = latest.until.max(until);
        true
    }

    /// Completes the latest recording for good.
    fn close(&mut self, events: &mut Vec<Event>) {
        self.write_latest(f64::INFINITY, events);
        if let Some(closed) = self.latest.take() {
            self.folder.add(&closed.writer);
        }
    }

    fn write_latest(&mut self, now: f64, events: &mut Vec<Event>) {
        let Some(latest) = self.latest.as_mut().filter(|it| !it.is_complete) else {
            return;
        };
        if let Err(stop) = latest.begin_earlier(&self.ring, &mut self.folder) {
            events.push(Event::Trouble(format!(
                "The recording {} begins later than an alarm asks for: {stop}.",
                latest.writer.path().display()
            )));
        }
        let written = latest.catch_up(&self.ring, &mut self.folder);
        if written.is_ok() && now <= latest.until + latest.grace {
            return;
        }
        latest.is_complete = true;
        let completed = written.and(latest.writer.complete().map_err(Stop::from));
        let path = latest.writer.path().to_owned();
        let count = latest.writer.count();
        for warning in latest.writer.admission().warnings() {
            events.push(Event::Trouble(format!("{}: {warning}", path.display())));
        }
        if let Err(stop) = completed {
            events.push(Event::Trouble(format!(
                "The recording {} has stopped early: {stop}.",
                path.display()
            )));
            self.floor = latest.next;
            self.close(events);
        }
        events.push(Event::Recorded(path, count));
    }
}

impl Recording {
    fn new(writer: Writer, from: f64, until: f64, first: u64) -> Self {
        Self {
            writer,
            from,
            until,
            wanted: first,
            first,
            next: first,
            grace: 0.0,
            is_complete: false,
        }
    }

    /// Writes it anew if an alarm has asked for more of the past than it has. The ring then has
    /// all of it.
    fn begin_earlier(&mut self, ring: &Ring, folder: &mut Folder) -> Result<(), Stop> {
        let wanted = std::mem::replace(&mut self.wanted, self.first);
        if wanted == self.first {
            return Ok(());
        }
        if self.next == self.first {
            self.next = wanted;
        } else {
            let earlier = ring.since(wanted).take((self.first - wanted) as usize);
            folder.allow(&self.writer, earlier.map(bag::size_of).sum())?;
            let all = ring.since(wanted).take((self.next - wanted) as usize);
            self.writer.rewrite(&Vec::from_iter(all.cloned()))?;
        }
        self.wanted = wanted;
        self.first = wanted;
        Ok(())
    }

    fn catch_up(&mut self, ring: &Ring, folder: &mut Folder) -> Result<(), Stop> {
        loop {
            let mut few = Vec::new();
            let mut bytes = 0;
            for (at, message) in ring.timed_since(self.next) {
                if at > self.until || bytes >= BYTES_PER_WRITE {
                    break;
                }
                bytes += bag::size_of(message);
                few.push(message.clone());
            }
            if few.is_empty() {
                // The writer still gets its turn to sync.
                return Ok(self.writer.write(&[])?);
            }
            folder.allow(&self.writer, bytes)?;
            self.writer.write(&few)?;
            self.next += few.len() as u64;
        }
    }
}
