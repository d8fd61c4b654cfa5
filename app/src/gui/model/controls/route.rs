//! Whether a control can reach its network now, and in what form.

use mads_core::Value;
use mads_core::broker::State;
use mads_core::source::Link;
use mads_core::store::SourceId;
use mads_core::text::excerpt;
use mads_core::wire::Encoding;

use super::absent::{Absence, absence};
use super::sender::Route;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::publish;
use crate::gui::model::sources::{OpenSource, Sources};

const FROM_A_RECORDING: &str = "Nothing is sent from a recording.";

/// The networks, as far as sending must know them.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    pub broker: &'a BrokerModel,
    pub sources: &'a Sources,
    /// A recording's plots are on show in place of the session's own.
    pub shows_a_recording: bool,
}

impl<'a> Reach<'a> {
    /// That source if a message would go out on it at once, or else a sentence on why not.
    pub fn network(&self, id: &SourceId) -> Result<&'a OpenSource, String> {
        let Some(source) = self.sources.get(id) else {
            return Err(format!("{} is not open.", excerpt(&id.to_string(), 60)));
        };
        if self.shows_a_recording || !source.is_live() {
            return Err(FROM_A_RECORDING.to_owned());
        }
        if !source.takes_messages() {
            return Err(format!("{} takes no messages.", source.name()));
        }
        if !source.is_own() && !matches!(source.link, Link::Up { .. }) {
            return Err(format!("There is no connection to {}.", source.name()));
        }
        match self.broker.status.state {
            _ if !self.knows_the_peers_of(source) => Ok(source),
            State::Running => Ok(source),
            State::Paused => Err("The broker is paused, and would deliver it late.".to_owned()),
            _ => Err("The broker is not running.".to_owned()),
        }
    }

    pub(super) fn knows_the_peers_of(&self, source: &OpenSource) -> bool {
        let is_first = self.sources.first().is_some_and(|it| it.id == source.id);
        is_first && self.broker.rights.observe && !self.broker.is_stale()
    }

    pub(super) fn absence(&self, source: &OpenSource, topic: &str) -> Option<Absence> {
        if !self.knows_the_peers_of(source) {
            return None;
        }
        absence(&self.broker.status.peers, topic)
    }

    /// The form that the topic's subscribers read, or else the one that the network asks for.
    pub(super) fn encoding_for(&self, source: &OpenSource, topic: &str) -> Encoding {
        if source.bound().is_some() {
            Encoding::PlainJson
        } else if self.knows_the_peers_of(source) {
            self.broker.encoding_for(topic)
        } else {
            self.broker.encoding_on(source)
        }
    }

    /// A sentence on the subscribers that would drop that message, if any would.
    pub(super) fn loss(
        &self,
        source: &OpenSource,
        topic: &str,
        payload: &Value,
        encoding: Encoding,
    ) -> Option<String> {
        if self.knows_the_peers_of(source) {
            publish::loss(topic, payload, encoding, self.broker)
        } else {
            publish::loss_unseen(source, topic, payload, encoding)
        }
    }

    /// For the window's own broker, this stamps the payload.
    pub(super) fn route(
        &self,
        source: &OpenSource,
        topic: &str,
        payload: &mut Value,
        encoding: Encoding,
    ) -> Route {
        if source.is_own()
            && let Some(admin) = self.broker.admin()
        {
            self.broker.stamp(topic, payload);
            return Route::Here(admin);
        }
        let is_for_board = if self.knows_the_peers_of(source) {
            self.broker.is_for_board(topic)
        } else {
            publish::may_be_for_board(source, topic, encoding)
        };
        Route::Elsewhere {
            destination: Box::new(self.broker.destination_on(source)),
            adds_stamps: !is_for_board,
        }
    }
}
