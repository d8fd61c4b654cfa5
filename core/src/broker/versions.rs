//! What agents of different versions of MADS cannot do together.

use std::collections::BTreeMap;

use super::{Peer, Role};
use crate::Value;
use crate::settings::{Agent, Routing, Settings};

/// Ways in which the connected agents' versions of MADS do not work together.
pub(super) fn version_warnings(peers: &[Peer], served: &Settings) -> Vec<String> {
    const HEADERS: [u32; 3] = [2, 2, 0];
    const WILDCARDS: [u32; 3] = [2, 4, 1];
    let routing = Routing::of(served);
    let with_role = |role: Role| -> BTreeMap<&str, (&Agent, [u32; 3], &str)> {
        let identities = peers
            .iter()
            .filter(|peer| peer.role == role)
            .filter_map(|peer| peer.agent.as_ref());
        let known = identities.filter_map(|identity| {
            let agent = routing.agent(&identity.name)?;
            Some((
                &*agent.name,
                (agent, parse_version(&identity.version)?, &*identity.version),
            ))
        });
        known.collect()
    };
    let setting =
        |agent: &str, key: &str| served.get(&[agent, key]).or(served.get(&["agents", key]));
    let word = |agent: &str, key: &str| {
        setting(agent, key)
            .and_then(Value::as_str)
            .map(str::to_lowercase)
    };
    let publishers = with_role(Role::Publisher);

    let mut warnings: Vec<String> = Vec::new();
    for (reader, (agent, version, shown)) in with_role(Role::Subscriber) {
        if let Some(pattern) = agent.subscriptions.iter().find(|sub| !sub.is_prefix())
            && version < WILDCARDS
        {
            let text = pattern.text();
            warnings.push(format!(
                "{reader} ({shown}) takes {text:?} literally: + and # need MADS 2.4.1"
            ));
        }
        for (&writer, &(source, source_version, source_shown)) in &publishers {
            if !source
                .publishes
                .as_ref()
                .is_some_and(|name| agent.receives(name.as_bytes()))
            {
                continue;
            }
            let sends_headers = source_version >= HEADERS
                && (word(writer, "wire_format").as_deref() == Some("msgpack")
                    || word(writer, "compression").as_deref() != Some("snappy"));
            let sends_bare_json = (source_version[0] < 2
                || source_shown.starts_with("v2.0.0-beta"))
                && setting(writer, "compress") != Some(&Value::Bool(true));
            let fix = match version >= HEADERS {
                false if sends_headers => {
                    "set its compression to \"snappy\" and its wire_format to \"json\""
                }
                true if sends_bare_json => "set compress = true in [agents]",
                _ => continue,
            };
            warnings.push(format!(
                "{reader} ({shown}) cannot read all that {writer} ({source_shown}) sends: {fix}"
            ));
        }
    }
    warnings
}

/// `v2.5.2`, `v3.1.0-beta1` or `v1.2 or older`.
fn parse_version(text: &str) -> Option<[u32; 3]> {
    let numbers = text.trim_start_matches('v').split(['-', ' ']).next()?;
    let mut parts = numbers.split('.').map(str::parse::<u32>);
    Some([
        parts.next()?.ok()?,
        parts.next()?.ok()?,
        parts.next().unwrap_or(Ok(0)).ok()?,
    ])
}
