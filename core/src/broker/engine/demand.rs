//! What publishers are told to send: each prefix that a subscriber, a tap or the broker wants.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::sockets::safe_prefix;
use crate::topic::Topic;
use crate::zmtp::codec::{OWN_PREFIX_MARK, PAUSE_MARK, put_subscription};
use crate::zmtp::frame::MAX_HEADER_BYTES;

/// What the name and the header of a command add to its prefix.
const OVERHEAD_BYTES: usize = 10 + MAX_HEADER_BYTES;

/// How a publisher is told.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Messages,
    Commands,
    /// As commands, with a mark before the broker's own subscriptions.
    Marked,
}

#[derive(Default)]
pub(super) struct Demand {
    plain: Prefixes,
    marked: Prefixes,
    /// All of it for a new publisher, in each form.
    whole: [Option<Bytes>; 3],
}

#[derive(Default)]
struct Prefixes {
    /// Each as publishers know it, and how many want it.
    wanted: BTreeMap<Topic, usize>,
    bytes: usize,
    peak_bytes: usize,
    /// What publishers have yet to be told.
    changes: Vec<(bool, Topic)>,
}

impl Demand {
    /// Returns whether publishers need to know.
    pub(super) fn change(&mut self, is_on: bool, prefix: &[u8]) -> bool {
        let prefix = Topic::from(safe_prefix(prefix));
        self.change_both(is_on, prefix.clone(), prefix)
    }

    /// For the broker's journal or alarms.
    pub(super) fn change_own(&mut self, is_on: bool, prefix: &[u8]) {
        let marked = [OWN_PREFIX_MARK, prefix].concat();
        self.change_both(
            is_on,
            safe_prefix(prefix).into(),
            safe_prefix(&marked).into(),
        );
    }

    /// Our own publishers must know of a pause, so that a control is not delivered late.
    pub(super) fn set_paused(&mut self, is_paused: bool) {
        self.marked.change(is_paused, PAUSE_MARK.into());
        self.whole = Default::default();
    }

    /// The most that telling all of it has ever taken.
    pub(super) fn peak_bytes(&self) -> usize {
        self.plain.peak_bytes.max(self.marked.peak_bytes)
    }

    /// The changes since the last call, in each form.
    pub(super) fn take_changes(&mut self) -> Option<[Bytes; 3]> {
        if self.plain.changes.is_empty() && self.marked.changes.is_empty() {
            return None;
        }
        let changes = [Form::Messages, Form::Commands, Form::Marked].map(|form| {
            let changes = self.prefixes_for(form).changes.iter();
            encode(changes.map(|(is_on, prefix)| (*is_on, prefix)), form)
        });
        self.plain.changes = Vec::new();
        self.marked.changes = Vec::new();
        Some(changes)
    }

    pub(super) fn whole(&mut self, form: Form) -> Bytes {
        let whole = self.whole[form as usize].clone().unwrap_or_else(|| {
            let wanted = self.prefixes_for(form).wanted.keys();
            encode(wanted.map(|prefix| (true, prefix)), form)
        });
        self.whole[form as usize].insert(whole).clone()
    }

    fn change_both(&mut self, is_on: bool, plain: Topic, marked: Topic) -> bool {
        let is_news = self.plain.change(is_on, plain);
        if self.marked.change(is_on, marked) || is_news {
            self.whole = Default::default();
        }
        is_news
    }

    fn prefixes_for(&self, form: Form) -> &Prefixes {
        match form {
            Form::Messages | Form::Commands => &self.plain,
            Form::Marked => &self.marked,
        }
    }
}

impl Prefixes {
    fn change(&mut self, is_on: bool, prefix: Topic) -> bool {
        let count = self.wanted.entry(prefix.clone()).or_default();
        *count = count.saturating_add_signed(if is_on { 1 } else { -1 });
        if *count != usize::from(is_on) {
            return false;
        }
        let bytes = prefix.as_bytes().len() + OVERHEAD_BYTES;
        if is_on {
            self.bytes += bytes;
            self.peak_bytes = self.peak_bytes.max(self.bytes);
        } else {
            self.bytes -= bytes;
            self.wanted.remove(&prefix);
        }
        self.changes.push((is_on, prefix));
        true
    }
}

fn encode<'a>(changes: impl Iterator<Item = (bool, &'a Topic)>, form: Form) -> Bytes {
    let as_commands = !matches!(form, Form::Messages);
    let mut out = Vec::new();
    for (is_on, prefix) in changes {
        put_subscription(&mut out, is_on, prefix.as_bytes(), as_commands);
    }
    out.into()
}
