//! Peers that speak ZeroMQ's protocol by hand, to misbehave or to cost almost nothing.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;

/// A peer that has shaken hands in ZMTP 3.0, and is free to write any bytes.
pub fn greeted(port: u16, kind: &str) -> TcpStream {
    let mut peer = TcpStream::connect(("127.0.0.1", port)).unwrap();
    peer.set_nodelay(true).unwrap();
    peer.set_read_timeout(Some(super::PATIENCE)).unwrap();
    peer.write_all(&[b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL", &[0; 48][..]].concat())
        .unwrap();
    let mut greeting_and_length = [0; 66];
    peer.read_exact(&mut greeting_and_length).unwrap();
    peer.read_exact(&mut vec![0; greeting_and_length[65].into()])
        .unwrap();
    let ready = [
        b"\x05READY\x0bSocket-Type\0\0\0",
        &[kind.len() as u8][..],
        kind.as_bytes(),
    ]
    .concat();
    peer.write_all(&[&[4, ready.len() as u8], &ready[..]].concat())
        .unwrap();
    peer
}

/// The bytes of one message.
pub fn encoded(frames: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (index, frame) in frames.iter().map(AsRef::as_ref).enumerate() {
        let more = u8::from(index + 1 < frames.len());
        match u8::try_from(frame.len()) {
            Ok(length) => bytes.extend([more, length]),
            Err(_) => bytes.extend([&[more | 2], &(frame.len() as u64).to_be_bytes()[..]].concat()),
        }
        bytes.extend(frame);
    }
    bytes
}
