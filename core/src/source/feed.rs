//! Every message of a source, for a job that must skip none unsaid.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select};

use super::sieve::Sieve;
use super::{Connection, JoinError, Request, Source, SourceError};
use crate::stream::{Arrived, Link, Stream};
use crate::text::counted;
use crate::wire::{Format, Message};
use crate::{Cancel, Waker};

/// A file can wait, so little of it is read ahead.
const RECORDING_READ_AHEAD: usize = 4 << 20;
/// libzmq bounds its queue in messages of any size, so it is always emptied into this much.
const NETWORK_BUFFER: usize = 256 << 20;
/// Missing messages are reported no more often than this.
const REPORT_PERIOD: Duration = Duration::from_secs(1);
const DOWN: &str = "The source is gone, and messages may be missing until it is back";
const FULL: &str = "Messages may be getting lost";

/// Messages from a network or an exchange as they come, or from a recording as fast as they are
/// taken. Cancelling its request stops it listening.
pub struct Feed {
    /// Dropped before `stream`, because on closing it asks the stream what may be acknowledged.
    connection: Connection,
    stream: Stream,
    link_changes: Receiver<()>,
    cancel: Cancel,
    is_listening: bool,
    /// What was last said about a connection that is down or behind.
    trouble: Option<&'static str>,
    /// How many outages and missing messages have been reported, and when the last of the latter.
    outages: u64,
    missing: (u64, Instant),
    format: Option<Format>,
    sieve: Option<Sieve>,
    news: Vec<String>,
}

/// What a live source has failed to deliver.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Losses {
    /// Why messages are being missed now.
    pub outage: Option<&'static str>,
    /// It grows with each outage and each skipped message.
    pub count: u64,
}

impl Feed {
    /// A source that does not answer the first time is an error.
    pub fn open(source: &Source, request: &Request) -> Result<Self, SourceError> {
        let (inlet, stream) = match source {
            Source::Recording(_) => Stream::lossless_in_passing(RECORDING_READ_AHEAD),
            Source::Network(_) => Stream::lossy_up_to(NETWORK_BUFFER),
            Source::Exchange(_) => Stream::lossless(),
        };
        let (waker, link_changes) = Waker::channel();
        let cancel = request.join.cancel.clone();
        let connection = Connection::open(source, request, inlet, waker)?;
        while connection.link() == Link::Connecting {
            crossbeam_channel::select! {
                recv(link_changes) -> _ => {}
                recv(cancel.receiver()) -> _ => return Err(JoinError::Cancelled.into()),
            }
        }
        match connection.link() {
            Link::Down(reason) | Link::Failed(reason) if stream.waiting_bytes() == 0 => {
                Err(SourceError::Link(reason))
            }
            _ => Ok(Self {
                connection,
                stream,
                link_changes,
                cancel,
                is_listening: true,
                trouble: None,
                outages: 0,
                missing: (0, Instant::now()),
                format: request.format,
                sieve: (request.predicate.clone()).map(|it| {
                    Sieve::new(
                        it,
                        request.needs_epochs,
                        matches!(source, Source::Exchange(_)),
                    )
                }),
                news: Vec::new(),
            }),
        }
    }

    /// The next few messages. There are none if none came in time, or if there is only news.
    /// `None` is the end. A failure comes after all that had arrived before it.
    pub fn receive(&mut self, timeout: Duration) -> Result<Option<Vec<Message>>, SourceError> {
        if self.is_listening && self.stream.waiting_bytes() == 0 {
            let mut select = Select::new();
            select.recv(&self.link_changes);
            select.recv(self.cancel.receiver());
            select.recv(&self.stream.deliveries);
            let _ = select.ready_timeout(timeout);
        }
        let _ = self.link_changes.try_recv();
        let link = self.follow_link();
        if self.missing.1.elapsed() >= REPORT_PERIOD || !self.is_listening {
            self.report_missing();
        }
        if self.cancel.is_cancelled() {
            self.stop_listening();
        }
        match (self.take_waiting(), link) {
            (Some(messages), _) => Ok(Some(messages)),
            _ if self.is_listening => Ok(Some(Vec::new())),
            (_, Link::Failed(reason)) => Err(SourceError::Link(reason)),
            _ => {
                self.news
                    .extend(self.sieve.as_mut().and_then(Sieve::take_warning));
                Ok(None)
            }
        }
    }

    /// The first `count` of the messages received are safe, even if this program is killed. An
    /// exchange's named queue keeps the others for the next time.
    pub fn confirm(&self, count: u64) {
        let sifted = self.sieve.as_ref().map(|it| it.confirm(count));
        self.stream.confirm(sifted.unwrap_or(count));
    }

    /// Stops listening to a live source. What has arrived is still received, and then comes the
    /// end.
    pub fn stop_listening(&mut self) {
        self.is_listening = false;
        self.connection.stop();
        self.report_missing();
    }

    /// Ends the connection. Only news is left, such as that an acknowledgement was not confirmed.
    pub fn close(&mut self) {
        self.connection.close();
    }

    /// What the user should know since the last call, such as damage or a lost connection.
    pub fn take_news(&mut self) -> Vec<String> {
        [
            self.connection.take_warnings(),
            std::mem::take(&mut self.news),
        ]
        .concat()
    }

    /// As of the last time that it received.
    pub fn losses(&self) -> Losses {
        let outage = self.trouble.map(|trouble| match trouble {
            FULL => "the queue on the server is full",
            _ => "the source is gone",
        });
        Losses {
            outage: if self.is_listening { outage } else { None },
            count: self.outages + self.stream.skipped(),
        }
    }

    /// For a recording, the share of it that has been read.
    pub fn progress(&self) -> Option<f64> {
        self.connection.progress()
    }

    /// An empty batch stands for a silence, so it goes on through all that is waiting until the
    /// predicate has chosen something.
    fn take_waiting(&mut self) -> Option<Vec<Message>> {
        let mut waiting = self.stream.deliveries.len();
        let mut taken = None;
        while let Ok(Arrived { mut messages, .. }) = self.stream.try_receive() {
            messages.iter_mut().for_each(|it| it.declare(self.format));
            let Some(sieve) = &mut self.sieve else {
                return Some(messages);
            };
            sieve.sift(&mut messages);
            if !messages.is_empty() || waiting <= 1 {
                return Some(messages);
            }
            waiting -= 1;
            taken = Some(messages);
        }
        taken
    }

    fn report_missing(&mut self) {
        let count = self.stream.skipped();
        let (told, _) = self.missing;
        if count > told {
            self.missing = (count, Instant::now());
            let count = counted((count - told) as usize, "message");
            let mib = NETWORK_BUFFER >> 20;
            self.news.push(format!(
                "{count} missing: more than {mib} MiB were waiting to be read."
            ));
        }
    }

    fn follow_link(&mut self) -> Link {
        let (link, outages) = self.connection.link.with_outages();
        let is_new_outage = matches!(link, Link::Down(_)) && self.trouble != Some(DOWN);
        // These began and ended while nobody was asking.
        let unseen = (outages - std::mem::replace(&mut self.outages, outages))
            .saturating_sub(is_new_outage.into());
        if unseen > 0 {
            let times = counted(unseen as usize, "time");
            self.news.push(format!(
                "The connection was lost {times}, so messages may be missing."
            ));
        }
        self.follow(&link);
        link
    }

    fn follow(&mut self, link: &Link) {
        let (trouble, why) = match link {
            _ if !self.is_listening => return,
            Link::Down(reason) => (Some(DOWN), reason.as_str()),
            Link::Up { is_full: true, .. } => (Some(FULL), "the queue on the server is full"),
            Link::Connecting | Link::Up { .. } => (None, ""),
            Link::Ended(reason) if self.progress().is_none() => {
                self.is_listening = false;
                (Some("There is no more to come"), *reason)
            }
            Link::Ended(_) | Link::Failed(_) => {
                self.is_listening = false;
                return;
            }
        };
        match (std::mem::replace(&mut self.trouble, trouble), trouble) {
            (said, Some(what)) if said != trouble => self.news.push(format!("{what}: {why}.")),
            (Some(DOWN), None) => self
                .news
                .push("The source is back. What was sent meanwhile may be missing.".to_owned()),
            _ => {}
        }
    }
}
