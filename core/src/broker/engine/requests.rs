//! Answers on the settings socket, as a ROUTER does.

use bytes::Bytes;

use super::{Departure, Engine, Links, PeerId};
use crate::broker::attachments::Attachment;
use crate::broker::reply::Request;
use crate::broker::report::{Fetch, Report};
use crate::broker::{Count, Level};
use crate::zmtp::codec::Frames;
use crate::zmtp::frame::{self, MORE};

/// Names and versions come from outside, and are kept and logged.
const MAX_NAME_CHARS: usize = 128;
/// An agent waits for each reply, so only a client that does not can reach these.
const MAX_UNREAD_REPLIES: u64 = 4096;
const MAX_UNREAD_REQUEST_BYTES: u64 = 32 << 20;

impl<L: Links> Engine<L> {
    pub(super) fn on_request(&mut self, id: PeerId, frames: &Frames) -> Result<(), Departure> {
        let frames: Vec<&[u8]> = frames.iter().collect();
        // The envelope ends at the first empty frame. A DEALER may send none.
        let (envelope, body) = frames.split_at(
            frames
                .iter()
                .position(|it| it.is_empty())
                .map_or(0, |at| at + 1),
        );
        let (Some(peer), Some(answers)) = (self.peers.get_mut(&id), &self.answers) else {
            return self.on_edit_request(id, envelope, body);
        };
        peer.unread_replies +=
            Count::one(frames.iter().map(|it| it.len() + size_of::<Bytes>()).sum());
        if peer.unread_replies.messages > MAX_UNREAD_REPLIES
            || peer.unread_replies.bytes > MAX_UNREAD_REQUEST_BYTES
        {
            return Err(Departure::Dropped("it does not read its replies".into()));
        }
        let request = Request::parse(body);
        if matches!(request, Request::Admin { .. }) {
            peer.is_administrator = true;
            self.reports.peers_have_changed = true;
        }
        if let Request::Settings { version, agent } = request {
            let short = |text: &str| text.chars().take(MAX_NAME_CHARS).collect();
            self.meters
                .settings_served
                .fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            self.reporter.send(Report::Fetched(Fetch {
                peer: id,
                has_old_protocol: !peer.takes_commands,
                host: peer.address.map(|at| at.ip()),
                agent: short(agent.unwrap_or("unknown")),
                version: short(&String::from_utf8_lossy(
                    version.unwrap_or(b"v1.2 or older"),
                )),
                at: self.now.unix,
                settings: answers.settings.clone(),
            }));
        }
        let mut reply: Vec<Bytes> = envelope
            .iter()
            .map(|it| Bytes::copy_from_slice(it))
            .collect();
        reply.extend(answers.reply(&request, self.now.unix));
        if let Some(path) = answers.attachment(&request) {
            let Err(refused) = self.links.attach(Attachment {
                peer: id,
                reply,
                path,
            }) else {
                return Ok(());
            };
            let text = format!(
                "Too many requests are waiting: sending the settings without {}",
                refused.path.display()
            );
            self.reporter.log(Level::Error, text);
            reply = refused.reply;
        }
        self.reply(id, reply);
        Ok(())
    }

    /// A large frame is shared with every other peer that gets it.
    pub(super) fn reply(&mut self, id: PeerId, frames: Vec<Bytes>) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return;
        };
        peer.exchange.awaits_reply = false;
        let mut frames = frames.into_iter().peekable();
        while let Some(body) = frames.next() {
            let mut header = Vec::new();
            frame::put_header(
                &mut header,
                if frames.peek().is_some() { MORE } else { 0 },
                body.len(),
            );
            peer.outbox().copy(&header, 0, self.now.uptime);
            peer.outbox().add(body, 0, self.now.uptime);
        }
        self.write_later(id);
    }
}
