//! The checks that talk to a broker, or listen for one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Checks;
use crate::Value;
use crate::discovery::{Listener, Room};
use crate::settings::{Addresses, Endpoint, Role};
use crate::source::{Address, JoinOptions, Network};

/// A little more than one period of adverts.
const LISTEN_TIME: Duration = Duration::from_millis(1200);

/// `named` is a broker that the user expects to answer; `own` are the settings file's addresses.
pub(super) fn check_broker(
    named: Option<&Address>,
    own: Option<&Addresses>,
    options: &JoinOptions,
    checks: &mut Checks,
) {
    let held: Vec<(Role, &Endpoint)> = own
        .iter()
        .flat_map(|own| own.by_role())
        .filter(|(_, at)| crate::listen::is_in_use(at))
        .collect();
    let settings_at = own.map(|own| own.settings.seen_from_here());
    let may_run = held.iter().any(|&(role, _)| role == Role::Settings)
        || matches!(settings_at, Some(Endpoint::Ipc(_)));
    let own_address = if may_run {
        settings_at.clone().map(Address::from)
    } else {
        None
    };

    let mut is_own_running = false;
    match named
        .or(own_address.as_ref())
        .map(|address| Network::join(address, options))
    {
        Some(Ok(network)) => {
            check_network(&network, checks);
            is_own_running = Some(network.uri()) == settings_at.as_ref();
        }
        Some(Err(error)) => checks.fail("broker", error),
        None if own.is_some() => {
            checks.warn("broker", "No broker is running with this file. Start one.");
        }
        None => {}
    }
    if own.is_none() {
        return;
    }
    // The broker may have been named by another of its addresses.
    is_own_running = is_own_running
        || named
            .and(own_address.as_ref())
            .is_some_and(|address| Network::join(address, options).is_ok());
    let strangers = held
        .iter()
        .filter(|&&(role, at)| !(is_own_running && speaks_as(role, at, options)));
    let before = checks.0.len();
    for (role, at) in strangers {
        let key = role.socket_name();
        let message =
            format!("{at} is held by another program. Stop that, or change {key}_address.");
        checks.fail("ports", message);
    }
    if checks.0.len() == before {
        checks.pass("ports", "No other program holds the broker's ports");
    }
}

/// Whether what listens there is the right kind of ZeroMQ socket.
fn speaks_as(role: Role, at: &Endpoint, options: &JoinOptions) -> bool {
    options
        .connect(&at.seen_from_here(), client_kind(role))
        .is_ok()
}

fn client_kind(role: Role) -> zmq::SocketType {
    [zmq::PUB, zmq::SUB, zmq::REQ][role as usize]
}

fn check_network(network: &Network, checks: &mut Checks) {
    checks.pass("broker", format!("{} serves its settings", network.uri()));
    let version = network.version();
    if version == crate::PROTOCOL_VERSION {
        checks.pass("version", format!("It serves agents of MADS {version}"));
    } else {
        let message = format!(
            "It is MADS {version}, and refuses agents of any other minor version. Use agents that \
             match."
        );
        checks.warn("version", message);
    }
    for role in [Role::Publisher, Role::Subscriber] {
        match network.connect(role, client_kind(role)) {
            Ok(_) => checks.pass(role.socket_name(), format!("A {role} can connect")),
            Err(error) => {
                let fix =
                    "Check that the ports in [agents] are those in [broker], and the firewall.";
                checks.fail(role.socket_name(), format!("{error} {fix}"));
            }
        }
    }
    check_transport(network, checks);
}

fn check_transport(network: &Network, checks: &mut Checks) {
    let reply = network.ask("transport").unwrap_or_default();
    let offer = reply
        .first()
        .and_then(|json| crate::wire::parse_json(json).ok())
        .unwrap_or(Value::Null);
    let offered: Vec<&str> = offer
        .get("ipc")
        .map(Value::entries)
        .unwrap_or_default()
        .iter()
        .filter_map(|(_, at)| at.as_str().filter(|at| !at.is_empty()))
        .collect();
    let is_gone = |at: &&str| matches!(at.parse(), Ok(Endpoint::Ipc(path)) if !path.exists());
    let has = |role: &str| {
        offer
            .get("ipc")
            .and_then(|ipc| ipc.get(role)?.as_str())
            .is_some_and(|at| !at.is_empty())
    };
    if !has("frontend") || !has("backend") {
        checks.pass("ipc", "The broker offers no ipc, so agents use tcp");
    } else if offer.get("host_token").and_then(Value::as_str) != Some(&crate::host::token()) {
        checks.pass(
            "ipc",
            "The broker is on another computer, so agents here use tcp",
        );
    } else if let Some(gone) = offered.iter().copied().find(is_gone) {
        let fix = "Relaunch the broker, or run agents as its user.";
        checks.warn(
            "ipc",
            format!("{gone} cannot be seen from here, so agents use tcp. {fix}"),
        );
    } else {
        checks.pass(
            "ipc",
            format!("Agents on this computer use ipc: {}", offered.join(", ")),
        );
    }
}

pub(super) fn check_rooms(checks: &mut Checks) {
    match Listener::start(crate::Waker::default()) {
        Ok(listener) => {
            std::thread::sleep(LISTEN_TIME);
            judge_rooms(&listener.rooms(), checks);
        }
        Err(error) => {
            let message =
                format!("{error}. Agents here need the broker's address instead of its room.");
            checks.warn("room", message);
        }
    }
}

fn judge_rooms(rooms: &[Room], checks: &mut Checks) {
    // One broker advertises from each of its interfaces, so the address cannot tell two apart.
    let mut brokers: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for room in rooms {
        let port = room.ports.get("settings").copied().unwrap_or_default();
        brokers
            .entry(&room.name)
            .or_default()
            .insert(format!("{}:{port}", room.hostname));
    }
    if brokers.is_empty() {
        checks.pass("room", "No room is advertised on this network");
    }
    for (room, owners) in brokers {
        let count = owners.len();
        let owners = Vec::from_iter(owners).join(" and ");
        if count == 1 {
            checks.pass(
                "room",
                format!("Room '{room}' is advertised by {owners} alone"),
            );
        } else {
            let message = format!(
                "Room '{room}' is advertised by {owners}, so agents may join either. Give each \
                 its own with --room."
            );
            checks.fail("room", message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_brokers_in_one_room_fail_but_two_interfaces_do_not() {
        let room = |name: &str, hostname: &str, ip: &str| -> Room {
            let advert =
                serde_json::json!({"room": name, "hostname": hostname, "ip": ip, "ports": {}});
            serde_json::from_value(advert).unwrap()
        };
        let rooms = [
            room("lab", "a", "10.0.0.1"),
            room("lab", "a", "10.0.1.1"),
            room("shop", "a", "10.0.0.1"),
            room("shop", "b", "10.0.0.2"),
        ];
        let mut checks = Checks::default();
        judge_rooms(&rooms, &mut checks);
        let severities: Vec<_> = checks.0.iter().map(|check| check.severity).collect();
        assert_eq!(severities, [None, Some(crate::Severity::Error)]);
    }
}
