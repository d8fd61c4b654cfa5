//! Sending a message on a source's network.

mod view;

use mads_core::Value;
use mads_core::source::Outlet;
use mads_core::store::SourceId;
use mads_core::wire::Encoding;
pub use view::PublishView;

use crate::gui::effects::Effects;
use crate::gui::features::broker::BrokerModel;
use crate::gui::features::sources::Sources;
use crate::gui::kit::theme::Tone;

#[derive(Clone, Debug, PartialEq)]
pub struct PublishIntent {
    pub to: SourceId,
    pub topic: String,
    pub payload: Value,
    pub encoding: Encoding,
}

pub enum PublishOutcome {
    /// On this topic.
    Published(String),
}

#[derive(Default)]
pub struct PublishModel {
    /// The topic that was last published on, and when.
    latest: Option<(String, f64)>,
}

impl PublishModel {
    pub fn update(
        &self,
        intent: PublishIntent,
        broker: &BrokerModel,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let PublishIntent {
            to,
            topic,
            payload,
            encoding,
        } = intent;
        let Some(source) = sources.get(&to) else {
            return;
        };
        let published = PublishOutcome::Published(topic.clone());
        if source.is_own() {
            return broker.publish(topic, payload, encoding, effects, |outbox| {
                outbox.send(published)
            });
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
                Ok(warnings) if warnings.is_empty() => outbox.send(published),
                Ok(warnings) => outbox.notify(Tone::Warning, warnings.join(" ")),
                Err(error) => outbox.notify(Tone::Error, format!("Nothing was sent: {error:#}")),
            }
        });
    }

    pub fn take_in(&mut self, PublishOutcome::Published(topic): PublishOutcome, effects: &Effects) {
        self.latest = Some((topic, effects.now));
    }
}
