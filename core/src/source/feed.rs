//! Every message of a source, for a job that must skip none.

use std::io;
use std::time::Duration;

use super::{JoinError, JoinOptions, Network, Source, Stream, Subscriber};
use crate::record::{BagError, Reader};
use crate::topic::{Subscription, Watch};
use crate::wire::Message;

/// Messages from a network as they come, or from a recording as fast as they are taken.
pub struct Feed {
    supply: Supply,
    news: Vec<String>,
}

enum Supply {
    Network {
        stream: Stream,
        /// Gone once it has stopped listening.
        subscriber: Option<Subscriber>,
        was_connected: bool,
    },
    Recording(Box<Reader>, Watch),
}

/// Why a source cannot be read, or a destination written to.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each wraps an error that documents itself")]
pub enum SourceError {
    #[error(transparent)]
    Join(#[from] JoinError),
    #[error(transparent)]
    Bag(#[from] BagError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0} is a recording: messages can be published only to a network")]
    NotANetwork(Source),
}

impl Feed {
    /// Receives what `topics` match, in the source's own syntax, or everything if there are none.
    pub fn open(
        source: &Source,
        topics: &[String],
        options: &JoinOptions,
    ) -> Result<Self, SourceError> {
        let subscriptions: Vec<Subscription> = (topics
            .iter()
            .map(|text| Subscription::new(source.syntax(), text)))
        .collect();
        let supply: Supply = match source {
            Source::Network(address) => {
                let (inlet, stream) = Stream::lossless();
                Supply::Network {
                    stream,
                    subscriber: Some(
                        Network::join(address, options)?.subscribe(&subscriptions, inlet)?,
                    ),
                    was_connected: true,
                }
            }
            Source::Recording(path) => {
                Supply::Recording(Box::new(Reader::open(path)?), subscriptions.into())
            }
        };
        let news: Vec<String> = Vec::new();
        Ok(Self { supply, news })
    }

    /// The next few messages, which are none if none came in time. `None` is the end.
    pub fn receive(&mut self, timeout: Duration) -> Result<Option<Vec<Message>>, SourceError> {
        match &mut self.supply {
            Supply::Network {
                stream,
                subscriber: Some(subscriber),
                was_connected,
            } => {
                if subscriber.is_connected() != *was_connected {
                    *was_connected = !*was_connected;
                    self.news.push(match was_connected {
                        true => "The broker is back. What was sent meanwhile is missing.".into(),
                        false => "The broker has gone; waiting for it.".into(),
                    });
                }
                Ok(Some(stream.receive(timeout)))
            }
            Supply::Network { stream, .. } => {
                Ok(Some(stream.receive(Duration::ZERO)).filter(|left| !left.is_empty()))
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

    /// Stops listening to a network. What has arrived is still received, and then comes the end.
    pub fn stop_listening(&mut self) {
        if let Supply::Network { subscriber, .. } = &mut self.supply {
            *subscriber = None;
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
            Supply::Network { .. } => None,
        }
    }
}
