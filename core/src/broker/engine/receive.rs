//! Reading from a peer. An unencrypted publisher's messages are found in place, and all else goes
//! through the codec.

use bytes::Bytes;

use super::buffer::{Buffer, READ_BYTES};
use super::scan::{Excess, Limits, MAX_COMMAND_BYTES, Scanned};
use super::{Departure, Engine, Links, PeerId};
use crate::broker::{Level, Refusal};
use crate::keys::PublicKey;
use crate::settings::Role;
use crate::zmtp::codec::{BOX_BYTES, Event, Fault, GREETING_BYTES, VERSION_BYTES};
use crate::zmtp::frame::{self, Header};

/// For a subscription, and for a request for the settings.
const MAX_CONTROL_BYTES: usize = 16 << 20;
/// A frame of up to this size may be a heartbeat, which leaves nothing in the codec.
const HEARTBEAT_BYTES: usize = 32 + BOX_BYTES;

impl<L: Links> Engine<L> {
    /// Reads once, and returns whether there may be more.
    pub(super) fn read(&mut self, id: PeerId) -> Result<bool, Departure> {
        if !self.claim_intake(id) {
            return Ok(false);
        }
        // A codec that is away asks for another read when it returns.
        let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.codec.is_some()) else {
            return Ok(false);
        };
        let mut buffer = self.pool.resume(std::mem::take(&mut peer.input.kept));
        let filled = buffer.bytes().len();
        let received = self
            .links
            .read(id, buffer.room(peer.input.unfinished))
            .ok_or(Departure::Left)?;
        buffer.set_filled(filled + received.bytes);
        if received.bytes > 0 {
            peer.liveness.hear(self.now.uptime);
        }
        if self.is_scanned_in_place(id) {
            self.scan(id, buffer)?
        } else {
            self.decode(id, buffer)?
        }
        Ok(received.has_more)
    }

    /// The largest message of a peer in that role.
    pub(super) fn limits_of(&self, role: Role) -> Limits {
        let limits = self.setup.limits;
        match role {
            Role::Publisher => limits,
            Role::Subscriber | Role::Settings => Limits {
                message: limits.message.min(MAX_CONTROL_BYTES),
                ..limits
            },
        }
    }

    fn is_scanned_in_place(&self, id: PeerId) -> bool {
        self.peers
            .get(&id)
            .is_some_and(|it| it.role == Role::Publisher && it.is_ready && it.unsealed.is_none())
    }

    fn scan(&mut self, id: PeerId, mut buffer: Buffer) -> Result<(), Departure> {
        let Some(peer) = self.peers.get_mut(&id) else {
            return Ok(());
        };
        let mut found = std::mem::take(&mut self.scanned);
        let outcome = peer
            .input
            .scanner
            .scan(buffer.bytes_mut(), &self.setup.limits, &mut found);
        buffer.set_filled(found.filled);
        peer.input.unfinished = found.unfinished;
        if found.complete == 0 {
            peer.input.kept = self.pool.suspend(buffer);
        } else {
            peer.input.kept = self.pool.keep(&buffer.bytes()[found.complete..]);
            buffer.set_filled(found.complete);
            self.release_intake(id);
            self.on_messages(Some(id), buffer, &found.spans);
        }
        let commands = Bytes::from(std::mem::take(&mut found.commands));
        self.scanned = found;
        self.decode_frames(id, commands, &mut Vec::new())?;
        outcome.map_err(|excess| self.too_large(Role::Publisher, excess))
    }

    fn decode(&mut self, id: PeerId, mut rest: Buffer) -> Result<(), Departure> {
        let mut published = Vec::new();
        let outcome = self.decode_whole_frames(id, &mut rest, &mut published);
        // The messages before a fault are good.
        if !published.is_empty() {
            let spans = Scanned::of(&mut published).spans;
            self.on_messages(Some(id), published.into(), &spans);
        }
        outcome?;
        if self.is_scanned_in_place(id) {
            return self.scan(id, rest);
        }
        if let Some(peer) = self.peers.get_mut(&id) {
            let unfinished = match peer.greeting_left {
                0 => Header::parse(rest.bytes()),
                _ => None,
            };
            peer.input.unfinished =
                unfinished.map(|header| (header, header.total() - rest.bytes().len()));
            peer.input.kept = rest;
        }
        Ok(())
    }

    /// Leaves in `buffer` what the codec cannot take yet.
    fn decode_whole_frames(
        &mut self,
        id: PeerId,
        buffer: &mut Buffer,
        published: &mut Vec<u8>,
    ) -> Result<(), Departure> {
        while !self.is_scanned_in_place(id) {
            let length = self.decodable(id, buffer.bytes())?;
            if length == 0 {
                break;
            }
            let rest = self.pool.keep(&buffer.bytes()[length..]);
            let mut frames = std::mem::replace(buffer, rest);
            frames.set_filled(length);
            // A large frame is not copied, and is freed as soon as it is decrypted.
            let frames = if length > READ_BYTES {
                Bytes::from_owner(frames)
            } else {
                Bytes::copy_from_slice(frames.bytes())
            };
            self.decode_frames(id, frames, published)?;
        }
        *buffer = self.pool.suspend(std::mem::take(buffer));
        Ok(())
    }

    /// How many of the first bytes the codec can take now. In the handshake that is one frame, so
    /// that nothing is left inside the codec when the scan takes over.
    fn decodable(&self, id: PeerId, bytes: &[u8]) -> Result<usize, Departure> {
        let Some(peer) = self.peers.get(&id) else {
            return Ok(0);
        };
        if peer.greeting_left > 0 {
            return Ok(bytes.len().min(peer.greeting_left));
        }
        let limits = self.limits_of(peer.role);
        let mut length = 0;
        while let Some(header) = Header::parse(&bytes[length..]) {
            let sealed = if peer.unsealed.is_some() {
                BOX_BYTES
            } else {
                0
            };
            let opened = Header {
                size: header.size.saturating_sub(sealed),
                ..header
            };
            let checked = match header.size {
                ..=MAX_COMMAND_BYTES if !peer.is_ready => Ok(()),
                _ if !peer.is_ready => Err(Excess::Command),
                _ => limits.check(opened, 0),
            };
            match checked {
                // The frames before it are still taken.
                Err(excess) if length == 0 => return Err(self.too_large(peer.role, excess)),
                Ok(())
                    if length + header.total() <= bytes.len() && (peer.is_ready || length == 0) =>
                {
                    length += header.total()
                }
                _ => break,
            }
        }
        Ok(length)
    }

    /// A publisher's messages are added to `published`, as they would be on a plain wire.
    fn decode_frames(
        &mut self,
        id: PeerId,
        mut rest: Bytes,
        published: &mut Vec<u8>,
    ) -> Result<(), Departure> {
        while !rest.is_empty()
            && let Some(peer) = self.peers.get_mut(&id)
            && let Some(codec) = &mut peer.codec
        {
            let length = match Header::parse(&rest) {
                Some(header) if peer.greeting_left == 0 => header.total(),
                _ => rest.len(),
            };
            peer.greeting_left = peer.greeting_left.saturating_sub(length);
            if length > HEARTBEAT_BYTES {
                peer.input.in_codec += length;
            }
            let role = peer.role;
            let fed = codec.feed(rest.split_to(length));
            if GREETING_BYTES - peer.greeting_left > VERSION_BYTES {
                self.send_withheld(id);
            }
            self.take_codec_output(id);
            fed.map_err(|fault| self.departure_for(id, fault))?;
            while let Some(event) = self
                .peers
                .get_mut(&id)
                .and_then(|peer| peer.codec.as_mut()?.next_event())
            {
                if let Some(peer) = self.peers.get_mut(&id)
                    && std::mem::take(&mut peer.input.in_codec) > 0
                {
                    self.release_intake(id);
                }
                match event {
                    Event::Applying(key) => self.admit(id, key)?,
                    Event::Ready { reads_marks } => self.on_ready(id, reads_marks),
                    Event::OtherCommand => {}
                    Event::Subscription { is_on, prefix } => {
                        self.on_subscription(id, is_on, &prefix)?
                    }
                    Event::Message(frames) if role == Role::Publisher => {
                        published.reserve(frames.wire_bytes());
                        frame::put_message(published, frames.iter())
                    }
                    Event::Message(frames) if role == Role::Subscriber => {
                        for (is_on, prefix) in frames.subscriptions() {
                            self.on_subscription(id, is_on, prefix)?;
                        }
                    }
                    Event::Message(frames) => self.on_request(id, &frames)?,
                }
            }
        }
        Ok(())
    }

    fn admit(&mut self, id: PeerId, key: Option<PublicKey>) -> Result<(), Departure> {
        let Some(peer) = self.peers.get_mut(&id) else {
            return Ok(());
        };
        let host = peer.address.map(|address| address.ip());
        let decision = self.setup.authenticator.decide(host, key);
        if self.setup.logs_admissions
            && (key.is_some() || !self.setup.authenticator.whitelist.is_empty())
        {
            let mechanism = if key.is_some() { "CURVE" } else { "NULL" };
            let place = host.map_or("ipc".to_owned(), |ip| ip.to_string());
            self.reporter.log(
                Level::Info,
                match decision {
                    Ok(Some(name)) => format!("ZAP: granted {mechanism} from {place} (key {name})"),
                    Ok(None) => format!("ZAP: granted {mechanism} from {place}"),
                    Err(denial) => {
                        format!("ZAP: DENIED {mechanism} from {place}: {}", denial.reason())
                    }
                },
            );
        }
        peer.key = key;
        peer.key_name = decision.ok().flatten().map(str::to_owned);
        let decision = decision.map(drop);
        let answered = peer
            .codec
            .as_mut()
            .map_or(Ok(()), |codec| codec.admit(decision.is_ok()));
        // libzmq leaves without naming its kind of socket if it first reads that ours does not fit.
        if let Some(codec) = &mut peer.codec
            && codec.takes_commands()
            && decision.is_ok()
            && key.is_none()
        {
            peer.withheld.extend(codec.take_output().concat());
        }
        self.take_codec_output(id);
        decision.map_err(|denial| {
            Departure::Refused(Refusal::denied(host, denial, key, self.now.unix))
        })?;
        answered.map_err(|fault| self.departure_for(id, fault))
    }

    fn on_ready(&mut self, id: PeerId, reads_marks: bool) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return;
        };
        peer.is_ready = true;
        peer.reads_marks = reads_marks;
        peer.takes_commands = peer
            .codec
            .as_ref()
            .is_some_and(|codec| codec.takes_commands());
        self.reports.peers_have_changed = true;
        if peer.role == Role::Publisher {
            self.greet_publisher(id);
        }
        self.write_later(id);
    }

    fn departure_for(&self, id: PeerId, fault: Fault) -> Departure {
        let Some(peer) = self.peers.get(&id) else {
            return Departure::Left;
        };
        let reason = match fault {
            Fault::TooLarge => return self.too_large(peer.role, Excess::Message),
            Fault::Other(text) if peer.is_ready => {
                return Departure::Dropped(format!("it broke the protocol ({text})"));
            }
            Fault::OtherMechanism if peer.unsealed.is_some() => "It does not use encryption",
            Fault::OtherMechanism => "It uses encryption, and this broker does not",
            Fault::OtherServerKey => "It has another broker's public key",
            Fault::OtherSocketType(kind) => {
                let host = peer.address.map(|it| it.ip());
                return Departure::Refused(Refusal::at_wrong_port(
                    host,
                    peer.role,
                    kind,
                    self.now.unix,
                ));
            }
            Fault::Unknown | Fault::Other(_) => {
                "It does not speak ZMTP 3, the protocol of ZeroMQ 4"
            }
        };
        Departure::Refused(Refusal::new(
            peer.address.map(|it| it.ip()),
            reason,
            self.now.unix,
        ))
    }

    fn too_large(&self, role: Role, excess: Excess) -> Departure {
        let Limits { frame, message } = self.limits_of(role);
        let key = if message == self.setup.limits.message {
            " (max_message_mib)"
        } else {
            ""
        };
        Departure::Dropped(match excess {
            Excess::Frame => format!("it sent a frame of more than {frame} bytes (max_msg_size)"),
            Excess::Message => format!("it sent a message of more than {} MiB{key}", message >> 20),
            Excess::Command => format!(
                "it sent a command of more than {} KiB",
                MAX_COMMAND_BYTES >> 10
            ),
        })
    }
}
