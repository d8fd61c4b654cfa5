//! Copies the watched messages for the broker's owner. What it cannot copy, it counts by topic.

use foldhash::HashMap;

use super::PeerId;
use super::scan::Span;
use super::tap_budget::TapBudget;
use crate::broker::Count;
use crate::stream::{Batch, Inlet, Unseen};
use crate::topic::{self, Topic, Watch};
use crate::zmtp::frame;

/// The counts of what was not copied are handed over this often.
const COUNT_SECONDS: f64 = 0.05;
/// Past this many topics in that time, or for a longer name, only the total is counted.
const MAX_COUNTED_TOPICS: usize = 20_000;
const MAX_TOPIC_BYTES: usize = 1024;

pub(crate) struct Tap {
    pub(super) watch: Option<Watch>,
    inlet: Inlet,
    budget: TapBudget,
    batch: Batch,
    /// What is known of the streams for this batch.
    room: Option<Room>,
    /// For each topic, what the first stream has missed, and when the last of that came.
    unseen: HashMap<Topic, (Count, f64)>,
    counts_due: f64,
}

#[derive(Clone, Copy)]
struct Room {
    in_first: bool,
    in_any: bool,
    may_pass_over: bool,
}

impl Tap {
    pub(crate) fn new(inlet: Inlet, cores: usize) -> Self {
        Self {
            watch: None,
            inlet,
            budget: TapBudget::for_cores(cores),
            batch: Batch::default(),
            room: None,
            unseen: HashMap::default(),
            counts_due: 0.0,
        }
    }

    pub(super) fn see(
        &mut self,
        publisher: Option<PeerId>,
        bytes: &[u8],
        spans: &[Span],
        arrived_at: f64,
    ) {
        let room = *self.room.get_or_insert_with(|| {
            let (in_first, in_any) = self.inlet.room();
            Room {
                in_first,
                in_any,
                may_pass_over: self.inlet.may_pass_over(),
            }
        });
        for span in spans {
            let topic = &bytes[span.topic.clone()];
            if !self.watch.as_ref().is_some_and(|watch| watch.takes(topic)) {
                continue;
            }
            let mut copied = Count::default();
            for message in frame::messages(&bytes[span.range.clone()]).take_while(|_| room.in_any) {
                if !self.budget.takes(topic, message.len(), arrived_at) && room.may_pass_over {
                    break;
                }
                let bodies = frame::frames(message).map(|(_, body)| body);
                copied += Count::one(self.batch.add(arrived_at, publisher, bodies));
            }
            self.batch
                .leave_out(span.count.messages - copied.messages, room.may_pass_over);
            let missed = if room.in_first {
                span.count - copied
            } else {
                span.count
            };
            if missed.messages > 0 {
                let listed_as = if topic::is_payload(topic) { &[] } else { topic };
                self.count(listed_as, missed, arrived_at);
            }
        }
    }

    /// Hands over what has been collected. It never waits.
    pub(super) fn deliver(&mut self, now: f64) {
        let in_first = self.room.take().map_or_else(
            || !self.unseen.is_empty() && self.inlet.room().0,
            |room| room.in_first,
        );
        if in_first && !self.unseen.is_empty() && now >= self.counts_due {
            self.counts_due = now + COUNT_SECONDS;
            let unseen =
                self.unseen
                    .drain()
                    .map(|(topic, (Count { messages, bytes }, last_at))| Unseen {
                        topic,
                        messages,
                        bytes,
                        last_at,
                    });
            self.batch.unseen = unseen.collect();
        }
        self.inlet.deliver(&mut self.batch, in_first);
    }

    /// The same at the end, when no later call could hand over the counts.
    pub(super) fn finish(&mut self) {
        self.deliver(f64::INFINITY);
    }

    fn count(&mut self, topic: &[u8], missed: Count, at: f64) {
        if let Some((count, last_at)) = self.unseen.get_mut(topic) {
            *count += missed;
            *last_at = at;
        } else if self.unseen.len() < MAX_COUNTED_TOPICS && topic.len() <= MAX_TOPIC_BYTES {
            self.unseen.insert(topic.into(), (missed, at));
        }
    }
}
