//! Exchanges announcements with other bridges, and stops this one if it would close a loop.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;

use super::loops::{Hop, PREFIX, Route, Surroundings};
use crate::sockets::{Bell, Monitored};
use crate::source::{Address, JoinError, JoinOptions, Network, Publisher, Source, SourceError};
use crate::{Cancel, Worker, amqp};

/// How long a starting bridge listens for a loop before it relays anything.
const LISTENING_TIME: Duration = Duration::from_millis(600);
const RETRY_PERIOD: Duration = Duration::from_secs(1);

/// Watches over one direction of a bridge, until it is dropped.
pub(super) struct Guard {
    surroundings: Arc<ArcSwap<Surroundings>>,
    /// Cancelled once the bridge may relay, or has to stop.
    has_listened: Cancel,
    /// This direction's source, as it is named in the trail of a relayed message.
    pub place: String,
    _worker: Worker,
}

enum End {
    Exchange(String),
    /// The connections are absent while the broker is down.
    Broker(Address, Option<Box<Connections>>),
}

struct Connections {
    /// Its subscriptions are our announcements.
    subscriber: Monitored,
    announced: BTreeSet<Vec<u8>>,
    /// It receives the announcements of other bridges, and never sends. A bare publisher has none.
    publisher: Option<Publisher>,
}

impl Guard {
    /// Cancels `bridge` if it finds a loop that this bridge must break.
    pub(super) fn start(
        own: Hop,
        sides: [&Source; 2],
        options: &JoinOptions,
        bridge: Cancel,
    ) -> Result<Self, SourceError> {
        let options = JoinOptions {
            cancel: options.cancel.child(),
            ..options.clone()
        };
        let ends = [
            End::open(sides[0], &options)?,
            End::open(sides[1], &options)?,
        ];
        let place = match &ends[0] {
            End::Exchange(identity) => identity.clone(),
            End::Broker(..) => own.id.clone(),
        };
        let surroundings = Arc::new(ArcSwap::from_pointee(Surroundings {
            own,
            before: Vec::new(),
            after: Vec::new(),
        }));
        let shared = surroundings.clone();
        let has_listened = options.cancel.child();
        let listened = has_listened.clone();
        let bell = Bell::new(&options.cancel).map_err(JoinError::from)?;
        let worker = Worker::spawn_with("loop guard", options.cancel.clone(), move || {
            watch(ends, &shared, &listened, &bell, &options);
            bridge.cancel();
            listened.cancel();
        })?;
        Ok(Self {
            surroundings,
            has_listened,
            place,
            _worker: worker,
        })
    }

    pub(crate) fn wait_until_it_has_listened(&self) {
        self.has_listened.sleep(Duration::MAX);
    }

    /// How many bridges form the loop that this bridge must break, if there is one.
    pub(crate) fn loop_to_open(&self) -> Option<usize> {
        self.surroundings.load().loop_to_open()
    }

    pub(crate) fn surroundings(&self) -> Arc<Surroundings> {
        self.surroundings.load_full()
    }
}

/// Returns at a loop, or when it is cancelled.
fn watch(
    mut ends: [End; 2],
    shared: &ArcSwap<Surroundings>,
    has_listened: &Cancel,
    bell: &Bell,
    options: &JoinOptions,
) {
    let has_broker = ends.iter().any(|end| matches!(end, End::Broker(..)));
    let listens_until = Instant::now()
        + if has_broker {
            LISTENING_TIME
        } else {
            Duration::ZERO
        };
    let mut own = shared.load().own.clone();
    while !options.cancel.is_cancelled() {
        let [source, destination] = &mut ends;
        let before = source.routes(true, options);
        let after = destination.routes(false, options);
        let mut surroundings = Surroundings { own, before, after };
        let is_loop = surroundings.loop_to_open().is_some();
        surroundings.own.is_starting &= is_loop || Instant::now() < listens_until;
        own = surroundings.own.clone();
        source.announce(surroundings.announcements_at_source());
        destination.announce(surroundings.announcements_at_destination());
        shared.store(surroundings.into());
        if is_loop {
            return;
        }
        let timeout = if own.is_starting {
            listens_until.saturating_duration_since(Instant::now())
        } else {
            has_listened.cancel();
            RETRY_PERIOD
        };
        let sockets: Vec<&zmq::Socket> = ends.iter().filter_map(End::sockets).flatten().collect();
        if bell.wait(&sockets, timeout).is_err() {
            options.cancel.sleep(RETRY_PERIOD);
        }
    }
}

impl End {
    fn open(side: &Source, options: &JoinOptions) -> Result<Self, SourceError> {
        Ok(match side {
            Source::Network(address) => {
                Self::Broker(address.clone(), Some(Connections::open(address, options)?))
            }
            Source::Exchange(exchange) => {
                Self::Exchange(amqp::identity(exchange, options.timeout, &options.cancel)?)
            }
            Source::Recording(recording) => {
                return Err(SourceError::NotANetwork(recording.to_string()));
            }
        })
    }

    /// The routes that arrive here from exchanges, or else those that leave from here.
    fn routes(&mut self, arriving: bool, options: &JoinOptions) -> Vec<Route> {
        match self {
            Self::Exchange(identity) if arriving => vec![Route {
                from: Some(identity.clone()),
                ..Route::default()
            }],
            Self::Exchange(identity) => vec![Route {
                to: Some(identity.clone()),
                ..Route::default()
            }],
            Self::Broker(address, connections) => {
                if connections.as_ref().is_none_or(|it| {
                    it.publisher
                        .as_ref()
                        .is_some_and(Publisher::has_been_disconnected)
                }) {
                    *connections = None;
                    *connections = Connections::open(address, options).ok();
                }
                let Some(publisher) = connections.as_mut().and_then(|it| it.publisher.as_mut())
                else {
                    return Vec::new();
                };
                let heard = publisher.subscriptions().range(PREFIX.to_vec()..);
                let routes = heard
                    .take_while(|it| it.starts_with(PREFIX))
                    .filter_map(|it| Route::parse(it));
                routes
                    .filter(|route| route.from.is_some() == arriving)
                    .collect()
            }
        }
    }

    fn announce(&mut self, wanted: BTreeSet<Vec<u8>>) {
        if let Self::Broker(_, Some(connections)) = self {
            let socket = &connections.subscriber.socket;
            let announced = &connections.announced;
            let added = wanted
                .difference(announced)
                .try_for_each(|it| socket.set_subscribe(it));
            let removed = announced
                .difference(&wanted)
                .try_for_each(|it| socket.set_unsubscribe(it));
            if added.and(removed).is_ok() {
                connections.announced = wanted;
            }
        }
    }

    fn sockets(&self) -> Option<[&zmq::Socket; 2]> {
        match self {
            Self::Broker(_, Some(connections)) => {
                connections.publisher.as_ref().map(Publisher::sockets)
            }
            _ => None,
        }
    }
}

impl Connections {
    fn open(address: &Address, options: &JoinOptions) -> Result<Box<Self>, JoinError> {
        let (subscriber, network) = address.listen(options)?;
        Ok(Box::new(Self {
            subscriber,
            announced: BTreeSet::new(),
            publisher: network.as_ref().map(Network::publisher).transpose()?,
        }))
    }
}
