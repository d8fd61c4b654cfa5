//! Broadcasts a broker's advert, unless its room is taken.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::listen::{next_advert, shared_socket};
use super::{PORT, Room};
use crate::host;
use crate::settings::Endpoint;

/// A little more than one period of another broker's adverts.
const LISTEN_TIME: Duration = Duration::from_millis(1100);
const RETRY_PERIOD: Duration = Duration::from_secs(5);

/// Whether agents can find a broker by its room, and if not, why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Advertising {
    /// Discovery is turned off, or the broker is not running.
    #[default]
    Off,
    /// Only this computer can reach the broker, and adverts do not travel over loopback.
    LocalOnly,
    /// Listening for another broker in the same room.
    Checking,
    /// Adverts are going out.
    On,
    /// Another broker has the room.
    RoomTaken {
        /// Its host name and address.
        by: String,
    },
    /// Adverts cannot be sent, for this reason.
    Failed(String),
}

impl fmt::Display for Advertising {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.write_str("discovery is off"),
            Self::LocalOnly => f.write_str("not advertised: only this computer can connect"),
            Self::Checking => f.write_str("checking that the room is free"),
            Self::On => f.write_str("advertised on the local network"),
            Self::RoomTaken { by } => write!(f, "not advertised: the broker on {by} has this room"),
            Self::Failed(reason) => write!(f, "not advertised: {reason}"),
        }
    }
}

/// What to advertise.
#[derive(Clone, Debug)]
pub(crate) struct Campaign {
    pub room: String,
    /// The settings socket's address, as bound.
    pub settings: Endpoint,
    pub ports: BTreeMap<String, u16>,
    pub encrypted: bool,
    pub prefer_loopback: bool,
    pub period: Duration,
}

/// Advertises until it is cancelled, and tries again after whatever stops it.
pub(crate) async fn advertise(campaign: Campaign, state: watch::Sender<Advertising>) {
    let report = |new: Advertising| {
        state.send_if_modified(|old| std::mem::replace(old, new.clone()) != new);
    };
    if campaign.settings.is_local() {
        return report(Advertising::LocalOnly);
    }
    report(Advertising::Checking);
    loop {
        let obstacle = match campaign.rival().await {
            Ok(Some(rival)) => Advertising::RoomTaken {
                by: crate::text::printable(&format!("{} ({})", rival.hostname, rival.ip)),
            },
            Ok(None) => loop {
                match campaign.broadcast() {
                    Ok(()) => report(Advertising::On),
                    Err(error) => break Advertising::Failed(error.to_string()),
                }
                tokio::time::sleep(campaign.period).await;
            },
            Err(error) => Advertising::Failed(error.to_string()),
        };
        report(obstacle);
        tokio::time::sleep(RETRY_PERIOD - LISTEN_TIME).await;
    }
}

impl Campaign {
    async fn rival(&self) -> io::Result<Option<Room>> {
        // A link that comes up while we listen has not been heard for long enough.
        let had_link = !self.links(host::interfaces()).is_empty();
        let socket = tokio::net::UdpSocket::from_std(shared_socket()?)?;
        let same_room = async {
            loop {
                let room = next_advert(&socket).await;
                if room.name == self.room {
                    return room;
                }
            }
        };
        let rival = tokio::time::timeout(LISTEN_TIME, same_room).await.ok();
        if had_link { Ok(rival) } else { Err(no_link()) }
    }

    /// The address and the broadcast address of each interface that reaches the settings socket.
    fn links(&self, interfaces: Vec<host::Interface>) -> Vec<(Ipv4Addr, Ipv4Addr)> {
        let is_bound =
            |ip: Ipv4Addr| self.settings.is_wildcard() || self.settings.ip() == Some(ip.into());
        interfaces
            .into_iter()
            .filter(|interface| is_bound(interface.ip))
            .filter_map(|interface| Some((interface.ip, interface.broadcast?)))
            .collect()
    }

    fn advert(&self, ip: Ipv4Addr) -> Room {
        Room {
            encrypted: self.encrypted,
            hostname: host::name(),
            ip: ip.into(),
            ports: self.ports.clone(),
            // A broker bound to one interface does not answer on loopback.
            prefer_loopback_for_local_services: self.prefer_loopback && self.settings.is_wildcard(),
            name: self.room.clone(),
            version: crate::PROTOCOL_VERSION.to_owned(),
        }
    }

    /// One advert from each link, as the links are now. It fails only if none went out.
    fn broadcast(&self) -> io::Result<()> {
        let send = |(ip, broadcast): (Ipv4Addr, Ipv4Addr)| -> io::Result<()> {
            let socket = UdpSocket::bind((ip, 0))?;
            socket.set_broadcast(true)?;
            socket.send_to(&serde_json::to_vec(&self.advert(ip))?, (broadcast, PORT))?;
            Ok(())
        };
        let results = self.links(host::interfaces()).into_iter().map(send);
        results.reduce(Result::or).unwrap_or_else(|| Err(no_link()))
    }
}

fn no_link() -> io::Error {
    io::Error::other("no network interface that can broadcast is up")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn campaign(host: &str) -> Campaign {
        Campaign {
            room: "lab".into(),
            settings: Endpoint::tcp(host, 9092),
            ports: [("settings".to_owned(), 9092)].into(),
            encrypted: false,
            prefer_loopback: true,
            period: Duration::from_secs(1),
        }
    }

    #[test]
    fn adverts_go_only_where_the_broker_listens() {
        let interface = |third: u8, can_broadcast: bool| host::Interface {
            name: String::new(),
            ip: Ipv4Addr::new(10, 0, third, 1),
            broadcast: can_broadcast.then_some(Ipv4Addr::new(10, 0, third, 255)),
        };
        let senders = |host: &str| -> Vec<u8> {
            let all = vec![interface(1, true), interface(2, true), interface(3, false)];
            campaign(host)
                .links(all)
                .iter()
                .map(|(ip, _)| ip.octets()[2])
                .collect()
        };
        assert_eq!(senders("0.0.0.0"), [1, 2]);
        assert_eq!(senders("10.0.2.1"), [2]);
    }

    #[test]
    fn loopback_is_suggested_only_if_the_broker_answers_there() {
        let ip = Ipv4Addr::new(10, 0, 2, 1);
        assert!(
            campaign("0.0.0.0")
                .advert(ip)
                .prefer_loopback_for_local_services
        );
        assert!(
            !campaign("10.0.2.1")
                .advert(ip)
                .prefer_loopback_for_local_services
        );
    }
}
