//! The engine over links in memory, with a clock that is moved by hand.

#![allow(clippy::unwrap_used, reason = "only tests and the fuzzer use it")]
#![cfg_attr(not(test), allow(dead_code, reason = "the fuzzer uses a part"))]

use std::collections::{BTreeMap, VecDeque};
use std::io::{IoSlice, Read as _};

use super::*;
use crate::zmtp::frame::{self, COMMAND};

#[derive(Default)]
pub(super) struct FakeLinks {
    pub wires: BTreeMap<PeerId, Wire>,
    pub sealings: Vec<Sealing>,
}

#[derive(Default)]
pub(super) struct Wire {
    pub inbound: VecDeque<u8>,
    pub outbound: Vec<u8>,
    /// How many more bytes it takes.
    pub room: usize,
    pub has_left: bool,
    pub is_closed: bool,
}

pub(super) struct Rig {
    pub engine: Engine<FakeLinks>,
    pub reports: tokio::sync::mpsc::Receiver<Report>,
    /// Where the next peers come from.
    pub address: Option<SocketAddr>,
}

impl Links for FakeLinks {
    fn read(&mut self, peer: PeerId, buffer: &mut [u8]) -> Option<Received> {
        let wire = self.wires.get_mut(&peer).unwrap();
        let bytes = wire.inbound.read(buffer).unwrap();
        (bytes > 0 || !wire.has_left).then_some(Received {
            bytes,
            has_more: bytes > 0,
        })
    }

    fn write(&mut self, peer: PeerId, slices: &[IoSlice<'_>]) -> usize {
        let wire = self.wires.get_mut(&peer).unwrap();
        let before = wire.outbound.len();
        for slice in slices {
            let taken = slice.len().min(wire.room);
            wire.outbound.extend_from_slice(&slice[..taken]);
            wire.room -= taken;
        }
        wire.outbound.len() - before
    }

    fn unread_bytes(&self, peer: PeerId) -> usize {
        self.wires[&peer].outbound.len()
    }

    fn close(&mut self, peer: PeerId) {
        self.wires.get_mut(&peer).unwrap().is_closed = true;
    }

    fn close_gracefully(&mut self, peer: PeerId) {
        self.close(peer);
    }

    fn seal(&mut self, job: Sealing) {
        self.sealings.push(job);
    }

    fn attach(&mut self, job: Attachment) -> Result<(), Attachment> {
        Err(job)
    }
}

impl Rig {
    pub(super) fn new(adjust: impl FnOnce(&mut Setup), tap: Option<Tap>) -> Self {
        let mut setup = Setup {
            authenticator: Authenticator::default(),
            logs_admissions: false,
            limits: Limits {
                frame: usize::MAX,
                message: 8 << 20,
            },
            max_queue_bytes: 4 << 20,
            heartbeat: None,
            has_subscription_table: false,
            editors: None,
        };
        adjust(&mut setup);
        let (reporter, reports) = Reporter::new();
        Self {
            engine: Engine::new(FakeLinks::default(), setup, tap, Arc::default(), reporter),
            reports,
            address: None,
        }
    }

    /// A peer that has said nothing yet.
    pub(super) fn accept(&mut self, role: Role) -> PeerId {
        let id = self.engine.links.wires.len() as PeerId + 1;
        self.engine.links.wires.insert(
            id,
            Wire {
                room: usize::MAX,
                ..Wire::default()
            },
        );
        self.engine.on_accept(
            id,
            Arrival {
                role,
                listener: 0,
                address: self.address,
                process: None,
            },
        );
        id
    }

    /// A peer of ZMTP 3.`minor` that has finished its handshake.
    pub(super) fn connect(&mut self, role: Role, minor: u8) -> PeerId {
        let id = self.accept(role);
        self.send(id, &handshake(role, minor));
        self.take(id);
        id
    }

    pub(super) fn subscriber(&mut self, prefix: &[u8]) -> PeerId {
        let id = self.connect(Role::Subscriber, 0);
        self.send(id, &message(&[&[&[1], prefix].concat()]));
        id
    }

    pub(super) fn send(&mut self, id: PeerId, bytes: &[u8]) {
        self.wire(id).inbound.extend(bytes);
        self.engine.on_readable(id);
        self.settle();
    }

    pub(super) fn take(&mut self, id: PeerId) -> Vec<u8> {
        std::mem::take(&mut self.wire(id).outbound)
    }

    pub(super) fn wire(&mut self, id: PeerId) -> &mut Wire {
        self.engine.links.wires.get_mut(&id).unwrap()
    }

    pub(super) fn make_room(&mut self, id: PeerId, room: usize) {
        self.wire(id).room = room;
        self.engine.on_writable(id);
        self.settle();
    }

    pub(super) fn wait(&mut self, seconds: f64) {
        let uptime = self.engine.now.uptime + seconds;
        self.engine.set_time(Now {
            unix: 1e9 + uptime,
            uptime,
        });
        self.settle();
    }

    pub(super) fn settle(&mut self) {
        while self.engine.turn() == 0.0 {}
    }
}

pub(super) fn handshake(role: Role, minor: u8) -> Vec<u8> {
    let mut bytes = [
        &[0xff, 0, 0, 0, 0, 0, 0, 0, 0, 0x7f, 3, minor][..],
        b"NULL",
        &[0; 48],
    ]
    .concat();
    let kind = [b"PUB", b"SUB", b"REQ"][role as usize];
    frame::put_frame(
        &mut bytes,
        COMMAND,
        &[&b"\x05READY\x0bSocket-Type\0\0\0\x03"[..], kind].concat(),
    );
    bytes
}

pub(super) fn message(frames: &[&[u8]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::put_message(&mut bytes, frames);
    bytes
}

/// The first byte says how the rest is split, and who sends it. A subscriber gets whole messages
/// only, the same however they were split, and no peer's bytes harm another peer.
pub(crate) fn check_stream(input: &[u8]) {
    let Some((&choice, bytes)) = input.split_first() else {
        return;
    };
    let role = Role::ALL[usize::from(choice) % 3];
    let is_greeted = choice & 0x80 == 0;
    let deliveries = [bytes.len().max(1), 1 + usize::from(choice >> 2 & 31)].map(|step| {
        let mut rig = Rig::new(
            |setup| {
                setup.limits = Limits {
                    frame: 600,
                    message: 1000,
                }
            },
            None,
        );
        let subscriber = rig.subscriber(b"");
        let publisher = rig.connect(Role::Publisher, 1);
        let peer = if is_greeted {
            rig.connect(role, 1)
        } else {
            rig.accept(role)
        };
        for part in bytes.chunks(step) {
            rig.send(peer, part);
        }
        let delivered = rig.take(subscriber);
        assert_eq!(
            frame::messages(&delivered).map(<[u8]>::len).sum::<usize>(),
            delivered.len()
        );
        assert!(
            frame::frames(&delivered).all(|(header, _)| header.flags <= 3 && header.size <= 600)
        );
        rig.send(publisher, &message(&[b"t", b"after"]));
        assert_eq!(rig.take(subscriber), message(&[b"t", b"after"]));
        (delivered, rig.wire(peer).is_closed)
    });
    let [(whole, was_dropped), (split, _)] = &deliveries;
    // The messages after a bad command are forwarded only if they came in the same read.
    assert!(whole == split || (*was_dropped && whole.starts_with(split)));
}

pub(crate) fn stream_seeds() -> Vec<Vec<u8>> {
    let long = message(&[b"t", &[7; 300], b""]);
    let ping = b"\x04\x07\x04PING\0\0";
    vec![
        [&[0][..], &long, ping, b"\x01\x01a", ping, b"\x00\x01b"].concat(),
        [
            &[4][..],
            &message(&[b"\x01t"]),
            b"\x04\x0b\x09SUBSCRIBEa\x04\x08\x06CANCELa",
        ]
        .concat(),
        [&[8][..], &message(&[b"", b"v3", b"settings"])].concat(),
        [&[0x81][..], &handshake(Role::Publisher, 0), &long].concat(),
    ]
}
