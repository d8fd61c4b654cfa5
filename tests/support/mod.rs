//! A settings file on free loopback ports, and libzmq clients that behave as agents do.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod agents;
#[cfg(feature = "mongodb")]
pub mod mongo;
pub mod press;
pub mod programs;
pub mod proxy;
#[cfg(unix)]
pub mod python;
pub mod simulation;
pub mod webhook;
pub mod zmtp;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use mads_core::keys::KeyFolder;
use mads_core::settings::{free_ports, loopback_sections};
use mads_core::wire::{self, Encoding};

/// Only a failing test waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// How long "nothing arrives" is watched for.
pub const QUIET_MS: i64 = 300;

#[track_caller]
pub fn until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < TIMEOUT, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Site {
    pub folder: tempfile::TempDir,
    pub ports: [u16; 3],
    /// The pair in `keys()` with which clients encrypt.
    pub client_key: Option<&'static str>,
    /// More lines for `[broker]`.
    broker_keys: String,
    context: zmq::Context,
}

impl Site {
    /// `rest` follows the keys of `[broker]`.
    pub fn new(rest: &str) -> Self {
        let site = Self {
            folder: tempfile::tempdir().unwrap(),
            ports: free_ports().unwrap(),
            client_key: None,
            broker_keys: String::new(),
            context: zmq::Context::new(),
        };
        site.write(rest);
        site
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("mads.ini")
    }

    pub fn keys(&self) -> KeyFolder {
        KeyFolder::new(self.folder.path().join("keys"))
    }

    /// Makes pairs for the broker and a client, with which the clients then encrypt.
    pub fn encrypt(&mut self) {
        for name in ["broker", "client"] {
            self.keys()
                .generate(name, mads_core::file::IfExists::Refuse)
                .unwrap();
        }
        self.client_key = Some("client");
    }

    pub fn key(&self, file: &str) -> Vec<u8> {
        zmq::z85_decode(&std::fs::read_to_string(self.keys().path().join(file)).unwrap()).unwrap()
    }

    pub fn write(&self, rest: &str) {
        std::fs::write(
            self.path(),
            loopback_sections(self.ports) + &self.broker_keys + rest,
        )
        .unwrap();
    }

    pub fn read(&self) -> String {
        std::fs::read_to_string(self.path()).unwrap()
    }

    pub fn uri(&self) -> String {
        format!("tcp://127.0.0.1:{}", self.ports[2])
    }

    /// A socket for the frontend (0), the backend (1) or the settings (2).
    pub fn connect(
        &self,
        kind: zmq::SocketType,
        port: usize,
        prepare: impl FnOnce(&zmq::Socket),
    ) -> zmq::Socket {
        let socket = self.context.socket(kind).unwrap();
        socket.set_linger(0).unwrap();
        socket.set_sndhwm(0).unwrap();
        socket.set_rcvtimeo(TIMEOUT.as_millis() as i32).unwrap();
        if let Some(name) = self.client_key {
            socket.set_curve_serverkey(&self.key("broker.pub")).unwrap();
            socket
                .set_curve_publickey(&self.key(&format!("{name}.pub")))
                .unwrap();
            socket
                .set_curve_secretkey(&self.key(&format!("{name}.key")))
                .unwrap();
        }
        prepare(&socket);
        socket
            .connect(&format!("tcp://127.0.0.1:{}", self.ports[port]))
            .unwrap();
        socket
    }

    /// The reply to a request, if one comes soon.
    pub fn ask(&self, frames: &[&str]) -> Option<Vec<Vec<u8>>> {
        let socket = self.connect(zmq::REQ, 2, |_| {});
        socket.send_multipart(frames, zmq::DONTWAIT).ok()?;
        (socket.poll(zmq::POLLIN, QUIET_MS).unwrap() > 0).then(|| socket.recv_multipart(0).unwrap())
    }

    pub fn served_to(&self, agent: &str) -> Option<String> {
        Some(String::from_utf8(self.ask(&["v2.5.2", "settings", agent])?.swap_remove(1)).unwrap())
    }

    #[track_caller]
    pub fn wait_until_served(&self, text: &str) {
        until("the settings", || {
            self.served_to("probe")
                .is_some_and(|served| served.contains(text))
        });
    }

    pub fn subscriber(&self, prefix: &str) -> zmq::Socket {
        self.connect(zmq::SUB, 1, |socket| {
            socket.set_subscribe(prefix.as_bytes()).unwrap()
        })
    }

    /// A publisher that the subscription to `prefix` has reached.
    pub fn publisher(&self, prefix: &str) -> zmq::Socket {
        let publisher = self.connect(zmq::XPUB, 0, |_| {});
        while publisher.recv_bytes(0).unwrap() != [b"\x01", prefix.as_bytes()].concat() {}
        publisher
    }

    pub fn link(&self, prefix: &str) -> (zmq::Socket, zmq::Socket) {
        let subscriber = self.subscriber(prefix);
        (self.publisher(prefix), subscriber)
    }
}

pub fn publish(socket: &zmq::Socket, topic: &str, json: &str) {
    let payload = wire::parse_json(json.as_bytes()).unwrap();
    socket
        .send_multipart(
            wire::encode(topic.as_bytes(), &payload, Encoding::Json).unwrap(),
            0,
        )
        .unwrap();
}

/// The payload of the next message, as JSON.
pub fn receive(socket: &zmq::Socket) -> String {
    let message = wire::Message::new(0.0, &socket.recv_multipart(0).unwrap());
    wire::decode(&message).payload.unwrap().to_string()
}

pub fn is_silent(socket: &zmq::Socket) -> bool {
    socket.poll(zmq::POLLIN, QUIET_MS).unwrap() == 0
}

/// A finished recording of JSON payloads, each with its time and topic.
pub fn write_bag(
    path: &std::path::Path,
    records: impl IntoIterator<Item = (f64, impl AsRef<str>, String)>,
) {
    let mut writer = mads_core::bag::Writer::create(
        path,
        mads_core::file::IfExists::Refuse,
        &mads_core::topic::reserved()
            .map(String::from)
            .collect::<Vec<_>>(),
    )
    .unwrap();
    for (time, topic, json) in records {
        writer
            .write(&[wire::Message::new(time, &[topic.as_ref(), &json])])
            .unwrap();
    }
    writer.finish().unwrap();
}

pub fn read_bag(path: &std::path::Path) -> Vec<wire::Message> {
    use mads_core::source::{Feed, Request, Source};
    let mut feed = Feed::open(&Source::Recording(path.into()), &Request::default()).unwrap();
    let messages = std::iter::from_fn(|| feed.receive(TIMEOUT).unwrap())
        .flatten()
        .collect();
    assert_eq!(feed.take_news(), [""; 0]);
    messages
}
