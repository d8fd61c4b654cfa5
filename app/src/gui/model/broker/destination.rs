//! Publishing on the network of a source, which may be this broker's.

use anyhow::Context as _;
use mads_core::source::{JoinOptions, Source};
use mads_core::wire::Encoding;

use super::BrokerModel;
use crate::gui::model::sources::{Kind, OpenSource, join_options};

impl BrokerModel {
    /// The form that a source's network asks publishers for.
    pub fn encoding_on(&self, source: &OpenSource) -> Encoding {
        match source.connection.as_ref() {
            Some(connection) => connection
                .network()
                .map(|it| it.encoding())
                .unwrap_or_default(),
            None => self.encoding(),
        }
    }

    /// How to publish on a source's network. That may take reading keys, so a job works it out.
    pub fn destination_on(
        &self,
        source: &OpenSource,
    ) -> impl FnOnce() -> anyhow::Result<(Source, JoinOptions)> + Send + use<> {
        let mut options = join_options();
        let mut own_keys = None;
        let network = match &source.kind {
            Kind::Attached(attached) => {
                options.credentials = attached.options.credentials.clone();
                Some(Source::Network(attached.address.clone()))
            }
            Kind::Exchange(bound) => Some(Source::Exchange(bound.exchange.clone())),
            Kind::Own => {
                own_keys = self.client_keys();
                self.status
                    .bound
                    .as_ref()
                    .map(|it| Source::Network(it.settings.seen_from_here().into()))
            }
            Kind::Recording(_) => None,
        };
        move || {
            if let Some((folder, own, broker)) = own_keys {
                options.credentials = Some(folder.credentials(&own, &broker)?);
            }
            Ok((network.context("the broker is not running")?, options))
        }
    }
}
