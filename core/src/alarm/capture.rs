//! Records the messages around a raising, from a ring of the latest.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use super::Event;
use crate::bag::{self, Writer};
use crate::file;
use crate::signal::{Capture, Transition};
use crate::simulation::file_stem;
use crate::wire::Message;

/// The most that the ring holds, however far back an alarm asks for.
pub(super) const MAX_RING_BYTES: usize = 256 << 20;
/// A raising can be found this long after its sample, which may have been late itself.
const LATENESS: f64 = 7.0;
/// A sample further than this from its arrival is on another clock.
pub(super) const NEAR_ARRIVAL: f64 = 5.0;
const MESSAGES_PER_WRITE: usize = 256;

pub(super) struct Captures {
    folder: PathBuf,
    /// How far back any alarm records, if any does.
    seconds: Option<f64>,
    ring: VecDeque<Message>,
    /// The number of the ring's first message.
    first: u64,
    bytes: usize,
    /// The arrival of the latest message that went for lack of room.
    crowded_out_at: f64,
    /// By alarm.
    open: BTreeMap<String, Open>,
}

struct Open {
    writer: Writer,
    /// The number of the next message, and the last arrival that belongs in it.
    next: u64,
    until: f64,
}

impl Captures {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            seconds: None,
            ring: VecDeque::new(),
            first: 0,
            bytes: 0,
            crowded_out_at: f64::NEG_INFINITY,
            open: BTreeMap::new(),
        }
    }

    pub(super) fn reach_back(&mut self, seconds: Option<f64>) {
        self.seconds = seconds;
    }

    pub(super) fn hold(&mut self, messages: &[Message]) {
        if self.seconds.is_some() || !self.open.is_empty() {
            self.bytes += messages.iter().map(Message::footprint).sum::<usize>();
            self.ring.extend(messages.iter().cloned());
        }
    }

    /// Begins a recording for a raising, or makes that alarm's open one longer.
    pub(super) fn begin(
        &mut self,
        raising: &Transition,
        capture: Capture,
        events: &mut Vec<Event>,
    ) {
        let Transition {
            alarm,
            time,
            arrived_at,
            ..
        } = raising;
        let sampled_at = if (time - arrived_at).abs() < NEAR_ARRIVAL {
            time.min(*arrived_at)
        } else {
            *arrived_at
        };
        let (from, until) = (sampled_at - capture.before, arrived_at + capture.after);
        if let Some(open) = self
            .open
            .get_mut(alarm)
            .filter(|open| sampled_at <= open.until)
        {
            open.until = open.until.max(until);
            return events.push(Event::Recording(
                alarm.clone(),
                open.writer.path().to_owned(),
            ));
        }
        self.write_one(alarm, f64::INFINITY, events);
        let instant = jiff::Timestamp::from_second(*arrived_at as i64)
            .unwrap_or_default()
            .to_zoned(jiff::tz::TimeZone::system());
        let stem = format!("{}-{}", file_stem(alarm), instant.strftime("%Y%m%d-%H%M%S"));
        let created = file::check_room(&self.folder, 0).map_err(|error| error.to_string());
        match created.and_then(|()| {
            Writer::create_in(&self.folder, &stem).map_err(|error| error.to_string())
        }) {
            Ok(writer) => {
                events.push(Event::Recording(alarm.clone(), writer.path().to_owned()));
                if self.crowded_out_at >= from {
                    let (name, seconds, mib) = (
                        writer.path().display(),
                        (sampled_at - self.crowded_out_at).max(0.0),
                        MAX_RING_BYTES >> 20,
                    );
                    events.push(Event::Trouble(format!(
                        "{name} begins only {seconds:.1} s before the alarm: no more than {mib} \
                         MiB are held."
                    )));
                }
                let later = self
                    .ring
                    .iter()
                    .rev()
                    .take_while(|it| it.received_at() >= from)
                    .count();
                self.open.insert(
                    alarm.clone(),
                    Open {
                        writer,
                        next: self.first + (self.ring.len() - later) as u64,
                        until,
                    },
                );
            }
            Err(cause) => events.push(Event::Trouble(format!(
                "The alarm {alarm} is not recorded: {cause}."
            ))),
        }
    }

    /// Writes what has been held, completes what has ended by that time, and frees the ring.
    pub(super) fn write(&mut self, now: f64, events: &mut Vec<Event>) {
        for alarm in Vec::from_iter(self.open.keys().cloned()) {
            self.write_one(&alarm, now, events);
        }
        let oldest = now - self.seconds.map_or(0.0, |seconds| seconds + LATENESS);
        while let Some(message) = self
            .ring
            .pop_front_if(|it| it.received_at() < oldest || self.bytes > MAX_RING_BYTES)
        {
            if message.received_at() >= oldest {
                self.crowded_out_at = message.received_at();
            }
            (self.first, self.bytes) = (self.first + 1, self.bytes - message.footprint());
        }
    }

    fn write_one(&mut self, alarm: &str, now: f64, events: &mut Vec<Event>) {
        let Some(mut open) = self.open.remove(alarm) else {
            return;
        };
        let unwritten = self
            .ring
            .range(open.next.saturating_sub(self.first) as usize..);
        let messages = Vec::from_iter(
            unwritten
                .take_while(|it| it.received_at() <= open.until)
                .cloned(),
        );
        open.next = open.next.max(self.first) + messages.len() as u64;
        let path = open.writer.path().to_owned();
        let write = |few: &[Message]| -> Result<(), String> {
            // The index at its end needs room too.
            let bytes = few.iter().map(bag::size_of).sum::<u64>() + 8 * open.writer.count();
            file::check_room(&self.folder, bytes).map_err(|error| error.to_string())?;
            open.writer.write(few).map_err(|error| error.to_string())
        };
        let written = messages
            .chunks(MESSAGES_PER_WRITE)
            .chain(messages.is_empty().then_some(&[][..]))
            .try_for_each(write);
        if written.is_ok() && now <= open.until {
            self.open.insert(alarm.to_owned(), open);
            return;
        }
        let count = open.writer.count();
        events.extend(
            open.writer
                .admission()
                .warnings()
                .into_iter()
                .map(Event::Trouble),
        );
        if let Err(cause) = written.and(open.writer.finish().map_err(|error| error.to_string())) {
            events.push(Event::Trouble(format!(
                "The recording {} has stopped early: {cause}.",
                path.display()
            )));
        }
        events.push(Event::Recorded(path, count));
    }
}
