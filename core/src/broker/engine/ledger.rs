//! The counts of one connection, by topic.

use foldhash::HashMap;

use super::Now;
use crate::broker::{Count, Traffic};
use crate::settings::Role;
use crate::topic::{self, Topic};
use crate::wire::Form;
use crate::zmtp::frame;

/// A peer's further topics, and those with longer names, are counted together.
pub(super) const MAX_COUNTED_TOPICS: usize = 256;
const MAX_TOPIC_BYTES: usize = 256;
/// A topic counts as sent in a form for this long after the last such message.
const FORM_SECONDS: f64 = 60.0;
/// Arrivals that are closer than this make one beat. No sender goes stale in under 2 s.
const BEAT_SECONDS: f64 = 0.1;

/// What a publisher has sent, or what has been passed to a subscriber.
#[derive(Default)]
pub(super) struct Ledger {
    pub total: Count,
    by_topic: HashMap<Topic, Tally>,
    without_topic: u64,
    pub dropped: u64,
}

#[derive(Default)]
struct Tally {
    count: Count,
    /// When the last message came.
    last: Option<Now>,
    /// In seconds of uptime: when the next beat may be, and when each form was last seen.
    beat_due: f64,
    forms: [Option<f32>; Form::ALL.len()],
}

/// What is worth reporting of a publisher's messages.
#[derive(Default)]
pub(super) struct Noted {
    pub is_new_topic: bool,
    pub is_beat: bool,
}

impl Ledger {
    pub(super) fn add_passed(&mut self, topic: &[u8], count: Count) {
        self.total += count;
        if let Some(tally) = self.by_topic.get_mut(topic) {
            tally.count += count;
        } else if self.has_room_for(topic) && !topic::is_payload(topic) {
            self.by_topic.entry(topic.into()).or_default().count = count;
        }
    }

    /// `messages` are on that topic, as they are on the wire.
    pub(super) fn add_published(
        &mut self,
        topic: &[u8],
        count: Count,
        messages: &[u8],
        now: Now,
    ) -> Noted {
        self.total += count;
        if let Some(tally) = self.by_topic.get_mut(topic) {
            return tally.add_published(count, messages, now);
        }
        if topic::is_payload(topic) && count.bytes == count.messages * topic.len() as u64 {
            self.without_topic += count.messages;
            return Noted::default();
        }
        if !self.has_room_for(topic) {
            return Noted::default();
        }
        let tally = self.by_topic.entry(topic.into()).or_default();
        Noted {
            is_new_topic: true,
            ..tally.add_published(count, messages, now)
        }
    }

    /// All but what waits in its queues.
    pub(super) fn traffic(&self, now: Now) -> Traffic {
        let mut traffic = Traffic {
            total: self.total,
            without_topic: self.without_topic,
            dropped: self.dropped,
            ..Traffic::default()
        };
        let mut latest: Option<Now> = None;
        for (topic, tally) in &self.by_topic {
            traffic.by_topic.push((topic.clone(), tally.count));
            let forms = tally.recent_forms(now.uptime);
            traffic.forms.extend(forms.map(|it| (topic.clone(), it)));
            if let Some(last) = tally.last
                && latest.is_none_or(|it| it.uptime < last.uptime)
                && !Role::Publisher.is_automatic(topic.as_bytes())
            {
                latest = Some(last);
            }
        }
        traffic.by_topic.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        traffic.forms.sort_unstable();
        traffic.last_at = latest.map(|it| it.unix);
        traffic
    }

    fn has_room_for(&self, topic: &[u8]) -> bool {
        self.by_topic.len() < MAX_COUNTED_TOPICS && topic.len() <= MAX_TOPIC_BYTES
    }
}

impl Tally {
    /// Once in each turn, it notes the form of the first of `messages`.
    fn add_published(&mut self, count: Count, messages: &[u8], now: Now) -> Noted {
        self.count += count;
        if self.last.is_some_and(|it| it.uptime == now.uptime) {
            return Noted::default();
        }
        self.last = Some(now);
        let mut frames = frame::frames(messages);
        if let (Some((first, _)), Some((second, body))) = (frames.next(), frames.next())
            && first.has_more()
        {
            self.forms[Form::of(body, second.has_more()) as usize] = Some(now.uptime as f32);
        }
        let is_beat = now.uptime >= self.beat_due;
        if is_beat {
            self.beat_due = now.uptime + BEAT_SECONDS;
        }
        Noted {
            is_new_topic: false,
            is_beat,
        }
    }

    fn recent_forms(&self, now: f64) -> impl Iterator<Item = Form> {
        Form::ALL.into_iter().filter(move |form| {
            self.forms[*form as usize].is_some_and(|at| now - f64::from(at) < FORM_SECONDS)
        })
    }
}
