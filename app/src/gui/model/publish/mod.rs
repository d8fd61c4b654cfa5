//! Sending a message on a source's network.

use std::collections::BTreeSet;

use mads_core::Value;
use mads_core::broker::{Identity, Peer, State};
use mads_core::health::too_long_for_board;
use mads_core::source::Outlet;
use mads_core::text::{self, counted};
use mads_core::topic::AGENT_EVENT;
use mads_core::wire::Encoding;

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::effects::Outcome;
use crate::gui::model::intent::{Outgoing, PublishIntent};
use crate::gui::model::sources::{AGENT_NAME, OpenSource, Sources};
use crate::units;

/// A message has left.
pub struct PublishOutcome {
    topic: String,
    /// The connections that it goes to, which only the broker knows.
    receivers: Option<Vec<u64>>,
    /// A sentence on who gets it and then drops it.
    loss: Option<String>,
}

impl Outcome for PublishOutcome {}

#[derive(Default)]
pub struct PublishModel {
    /// What became of the last message, and whether that is a warning.
    pub latest: Option<(String, bool)>,
}

impl PublishModel {
    pub fn update(
        &mut self,
        intent: PublishIntent,
        broker: &BrokerModel,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        match intent {
            PublishIntent::Send(message) => {
                self.latest = None;
                send(message, broker, sources, effects);
            }
            PublishIntent::Save(message) => {
                effects.remember(move |preferences| preferences.messages.push(message.clone()))
            }
            PublishIntent::Forget(message) => effects
                .remember(move |preferences| preferences.messages.retain(|it| *it != message)),
        }
    }

    pub fn take_in(
        &mut self,
        PublishOutcome {
            topic,
            receivers,
            loss,
        }: PublishOutcome,
        broker: &BrokerModel,
        effects: &Effects,
    ) {
        let published = format!(
            "Published on {topic:?} at {}",
            units::local_time(effects.now, "%H:%M:%S")
        );
        let (text, is_warning) = match receivers.map(|ids| receivers_in_words(&ids, broker)) {
            None => (
                format!("{published}. Only the other side knows who receives it."),
                false,
            ),
            Some(None) => (format!("{published}, but nobody subscribes to it."), true),
            Some(Some(names)) if broker.status.state == State::Paused => {
                (format!("{published} to {names}, after the pause."), false)
            }
            Some(Some(names)) => (format!("{published} to {names}."), false),
        };
        self.latest = Some(match loss {
            Some(loss) => (format!("{text} {loss}"), true),
            None => (text, is_warning),
        });
    }
}

/// A sentence on the subscribers that would drop that message, if any would.
pub fn loss(
    topic: &str,
    payload: &Value,
    encoding: Encoding,
    broker: &BrokerModel,
) -> Option<String> {
    let peers = Vec::from_iter(broker.status.subscribers_of(topic.as_bytes()));
    let agents = peers.iter().filter_map(|it| it.agent.as_ref());
    let left_out = agents.filter(|it| !it.reads(encoding.into()));
    let left_out = BTreeSet::from_iter(left_out.map(|it| &it.name));
    if !left_out.is_empty() {
        return Some(format!(
            "This form cannot be read by {}.",
            text::list(left_out, 3)
        ));
    }
    let boards = peers.iter().filter(|it| it.may_be_board());
    let name = |peer: &&Peer| {
        peer.agent
            .as_ref()
            .map_or(peer.to_string(), |it| it.name.clone())
    };
    let boards = BTreeSet::from_iter(boards.map(name));
    if boards.is_empty() {
        return None;
    }
    let cause = too_long_for_board(topic, payload)?;
    Some(format!(
        "It is probably dropped by {}: {cause}.",
        text::list(boards, 3)
    ))
}

/// For a network whose subscribers are not known. Boards read only plain JSON.
pub fn may_be_for_board(source: &OpenSource, topic: &str, encoding: Encoding) -> bool {
    source.is_broker() && encoding == Encoding::PlainJson && topic != AGENT_EVENT
}

/// As [`loss`], for such a network.
pub fn loss_unseen(
    source: &OpenSource,
    topic: &str,
    payload: &Value,
    encoding: Encoding,
) -> Option<String> {
    if !may_be_for_board(source, topic, encoding) {
        return None;
    }
    let cause = too_long_for_board(topic, payload)?;
    Some(format!("A board would probably drop it: {cause}."))
}

/// Those connections, without any window's. There is none if that leaves nobody.
pub fn receivers_in_words(ids: &[u64], broker: &BrokerModel) -> Option<String> {
    let peers = broker.status.peers.iter();
    let (windows, others): (Vec<_>, Vec<_>) = peers
        .filter(|peer| ids.contains(&peer.id))
        .partition(|peer| is_window(peer));
    let count = ids.len().saturating_sub(windows.len());
    let agents = others.iter().filter_map(|it| it.agent.as_ref());
    (count > 0).then(|| subscribers(agents, count))
}

/// Whether its broker can be asked to publish, and who subscribes.
pub fn is_administered(source: &OpenSource, broker: &BrokerModel, sources: &Sources) -> bool {
    broker.rights.control && sources.first().is_some_and(|first| first.id == source.id)
}

/// A window watches everything, which would hide that no agent subscribes.
pub fn is_window(peer: &Peer) -> bool {
    peer.agent.as_ref().is_some_and(|it| it.name == AGENT_NAME)
}

/// Such as `3 subscribers (logger, led and 1 unnamed)`.
pub fn subscribers<'a>(named: impl Iterator<Item = &'a Identity>, count: usize) -> String {
    let names = Vec::from_iter(named.map(|it| &it.name));
    let all = counted(count, "subscriber");
    let list = text::list(&names, 3);
    match count - names.len() {
        _ if names.is_empty() => all,
        0 => format!("{all} ({list})"),
        unnamed => format!("{all} ({list}, and {unnamed} unnamed)"),
    }
}

fn send(message: Outgoing, broker: &BrokerModel, sources: &Sources, effects: &mut Effects) {
    let Outgoing {
        to,
        topic,
        payload,
        encoding,
    } = message;
    let Some(source) = sources.get(&to) else {
        return;
    };
    if is_administered(source, broker, sources) {
        let loss = loss(&topic, &payload, encoding, broker);
        return broker.publish(
            topic.clone(),
            payload,
            encoding,
            effects,
            |receivers, outbox| {
                outbox.send(PublishOutcome {
                    topic,
                    receivers: Some(receivers),
                    loss,
                })
            },
        );
    }
    let destination = broker.destination_on(source);
    let may_be_for_board = may_be_for_board(source, &topic, encoding);
    let loss = loss_unseen(source, &topic, &payload, encoding);
    // The job ignores cancellation, so a closing window waits until the message is sent.
    effects.spawn(move |outbox, _| {
        let send = || -> anyhow::Result<Vec<String>> {
            let (destination, options) = destination()?;
            let mut outlet = Outlet::open(&destination, &options)?;
            if may_be_for_board {
                outlet.publish_as_is(&topic, &payload, encoding)?;
            } else {
                outlet.publish(&topic, payload, encoding)?;
            }
            Ok(outlet.finish()?.warnings())
        };
        match send() {
            Ok(warnings) if warnings.is_empty() => outbox.send(PublishOutcome {
                topic,
                receivers: None,
                loss,
            }),
            Ok(warnings) => outbox.notify(Tone::Warning, warnings.join(" ")),
            Err(error) => outbox.notify(Tone::Error, format!("Nothing was sent: {error:#}")),
        }
    });
}
