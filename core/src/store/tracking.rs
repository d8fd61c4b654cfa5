//! Feeds the claimed series from the messages that are held.
//!
//! Each series reads its topic from a position of its own. So one that is claimed late catches up a
//! slice at a time, while new messages keep coming in.

use std::sync::{Arc, LazyLock};

use super::SeriesKey;
use super::held::Held;
use super::snapshot::Tracked;
use crate::Pointer;
use crate::series::{Epochs, Field, Filter, Intake};
use crate::wire::{self, Message, Selection};

/// A slice is several times what comes in at once, so that a late series does catch up.
const SLICE_MESSAGES: usize = 16_384;
const SLICE_BYTES: usize = 8 << 20;
const BYTES_FOR_A_THREAD: usize = 400 << 10;
const MAX_THREADS: usize = 4;

/// Keeps the series of these keys, and no others.
pub(super) fn track(held: &mut Held, keys: &[&SeriesKey]) {
    held.series
        .retain(|tracked| keys.iter().any(|key| tracked.has(key)));
    for key in keys {
        if !held.series.iter().any(|tracked| tracked.has(key)) {
            let (source, field) = (key.source.clone(), key.field.clone());
            held.series.push(Tracked {
                source,
                field,
                series: Arc::default(),
                next: 0,
            });
        }
    }
    for tracked in &mut held.series {
        let mut filters: Vec<Filter> = Vec::new();
        for key in keys.iter().filter(|key| tracked.has(key)) {
            if key.filter != Filter::None && !filters.contains(&key.filter) {
                filters.push(key.filter);
            }
        }
        if filters != tracked.series.filters() {
            Arc::make_mut(&mut tracked.series).set_filters(filters);
        }
    }
}

/// Gives each series a slice of the messages that it has not had. Returns whether there was any.
pub(super) fn advance(held: &mut Held) -> bool {
    let mut has_advanced = false;
    for readers in groups(&held.series) {
        let Tracked {
            source,
            field,
            next,
            ..
        } = &held.series[readers[0]];
        let Some((source, topic)) = held
            .sources
            .get(source)
            .and_then(|it| Some((it, it.topics.get(&field.topic)?)))
        else {
            continue;
        };
        let numbers = topic.history.held();
        let (first, mut bytes) = (numbers.start.max(*next), 0);
        let has_room = |message: &&Message| {
            let before = bytes;
            bytes += message.footprint();
            before < SLICE_BYTES
        };
        let unread = (first..numbers.end).filter_map(|number| topic.message(number));
        let messages: Vec<&Message> = unread.take(SLICE_MESSAGES).take_while(has_room).collect();
        let fields: Vec<&Field> = readers.iter().map(|&at| &held.series[at].field).collect();
        let parts = read(&messages, bytes, &fields, &source.epochs);
        has_advanced |= !messages.is_empty();
        for &at in &readers {
            held.series[at].next = first + messages.len() as u64;
        }
        for (&at, intake) in parts
            .into_iter()
            .flat_map(|intakes| readers.iter().zip(intakes))
        {
            let tracked = &mut held.series[at];
            Arc::make_mut(&mut tracked.series).add(intake, &tracked.field.timing);
        }
    }
    has_advanced
}

/// The positions of the series that want the same messages next, so that each is decoded once.
fn groups(series: &[Tracked]) -> Vec<Vec<usize>> {
    let place = |at: usize| (&series[at].source, &series[at].field.topic, series[at].next);
    let mut positions: Vec<usize> = (0..series.len()).collect();
    positions.sort_by_key(|&at| place(at));
    positions
        .chunk_by(|&a, &b| place(a) == place(b))
        .map(Vec::from)
        .collect()
}

/// For each part of the messages in turn, what it holds for each field. Many bytes mean that the
/// store is behind, and are shared among a few threads.
fn read(
    messages: &[&Message],
    bytes: usize,
    fields: &[&Field],
    epochs: &Epochs,
) -> Vec<Vec<Intake>> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    if messages.is_empty() {
        return Vec::new();
    }
    let selection = Selection::of(
        fields
            .iter()
            .flat_map(|field| field.pointers())
            .map(Pointer::steps),
    );
    let read_part = |messages: &[&Message]| {
        let mut intakes: Vec<Intake> = fields.iter().map(|_| Intake::default()).collect();
        for message in messages {
            if let Ok(payload) = wire::decode_selection(message, &selection) {
                let payload = (&payload).into();
                for (field, intake) in fields.iter().zip(&mut intakes) {
                    intake.add(field, &payload, message.received_at(), epochs);
                }
            }
        }
        intakes
    };
    let threads = (bytes / BYTES_FOR_A_THREAD).clamp(1, MAX_THREADS.min(*CORES));
    let mut parts = messages.chunks(messages.len().div_ceil(threads));
    let own = parts.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let helpers: Vec<_> = parts.map(|part| scope.spawn(|| read_part(part))).collect();
        let joined = helpers.into_iter().map(|it| {
            it.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        [read_part(own)].into_iter().chain(joined).collect()
    })
}
