//! What is wanted of a recording: a span of time, and some topics.

use std::ops::{Range, RangeInclusive};

use crate::series::Field;
use crate::topic::Watch;

/// Some of a recording's messages. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Part {
    /// When they arrived.
    pub span: Span,
    /// Subscriptions in MADS's syntax; every topic if there are none.
    pub topics: Vec<String>,
    /// If there are any, only these are taken from the messages. A format may then leave out the rest
    /// of a payload, and a message that has none of them.
    pub fields: Vec<Field>,
    /// Where a survey has found them. It only saves time.
    pub shortcut: Option<Shortcut>,
}

/// Times of arrival, in seconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    /// The first that is within it.
    pub since: Option<f64>,
    /// The first that is past it.
    pub until: Option<f64>,
}

/// For each member of a recording, the positions between which a span's messages lie, if its
/// format has positions. An empty range says that it has none of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Shortcut(pub(super) Vec<Option<Range<u64>>>);

impl Part {
    /// Tells which topics are wanted.
    pub(crate) fn watch(&self) -> Watch {
        Watch::of(&self.topics)
    }

    /// Two of [`Reader::position`](super::Reader::position), outside which nothing is wanted.
    pub(super) fn positions(&self) -> Option<Range<u64>> {
        self.shortcut.as_ref()?.0.first()?.clone()
    }

    /// The same part of one of a recording's members.
    pub(super) fn of_member(&self, member: usize) -> Self {
        let positions = self.shortcut.as_ref().and_then(|it| it.0.get(member));
        Self {
            span: self.span,
            topics: self.topics.clone(),
            fields: self.fields.clone(),
            shortcut: positions.map(|it| Shortcut(vec![it.clone()])),
        }
    }
}

impl Span {
    /// Whether that time is within it.
    pub fn contains(&self, time: f64) -> bool {
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time < until)
    }

    /// Whether some time from `earliest` to `latest` is.
    pub fn meets(&self, earliest: f64, latest: f64) -> bool {
        self.since.is_none_or(|since| latest >= since)
            && self.until.is_none_or(|until| earliest < until)
    }

    /// Whether it leaves out no time.
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }
}

impl From<RangeInclusive<f64>> for Span {
    fn from(times: RangeInclusive<f64>) -> Self {
        Self {
            since: Some(*times.start()),
            until: Some(times.end().next_up()),
        }
    }
}
