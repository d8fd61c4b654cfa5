//! Speaks AMQP by hand, for keys and properties that no client library here will send or read.

use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use crate::server::Server;

pub struct Raw(TcpStream);

fn short(text: &[u8]) -> Vec<u8> {
    [&[text.len() as u8], text].concat()
}

pub fn long(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

impl Raw {
    pub fn new(server: &Server) -> Self {
        let uri: lapin::uri::AMQPUri = server.uri().parse().unwrap();
        let login = format!(
            "\0{}\0{}",
            uri.authority.userinfo.username, uri.authority.userinfo.password
        );
        let mut raw = Self(TcpStream::connect((uri.authority.host, uri.authority.port)).unwrap());
        raw.0.write_all(b"AMQP\0\0\x09\x01").unwrap();
        raw.read();
        raw.send(
            1,
            0,
            &[
                b"\0\x0a\0\x0b",
                &long(b""),
                &short(b"PLAIN"),
                &long(login.as_bytes()),
                &short(b"en_US"),
            ],
        );
        let tune = raw.read();
        raw.send(1, 0, &[b"\0\x0a\0\x1f", &tune[4..10], b"\0\0"]);
        raw.send(1, 0, &[b"\0\x0a\0\x28", &short(b"/"), b"\0\0"]);
        raw.read();
        raw.send(1, 1, &[b"\0\x14\0\x0a\0"]);
        raw.read();
        raw
    }

    pub fn publish(&mut self, exchange: &str, key: &[u8], properties: &[u8], body: &[u8]) {
        self.send(
            1,
            1,
            &[
                b"\0\x3c\0\x28\0\0",
                &short(exchange.as_bytes()),
                &short(key),
                b"\0",
            ],
        );
        self.send(
            2,
            1,
            &[
                b"\0\x3c\0\0",
                &(body.len() as u64).to_be_bytes(),
                properties,
            ],
        );
        self.send(3, 1, &[body]);
    }

    /// The key, the properties and the body of a queue's next message.
    pub fn take(&mut self, queue: &str) -> Option<[Vec<u8>; 3]> {
        self.send(
            1,
            1,
            &[b"\0\x3c\0\x46\0\0", &short(queue.as_bytes()), b"\x01"],
        );
        let reply = Some(self.read()).filter(|reply| reply[3] == 0x47)?;
        let key = reply[15 + usize::from(reply[13])..reply.len() - 4].to_vec();
        Some([key, self.read().split_off(12), self.read()])
    }

    fn send(&mut self, kind: u8, channel: u8, parts: &[&[u8]]) {
        self.0
            .write_all(&[&[kind, 0, channel], &long(&parts.concat())[..], b"\xce"].concat())
            .unwrap();
    }

    fn read(&mut self) -> Vec<u8> {
        let mut head = [0; 7];
        self.0.read_exact(&mut head).unwrap();
        let mut payload = vec![0; 1 + u32::from_be_bytes(*head.last_chunk().unwrap()) as usize];
        self.0.read_exact(&mut payload).unwrap();
        payload.pop();
        payload
    }
}
