//! Decides who gets into a broker that has keys or a whitelist: libzmq's ZAP handler.

use std::net::IpAddr;
use std::time::Duration;

use super::report::{Report, Reporter};
use super::{Level, Refusal};
use crate::keys::{NamedKey, PublicKey};
use crate::sockets::{self, Inbox};

/// Where libzmq looks for the handler.
pub(super) const ENDPOINT: &str = "inproc://zeromq.zap.01";

pub(super) enum Order {
    /// Admit these keys from now on, and say when that holds.
    Admit(Vec<NamedKey>, crossbeam_channel::Sender<()>),
    Stop,
}

/// Who may come in.
#[derive(Debug)]
pub(super) struct Policy {
    /// Without encryption there are none to ask for.
    pub keys: Option<Vec<NamedKey>>,
    /// The tcp peers that are allowed; all if empty.
    pub whitelist: Vec<IpAddr>,
}

pub(super) struct Gate {
    pub socket: zmq::Socket,
    pub inbox: Inbox<Order>,
    pub policy: Policy,
    pub verbose: bool,
    pub reporter: Reporter,
}

impl Policy {
    /// `host` is absent over ipc, where the folder's permissions stand in for the whitelist.
    fn decide(
        &self,
        host: Option<IpAddr>,
        key: Option<PublicKey>,
    ) -> Result<Option<&NamedKey>, Refusal> {
        if host.is_some_and(|ip| !self.whitelist.is_empty() && !self.whitelist.contains(&ip)) {
            return Err(Refusal::new(host, "Address not allowed"));
        }
        let Some(keys) = &self.keys else {
            return Ok(None);
        };
        let known = keys.iter().find(|named| Some(named.key) == key);
        known.map(Some).ok_or_else(|| Refusal {
            unknown_key: key,
            ..Refusal::new(host, "Unknown client key")
        })
    }
}

impl Gate {
    pub(super) fn run(mut self) -> zmq::Result<()> {
        let mut request: Vec<zmq::Message> = Vec::new();
        loop {
            let mut items = [&self.socket, &self.inbox.bell].map(|s| s.as_poll_item(zmq::POLLIN));
            sockets::poll(&mut items, Duration::MAX)?;
            for order in self.inbox.take() {
                match order {
                    Order::Admit(keys, done) => {
                        self.policy.keys = Some(keys);
                        let _ = done.send(());
                    }
                    Order::Stop => return Ok(()),
                }
            }
            if sockets::receive(&self.socket, &mut request)? {
                let reply: Vec<zmq::Message> = self.answer(&request);
                sockets::send(&mut self.socket, reply)?;
            }
        }
    }

    /// A request is version, number, domain, address, identity, mechanism and key (RFC 27).
    fn answer(&self, request: &[zmq::Message]) -> Vec<zmq::Message> {
        let frame = |index: usize| request.get(index).map_or(&[][..], |frame| frame);
        let address = String::from_utf8_lossy(frame(3));
        // A link-local IPv6 address carries its interface, and must not pass for an ipc peer.
        let host: Option<IpAddr> = address.split('%').next().and_then(|ip| ip.parse().ok());
        let host: Option<IpAddr> = host.map(|ip| ip.to_canonical());
        let key: Option<PublicKey> = frame(6).try_into().ok().map(PublicKey);
        let place: String = host.map_or("ipc".to_owned(), |ip| ip.to_string());
        let (code, text, user): (&str, String, String) = match self.policy.decide(host, key) {
            Ok(None) => {
                self.tell(format!("ZAP: granted NULL from {place}"));
                ("200", "OK".to_owned(), String::new())
            }
            Ok(Some(named)) => {
                self.tell(format!(
                    "ZAP: granted CURVE from {place} (key {})",
                    named.name
                ));
                ("200", "OK".to_owned(), named.key.to_string())
            }
            Err(refusal) => {
                let reason: String = refusal.reason.clone();
                let mechanism = String::from_utf8_lossy(frame(5));
                self.tell(format!("ZAP: DENIED {mechanism} from {place}: {reason}"));
                self.reporter.send(Report::Refused(refusal));
                ("400", reason, String::new())
            }
        };
        let frames: [&[u8]; 6] = [
            b"1.0",
            frame(1),
            code.as_bytes(),
            text.as_bytes(),
            user.as_bytes(),
            b"",
        ];
        frames.map(zmq::Message::from).into()
    }

    fn tell(&self, decision: String) {
        if self.verbose {
            self.reporter.log(Level::Info, decision);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_always_needed_and_the_whitelist_only_over_tcp() {
        let (known, stranger) = (PublicKey([1; 32]), PublicKey([2; 32]));
        let (listed, other) = (IpAddr::from([10, 0, 0, 1]), IpAddr::from([10, 0, 0, 2]));
        let policy = Policy {
            keys: Some(vec![NamedKey {
                name: "pi".into(),
                key: known,
            }]),
            whitelist: vec![listed],
        };
        let cases = [
            (Some(listed), Some(known), None),
            (None, Some(known), None),
            (Some(other), Some(known), Some("Address not allowed")),
            (Some(listed), Some(stranger), Some("Unknown client key")),
            (None, None, Some("Unknown client key")),
        ];
        for (host, key, reason) in cases {
            assert_eq!(
                policy
                    .decide(host, key)
                    .err()
                    .map(|refusal| refusal.reason)
                    .as_deref(),
                reason
            );
        }
    }
}
