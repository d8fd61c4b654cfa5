//! RabbitMQ's management API, which is only read.

use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::tls::{PemItem, RootCerts};

use super::{AmqpError, Exchange};
use crate::text::excerpt;

/// The most that the server allows.
const PAGE_SIZE: usize = 500;
const MAX_PAGES: usize = 200;
const MAX_ANSWER_BYTES: u64 = 64 << 20;

/// The API of one virtual host.
pub(super) struct Management {
    agent: Agent,
    base: String,
    vhost: String,
    user: String,
    authorization: String,
}

#[derive(Deserialize)]
struct Page<T> {
    items: Vec<T>,
    page_count: usize,
}

impl Management {
    pub(super) fn new(exchange: &Exchange, timeout: Duration) -> Result<Self, AmqpError> {
        let base = exchange.management_url();
        if exchange.is_tls && !base.starts_with("https:") {
            let reason =
                "the password of an amqps:// address is sent over https:// only".to_owned();
            return Err(AmqpError::Management { url: base, reason });
        }
        let roots =
            super::server::authorities(exchange)?.map_or(RootCerts::PlatformVerifier, |pem| {
                RootCerts::from(ureq::tls::parse_pem(pem.as_bytes()).filter_map(
                    |item| match item {
                        Ok(PemItem::Certificate(certificate)) => Some(certificate),
                        _ => None,
                    },
                ))
            });
        let login = exchange.uri()?.authority.userinfo;
        Ok(Self {
            agent: crate::http::agent(roots, timeout),
            base,
            vhost: exchange.vhost.clone(),
            authorization: format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{}:{}", login.username, login.password))
            ),
            user: login.username,
        })
    }

    /// A list that the server gives whole, such as `bindings`.
    pub(super) fn list<T: DeserializeOwned>(
        &self,
        kind: &str,
        query: &str,
    ) -> Result<Vec<T>, AmqpError> {
        self.get(kind, query)
    }

    /// A list that it gives in pages, such as `queues`.
    pub(super) fn paged_list<T: DeserializeOwned>(
        &self,
        kind: &str,
        query: &str,
    ) -> Result<Vec<T>, AmqpError> {
        let mut all: Vec<T> = Vec::new();
        for number in 1.. {
            let page: Page<T> = self.get(
                kind,
                &format!("{query}&sort=name&page={number}&page_size={PAGE_SIZE}"),
            )?;
            all.extend(page.items);
            if page.page_count > MAX_PAGES {
                return Err(self.failure(format!("it has over {} {kind}", MAX_PAGES * PAGE_SIZE)));
            } else if number >= page.page_count {
                break;
            }
        }
        Ok(all)
    }

    fn get<T: DeserializeOwned>(&self, kind: &str, query: &str) -> Result<T, AmqpError> {
        let Self {
            base, vhost, user, ..
        } = self;
        let url = format!(
            "{base}/api/{kind}/{}?{query}",
            utf8_percent_encode(vhost, NON_ALPHANUMERIC)
        );
        let advice = "Turn it on with `rabbitmq-plugins enable rabbitmq_management`, or name its \
                      place with &management=URL";
        let request = self
            .agent
            .get(url)
            .header("Authorization", &self.authorization);
        let mut answer = request
            .call()
            .map_err(|error| self.failure(format!("{}. {advice}", cause(error))))?;
        match answer.status().as_u16() {
            200 => {}
            401 | 403 => {
                return Err(AmqpError::NoManagementRight {
                    url: base.clone(),
                    user: user.clone(),
                });
            }
            404 => {
                return Err(
                    self.failure(format!("it is not there, or has no virtual host {vhost:?}"))
                );
            }
            _ => return Err(self.failure(format!("it answered {}", answer.status()))),
        }
        let body = answer
            .body_mut()
            .with_config()
            .limit(MAX_ANSWER_BYTES)
            .read_to_vec();
        serde_json::from_slice(&body.map_err(|error| self.failure(cause(error)))?).map_err(
            |error| {
                self.failure(format!(
                    "its answer is not RabbitMQ's ({})",
                    excerpt(&error.to_string(), 100)
                ))
            },
        )
    }

    fn failure(&self, reason: String) -> AmqpError {
        AmqpError::Management {
            url: self.base.clone(),
            reason,
        }
    }
}

fn cause(error: ureq::Error) -> String {
    match error {
        ureq::Error::Io(cause) => cause.to_string(),
        ureq::Error::Timeout(_) => "no answer came in time".to_owned(),
        other => excerpt(&other.to_string(), 200),
    }
}
