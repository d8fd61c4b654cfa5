//! A field in the evaluator: each sender's timeline, and for how long it is waited for.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Output;
use crate::series::{
    Arrival, Batch, Column, Entry, Field, Intake, MAX_SENDERS, Notes, Span, SpanKind, TimeUnit,
    Timeline, is_same_name,
};

#[derive(Clone, Debug)]
pub(super) struct FieldNode {
    /// What a new sender begins with.
    unheard: Timeline,
    senders: Vec<Sender>,
    places: BTreeMap<Arc<str>, usize>,
    /// The place of the latest entry's sender, which is usually the next one's too.
    latest: usize,
    /// The senders that have news which the formulas may not see yet.
    touched: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Sender {
    name: Arc<str>,
    timeline: Timeline,
    column: Column,
    /// It goes back only to a sample that has come in order behind it, since more will follow that.
    watermark: f64,
    /// While it is touched: where its news begins in the column, as a span and as a row.
    news: Option<(usize, usize)>,
    is_new: bool,
}

impl FieldNode {
    pub(super) fn new(field: &Field) -> Self {
        Self {
            unheard: Timeline::new(field),
            senders: Vec::new(),
            places: BTreeMap::new(),
            latest: 0,
            touched: Vec::new(),
        }
    }

    pub(super) fn deadline(&self) -> Option<f64> {
        let deadlines = self.senders.iter().filter_map(|it| it.timeline.deadline());
        deadlines.reduce(f64::min)
    }

    pub(super) fn oldest_waiting(&self) -> Option<f64> {
        let arrivals = self
            .senders
            .iter()
            .filter_map(|it| it.timeline.oldest_held());
        arrivals.reduce(f64::min)
    }

    /// Whether those are single values of known senders, timed by arrivals from that moment on.
    pub(super) fn expects(&self, intake: &Intake, entries: &[Entry], moment: Arrival) -> bool {
        let follows = |entry: &Entry| {
            let arrival = intake.arrival(entry);
            arrival.correction == moment.correction && arrival.at >= moment.at
        };
        let mut by_sender = entries.chunk_by(Entry::shares_sender);
        self.unheard.allowed_lateness() == 0.0
            && entries.iter().all(follows)
            && by_sender.all(|same| self.places.contains_key(intake.sender(&same[0])))
    }

    /// Takes consecutive entries of one sender. Gives its deadline, if it now holds a message.
    pub(super) fn add(
        &mut self,
        intake: &Intake,
        entries: &[Entry],
        now: f64,
        notes: &mut Notes,
    ) -> Option<f64> {
        let Some(place) = self.place_of(intake.sender(&entries[0]), now) else {
            notes.crowded_out += entries.len() as u64;
            return None;
        };
        let sender = self.touch(place, now);
        for entry in entries {
            let batch = intake.batch(entry);
            if sender.timeline.can_time(&batch) {
                sender.timeline.add(&batch, &mut sender.column);
            } else {
                notes.unstamped += 1;
                sender.add_untimed(&batch);
            }
        }
        sender.timeline.deadline()
    }

    /// Passes on the messages whose time is up at that deadline. Returns whether there were any.
    pub(super) fn release(&mut self, deadline: f64, now: f64) -> bool {
        for place in 0..self.senders.len() {
            if self.senders[place]
                .timeline
                .deadline()
                .is_some_and(|due| due <= deadline)
            {
                let sender = self.touch(place, now);
                sender.timeline.release(deadline, &mut sender.column);
            }
        }
        !self.touched.is_empty()
    }

    /// Whether a formula might have gone past any of the news, had it been worked out just before.
    pub(super) fn has_news_behind_watermark(&self) -> bool {
        let mut touched = self.touched.iter().map(|&place| &self.senders[place]);
        touched.any(|sender| {
            let is_behind =
                |(span, elapsed): (&Span, f64)| !span.is_in_order() || elapsed < sender.watermark;
            sender.is_new || sender.first_news().is_some_and(is_behind)
        })
    }

    pub(super) fn commit(&mut self) {
        for place in self.touched.drain(..) {
            let sender = &mut self.senders[place];
            if let Some((_, elapsed)) = sender.first_news().filter(|(span, _)| span.is_in_order()) {
                sender.watermark = sender.watermark.min(elapsed);
            }
            sender.news = None;
            sender.is_new = false;
        }
    }

    /// Hands over all that is committed. `now` is in elapsed time.
    pub(super) fn run(&mut self, now: f64, output: &mut Output) {
        output.watermark = now - self.unheard.allowed_lateness();
        for sender in self.senders.iter_mut().filter(|it| !it.is_new) {
            let stream = output.stream(&sender.name);
            std::mem::swap(&mut stream.column, &mut sender.column);
            match &mut sender.news {
                Some(news) => {
                    sender.column = stream.column.split_off(news.0);
                    *news = (0, 0);
                }
                None => sender.wait_until(now),
            }
            stream.watermark = sender.watermark;
            let apart = stream.column.spans.iter();
            let apart = apart.filter(|it| matches!(it.kind, SpanKind::Late | SpanKind::Stray));
            let late: usize = apart.map(|it| it.length).sum();
            output.notes.late += late as u64;
            if let Some(unit) = sender.timeline.guessed_unit() {
                output.notes.unit = Some(unit);
                output.notes.is_unit_guessed = unit != TimeUnit::Seconds;
            }
        }
    }

    /// There is none past the limit.
    fn place_of(&mut self, name: &Arc<str>, now: f64) -> Option<usize> {
        if self
            .senders
            .get(self.latest)
            .is_some_and(|it| is_same_name(&it.name, name))
        {
            return Some(self.latest);
        }
        if !self.places.contains_key(name) && self.senders.len() < MAX_SENDERS {
            self.places.insert(name.clone(), self.senders.len());
            self.senders.push(Sender {
                name: name.clone(),
                timeline: self.unheard.clone(),
                column: Column::default(),
                watermark: now - self.unheard.allowed_lateness(),
                news: None,
                is_new: true,
            });
        }
        self.latest = *self.places.get(name)?;
        Some(self.latest)
    }

    fn touch(&mut self, place: usize, now: f64) -> &mut Sender {
        let sender = &mut self.senders[place];
        if sender.news.is_none() {
            sender.wait_until(now);
            sender.news = Some((sender.column.spans.len(), sender.column.times.len()));
            self.touched.push(place);
        }
        sender
    }
}

impl Sender {
    /// With the elapsed time of its first sample.
    fn first_news(&self) -> Option<(&Span, f64)> {
        let (span, row) = self.news?;
        let span = self.column.spans.get(span)?;
        Some((span, self.column.times[row] + span.offset))
    }

    /// The times of a held message are not known yet, so the watermark waits with it.
    fn wait_until(&mut self, now: f64) {
        if self.timeline.deadline().is_none() {
            self.watermark = self.watermark.max(now - self.timeline.allowed_lateness());
        }
    }

    fn add_untimed(&mut self, batch: &Batch<'_>) {
        self.column.spans.push(Span {
            length: batch.rows.len(),
            kind: SpanKind::Untimed,
            message: batch.arrival.number as u32,
            offset: 0.0,
            arrived_at: batch.arrival.at,
            first_step: 0.0,
            step: None,
            period: f64::INFINITY,
            stale_after: f64::INFINITY,
        });
        self.column
            .times
            .extend(batch.rows.clone().map(|_| f64::NAN));
        self.column.values.extend(batch.values, batch.rows.clone());
    }
}
