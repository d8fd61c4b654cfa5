//! Those whom the broker has not let in.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::engine::Denial;
use crate::keys::PublicKey;
use crate::settings::Role;

/// Attempts to connect that were refused, from one host and for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    /// Where from; nothing over ipc.
    pub host: Option<IpAddr>,
    /// Why.
    pub reason: String,
    /// The key that it showed, if that was the reason.
    pub unknown_key: Option<PublicKey>,
    /// Whether that key was allowed once, and has been revoked.
    pub is_revoked: bool,
    /// If its kind of socket was the reason: that kind, such as `PUB`, and the socket that it tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub misplaced: Option<Box<(String, Role)>>,
    /// How many times.
    pub attempts: u64,
    /// The last time, in seconds since the Unix epoch.
    pub last_at: f64,
}

impl Refusal {
    pub(super) fn new(host: Option<IpAddr>, reason: &str, now: f64) -> Self {
        Self {
            host,
            reason: reason.to_owned(),
            unknown_key: None,
            is_revoked: false,
            misplaced: None,
            attempts: 1,
            last_at: now,
        }
    }

    pub(super) fn at_wrong_port(host: Option<IpAddr>, tried: Role, kind: String, now: f64) -> Self {
        let reason = format!(
            "Its {kind} socket does not fit the {} port",
            tried.socket_name()
        );
        Self {
            misplaced: Some(Box::new((kind, tried))),
            ..Self::new(host, &reason, now)
        }
    }

    pub(super) fn denied(
        host: Option<IpAddr>,
        denial: Denial,
        key: Option<PublicKey>,
        now: f64,
    ) -> Self {
        Self {
            unknown_key: if denial == Denial::Key { key } else { None },
            ..Self::new(host, denial.reason(), now)
        }
    }
}
