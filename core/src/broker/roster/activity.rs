//! Gives the arrivals of messages to their senders, and has their silences judged.

use std::collections::HashMap;

use super::matching::Basis;
use super::{InstanceId, Roster};
use crate::broker::engine::Beats;
use crate::health::Peer;
use crate::settings::Role;
use crate::topic::Topic;

/// A report of beats that covers more than this is from an engine that has stood still.
const STALL_SECONDS: f64 = 2.0;

impl Roster {
    pub(in crate::broker) fn note_beats(&mut self, beats: Beats) {
        self.beats.push(beats);
    }

    /// The prefixes that the broker's owner has asked for.
    pub(in crate::broker) fn set_watched(&mut self, prefixes: Vec<Topic>) {
        self.watched = prefixes;
        self.has_new_subscriptions = true;
    }

    pub(super) fn follow_activity(&mut self, now: f64) {
        if std::mem::take(&mut self.has_new_subscriptions) {
            let subscribers = self.peers.values().filter(|it| it.role == Role::Subscriber);
            let prefixes = subscribers.flat_map(|it| it.topics.iter());
            self.silences.set_wanted(prefixes.chain(&self.watched), now);
        }
        if self.is_paused {
            self.silences.excuse_all(now);
        }
        for report in std::mem::take(&mut self.beats) {
            let until = self.clock.of_uptime(report.until);
            let has_gap = std::mem::replace(&mut self.heard_until, report.until) != report.from;
            if has_gap || report.until - report.from > STALL_SECONDS {
                self.silences.excuse_all(until);
            }
            for beat in report.beats {
                let sender = beat.peer.and_then(|peer| self.sender_behind(peer));
                self.silences
                    .hear(sender, &beat.topic, self.clock.of_uptime(beat.at));
            }
            let mut present: HashMap<InstanceId, Vec<&Peer>> = HashMap::new();
            for peer in self.peers.values().filter(|it| !it.is_unanswering) {
                if let Some(sender) = self.sender_behind(peer.id) {
                    present.entry(sender).or_default().push(peer);
                }
            }
            present.retain(|_, peers| peers.iter().any(|it| it.role == Role::Publisher));
            self.silences.retain(|id| self.instances.contains_key(&id));
            self.silences.judge(&present, until);
        }
    }

    /// The instance of an agent that has this connection, and has not said that it would end.
    fn sender_behind(&self, peer: u64) -> Option<InstanceId> {
        let label = self.labels.get(&peer)?;
        let instance = self.instances.get(&label.instance)?;
        let is_named = label.basis > Basis::Timing || instance.has_connected;
        (is_named && !instance.is_tool() && !instance.has_shut_down).then_some(label.instance)
    }
}
