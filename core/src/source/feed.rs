//! Every message of a source, for a job that must skip none.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::{Attachment, JoinError, JoinOptions, Link, Source, Stream};
use crate::Waker;
use crate::amqp::{self, AmqpError, Consumer};
use crate::record::{BagError, Reader};
use crate::settings::EndpointError;
use crate::topic::{Subscription, Watch};
use crate::wire::Message;

const GLANCE: Duration = Duration::from_millis(2);

/// Messages from a network or an exchange as they come, or from a recording as fast as they are
/// taken. A lost connection is made again.
pub struct Feed {
    supply: Supply,
    is_listening: bool,
    /// What was last said about a connection that is down or behind.
    trouble: Option<&'static str>,
    news: Vec<String>,
}

enum Supply {
    /// The attachment is gone once it has stopped listening.
    Network(Stream, Option<Attachment>),
    Exchange(Stream, Box<Consumer>),
    Recording(Box<Reader>, Watch),
}

/// Why a source cannot be named or read, or a destination written to.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SourceError {
    #[error(transparent)]
    Address(#[from] EndpointError),
    #[error(transparent)]
    Join(#[from] JoinError),
    #[error(transparent)]
    Amqp(#[from] AmqpError),
    #[error(transparent)]
    Bag(#[from] BagError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{} is a recording, and this takes a network", .0.display())]
    NotANetwork(PathBuf),
}

impl Feed {
    /// Receives what `topics` match, in the source's own syntax, or everything if there are none.
    /// A source that does not answer the first time is an error.
    pub fn open(
        source: &Source,
        topics: &[String],
        options: &JoinOptions,
    ) -> Result<Self, SourceError> {
        let subscriptions: Vec<Subscription> = (topics
            .iter()
            .map(|text| Subscription::new(source.syntax(), text)))
        .collect();
        let (inlet, stream) = Stream::lossless();
        let supply: Supply = match source {
            Source::Network(address) => {
                let attachment = Attachment::start(
                    address.clone(),
                    subscriptions,
                    options.clone(),
                    inlet,
                    Waker::default(),
                )?;
                match first(
                    || attachment.link(),
                    |link| matches!(link, Link::Connecting),
                ) {
                    Link::Down(reason) => return Err(io::Error::other(reason).into()),
                    _ => Supply::Network(stream, Some(attachment)),
                }
            }
            Source::Exchange(exchange) => {
                // Only a named queue keeps what is not acknowledged.
                let handled: u64 = if exchange.queue.is_some() {
                    0
                } else {
                    u64::MAX
                };
                let consumer = Consumer::start_with(
                    exchange,
                    topics,
                    options.timeout,
                    inlet,
                    Waker::default(),
                    handled,
                )?;
                match first(|| consumer.link(), |link| *link == amqp::Link::Connecting) {
                    amqp::Link::Down(error) | amqp::Link::Failed(error) => return Err(error.into()),
                    _ => Supply::Exchange(stream, Box::new(consumer)),
                }
            }
            Source::Recording(path) => {
                Supply::Recording(Box::new(Reader::open(path)?), subscriptions.into())
            }
        };
        Ok(Self {
            supply,
            is_listening: true,
            trouble: None,
            news: Vec::new(),
        })
    }

    /// The next few messages, which are none if none came in time. `None` is the end.
    pub fn receive(&mut self, timeout: Duration) -> Result<Option<Vec<Message>>, SourceError> {
        self.follow_link()?;
        match &mut self.supply {
            Supply::Network(stream, _) | Supply::Exchange(stream, _) => {
                let messages: Vec<Message> = stream.receive(if self.is_listening {
                    timeout
                } else {
                    Duration::ZERO
                });
                Ok((self.is_listening || !messages.is_empty()).then_some(messages))
            }
            Supply::Recording(reader, watch) => {
                let mut messages: Vec<Message> = reader.next_few()?;
                self.news.append(&mut reader.take_warnings());
                let has_ended: bool = messages.is_empty();
                messages.retain(|message| watch.takes(message.topic()));
                Ok((!has_ended).then_some(messages))
            }
        }
    }

    /// The first `count` of the messages received have been dealt with. An exchange's named queue
    /// keeps the others for the next time.
    pub fn confirm(&self, count: u64) {
        if let Supply::Exchange(_, consumer) = &self.supply {
            consumer.confirm(count);
        }
    }

    /// Stops listening to a live source. What has arrived is still received, and then comes the end.
    pub fn stop_listening(&mut self) {
        self.is_listening = false;
        match &mut self.supply {
            Supply::Network(_, attachment) => *attachment = None,
            Supply::Exchange(_, consumer) => consumer.pause(),
            Supply::Recording(..) => {}
        }
    }

    /// What the user should know since the last call, such as damage or a lost connection.
    pub fn take_news(&mut self) -> Vec<String> {
        std::mem::take(&mut self.news)
    }

    /// For a recording, the share of it that has been read.
    pub fn progress(&self) -> Option<f64> {
        match &self.supply {
            Supply::Recording(reader, _) => Some(reader.progress()),
            _ => None,
        }
    }

    fn follow_link(&mut self) -> Result<(), AmqpError> {
        const DOWN: &str = "The source is gone, and is being waited for";
        const FULL: &str = "Messages may be getting lost";
        let trouble: Option<(&'static str, String)> = match &self.supply {
            _ if !self.is_listening => return Ok(()),
            Supply::Network(_, Some(attachment)) if let Link::Down(reason) = attachment.link() => {
                Some((DOWN, reason))
            }
            Supply::Exchange(_, consumer) => match consumer.link() {
                amqp::Link::Down(error) => Some((DOWN, error.to_string())),
                amqp::Link::Up { is_full: true, .. } => {
                    Some((FULL, "the queue on the server is full".to_owned()))
                }
                amqp::Link::Failed(error) => return Err(error),
                amqp::Link::Ended(reason) => {
                    self.is_listening = false;
                    self.news
                        .push(format!("There is no more to come: {reason}."));
                    return Ok(());
                }
                _ => None,
            },
            _ => None,
        };
        match (
            std::mem::replace(&mut self.trouble, trouble.as_ref().map(|(what, _)| *what)),
            trouble,
        ) {
            (said, Some((what, why))) if said != Some(what) => {
                self.news.push(format!("{what}: {why}."))
            }
            (Some(DOWN), None) => self
                .news
                .push("The source is back. What was sent meanwhile may be missing.".to_owned()),
            _ => {}
        }
        Ok(())
    }
}

/// The first reading that is not too early.
fn first<T>(read: impl Fn() -> T, is_early: impl Fn(&T) -> bool) -> T {
    loop {
        match read() {
            reading if is_early(&reading) => std::thread::sleep(GLANCE),
            reading => return reading,
        }
    }
}
