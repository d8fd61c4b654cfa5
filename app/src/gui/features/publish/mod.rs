//! Sending a message on a source's network.

mod saved;
mod view;

use mads_core::Value;
use mads_core::source::Outlet;
use mads_core::store::SourceId;
use mads_core::wire::Encoding;
pub use saved::SavedMessage;
pub use view::{PublishInputs, PublishView};

use crate::gui::effects::Effects;
use crate::gui::features::broker::BrokerModel;
use crate::gui::features::sources::Sources;
use crate::gui::kit::theme::Tone;

#[derive(Clone, Debug, PartialEq)]
pub enum PublishIntent {
    Send(Outgoing),
    Save(SavedMessage),
    Forget(SavedMessage),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outgoing {
    pub to: SourceId,
    pub topic: String,
    pub payload: Value,
    pub encoding: Encoding,
}

/// A message has left.
pub struct PublishOutcome {
    topic: String,
    /// The connections that it goes to, which only the broker knows.
    receivers: Option<Vec<u64>>,
}

#[derive(Default)]
pub struct PublishModel {
    /// The last message, and when it left.
    latest: Option<(PublishOutcome, f64)>,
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

    pub fn take_in(&mut self, outcome: PublishOutcome, effects: &Effects) {
        self.latest = Some((outcome, effects.now));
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
    if source.is_own() {
        return broker.publish(
            topic.clone(),
            payload,
            encoding,
            effects,
            |receivers, outbox| {
                outbox.send(PublishOutcome {
                    topic,
                    receivers: Some(receivers),
                })
            },
        );
    }
    let destination = source.destination(broker);
    // The job ignores cancellation, so a closing window waits until the message is sent.
    effects.spawn(move |outbox, _| {
        let send = || -> anyhow::Result<Vec<String>> {
            let (destination, options) = destination()?;
            let mut outlet = Outlet::open(&destination, &options)?;
            outlet.publish(&topic, payload, encoding)?;
            Ok(outlet.finish()?.warnings())
        };
        match send() {
            Ok(warnings) if warnings.is_empty() => outbox.send(PublishOutcome {
                topic,
                receivers: None,
            }),
            Ok(warnings) => outbox.notify(Tone::Warning, warnings.join(" ")),
            Err(error) => outbox.notify(Tone::Error, format!("Nothing was sent: {error:#}")),
        }
    });
}
