//! Subscribers that are cut off or frozen. The broker keeps a message for them, so it would be late.

use mads_core::broker::Peer;

use crate::gui::model::publish::{is_window, subscribers};

#[derive(Debug, PartialEq)]
pub(super) enum Absence {
    /// Those that the message is meant for are all absent. With a sentence on who.
    OfAll(String),
    OfSome(String),
}

/// An absent logger, which takes every topic, must not keep a control from its agent.
pub(super) fn absence(peers: &[Peer], topic: &str) -> Option<Absence> {
    let prefix_of = |peer: &Peer| Some(peer.prefix_for(topic.as_bytes())?.as_bytes().len());
    let all = peers
        .iter()
        .filter(|it| prefix_of(it).is_some() && !is_window(it));
    let (absent, present): (Vec<&Peer>, Vec<&Peer>) =
        all.partition(|it| it.is_unanswering || it.traffic.stalled_since.is_some());
    if absent.is_empty() {
        return None;
    }
    let asks_by_name = |peers: &[&Peer]| peers.iter().any(|it| prefix_of(it) > Some(0));
    let agents = absent.iter().filter_map(|it| it.agent.as_ref());
    let who = subscribers(agents, absent.len());
    let is_of_all = present.is_empty() || (asks_by_name(&absent) && !asks_by_name(&present));
    Some(if is_of_all {
        Absence::OfAll(format!("{who} cannot be reached, and would get it late."))
    } else {
        Absence::OfSome(format!("{who} cannot be reached, and may get it late."))
    })
}

#[cfg(test)]
mod tests {
    use mads_core::settings::Role;

    use super::*;

    /// Each subscriber is its prefix, after a `!` if it is cut off.
    fn absence_among(subscribers: &[&str]) -> Option<Absence> {
        let peer = |it: &&str| Peer {
            role: Role::Subscriber,
            topics: [it.trim_start_matches('!').into()].into(),
            is_unanswering: it.starts_with('!'),
            id: 0,
            address: None,
            since: 0.0,
            key_name: None,
            process: None,
            has_old_protocol: false,
            falling_behind: false,
            traffic: Default::default(),
            agent: None,
        };
        absence(&Vec::from_iter(subscribers.iter().map(peer)), "set")
    }

    #[test]
    fn a_message_is_held_back_only_if_nobody_that_it_is_meant_for_is_there() {
        assert_eq!(absence_among(&["set", "", "!other"]), None);
        for all in [&["!set"][..], &["!set", ""], &["!"]] {
            assert!(
                matches!(absence_among(all), Some(Absence::OfAll(_))),
                "{all:?}"
            );
        }
        for some in [&["!set", "set"], &["!", "set"], &["!", ""]] {
            assert!(
                matches!(absence_among(some), Some(Absence::OfSome(_))),
                "{some:?}"
            );
        }
    }
}
