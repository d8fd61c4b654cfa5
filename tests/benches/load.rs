//! Publishers and subscribers that move ready-made bytes, so that the broker is what is measured.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::io::{ErrorKind, Read as _, Write as _};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll, Token};

use crate::support::zmtp::{encoded, greeted};
use crate::support::{Site, TIMEOUT};

/// Time for a subscription to reach the broker.
pub const SETTLING: Duration = Duration::from_millis(150);
const SINK_BYTES: usize = 4 << 20;

/// Publishers take turns, as fast as they can, and each subscriber gets every message.
#[derive(Clone, Copy)]
pub struct Flood {
    pub bytes: usize,
    pub publishers: usize,
    pub subscribers: usize,
}

pub struct Load {
    poll: Poll,
    events: Events,
    publishers: Vec<mio::net::TcpStream>,
    /// Each with the bytes that it has received.
    subscribers: Vec<(mio::net::TcpStream, usize)>,
    message_bytes: usize,
    /// What a publisher writes in one turn. They have one length, and are used in rotation.
    chunks: Vec<Vec<u8>>,
    /// The most bytes that are on their way, so that a correct broker loses none.
    window: usize,
    sent: usize,
}

/// A topic, a header and a payload, as an agent sends them.
pub fn frames(bytes: usize) -> Vec<Vec<u8>> {
    vec![b"load".to_vec(), vec![0; 12], vec![7; bytes]]
}

/// The seconds that each of some messages takes through an idle broker.
pub fn latencies(site: &Site, count: usize) -> Vec<f64> {
    let mut subscriber = subscriber(site);
    let mut publisher = greeted(site.ports[0], "PUB");
    std::thread::sleep(SETTLING);
    let mut message = encoded(&frames(150));
    let time = |_| {
        let start = Instant::now();
        publisher.write_all(&message).unwrap();
        subscriber.read_exact(&mut message).unwrap();
        start.elapsed().as_secs_f64()
    };
    (0..count).map(time).collect()
}

fn subscriber(site: &Site) -> TcpStream {
    let mut subscriber = greeted(site.ports[1], "SUB");
    subscriber.write_all(&encoded(&["\x01load"])).unwrap();
    subscriber
}

impl Flood {
    /// From one to one.
    pub const fn of(bytes: usize) -> Self {
        Self {
            bytes,
            publishers: 1,
            subscribers: 1,
        }
    }

    pub fn connect(self, site: &Site) -> Load {
        let poll = Poll::new().unwrap();
        let watch = |stream: TcpStream, interest| {
            stream.set_nonblocking(true).unwrap();
            let mut stream = mio::net::TcpStream::from_std(stream);
            poll.registry()
                .register(&mut stream, Token(0), interest)
                .unwrap();
            stream
        };
        let subscribers = (0..self.subscribers)
            .map(|_| (watch(subscriber(site), Interest::READABLE), 0))
            .collect();
        let publishers = (0..self.publishers)
            .map(|_| watch(greeted(site.ports[0], "PUB"), Interest::WRITABLE))
            .collect();
        std::thread::sleep(SETTLING);
        let message = encoded(&frames(self.bytes));
        let in_flight = ((3 << 20) / message.len()).clamp(16, 4000);
        let in_chunk = (in_flight / 4 / self.publishers).min((256 << 10) / message.len());
        Load {
            poll,
            events: Events::with_capacity(64),
            publishers,
            subscribers,
            message_bytes: message.len(),
            chunks: vec![message.repeat(in_chunk.max(1))],
            window: in_flight * message.len(),
            sent: 0,
        }
    }
}

impl Load {
    /// Sends these payloads, of the same size, so that the messages do not compress to nothing.
    pub fn vary(&mut self, payloads: &[String]) {
        let message = |payload: &String| {
            let mut frames = frames(0);
            frames[2] = payload.clone().into_bytes();
            encoded(&frames)
        };
        let in_chunk = self.chunks[0].len() / self.message_bytes;
        let chunk = |payloads: &[String]| payloads.iter().flat_map(message).collect();
        self.chunks = payloads.chunks_exact(in_chunk).map(chunk).collect();
    }

    /// Messages per second to each subscriber.
    pub fn rate(&mut self, duration: Duration) -> f64 {
        self.rate_up_to(f64::MAX, duration)
    }

    /// The same, while no more than `most` a second are sent.
    pub fn rate_up_to(&mut self, most: f64, duration: Duration) -> f64 {
        let mut sink = vec![0; SINK_BYTES];
        let start = Instant::now();
        let before = self.received();
        while start.elapsed() < duration {
            let due = start.elapsed().as_secs_f64() * most * self.message_bytes as f64;
            self.step(before.saturating_add(due as usize), &mut sink);
        }
        ((self.received() - before) / self.message_bytes) as f64 / start.elapsed().as_secs_f64()
    }

    /// Waits for all that is on its way, and returns how many messages have been sent in all.
    pub fn finish(mut self) -> u64 {
        let mut sink = vec![0; SINK_BYTES];
        let end = self.sent.next_multiple_of(self.chunks[0].len());
        while self.received() < end {
            self.step(end, &mut sink);
        }
        (end / self.message_bytes) as u64
    }

    /// It sends no more than `limit` bytes in all.
    fn step(&mut self, limit: usize, sink: &mut [u8]) {
        if self.send(limit) + self.receive(sink) > 0 {
            return;
        }
        if self.received() == self.sent {
            return std::thread::sleep(Duration::from_micros(200));
        }
        self.poll.poll(&mut self.events, Some(TIMEOUT)).unwrap();
        assert!(!self.events.is_empty(), "messages were lost");
    }

    fn received(&self) -> usize {
        self.subscribers
            .iter()
            .map(|(_, bytes)| *bytes)
            .min()
            .unwrap()
    }

    fn send(&mut self, limit: usize) -> usize {
        let before = self.sent;
        let limit = limit.min(self.received() + self.window);
        let count = self.publishers.len();
        loop {
            let turn = self.sent / self.chunks[0].len();
            let offset = self.sent % self.chunks[0].len();
            let rest = &self.chunks[turn % self.chunks.len()][offset..];
            if offset == 0 && self.sent + rest.len() > limit {
                return self.sent - before;
            }
            let written = or_none(self.publishers[turn % count].write(rest));
            self.sent += written;
            if written < rest.len() {
                return self.sent - before;
            }
        }
    }

    fn receive(&mut self, sink: &mut [u8]) -> usize {
        let mut total = 0;
        for (subscriber, received) in self.subscribers.iter_mut().filter(|it| it.1 < self.sent) {
            let bytes = or_none(subscriber.read(sink));
            *received += bytes;
            total += bytes;
        }
        total
    }
}

fn or_none(outcome: std::io::Result<usize>) -> usize {
    match outcome {
        Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
        other => other.unwrap(),
    }
}
