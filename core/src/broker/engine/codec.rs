//! Greetings, handshakes, commands and CURVE. No other module names the library that does them.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use omq_proto::proto::{self, Command, Connection, ConnectionConfig, SocketType, command};
use omq_proto::{
    AuthenticationResult, Authenticator, CurveKeypair, CurvePublicKey, CurveSecretKey,
    CurveServerOptions, Error, MechanismSetup, Message,
};

use super::frame::{self, COMMAND};
use crate::keys::{KeyPair, PublicKey};
use crate::settings::Role;

pub(super) const GREETING_BYTES: usize = 64;
/// The signature and the major version. The rest of a greeting names the mechanism.
pub(super) const VERSION_BYTES: usize = 11;
/// What encryption adds to a frame.
pub(super) const BOX_BYTES: usize = 33;

/// The protocol's state for one peer.
pub(super) struct Codec(Box<Connection>);

pub(super) enum Event {
    /// The peer has shown this key, or none, and waits for [`Codec::admit`].
    Applying(Option<PublicKey>),
    Ready,
    Subscription {
        is_on: bool,
        prefix: Bytes,
    },
    Message(Frames),
}

pub(super) struct Frames(Message);

/// Why a peer cannot go on.
#[derive(Debug, PartialEq)]
pub(super) enum Fault {
    /// It does not speak ZMTP 3.
    Unknown,
    /// One side encrypts and the other does not.
    OtherMechanism,
    OtherServerKey,
    OtherSocketType,
    TooLarge,
    Other(String),
}

impl Codec {
    /// `max_message` bounds what it holds of an unfinished message.
    pub(super) fn new(role: Role, keys: Option<&KeyPair>, max_message: usize) -> Self {
        let kind = match role {
            Role::Publisher => SocketType::XSub,
            Role::Subscriber => SocketType::XPub,
            Role::Settings => SocketType::Router,
        };
        // The decision is deferred to `admit`, so this one is never asked.
        let authenticator = Authenticator::new(|_| false);
        let mechanism = match keys {
            Some(KeyPair { secret, public }) => {
                let mut options = CurveServerOptions::new();
                options.authenticator = Some(authenticator);
                let (public, secret) = (
                    CurvePublicKey::from_bytes(public.0),
                    CurveSecretKey::from_bytes(*secret),
                );
                MechanismSetup::CurveServer {
                    our_keypair: CurveKeypair { public, secret },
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

    /// Takes a part of the greeting, or whole frames.
    pub(super) fn feed(&mut self, bytes: Bytes) -> Result<(), Fault> {
        Ok(self.0.handle_input(bytes)?)
    }

    pub(super) fn next_event(&mut self) -> Option<Event> {
        if let Some(message) = self.0.poll_message() {
            return Some(Event::Message(Frames(message)));
        }
        while let Some(event) = self.0.poll_event() {
            return Some(match event {
                proto::Event::HandshakeSucceeded { .. } => Event::Ready,
                proto::Event::Message(message) => Event::Message(Frames(message)),
                proto::Event::Command(Command::Subscribe(prefix)) => Event::Subscription {
                    is_on: true,
                    prefix,
                },
                proto::Event::Command(Command::Cancel(prefix)) => Event::Subscription {
                    is_on: false,
                    prefix,
                },
                proto::Event::Command(_) => continue,
            });
        }
        let request = self.0.take_authentication_request()?;
        let peer = request.peer();
        Some(Event::Applying(
            (peer.mechanism == proto::MechanismName::CURVE).then_some(PublicKey(peer.public_key)),
        ))
    }

    pub(super) fn admit(&mut self, is_admitted: bool) -> Result<(), Fault> {
        let result = if is_admitted {
            AuthenticationResult::allow()
        } else {
            AuthenticationResult::deny()
        };
        Ok(self.0.complete_authentication(result)?)
    }

    /// ZMTP 3.0 has no commands after the handshake, and a board takes one for a topic.
    pub(super) fn takes_commands(&self) -> bool {
        self.0.peer_minor() > 0
    }

    /// How long the peer has asked us to wait for its next sign of life.
    pub(super) fn time_to_live(&self) -> Option<Duration> {
        self.0.peer_heartbeat_ttl()
    }

    /// Encrypts a message, or a command's body, for [`Codec::take_output`].
    pub(super) fn seal(&mut self, is_command: bool, frames: Vec<Bytes>) -> Result<(), Fault> {
        match frames.first() {
            Some(body) if is_command => Ok(self.0.send_command(&command::decode(body.clone())?)?),
            _ => Ok(self.0.send_message(&Message::multipart(frames))?),
        }
    }

    pub(super) fn output_bytes(&self) -> usize {
        self.0.pending_transmit_size()
    }

    /// What it has for the peer, ready for the wire.
    pub(super) fn take_output(&mut self) -> Vec<Bytes> {
        if !self.0.has_pending_transmit() {
            return Vec::new();
        }
        let chunks = self.0.clone_transmit_chunks();
        self.0.advance_transmit(self.0.pending_transmit_size());
        chunks
    }
}

impl Frames {
    pub(super) fn iter(&self) -> impl Iterator<Item = &[u8]> {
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
                Self::OtherSocketType
            }
            other => Self::Other(other.to_string()),
        }
    }
}

pub(super) fn put_subscription(out: &mut Vec<u8>, is_on: bool, prefix: &[u8], as_command: bool) {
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

pub(super) fn put_ping(out: &mut Vec<u8>, time_to_live: Duration) {
    let ttl_deciseconds = (time_to_live.as_millis() / 100)
        .try_into()
        .unwrap_or(u16::MAX);
    put_command(
        out,
        &Command::Ping {
            ttl_deciseconds,
            context: Bytes::new(),
        },
    );
}

fn put_command(out: &mut Vec<u8>, command: &Command) {
    let mut body = BytesMut::new();
    command::encode(command, &mut body);
    frame::put_frame(out, COMMAND, &body);
}
