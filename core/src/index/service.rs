//! Keeps the index of an open recording up to date with what is claimed, on a thread of its own.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use crossbeam_channel::Receiver;

use super::{Index, IndexFolder};
use crate::recording::Location;
use crate::series::{ChunkCache, Series};
use crate::signal::SeriesKey;
use crate::source::{Feed, Request, Source};
use crate::wire::Format;
use crate::{Cancel, Waker, Worker};

/// A series that grows is shown anew this often.
const NEWS_PERIOD: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub(crate) struct Indexer {
    wanted: Arc<ArcSwap<Wanted>>,
    indexed: Arc<ArcSwap<Indexed>>,
    nudge: Waker,
    _worker: Worker,
}

/// What an indexer has at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Indexed {
    /// Each with whether it is complete.
    pub series: HashMap<SeriesKey, (Arc<Series>, bool)>,
    /// The share of the work in hand that is done.
    pub progress: Option<f64>,
    /// Why it has stopped.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Wanted {
    keys: Vec<SeriesKey>,
    format: Option<Format>,
}

struct Job {
    location: Location,
    wanted: Arc<ArcSwap<Wanted>>,
    indexed: Arc<ArcSwap<Indexed>>,
    waker: Waker,
    cancel: Cancel,
    shown_at: Instant,
}

impl Indexer {
    /// `waker` is called when there is more to show.
    pub(crate) fn start(
        location: Location,
        folder: IndexFolder,
        cache: Arc<ChunkCache>,
        waker: Waker,
    ) -> io::Result<Self> {
        let (wanted, indexed): (Arc<ArcSwap<Wanted>>, Arc<ArcSwap<Indexed>>) = Default::default();
        let (nudge, nudges) = Waker::channel();
        let cancel = Cancel::default();
        let job = Job {
            location,
            wanted: wanted.clone(),
            indexed: indexed.clone(),
            waker,
            cancel: cancel.clone(),
            shown_at: Instant::now(),
        };
        let _worker =
            Worker::spawn_with("indexer", cancel, move || job.run(&nudges, &folder, &cache))?;
        Ok(Self {
            wanted,
            indexed,
            nudge,
            _worker,
        })
    }

    pub(crate) fn want(&self, keys: Vec<SeriesKey>, format: Option<Format>) {
        self.wanted.store(Arc::new(Wanted { keys, format }));
        self.check();
    }

    /// Has it build again what has turned out to be damaged.
    pub(crate) fn check(&self) {
        self.nudge.wake();
    }

    pub(crate) fn indexed(&self) -> Arc<Indexed> {
        self.indexed.load_full()
    }
}

impl Job {
    fn run(mut self, nudges: &Receiver<()>, folder: &IndexFolder, cache: &Arc<ChunkCache>) {
        let mut done = Wanted::default();
        let mut index = None;
        loop {
            crossbeam_channel::select! {
                recv(self.cancel.receiver()) -> _ => return,
                recv(nudges) -> _ => {}
            }
            let wanted = Wanted::clone(&self.wanted.load());
            index.take_if(|_| wanted.format != done.format);
            let reading = Request {
                format: wanted.format,
                ..Request::default()
            };
            let index: &mut Index = index.get_or_insert_with(|| {
                Index::of_recording(
                    self.location.clone(),
                    &reading.of_recording(),
                    folder.clone(),
                )
                .with_cache(cache.clone())
            });
            if index.drop_damaged() || wanted != done {
                let built = self.build(index, &wanted.keys, &reading);
                let failure = built
                    .err()
                    .filter(|error| error.kind() != io::ErrorKind::Interrupted);
                self.show(
                    index,
                    None,
                    failure
                        .as_ref()
                        .map(|error| format!("The index is incomplete: {error}.")),
                );
                let is_done =
                    failure.is_some() || wanted.keys.iter().all(|key| index.series(key).is_some());
                done = Wanted {
                    keys: if is_done { wanted.keys } else { Vec::new() },
                    ..wanted
                };
            }
        }
    }

    fn build(
        &mut self,
        index: &mut Index,
        keys: &[SeriesKey],
        reading: &Request,
    ) -> io::Result<()> {
        if index.begin(keys) {
            let mut request = reading.clone().narrowed_to(index.topics());
            request.fields = index.fields();
            let mut feed = Feed::open(&Source::Recording(self.location.clone()), &request)
                .map_err(io::Error::other)?;
            self.show(index, Some(0.0), None);
            while let Some(messages) = feed.receive(NEWS_PERIOD).map_err(io::Error::other)? {
                index.add(messages)?;
                if self.shown_at.elapsed() >= NEWS_PERIOD || self.cancel.is_cancelled() {
                    let growing = Vec::from_iter(
                        index
                            .all()
                            .filter(|(.., is_complete)| !is_complete)
                            .map(|(key, ..)| key),
                    );
                    if !self.wants(&growing, reading.format) {
                        return Err(io::ErrorKind::Interrupted.into());
                    }
                    self.show(index, feed.progress(), None);
                }
            }
            index.end(feed.take_news())?;
        }
        Ok(())
    }

    fn wants(&self, keys: &[&SeriesKey], format: Option<Format>) -> bool {
        let wanted = self.wanted.load();
        !self.cancel.is_cancelled()
            && wanted.format == format
            && wanted.keys.iter().any(|it| keys.contains(&it))
    }

    fn show(&mut self, index: &Index, progress: Option<f64>, failure: Option<String>) {
        let series = index.all().map(|(key, series, is_complete)| {
            (key.clone(), (Arc::new(series.non_blocking()), is_complete))
        });
        self.publish(Indexed {
            series: series.collect(),
            progress,
            failure,
        });
    }

    fn publish(&mut self, indexed: Indexed) {
        self.indexed.store(Arc::new(indexed));
        self.shown_at = Instant::now();
        self.waker.wake();
    }
}
