//! The worker that answers on the settings socket.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::Level;
use super::attachments::Readers;
use super::counters::Meters;
use super::port::{Origin, Port};
use super::reply::{Answers, Request};
use super::report::{Fetch, Report, Reporter};
use crate::keys::NamedKey;
use crate::settings::{Prefix, Settings};
use crate::sockets::{self, Inbox};

const REPORT_PERIOD: Duration = Duration::from_millis(200);
/// Names and versions come from outside, and are kept and logged.
const MAX_NAME_CHARS: usize = 128;

pub(super) enum Order {
    Serve(Settings),
    /// A reply with its envelope, back from a reader.
    Send(Vec<zmq::Message>),
    AdmitOnly(Vec<NamedKey>),
    Stop,
}

pub(super) struct Service {
    pub port: Port,
    pub inbox: Inbox<Order>,
    pub answers: Answers,
    pub prefix: Prefix,
    pub readers: Readers,
    pub meters: Arc<Meters>,
    pub reporter: Reporter,
}

impl Service {
    pub(super) fn run(mut self) -> zmq::Result<()> {
        let mut request: Vec<zmq::Message> = Vec::new();
        let mut reported_at = Instant::now();
        loop {
            let sources = [
                &self.port.zmq.socket,
                &self.port.zmq.events,
                &self.inbox.bell,
            ];
            sockets::poll(
                &mut sources.map(|s| s.as_poll_item(zmq::POLLIN)),
                REPORT_PERIOD,
            )?;
            self.port.follow_events();
            for order in self.inbox.take() {
                match order {
                    Order::Serve(settings) => self.answers.settings = settings,
                    Order::Send(reply) => sockets::send(&mut self.port.zmq.socket, reply)?,
                    Order::AdmitOnly(keys) => self.port.admit_only(keys),
                    Order::Stop => return Ok(()),
                }
            }
            if sockets::receive(&self.port.zmq.socket, &mut request)? {
                self.answer(std::mem::take(&mut request))?;
            }
            if reported_at.elapsed() >= REPORT_PERIOD {
                self.port.report();
                reported_at = Instant::now();
            }
        }
    }

    fn answer(&mut self, mut envelope: Vec<zmq::Message>) -> zmq::Result<()> {
        let arrived = jiff::Zoned::now();
        let sender = match envelope.last_mut().map(|frame| self.port.origin(frame)) {
            Some(Origin::Live(connection)) => Some((connection.id, connection.address)),
            _ => None,
        };
        // The envelope ends at the first empty frame. A DEALER may send none: then it is the
        // identity alone.
        let delimiter = envelope.iter().position(|frame| frame.is_empty());
        let body = envelope.split_off(delimiter.unwrap_or(0) + 1);
        let frames: Vec<&[u8]> = body.iter().map(|frame| &**frame).collect();
        let request = Request::parse(&frames);

        if let Request::Settings { version, agent } = request {
            let short = |text: &str| text.chars().take(MAX_NAME_CHARS).collect::<String>();
            self.meters.settings_served.fetch_add(1, Ordering::Relaxed);
            self.reporter.send(Report::Fetched(Fetch {
                peer: sender.map(|(id, _)| id),
                host: sender.and_then(|(_, address)| address).map(|at| at.ip()),
                agent: short(agent.unwrap_or("unknown")),
                version: short(&String::from_utf8_lossy(
                    version.unwrap_or(b"v1.2 or older"),
                )),
                at: crate::now(),
                settings: self.answers.settings.clone(),
            }));
        }

        let mut reply = envelope;
        reply.extend(
            self.answers
                .reply(&request, &arrived)
                .into_iter()
                .map(zmq::Message::from),
        );
        if let Some(written) = self.answers.attachment(&request) {
            let Err(refused) = self
                .readers
                .complete(reply, self.prefix.attachment(written))
            else {
                return Ok(());
            };
            let text =
                format!("Too many requests are waiting: sending the settings without {written}");
            self.reporter.log(Level::Error, text);
            reply = refused;
        }
        sockets::send(&mut self.port.zmq.socket, reply)
    }
}
