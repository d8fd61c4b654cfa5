//! Leaves out the messages of a feed that a predicate does not choose.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::signal::Predicate;
use crate::simulation;
use crate::text::{count, excerpt};
use crate::wire::Message;

pub(super) struct Sieve {
    predicate: Predicate,
    needs_epochs: bool,
    seen: u64,
    kept: u64,
    has_warned: bool,
    /// For each of the latest kept messages that is not confirmed, how many were seen before it.
    /// Only a source that takes confirmations has this.
    unconfirmed: Option<Mutex<VecDeque<u64>>>,
}

impl Sieve {
    pub(super) fn new(predicate: Predicate, needs_epochs: bool, takes_confirmations: bool) -> Self {
        Self {
            predicate,
            needs_epochs,
            seen: 0,
            kept: 0,
            has_warned: false,
            unconfirmed: takes_confirmations.then(Mutex::default),
        }
    }

    pub(super) fn sift(&mut self, messages: &mut Vec<Message>) {
        let mut verdicts = self.predicate.test(messages).into_iter();
        messages.retain(|message| {
            let is_kept = verdicts.next() == Some(true)
                || (self.needs_epochs && simulation::is_control(message.topic()));
            if is_kept && let Some(unconfirmed) = &mut self.unconfirmed {
                unconfirmed.get_mut().push_back(self.seen);
            }
            self.seen += 1;
            self.kept += u64::from(is_kept);
            is_kept
        });
    }

    /// How many of the source's messages are done with, once that many of the kept ones are.
    pub(super) fn confirm(&self, kept: u64) -> u64 {
        let Some(unconfirmed) = &self.unconfirmed else {
            return self.seen;
        };
        let mut unconfirmed = unconfirmed.lock();
        let left = self.kept.saturating_sub(kept) as usize;
        let done = unconfirmed.len().saturating_sub(left);
        unconfirmed.drain(..done);
        unconfirmed.front().copied().unwrap_or(self.seen)
    }

    /// For the end, since a mistyped place looks just like a source with no messages.
    pub(super) fn take_warning(&mut self) -> Option<String> {
        let has_warned = std::mem::replace(&mut self.has_warned, true);
        (self.kept == 0 && self.seen > 0 && !has_warned).then(|| {
            format!(
                "No message meets {}, of {} that were read.",
                excerpt(&self.predicate.to_string(), 200),
                count(self.seen)
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_is_confirmed_with_its_neighbours_and_a_kept_one_never_early() {
        let mut sieve = Sieve::new("`` > 0".parse().unwrap(), false, true);
        let payloads = ["0", "1", "0", "0", "1", "0"];
        let mut messages = Vec::from(payloads.map(|json| Message::new(0.0, &["t", json])));
        sieve.sift(&mut messages);
        assert_eq!(messages.len(), 2);
        assert_eq!([0, 1, 1, 2].map(|kept| sieve.confirm(kept)), [1, 4, 4, 6]);
    }
}
