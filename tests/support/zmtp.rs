//! Peers that speak ZeroMQ's protocol by hand, to misbehave or to cost almost nothing.

use std::io::{Read, Write as _};
use std::net::TcpStream;

/// A peer that has shaken hands in ZMTP 3.0, and is free to write any bytes.
pub fn greeted(port: u16, kind: &str) -> TcpStream {
    greet(TcpStream::connect(("127.0.0.1", port)).unwrap(), kind)
}

pub fn greet(mut peer: TcpStream, kind: &str) -> TcpStream {
    peer.set_nodelay(true).unwrap();
    peer.set_read_timeout(Some(super::TIMEOUT)).unwrap();
    peer.write_all(&[b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL", &[0; 48][..]].concat())
        .unwrap();
    peer.read_exact(&mut [0; 64]).unwrap();
    let properties = [
        b"\x0bSocket-Type\0\0\0",
        &[kind.len() as u8][..],
        kind.as_bytes(),
    ];
    peer.write_all(&command("READY", &properties.concat()))
        .unwrap();
    read_message(&mut peer);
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

pub fn command(name: &str, data: &[u8]) -> Vec<u8> {
    let mut bytes = encoded(&[[&[name.len() as u8], name.as_bytes(), data].concat()]);
    bytes[0] |= 4;
    bytes
}

pub fn read_message(peer: &mut impl Read) -> Vec<Vec<u8>> {
    let mut frames = Vec::new();
    loop {
        let mut flags = [0];
        let mut length = [0; 8];
        peer.read_exact(&mut flags).unwrap();
        peer.read_exact(&mut length[if flags[0] & 2 == 0 { 7 } else { 0 }..])
            .unwrap();
        let mut frame = vec![0; u64::from_be_bytes(length) as usize];
        peer.read_exact(&mut frame).unwrap();
        frames.push(frame);
        if flags[0] & 1 == 0 {
            return frames;
        }
    }
}
