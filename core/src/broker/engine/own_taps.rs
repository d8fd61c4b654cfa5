//! The broker's own subscriptions: its journal and its alarms. They get messages as those arrive,
//! even in a pause.

use super::scan::Span;
use super::{Engine, JournalTap, Links, PeerId, Tap};
use crate::stream::Inlet;
use crate::topic::Watch;

/// Where some topics are to go. The inlet must be lossless, or a flood is thinned for it.
#[derive(Clone, Debug)]
pub(crate) struct OwnTap {
    pub inlet: Inlet,
    pub watch: Watch,
}

#[derive(Default)]
pub(super) struct OwnTaps {
    alarms: Option<Tap>,
    journal: Option<Box<JournalTap>>,
}

impl<L: Links> Engine<L> {
    pub(super) fn set_alarm_tap(&mut self, wanted: Option<OwnTap>) {
        let watch = wanted.as_ref().map(|it| it.watch.clone());
        let tap = wanted.map(|it| {
            let mut tap = Tap::new(it.inlet, 1);
            tap.watch = Some(it.watch);
            tap
        });
        let earlier = std::mem::replace(&mut self.own_taps.alarms, tap).and_then(|mut earlier| {
            earlier.finish();
            earlier.watch
        });
        self.change_own_demand(earlier.as_ref(), watch.as_ref());
    }

    pub(super) fn set_journal_tap(&mut self, tap: Option<Box<JournalTap>>) {
        let watch = tap.as_ref().map(|it| it.watch.clone());
        let earlier = std::mem::replace(&mut self.own_taps.journal, tap);
        self.change_own_demand(earlier.as_ref().map(|it| &it.watch), watch.as_ref());
    }

    pub(super) fn show_own_taps(
        &mut self,
        publisher: Option<PeerId>,
        bytes: &[u8],
        spans: &[Span],
    ) {
        if let Some(tap) = &mut self.own_taps.alarms {
            tap.see(publisher, bytes, spans, self.now.unix);
        }
        if let Some(tap) = &mut self.own_taps.journal {
            tap.see(bytes, spans, self.now);
        }
    }

    /// Returns the uptime at which it must be called again.
    pub(super) fn deliver_to_own_taps(&mut self) -> f64 {
        if let Some(tap) = &mut self.own_taps.alarms {
            tap.deliver(self.now.uptime);
        }
        let due = self.own_taps.journal.as_mut().and_then(|tap| {
            tap.deliver(self.now.uptime);
            tap.due
        });
        due.unwrap_or(f64::INFINITY)
    }

    /// In this order, what is wanted before and after is never interrupted.
    fn change_own_demand(&mut self, earlier: Option<&Watch>, wanted: Option<&Watch>) {
        for prefix in wanted.into_iter().flat_map(Watch::wire_prefixes) {
            self.demand.change_own(true, prefix.as_bytes());
        }
        for prefix in earlier.into_iter().flat_map(Watch::wire_prefixes) {
            self.demand.change_own(false, prefix.as_bytes());
        }
    }
}
