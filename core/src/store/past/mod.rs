//! A live source's past, read from its broker's journal as far as it is claimed.
//!
//! A series is some pieces from the journal, and then the live series. They meet at a `seam`, where
//! the evaluator that has read the journal goes on with the held messages. After an outage the seam
//! moves behind it, so the live series never has a hole that the journal could fill.

mod blocks;
mod excerpts;
mod history;
mod journal;
mod reading;
mod seam;
#[cfg(test)]
mod tests;
mod track;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::Sender;
pub(super) use excerpts::Excerpt;
use excerpts::Excerpts;
pub use history::History;
pub use journal::Journal;
use journal::WRITING_SECONDS;
pub(super) use reading::Context;
use reading::{News, Outcome, Reading, Task};
use seam::Seam;
use track::{Live, ONLY_THE_SEAM, Piece, Track};

use super::source::HeldSource;
use super::tracking::Tracking;
use super::{Probe, SeriesKey};
use crate::series::Series;
use crate::topic::Topic;

/// A second one keeps a long search from holding up the other plots.
const MAX_READINGS: usize = 2;
const RETRY_SECONDS: f64 = 5.0;
/// An offset that changes by more has not drifted: a clock has been set.
const CLOCK_STEP_SECONDS: f64 = 1.0;

#[derive(Debug)]
pub(super) struct Past {
    pub journal: Journal,
    /// The journal can still be read. If not, what has been read stays.
    pub is_readable: bool,
    tracks: HashMap<SeriesKey, Track>,
    readings: Vec<Reading>,
    excerpts: Excerpts,
    /// The uptime before which an excerpt that has failed is not tried again.
    excerpt_retry_at: f64,
    /// Jobs that wait for a [`History`].
    requests: Vec<(Option<Topic>, Sender<History>)>,
    /// Something waits for time to pass.
    pub is_waiting: bool,
}

/// What a snapshot knows of a series' past.
#[derive(Clone, Debug, Default)]
pub(super) struct Recalled {
    /// The claimed spans that it lacks, on our clock.
    pub missing: Vec<Range<f64>>,
    /// Some of those are still to come.
    pub is_reading: bool,
    pub failure: Option<String>,
    /// Its points before this time are from the journal.
    pub seam_at: Option<f64>,
}

/// Where a probe's message is.
pub(super) enum Whereabouts<'a> {
    Held,
    Excerpt(&'a Excerpt),
    OnItsWay,
}

impl Past {
    pub(super) fn new(journal: Journal) -> Self {
        Self {
            journal,
            is_readable: true,
            tracks: HashMap::new(),
            readings: Vec::new(),
            excerpts: Excerpts::default(),
            excerpt_retry_at: 0.0,
            requests: Vec::new(),
            is_waiting: false,
        }
    }

    /// Returns whether that changes more than how far the journal is written.
    pub(super) fn update(&mut self, journal: Journal) -> bool {
        let step = (journal.clock_offset - self.journal.clock_offset).abs();
        let is_another =
            step > CLOCK_STEP_SECONDS || journal.status.version != self.journal.status.version;
        let has_resumed = journal.listening_since != self.journal.listening_since;
        let has_new_gaps = journal.status.gaps != self.journal.status.gaps;
        if is_another {
            self.abandon_readings();
            self.tracks.values_mut().for_each(Track::forget);
        } else if has_resumed {
            self.excerpts.clear();
        }
        self.journal = journal;
        let was_readable = std::mem::replace(&mut self.is_readable, true);
        is_another || has_resumed || has_new_gaps || !was_readable
    }

    /// The source's live series have all begun anew.
    pub(super) fn restart(&mut self) {
        self.abandon_readings();
        for (key, track) in &mut self.tracks {
            let wanted = std::mem::take(&mut track.wanted);
            *track = Track::new(key);
            track.wanted = wanted;
        }
    }

    /// These are the claimed spans. What has been read stays for as long as its series does.
    pub(super) fn want(&mut self, spans: &[(&SeriesKey, &Range<f64>)], series: &Tracking) {
        self.tracks.retain(|key, _| series.get(key).is_some());
        self.tracks.values_mut().for_each(|it| it.wanted.clear());
        for &(key, span) in spans.iter().filter(|(key, _)| series.get(key).is_some()) {
            let track = self.tracks.entry(key.clone());
            let track = track.or_insert_with(|| Track::new(key));
            track.wanted.push(span.clone());
        }
        for reading in &mut self.readings {
            let span = reading.task.span.clone();

            reading.retain(|key| {
                self.tracks.get_mut(key).is_some_and(|track| {
                    let is_wanted = span == ONLY_THE_SEAM || track.wants(&span, &self.journal);
                    if !is_wanted {
                        track.show_growing(None);
                    }
                    is_wanted
                })
            });
        }
    }

    pub(super) fn request_history(&mut self, topic: Option<Topic>, reply: Sender<History>) {
        self.requests.push((topic, reply));
    }

    /// Takes in what has been read, and begins to read what is missing. Returns whether there is
    /// anything new to show.
    pub(super) fn advance(
        &mut self,
        source: &HeldSource,
        series: &mut Tracking,
        probes: &[&Probe],
        context: &Context,
    ) -> bool {
        self.is_waiting = false;
        let mut has_news = self.take_in(source, series);
        if let Some(has_worked) = self.excerpts.take_in() {
            has_news |= has_worked;
            if !has_worked {
                self.excerpt_retry_at = crate::uptime() + RETRY_SECONDS;
            }
        }
        if self.is_readable {
            self.start_readings(source, series, context);
            self.fetch_excerpt(source, probes, context);
            self.answer_requests(source);
        } else {
            self.requests.clear();
        }
        self.is_waiting |= !self.readings.is_empty() || self.excerpts.is_fetching();
        has_news
    }

    /// Brings what no claim wants within that memory, and gives the memory that it all takes.
    pub(super) fn tidy(&mut self, max_bytes: usize) -> usize {
        let share = max_bytes / self.tracks.len().max(1);
        for track in self.tracks.values_mut() {
            track.tidy(share, &self.journal);
        }
        let pieces: usize = self.tracks.values().map(Track::footprint).sum();
        pieces + self.excerpts.footprint()
    }

    /// Puts its pieces before the live series, and says what each of them lacks.
    pub(super) fn add_to(
        &self,
        all: &mut HashMap<SeriesKey, (Arc<Series>, bool)>,
        source: &HeldSource,
    ) -> Vec<(SeriesKey, Recalled)> {
        let mut states = Vec::new();
        for (key, track) in &self.tracks {
            let Some((series, _)) = all.get_mut(key) else {
                continue;
            };
            states.push((key.clone(), self.state_of(track, series, source)));
            if let Some(mut whole) = track.whole.clone() {
                whole.extend(series);
                *series = Arc::new(whole);
            }
        }
        states
    }

    /// The share that is done of what is being read.
    pub(super) fn progress(&self) -> Option<f64> {
        let share = |reading: &Reading| {
            let track = self.tracks.get(reading.keys.first()?)?;
            Some(track.progress(&reading.task.span, reading.progress, &self.journal))
        };
        self.readings.iter().filter_map(share).reduce(f64::min)
    }

    pub(super) fn whereabouts(&self, probe: &Probe, source: &HeldSource) -> Whereabouts<'_> {
        let moment = self.moment_for(probe, source);
        match self.excerpts.get(&probe.topic, probe.which, moment) {
            Some(excerpt) => Whereabouts::Excerpt(excerpt),
            None if moment.is_some() && self.is_readable => Whereabouts::OnItsWay,
            None => Whereabouts::Held,
        }
    }

    fn state_of(&self, track: &Track, series: &Series, source: &HeldSource) -> Recalled {
        let live = self.live(series, source);
        let journal = &self.journal;
        let mut state = Recalled {
            seam_at: track.seam_at,
            ..Recalled::default()
        };
        for wanted in &track.wanted {
            for part in track.missing(wanted, live, journal) {
                let offset = journal.clock_offset;
                state.missing.push(part.start + offset..part.end + offset);
            }
            state.is_reading |= track.next_step(wanted, live, journal).is_some();
        }
        if state.is_reading {
            state.failure.clone_from(&track.failure);
        }
        state.is_reading &= self.is_readable && track.failure.is_none() && !is_skipping(source);
        state
    }

    fn live<'a>(&self, series: &'a Series, source: &HeldSource) -> Live<'a> {
        Live {
            series,
            unbroken_since: self.unbroken_since(source),
            is_cleared: source.is_cleared,
        }
    }

    fn unbroken_since(&self, source: &HeldSource) -> f64 {
        let skipped_until = source.skipped_until().next_up();
        self.journal.listening_since.max(skipped_until)
    }

    fn abandon_readings(&mut self) {
        self.readings.iter_mut().for_each(|it| it.retain(|_| false));
        self.excerpts.clear();
    }

    fn take_in(&mut self, source: &HeldSource, series: &mut Tracking) -> bool {
        let mut has_news = false;
        for mut reading in std::mem::take(&mut self.readings) {
            let news = reading.take_news();
            has_news |= news.is_some();
            match news {
                None => self.readings.push(reading),
                Some(News::Growing(outcome, progress)) => {
                    self.show_growing(&reading, &outcome, source, series);
                    reading.progress = progress;
                    self.readings.push(reading);
                }
                Some(News::Done(outcome)) => self.finish(&reading, &outcome, series),
            }
        }
        has_news
    }

    fn show_growing(
        &mut self,
        reading: &Reading,
        outcome: &Outcome,
        source: &HeldSource,
        series: &Tracking,
    ) {
        for key in &reading.keys {
            let live = series.get(key).map(|it| self.live(it, source));
            let Some((track, live)) = self.tracks.get_mut(key).zip(live) else {
                continue;
            };
            let Some(piece) = piece_of(outcome, key) else {
                continue;
            };
            let ends = piece.series.lines().filter_map(|(_, it)| it.span());
            let end = ends.map(|it| *it.end()).fold(f64::NEG_INFINITY, f64::max);
            if reading.task.seam.is_none() || end < track.shown_since(live) {
                track.show_growing(Some(piece));
            }
        }
    }

    fn finish(
        &mut self,
        reading: &Reading,
        outcome: &std::io::Result<Outcome>,
        series: &mut Tracking,
    ) {
        for key in &reading.keys {
            let Some(track) = self.tracks.get_mut(key) else {
                continue;
            };
            let outcome = match outcome {
                Ok(outcome) => outcome,
                Err(error) => {
                    track.failure = Some(format!("Its past is missing: {error}."));
                    track.retry_at = crate::uptime() + RETRY_SECONDS;
                    track.show_growing(None);
                    continue;
                }
            };
            track.failure = None;
            match (piece_of(outcome, key), &reading.task.seam) {
                (Some(piece), Some(seam)) => {
                    series.resume(key, outcome.evaluator.clone(), &seam.next);
                    track.join(piece, seam.at);
                }
                (Some(piece), None) => track.add(piece),
                (None, _) => {}
            }
        }
    }

    fn start_readings(&mut self, source: &HeldSource, series: &Tracking, context: &Context) {
        let mut tasks: Vec<(Task, Vec<SeriesKey>)> = Vec::new();
        let mut is_waiting = false;
        for (key, track) in &self.tracks {
            let Some(live) = series.get(key).map(|it| self.live(it, source)) else {
                continue;
            };
            let mut wanted = track.wanted.iter();
            let Some(step) = wanted.find_map(|it| track.next_step(it, live, &self.journal)) else {
                continue;
            };
            is_waiting = true;
            let is_being_read = self.readings.iter().any(|it| it.keys.contains(key));
            if is_being_read || crate::uptime() < track.retry_at {
                continue;
            }
            let mut seam = None;
            if step.joins() {
                seam = self.seam_for(track, live, source);
                if seam.is_none() {
                    continue;
                }
            }
            let task = Task {
                topics: track.topics.clone(),
                span: step.span,
                floor: step.floor,
                seam,
            };
            match tasks.iter_mut().find(|(known, _)| *known == task) {
                Some((_, keys)) => keys.push(key.clone()),
                None => tasks.push((task, vec![key.clone()])),
            }
        }
        self.is_waiting |= is_waiting;
        let room = MAX_READINGS.saturating_sub(self.readings.len());
        for (task, keys) in tasks.into_iter().take(room) {
            // Without a thread, it is tried again.
            let reading = Reading::start(task, keys, &self.journal, context);
            self.readings.extend(reading.ok());
        }
    }

    /// There is none while messages are being skipped, since it would not last.
    fn seam_for(&self, track: &Track, live: Live<'_>, source: &HeldSource) -> Option<Seam> {
        if is_skipping(source) {
            return None;
        }
        let earlier = track.seam_at.unwrap_or(f64::NEG_INFINITY);
        let mut not_before = live.unbroken_since.max(earlier);
        if live.cut_at().is_some() {
            // Begun any sooner, it would be cut again at once.
            not_before = not_before.max((crate::now() - WRITING_SECONDS).floor());
        }
        Seam::choose(source, &track.topics, not_before, &self.journal)
    }

    fn moment_for(&self, probe: &Probe, source: &HeldSource) -> Option<f64> {
        let topic = source.topics.get(&probe.topic);
        let since = self.unbroken_since(source);
        excerpts::moment_for(probe.which, &probe.topic, topic, since, &self.journal)
    }

    fn fetch_excerpt(&mut self, source: &HeldSource, probes: &[&Probe], context: &Context) {
        let mut in_use = Vec::new();
        let mut awaited = None;
        for &probe in probes {
            match self.whereabouts(probe, source) {
                Whereabouts::Held => {}
                Whereabouts::Excerpt(excerpt) => in_use.push(excerpt.numbers().start),
                Whereabouts::OnItsWay => awaited = Some(probe),
            }
        }
        self.excerpts.keep(&in_use);
        let Some(probe) = awaited else { return };
        self.is_waiting = true;
        if self.excerpts.is_fetching() || crate::uptime() < self.excerpt_retry_at {
            return;
        }
        let topics = std::slice::from_ref(&probe.topic);
        let seam = Seam::choose(source, topics, self.unbroken_since(source), &self.journal);
        if let Some((moment, seam)) = self.moment_for(probe, source).zip(seam) {
            let journal = self.journal.clone();
            let waker = context.waker.clone();
            let topic = probe.topic.clone();
            self.excerpts.fetch(topic, moment, seam, journal, waker);
        }
    }

    /// A request is dropped if the journal has nothing that is not held.
    fn answer_requests(&mut self, source: &HeldSource) {
        let unbroken_since = self.unbroken_since(source);
        for (topic, reply) in std::mem::take(&mut self.requests) {
            let topics = match &topic {
                Some(topic) => vec![topic.clone()],
                None => Vec::from_iter(source.topics.keys().cloned()),
            };
            let has_earlier = |name: &Topic| {
                let held = source.topics.get(name).map(|it| it.whole_since());
                let since = held.map_or(unbroken_since, |it| it.max(unbroken_since));
                self.journal.reaches_before(name, since)
            };
            if !topics.iter().any(has_earlier) {
                continue;
            }
            match Seam::choose(source, &topics, unbroken_since, &self.journal) {
                Some(seam) => drop(reply.send(History::new(source, topic, seam, &self.journal))),
                None => self.requests.push((topic, reply)),
            }
        }
        self.is_waiting |= !self.requests.is_empty();
    }
}

fn is_skipping(source: &HeldSource) -> bool {
    source.skipped_until() > crate::now() - WRITING_SECONDS
}

fn piece_of(outcome: &Outcome, key: &SeriesKey) -> Option<Piece> {
    Some(Piece {
        span: outcome.span.clone(),
        series: outcome.series.get(key)?.clone(),
    })
}
