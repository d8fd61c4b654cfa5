//! An advert, and the list of those heard lately.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::settings::Endpoint;

/// A room is forgotten after this long without an advert.
const LIFETIME: Duration = Duration::from_secs(5);
/// Anybody can send adverts, so their number has a bound.
const MAX_ROOMS: usize = 1000;

/// What a broker says about itself. It is written as MADS writes it: JSON with sorted keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Room {
    /// Whether clients need keys.
    #[serde(default)]
    pub encrypted: bool,
    /// The name of the broker's computer.
    #[serde(default)]
    pub hostname: String,
    /// The address that the advert was sent from.
    pub ip: IpAddr,
    /// The ports by role: `frontend`, `backend` and `settings`.
    pub ports: BTreeMap<String, u16>,
    /// Whether clients on the broker's computer should use loopback.
    #[serde(default = "yes")]
    pub(crate) prefer_loopback_for_local_services: bool,
    /// The room's name.
    #[serde(rename = "room")]
    pub name: String,
    /// The broker's version of MADS.
    #[serde(default)]
    pub version: String,
}

fn yes() -> bool {
    true
}

impl Room {
    /// Reads a datagram. As agents do, it discards an advert whose `ip` is not the sender's.
    pub(crate) fn parse(datagram: &[u8], sender: IpAddr) -> Option<Self> {
        // serde would also take the fields as an array.
        let is_object = datagram.trim_ascii_start().starts_with(b"{");
        let room: Self = serde_json::from_slice(datagram).ok()?;
        (is_object && room.ip == sender).then_some(room)
    }

    /// The settings URI, as other computers reach it.
    pub fn settings_uri(&self) -> Option<Endpoint> {
        Some(Endpoint::tcp(
            self.ip.to_string(),
            *self.ports.get("settings")?,
        ))
    }

    /// The settings URI that an agent on this computer would take.
    pub(crate) fn settings_uri_from_here(&self) -> Option<Endpoint> {
        let is_here = || {
            crate::host::interfaces()
                .iter()
                .any(|own| own.ip == self.ip)
        };
        if self.prefer_loopback_for_local_services && is_here() {
            Some(Endpoint::tcp("127.0.0.1", *self.ports.get("settings")?))
        } else {
            self.settings_uri()
        }
    }
}

/// The rooms heard lately, one for each broker and address.
#[derive(Debug, Default)]
pub(super) struct Rooms(BTreeMap<(String, IpAddr, Option<u16>), (Room, Instant)>);

impl Rooms {
    /// Returns whether the list has changed.
    pub(super) fn hear(&mut self, room: Room, now: Instant) -> bool {
        let key = (
            room.name.clone(),
            room.ip,
            room.ports.get("settings").copied(),
        );
        if self.0.len() >= MAX_ROOMS && !self.0.contains_key(&key) {
            return false;
        }
        let earlier = self.0.insert(key, (room.clone(), now));
        earlier.is_none_or(|(earlier, _)| earlier != room)
    }

    /// Returns whether the list has changed.
    pub(super) fn expire(&mut self, now: Instant) -> bool {
        let before = self.0.len();
        self.0.retain(|_, (_, heard_at)| now - *heard_at < LIFETIME);
        self.0.len() < before
    }

    pub(super) fn list(&self) -> Vec<Room> {
        self.0.values().map(|(room, _)| room.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SENDER: IpAddr = IpAddr::V4(std::net::Ipv4Addr::new(192, 0, 2, 7));
    const LEAST: &str = r#"{"ip":"192.0.2.7","room":"lab","ports":{"settings":9092},"new":1}"#;

    #[test]
    fn only_address_room_and_ports_are_required() {
        let room = Room::parse(LEAST.as_bytes(), SENDER).unwrap();
        assert!(room.prefer_loopback_for_local_services && !room.encrypted);
        assert_eq!(
            room.settings_uri().unwrap().to_string(),
            "tcp://192.0.2.7:9092"
        );
        for (old, new) in [
            (".7", ".8"),
            ("9092", "70000"),
            ("\"lab\"", "5"),
            ("new", "encrypted"),
        ] {
            assert_eq!(
                Room::parse(LEAST.replace(old, new).as_bytes(), SENDER),
                None,
                "{new}"
            );
        }
    }

    #[test]
    fn a_room_is_listed_once_until_it_falls_silent() {
        let room = Room::parse(LEAST.as_bytes(), SENDER).unwrap();
        let start = Instant::now();
        let mut rooms = Rooms::default();
        assert!(rooms.hear(room.clone(), start));
        assert!(!rooms.hear(room.clone(), start + Duration::from_secs(3)));
        assert!(!rooms.expire(start + Duration::from_secs(7)));
        assert_eq!(rooms.list(), [room]);
        assert!(rooms.expire(start + Duration::from_secs(9)));
        assert_eq!(rooms.list(), []);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_damaged_advert_never_names_another_sender(at in 0..LEAST.len(), byte: u8) {
            let mut datagram = LEAST.as_bytes().to_vec();
            datagram[at] = byte;
            prop_assert!(Room::parse(&datagram, SENDER).is_none_or(|room| room.ip == SENDER));
        }
    }
}
