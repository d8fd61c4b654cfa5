//! Greetings, handshakes, commands and CURVE. No other module names the library that does them.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use omq_proto::proto::{self, Command, Connection, ConnectionConfig, command};
use omq_proto::{
    AuthenticationResult, Authenticator, CurveKeypair, CurvePublicKey, CurveSecretKey,
    CurveServerOptions, Error, MechanismSetup, Message,
};

pub(crate) use omq_proto::proto::SocketType as SocketKind;

use super::frame::{self, COMMAND, MAX_HEADER_BYTES};
use crate::keys::{Credentials, KeyPair, PublicKey};

pub(crate) const GREETING_BYTES: usize = 64;
/// The signature and the major version. The rest of a greeting names the mechanism.
pub(crate) const VERSION_BYTES: usize = 11;
/// What encryption adds to a frame.
pub(crate) const BOX_BYTES: usize = 33;
/// A publisher with this identity is sent the broker's own subscriptions after the mark below.
const READS_MARKS: &[u8] = b"mads-studio uplink";
pub(crate) const OWN_PREFIX_MARK: &[u8] = b"\0broker:";
/// It is also sent this as a subscription, for as long as the broker is paused.
pub(crate) const PAUSE_MARK: &[u8] = b"\0paused";

/// The protocol's state for one peer.
pub(crate) struct Codec(Box<Connection>);

pub(crate) enum Event {
    /// The peer has shown this key, or none, and waits for [`Codec::admit`].
    Applying(Option<PublicKey>),
    Ready {
        /// See [`OWN_PREFIX_MARK`].
        reads_marks: bool,
    },
    Subscription {
        is_on: bool,
        prefix: Bytes,
    },
    Message(Frames),
    /// One that we have no use for. PING and PONG give no event.
    OtherCommand,
}

pub(crate) struct Frames(Message);

/// Why a peer cannot go on.
#[derive(Debug, PartialEq)]
pub(crate) enum Fault {
    /// It does not speak ZMTP 3.
    Unknown,
    /// One side encrypts and the other does not.
    OtherMechanism,
    OtherServerKey,
    /// With its kind, such as `PUB`.
    OtherSocketType(String),
    TooLarge,
    Other(String),
}

impl Codec {
    /// `max_message` bounds what it holds of an unfinished message.
    pub(crate) fn server(kind: SocketKind, keys: Option<&KeyPair>, max_message: usize) -> Self {
        // The decision is deferred to `admit`, so this one is never asked.
        let authenticator = Authenticator::new(|_| false);
        let mechanism = match keys {
            Some(pair) => {
                let mut options = CurveServerOptions::new();
                options.authenticator = Some(authenticator);
                MechanismSetup::CurveServer {
                    our_keypair: curve_pair(pair),
                    options,
                }
            }
            None => MechanismSetup::NullServer { authenticator },
        };
        let config = ConnectionConfig::new(proto::Role::Server, kind).mechanism(mechanism);
        Self(Box::new(Connection::new(
            config
                .defer_authentication(true)
                .max_message_size(max_message),
        )))
    }

    /// The other end: a publisher that connects to a broker.
    pub(crate) fn publisher(credentials: Option<&Credentials>) -> Self {
        let mechanism = match credentials {
            Some(Credentials { own, broker }) => MechanismSetup::CurveClient {
                our_keypair: curve_pair(own),
                server_public: CurvePublicKey::from_bytes(broker.0),
            },
            None => MechanismSetup::Null,
        };
        let config = ConnectionConfig::new(proto::Role::Client, SocketKind::Pub)
            .identity(Bytes::from_static(READS_MARKS));
        Self(Box::new(Connection::new(config.mechanism(mechanism))))
    }

    /// Takes a part of the greeting, or whole frames.
    pub(crate) fn feed(&mut self, bytes: Bytes) -> Result<(), Fault> {
        Ok(self.0.handle_input(bytes)?)
    }

    pub(crate) fn next_event(&mut self) -> Option<Event> {
        if let Some(message) = self.0.poll_message() {
            return Some(Event::Message(Frames(message)));
        }
        if let Some(event) = self.0.poll_event() {
            return Some(match event {
                proto::Event::HandshakeSucceeded {
                    peer_properties, ..
                } => Event::Ready {
                    reads_marks: peer_properties.identity.as_deref() == Some(READS_MARKS),
                },
                proto::Event::Message(message) => Event::Message(Frames(message)),
                proto::Event::Command(Command::Subscribe(prefix)) => Event::Subscription {
                    is_on: true,
                    prefix,
                },
                proto::Event::Command(Command::Cancel(prefix)) => Event::Subscription {
                    is_on: false,
                    prefix,
                },
                proto::Event::Command(_) => Event::OtherCommand,
            });
        }
        let request = self.0.take_authentication_request()?;
        let peer = request.peer();
        Some(Event::Applying(
            (peer.mechanism == proto::MechanismName::CURVE).then_some(PublicKey(peer.public_key)),
        ))
    }

    pub(crate) fn admit(&mut self, is_admitted: bool) -> Result<(), Fault> {
        let result = if is_admitted {
            AuthenticationResult::allow()
        } else {
            AuthenticationResult::deny()
        };
        Ok(self.0.complete_authentication(result)?)
    }

    /// ZMTP 3.0 has no commands after the handshake, and a board takes one for a topic.
    pub(crate) fn takes_commands(&self) -> bool {
        self.0.peer_minor() > 0
    }

    /// How long the peer has asked us to wait for its next sign of life.
    pub(crate) fn time_to_live(&self) -> Option<Duration> {
        self.0.peer_heartbeat_ttl()
    }

    /// Encrypts a message, or a command's body, for [`Codec::take_output`].
    pub(crate) fn seal(&mut self, is_command: bool, frames: Vec<Bytes>) -> Result<(), Fault> {
        match frames.first() {
            Some(body) if is_command => Ok(self.0.send_command(&command::decode(body.clone())?)?),
            _ => Ok(self.0.send_message(&Message::multipart(frames))?),
        }
    }

    /// Asks for a PONG, after all that was sealed before.
    pub(crate) fn ping(&mut self) -> Result<(), Fault> {
        Ok(self.0.send_command(&ping(Duration::ZERO))?)
    }

    pub(crate) fn output_bytes(&self) -> usize {
        self.0.pending_transmit_size()
    }

    /// What it has for the peer, ready for the wire.
    pub(crate) fn take_output(&mut self) -> Vec<Bytes> {
        if !self.0.has_pending_transmit() {
            return Vec::new();
        }
        let chunks = self.0.clone_transmit_chunks();
        self.0.advance_transmit(self.0.pending_transmit_size());
        chunks
    }
}

impl Frames {
    /// ZMTP 3.0 subscribes by a frame that begins with 1, and cancels by one that begins with 0.
    pub(crate) fn subscriptions(&self) -> impl Iterator<Item = (bool, &[u8])> {
        self.iter().filter_map(|frame| match frame.split_first()? {
            (&kind @ (0 | 1), prefix) => Some((kind == 1, prefix)),
            _ => None,
        })
    }

    /// The most that they take on a plain wire.
    pub(crate) fn wire_bytes(&self) -> usize {
        self.iter().map(|it| MAX_HEADER_BYTES + it.len()).sum()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.0.len()).filter_map(|index| self.0.part_slice(index))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::UnsupportedZmtpVersion { .. } => Self::Unknown,
            Error::MessageTooLarge { .. } => Self::TooLarge,
            Error::HandshakeFailed(text) if text.starts_with("mechanism mismatch") => {
                Self::OtherMechanism
            }
            Error::HandshakeFailed(text) if text.starts_with("CURVE HELLO signature") => {
                Self::OtherServerKey
            }
            Error::HandshakeFailed(text) if text.starts_with("incompatible socket") => {
                let kind = text.rsplit('=').next().unwrap_or_default();
                Self::OtherSocketType(kind.to_uppercase())
            }
            other => Self::Other(other.to_string()),
        }
    }
}

pub(crate) fn put_subscription(out: &mut Vec<u8>, is_on: bool, prefix: &[u8], as_command: bool) {
    if as_command {
        let prefix = Bytes::copy_from_slice(prefix);
        put_command(
            out,
            &if is_on {
                Command::Subscribe(prefix)
            } else {
                Command::Cancel(prefix)
            },
        );
    } else {
        frame::put_frame(out, 0, &[&[u8::from(is_on)], prefix].concat());
    }
}

pub(crate) fn put_ping(out: &mut Vec<u8>, time_to_live: Duration) {
    put_command(out, &ping(time_to_live));
}

fn ping(time_to_live: Duration) -> Command {
    let deciseconds = time_to_live.as_millis() / 100;
    Command::Ping {
        ttl_deciseconds: deciseconds.try_into().unwrap_or(u16::MAX),
        context: Bytes::new(),
    }
}

fn curve_pair(pair: &KeyPair) -> CurveKeypair {
    CurveKeypair {
        public: CurvePublicKey::from_bytes(pair.public.0),
        secret: CurveSecretKey::from_bytes(pair.secret),
    }
}

fn put_command(out: &mut Vec<u8>, command: &Command) {
    let mut body = BytesMut::new();
    command::encode(command, &mut body);
    frame::put_frame(out, COMMAND, &body);
}
