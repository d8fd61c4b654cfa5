//! The store's worker.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, TryRecvError};
use parking_lot::Mutex;

use super::{Field, History, Inspected, Series, SourceHistory, SourceId};
use crate::Waker;
use crate::source::Stream;
use crate::topic::Topic;
use crate::wire::{self, Message};

/// However fast messages come, a client hears of them this often.
const NEWS_PERIOD: Duration = Duration::from_millis(30);
/// Nobody can read a payload that changes more often than this.
const INSPECT_PERIOD: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) enum Order {
    Open(SourceId, Stream),
    Close(SourceId),
    Track(Vec<Field>),
    Inspect(SourceId, Topic),
}

pub(super) struct Ingest {
    history: Arc<Mutex<History>>,
    waker: Waker,
    streams: Vec<(SourceId, Stream)>,
    fields: Vec<Field>,
    inspecting: Option<(SourceId, Topic)>,
    /// When the client is to be woken, and when the inspected message is to be decoded anew.
    news_due: Option<Instant>,
    inspection_due: Option<Instant>,
}

impl Ingest {
    pub(super) fn new(history: Arc<Mutex<History>>, waker: Waker) -> Self {
        Self {
            history,
            waker,
            streams: Vec::new(),
            fields: Vec::new(),
            inspecting: None,
            news_due: None,
            inspection_due: None,
        }
    }

    /// Runs until the sender of orders is dropped.
    pub(super) fn run(mut self, orders: &Receiver<Order>) {
        loop {
            self.wait(orders);
            match orders.try_recv() {
                Ok(order) => self.obey(order),
                Err(TryRecvError::Empty) => self.take_in(),
                Err(TryRecvError::Disconnected) => return,
            }
            let now: Instant = Instant::now();
            if self.inspection_due.take_if(|due| *due <= now).is_some() {
                self.inspect();
            }
            if self.news_due.take_if(|due| *due <= now).is_some() {
                self.waker.wake();
            }
        }
    }

    fn wait(&self, orders: &Receiver<Order>) {
        let mut select = Select::new();
        select.recv(orders);
        for (_, stream) in &self.streams {
            select.recv(&stream.batches);
        }
        match self.news_due.into_iter().chain(self.inspection_due).min() {
            Some(deadline) => drop(select.ready_deadline(deadline)),
            None => drop(select.ready()),
        }
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Open(source, stream) => {
                self.history
                    .lock()
                    .sources
                    .entry(source.clone())
                    .or_default();
                self.streams.push((source, stream));
            }
            Order::Close(source) => {
                self.streams.retain(|(id, _)| *id != source);
                self.inspecting.take_if(|(id, _)| *id == source);
                self.track(
                    self.fields
                        .iter()
                        .filter(|f| f.source != source)
                        .cloned()
                        .collect(),
                );
                let _freed_outside_the_lock: Option<SourceHistory> = {
                    let mut history = self.history.lock();
                    history
                        .inspected
                        .take_if(|inspected| inspected.source == source);
                    history.sources.remove(&source)
                };
            }
            Order::Track(fields) => self.track(fields),
            Order::Inspect(source, topic) => {
                self.inspecting = Some((source, topic));
                self.inspection_due = Some(Instant::now());
            }
        }
        self.news_due = Some(Instant::now());
    }

    /// Takes one batch from each source, so that none can starve another.
    fn take_in(&mut self) {
        let mut arrived: Vec<(SourceId, Vec<Message>, u64)> = Vec::new();
        self.streams.retain(|(source, stream)| {
            let batch = stream.batches.try_recv();
            arrived.extend(
                (batch.iter())
                    .map(|batch| (source.clone(), stream.unpack(batch), stream.skipped())),
            );
            !batch.is_err_and(|error| error.is_disconnected())
        });
        for (source, messages, skipped) in arrived {
            self.add(&source, messages, skipped);
        }
    }

    fn add(&mut self, source: &SourceId, messages: Vec<Message>, skipped: u64) {
        let fields: Vec<&Field> = self.fields.iter().filter(|f| f.source == *source).collect();
        let mut points: Vec<(&Field, f64, Vec<f64>)> = Vec::new();
        for message in &messages {
            for_points(message, &fields, |index, values| {
                points.push((fields[index], message.received_at(), values));
            });
        }
        if let Some((_, topic)) = &self.inspecting
            && messages
                .iter()
                .any(|message| message.topic() == topic.as_bytes())
        {
            self.inspection_due
                .get_or_insert(Instant::now() + INSPECT_PERIOD);
        }
        let _freed_outside_the_lock: Vec<Message> = {
            let mut history = self.history.lock();
            history.add_messages(source, messages);
            for (field, arrived_at, values) in points {
                history.add_points(field, arrived_at, &values);
            }
            if let Some(source) = history.sources.get_mut(source) {
                source.skipped_upstream = skipped;
            }
            history.keep_budget()
        };
        self.news_due.get_or_insert(Instant::now() + NEWS_PERIOD);
    }

    fn track(&mut self, fields: Vec<Field>) {
        self.history
            .lock()
            .series
            .retain(|field, _| fields.contains(field));
        self.fields.retain(|field| fields.contains(field));
        for field in fields {
            if self.fields.contains(&field) {
                continue;
            }
            let mut series = Series::default();
            for message in self.held(&field.source, &field.topic) {
                for_points(&message, &[&field], |_, values| {
                    series.add(message.received_at(), &values)
                });
            }
            self.history.lock().add_series(field.clone(), series);
            self.fields.push(field);
        }
    }

    /// A topic's messages, taken a few at a time so that readers get the lock in between. Only
    /// this thread changes them.
    fn held(&self, source: &SourceId, topic: &Topic) -> impl Iterator<Item = Message> {
        const AT_A_TIME: usize = 4096;
        let part = move |start: usize| -> Option<Vec<Message>> {
            let history = self.history.lock();
            let messages = &history.source(source)?.topic(topic)?.messages;
            (start < messages.len())
                .then(|| messages.range(start..).take(AT_A_TIME).cloned().collect())
        };
        (0..).step_by(AT_A_TIME).map_while(part).flatten()
    }

    fn inspect(&mut self) {
        let inspected = self.inspecting.as_ref().and_then(|(source, topic)| {
            let message: Message = self
                .history
                .lock()
                .source(source)?
                .topic(topic)?
                .latest()?
                .clone();
            Some(Arc::new(Inspected {
                source: source.clone(),
                decoded: wire::decode(&message),
                message,
            }))
        });
        let _freed_outside_the_lock =
            std::mem::replace(&mut self.history.lock().inspected, inspected);
        self.news_due = Some(Instant::now());
    }
}

/// Calls `take` with the index and the values of each field that a message has. The message is
/// decoded only if a field is on its topic.
fn for_points(message: &Message, fields: &[&Field], mut take: impl FnMut(usize, Vec<f64>)) {
    let mut decoded: Option<wire::Decoded> = None;
    for (index, field) in fields.iter().enumerate() {
        if field.topic.as_bytes() == message.topic()
            && let Ok(payload) = &decoded.get_or_insert_with(|| wire::decode(message)).payload
        {
            let values: Vec<f64> = field.points(payload);
            if !values.is_empty() {
                take(index, values);
            }
        }
    }
}
