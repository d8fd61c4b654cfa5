//! Writing to a peer. With encryption, frames are sealed only as its socket takes them, so a
//! stalled peer holds no copy of its own.

use std::collections::VecDeque;

use bytes::Bytes;

use super::connection::Connection;
use super::queue::Queue;
use super::{Departure, Engine, Links, PeerId};
use crate::broker::Count;
use crate::zmtp::codec::{Codec, Fault, VERSION_BYTES};

/// The most pieces in one write. No system takes fewer.
pub(super) const MAX_SLICES: usize = 512;
/// After this much, the other peers get their turn.
const TURN_BYTES: usize = 1 << 20;
const SEALED_AT_ONCE_BYTES: usize = 128 << 10;
/// A message this large is sealed on another thread. One frame is one box, so it cannot be split.
const LARGE_BYTES: usize = 1 << 20;
/// A peer that takes nothing of a large message for this long gives way to one that waits.
const STALLED_SECONDS: f64 = 3.0;

/// The encryption of a large message. It has the peer's codec until it is done.
pub(crate) struct Sealing {
    peer: PeerId,
    codec: Codec,
    frames: Vec<Bytes>,
    outcome: Result<(), Fault>,
}

/// Who has a large sealed message on its way, with its size, and who waits to.
#[derive(Default)]
pub(super) struct LargeMessages {
    holders: Vec<(PeerId, usize)>,
    waiting: VecDeque<PeerId>,
}

impl Sealing {
    pub(crate) fn run(mut self) -> Self {
        self.outcome = self.codec.seal(false, std::mem::take(&mut self.frames));
        self
    }
}

impl LargeMessages {
    /// The sealed copies have a bound of their own, but one can always be on its way.
    fn has_room_for(&self, size: usize, bound: usize) -> bool {
        let held: usize = self.holders.iter().map(|(_, size)| size).sum();
        self.holders.is_empty() || held + size <= bound
    }
}

impl<L: Links> Engine<L> {
    /// It is written to at the end of this turn.
    pub(super) fn write_later(&mut self, id: PeerId) {
        if let Some(peer) = self.peers.get_mut(&id)
            && !peer.is_blocked
            && !std::mem::replace(&mut peer.awaits_write, true)
        {
            self.writable.push_back(id);
        }
    }

    /// libzmq leaves as soon as it reads of another mechanism than its own. So ours is named only
    /// after it has named its own, and the log can say why it left.
    pub(super) fn begin_greeting(&mut self, id: PeerId) {
        if let Some(peer) = self.peers.get_mut(&id)
            && let Some(codec) = &mut peer.codec
        {
            let mut first = codec.take_output().concat();
            peer.withheld = first.split_off(VERSION_BYTES);
            peer.wire.copy(&first, 0, self.now.uptime);
            self.write_later(id);
        }
    }

    pub(super) fn send_withheld(&mut self, id: PeerId) {
        if let Some(peer) = self
            .peers
            .get_mut(&id)
            .filter(|peer| !peer.withheld.is_empty())
        {
            peer.wire
                .copy(&std::mem::take(&mut peer.withheld), 0, self.now.uptime);
            self.write_later(id);
        }
    }

    /// Queues what the codec has to say: a part of the handshake, or the answer to a PING.
    pub(super) fn take_codec_output(&mut self, id: PeerId) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return;
        };
        // A peer that reads nothing does not need its answers, and encrypted ones may be skipped.
        let is_wanted = !peer.is_blocked || !peer.is_ready;
        let output = peer
            .codec
            .as_mut()
            .map(Codec::take_output)
            .unwrap_or_default();
        if is_wanted && !output.is_empty() {
            for chunk in output {
                peer.wire.add(chunk, 0, self.now.uptime);
            }
            self.write_later(id);
        }
    }

    /// Writes for one turn, and returns whether there is more that its socket might take.
    pub(super) fn write(&mut self, id: PeerId) -> Result<bool, Departure> {
        let mut sent = 0;
        while sent < TURN_BYTES {
            if let Some(peer) = self.peers.get_mut(&id)
                && peer.wire.is_empty()
            {
                let outbox = peer.unsealed.as_mut().unwrap_or(&mut peer.wire);
                if outbox.is_empty() {
                    self.backlog.take(id, &mut peer.cursor, outbox);
                }
                self.seal(id).map_err(|fault| {
                    Departure::Dropped(format!("encrypting failed ({fault:?})"))
                })?;
            }
            let Some(peer) = self.peers.get_mut(&id).filter(|peer| !peer.is_blocked) else {
                return Ok(false);
            };
            if peer.wire.is_empty() {
                if peer.queued_bytes() == 0 {
                    peer.unread_replies = Count::default();
                    if peer.exchange.is_last && !peer.exchange.awaits_reply && peer.codec.is_some()
                    {
                        return Err(Departure::Closed);
                    }
                }
                return Ok(false);
            }
            let slices = peer.wire.slices(MAX_SLICES);
            let written = self.links.write(id, &slices);
            peer.is_blocked = written < slices.iter().map(|slice| slice.len()).sum();
            peer.wire.advance(written);
            sent += written;
        }
        Ok(true)
    }

    pub(super) fn on_sealed(
        &mut self,
        Sealing {
            peer: id,
            mut codec,
            outcome,
            ..
        }: Sealing,
    ) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return self.release_large(id);
        };
        let mut output = codec.take_output().into_iter().peekable();
        while let Some(chunk) = output.next() {
            peer.wire
                .add(chunk, u64::from(output.peek().is_none()), self.now.uptime);
        }
        peer.codec = Some(codec);
        peer.liveness.drained_at = self.now.uptime;
        match outcome {
            Ok(()) => {
                self.write_later(id);
                self.on_readable(id);
            }
            Err(fault) => self.close(
                id,
                Departure::Dropped(format!("encrypting failed ({fault:?})")),
            ),
        }
    }

    /// Lets the next in line go on, once a peer's large message has gone.
    pub(super) fn release_large(&mut self, id: PeerId) {
        if let Some(place) = self
            .large
            .holders
            .iter()
            .position(|(holder, _)| *holder == id)
        {
            self.large.holders.swap_remove(place);
            for waiting in std::mem::take(&mut self.large.waiting) {
                self.write_later(waiting);
            }
        }
    }

    pub(super) fn shed_stalled_holders(&mut self) {
        self.large.waiting.retain(|id| self.peers.contains_key(id));
        let is_stalled = |peer: &Connection| {
            peer.is_blocked
                && peer.codec.is_some()
                && self.now.uptime - peer.liveness.drained_at > STALLED_SECONDS
        };
        let stalled = self
            .large
            .holders
            .iter()
            .find(|(id, _)| self.peers.get(id).is_some_and(|it| is_stalled(it)));
        if let Some(&(id, _)) = stalled
            && !self.large.waiting.is_empty()
        {
            let reason = "it has stopped reading a large encrypted message, and others are waiting for theirs";
            self.close(id, Departure::Dropped(reason.into()));
        }
    }

    /// Fills an empty wire queue from the frames that wait to be sealed.
    fn seal(&mut self, id: PeerId) -> Result<(), Fault> {
        if self
            .peers
            .get(&id)
            .is_none_or(|peer| peer.unsealed.is_none() || peer.codec.is_none())
        {
            return Ok(());
        }
        self.release_large(id);
        let Some(Connection {
            codec: slot,
            unsealed: Some(unsealed),
            wire,
            ..
        }) = self.peers.get_mut(&id).map(Box::as_mut)
        else {
            return Ok(());
        };
        let (Some(since), Some(codec)) = (unsealed.since(), slot.as_mut()) else {
            return Ok(());
        };
        let mut messages = 0;
        while !unsealed.is_empty()
            && codec.output_bytes() < SEALED_AT_ONCE_BYTES
            && unsealed.next_message_size() < LARGE_BYTES
        {
            let (is_command, frames) = take_message(unsealed);
            messages += u64::from(!is_command);
            codec.seal(is_command, frames)?;
        }
        let mut output = codec.take_output().into_iter().peekable();
        while let Some(chunk) = output.next() {
            wire.add(
                chunk,
                if output.peek().is_none() { messages } else { 0 },
                since,
            );
        }
        if wire.is_empty() && !unsealed.is_empty() {
            let size = unsealed.next_message_size();
            if let Some(codec) =
                slot.take_if(|_| self.large.has_room_for(size, self.setup.max_queue_bytes))
            {
                self.large.holders.push((id, size));
                self.links.seal(Sealing {
                    peer: id,
                    codec,
                    frames: take_message(unsealed).1,
                    outcome: Ok(()),
                });
            } else if !self.large.waiting.contains(&id) {
                self.large.waiting.push_back(id);
            }
        }
        Ok(())
    }
}

/// The bodies of the next message's frames, and whether it is a command.
fn take_message(queue: &mut Queue) -> (bool, Vec<Bytes>) {
    let mut frames = Vec::new();
    while let Some((header, body)) = queue.take_frame() {
        frames.push(body);
        if !header.has_more() {
            return (header.is_command(), frames);
        }
    }
    (false, frames)
}
