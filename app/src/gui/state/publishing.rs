//! Sending a message on a source's network.

use anyhow::Context as _;
use mads_core::Value;
use mads_core::broker::Command;
use mads_core::source::{Address, JoinOptions, Outlet, Source};
use mads_core::store::SourceId;
use mads_core::wire::{self, Encoding};

use super::sources::join_options;
use super::{Kind, OpenSource, State};
use crate::gui::action::Action;
use crate::gui::theme::Tone;

impl State {
    /// Sends to the subscribers of this window's broker, and returns whether that is up.
    pub(super) fn publish_here(
        &mut self,
        topic: &str,
        mut payload: Value,
        encoding: Encoding,
    ) -> bool {
        let status = self
            .hosted()
            .map(|hosted| &hosted.status)
            .filter(|status| status.state.is_up());
        let Some(settings) = status.and_then(|status| status.served.as_ref()) else {
            return false;
        };
        wire::stamp(&mut payload, settings.timecode_fps());
        let Ok(frames) = wire::encode(topic.as_bytes(), &payload, encoding) else {
            return false;
        };
        self.command(Command::Publish(frames));
        true
    }

    pub(super) fn publish(
        &mut self,
        id: &SourceId,
        topic: String,
        payload: Value,
        encoding: Encoding,
    ) {
        let Some(source) = self.session.as_ref().and_then(|session| session.source(id)) else {
            return;
        };
        let published = Action::Published(format!("Published on {topic:?}"));
        if matches!(source.kind, Kind::Own) {
            return self.jobs.poster()(match self.publish_here(&topic, payload, encoding) {
                true => published,
                false => Action::error("Nothing was sent, because the broker is not running."),
            });
        }
        let destination = self.destination(id);
        self.jobs.run_aside("publish", move || {
            let send = || -> anyhow::Result<Vec<String>> {
                let (destination, options) = destination()?;
                let mut outlet = Outlet::open(&destination, &options)?;
                outlet.publish(&topic, payload, encoding)?;
                Ok(outlet.finish()?.warnings())
            };
            Some(match send() {
                Ok(warnings) if warnings.is_empty() => published,
                Ok(warnings) => Action::Notify(Tone::Warning, warnings.join(" ")),
                Err(error) => Action::error(format!("Nothing was sent: {error:#}")),
            })
        });
    }

    /// How to publish on a source's network. That may take reading keys, so a job works it out.
    pub(super) fn destination(
        &self,
        id: &SourceId,
    ) -> impl FnOnce() -> anyhow::Result<(Source, JoinOptions)> + Send + use<> {
        let source: Option<&OpenSource> =
            self.session.as_ref().and_then(|session| session.source(id));
        let other: Option<(Source, JoinOptions)> = match source.map(|source| &source.kind) {
            Some(Kind::Attached(it)) => {
                Some((Source::Network(it.address.clone()), it.options.clone()))
            }
            Some(Kind::Exchange(it)) => {
                Some((Source::Exchange(it.exchange.clone()), join_options()))
            }
            _ => None,
        };
        let own = self
            .hosted()
            .map(|hosted| (hosted.status.bound.clone(), hosted.memory.client_keys()));
        move || {
            if let Some(other) = other {
                return Ok(other);
            }
            let (bound, keys) = own.unwrap_or_default();
            let address: Address = bound
                .context("the broker is not running")?
                .settings
                .seen_from_here()
                .into();
            let mut options: JoinOptions = join_options();
            options.credentials = keys
                .map(|(folder, own, broker)| folder.credentials(&own, &broker))
                .transpose()?;
            Ok((Source::Network(address), options))
        }
    }
}
