//! The one way to open a source of any kind.

use super::reading::read;
use super::{JoinOptions, Network, Source, SourceError, Subscriber};
use crate::amqp::{Consumer, ConsumerOptions};
use crate::recording::{Shortcut, Span};
use crate::series::Field;
use crate::signal::Predicate;
use crate::stream::{Inlet, Link, LinkCell};
use crate::topic::{Subscription, Syntax, Topic, Watch, is_reserved};
use crate::wire::Format;
use crate::{Progress, Waker, Worker};

/// What is wanted of a source.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Subscriptions in the source's own syntax; everything if there are none.
    pub topics: Vec<String>,
    /// How to connect.
    pub join: JoinOptions,
    /// For an exchange.
    pub consumer: ConsumerOptions,
    /// For a [`Feed`](super::Feed): what each message's last frame is, if it is not from MADS.
    pub format: Option<Format>,
    /// For a [`Feed`](super::Feed): only the messages for which this holds.
    pub predicate: Option<Predicate>,
    /// Whether the messages that steer a simulation pass all the same, since they tell its times.
    pub needs_epochs: bool,
    /// Of a recording, only the messages that arrived then.
    pub span: Span,
    /// Of a recording, all that is read from its payloads, if that is known: see [`Part::fields`].
    ///
    /// [`Part::fields`]: crate::recording::Part::fields
    pub fields: Vec<Field>,
    /// Where its survey has found the span.
    pub shortcut: Option<Shortcut>,
    /// Of a recording, only from this many seconds after its first message.
    pub from: Option<f64>,
    /// And only before this many.
    pub to: Option<f64>,
    /// Of a recording, only this many seconds from there.
    pub seconds: Option<f64>,
}

impl Request {
    /// Asks a recording for little more than these topics, where subscriptions can name them.
    pub fn narrowed_to(mut self, topics: impl IntoIterator<Item = Topic>) -> Self {
        let name_of = |topic: Topic| {
            let name = topic.to_string();
            let catches_it = Subscription::new(Syntax::Mads, &name).matches(topic.as_bytes());
            // To name a reserved topic would be to ask for the agents' settings in it.
            (catches_it && !is_reserved(&name)).then_some(name)
        };
        let names: Option<Vec<String>> = topics.into_iter().map(name_of).collect();
        self.topics = names.unwrap_or_default();
        self
    }

    /// All that decides which messages a recording gives, and how they are read.
    pub fn of_recording(&self) -> String {
        format!(
            "{:?}",
            (
                &self.topics,
                self.format,
                self.predicate.as_ref().map(|it| (it, self.needs_epochs)),
                self.span,
                self.from,
                self.to,
                self.seconds
            )
        )
    }
}

/// Feeds an [`Inlet`] from a network, an exchange or a recording, until it is dropped. A lost
/// connection is made again.
#[derive(Debug)]
pub struct Connection {
    transport: Transport,
    pub(super) link: LinkCell,
}

#[derive(Debug)]
enum Transport {
    Network(Subscriber),
    Exchange(Consumer),
    Recording { progress: Progress, _reader: Worker },
    Closed,
}

impl Connection {
    /// Returns at once. `waker` is called when the link changes, and for each warning.
    pub fn open(
        source: &Source,
        request: &Request,
        inlet: Inlet,
        waker: Waker,
    ) -> Result<Self, SourceError> {
        let link = LinkCell::new(waker);
        let Request { topics, join, .. } = request;
        let transport = match source {
            Source::Network(address) => Transport::Network(Subscriber::start(
                address.clone(),
                Watch::of(topics),
                join,
                inlet,
                link.clone(),
            )?),
            Source::Exchange(exchange) => Transport::Exchange(Consumer::start(
                exchange,
                topics,
                request.consumer,
                join.timeout,
                inlet,
                link.clone(),
            )?),
            Source::Recording(location) => {
                let progress = Progress::default();
                let location = location.clone();
                let request = request.clone();
                let link = link.clone();
                let shared = progress.clone();
                let read = move || {
                    link.set(match read(&location, &request, &inlet, &link, &shared) {
                        Ok(()) => Link::Ended("the recording has ended"),
                        Err(error) => Link::Failed(error.to_string()),
                    });
                };
                let _reader = Worker::spawn_with("reader", progress.cancel.clone(), read)?;
                Transport::Recording { progress, _reader }
            }
        };
        Ok(Self { transport, link })
    }

    /// How it is doing now.
    pub fn link(&self) -> Link {
        self.link.get()
    }

    /// How many times it has gone down after being up.
    pub fn outages(&self) -> u64 {
        self.link.with_outages().1
    }

    /// What the user should know since the last call, such as damage in a file.
    pub fn take_warnings(&self) -> Vec<String> {
        self.link.take_warnings()
    }

    /// Changes the subscriptions of a live source, with no gap in what the old and the new both
    /// match.
    pub fn watch(&self, topics: &[String]) -> Result<(), SourceError> {
        match &self.transport {
            Transport::Network(subscriber) => subscriber.watch(Watch::of(topics)),
            Transport::Exchange(consumer) => consumer.watch(topics)?,
            Transport::Recording { .. } | Transport::Closed => {}
        }
        Ok(())
    }

    /// A network, as it was when it was last joined.
    pub fn network(&self) -> Option<Network> {
        match &self.transport {
            Transport::Network(subscriber) => subscriber.network(),
            _ => None,
        }
    }

    /// For a recording, the share of it that has been read.
    pub fn progress(&self) -> Option<f64> {
        match &self.transport {
            Transport::Recording { progress, .. } => Some(progress.share()),
            _ => None,
        }
    }

    /// Returns once its thread has ended, and the last acknowledgements are confirmed.
    pub(super) fn close(&mut self) {
        self.transport = Transport::Closed;
    }

    /// Takes no more messages. Those that were taken can still be confirmed.
    pub(super) fn stop(&mut self) {
        match &self.transport {
            Transport::Exchange(consumer) => consumer.pause(),
            Transport::Recording { progress, .. } => progress.cancel.cancel(),
            Transport::Network(_) | Transport::Closed => self.transport = Transport::Closed,
        }
    }
}
