//! The one way to make HTTP requests.

use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

/// It uses no proxy and follows no redirection, which would take a secret somewhere else.
pub(crate) fn agent(roots: RootCerts, timeout: Duration) -> Agent {
    #[allow(
        deprecated,
        reason = "AMQP uses ring too, because it builds for every target"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider.into())
        .root_certs(roots);
    let config = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .tls_config(tls.build());
    config.build().into()
}
