//! Feeds the tracked series from the messages that are held.
//!
//! Each series reads its topic from a position of its own. So one that is added late catches up a
//! slice at a time, while new messages keep coming in.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::history::Tracked;
use super::{History, SourceId, TopicHistory};
use crate::Pointer;
use crate::series::{Epochs, Field, Filter, Intake, Series};
use crate::wire::{self, Message, Selection};

/// A slice is several times what comes in at once, so that a late series does catch up.
const SLICE_MESSAGES: usize = 16_384;
const SLICE_BYTES: usize = 8 << 20;
const BYTES_FOR_A_THREAD: usize = 400 << 10;

/// Messages that some series all want next, so that each is decoded once.
struct Slice {
    /// Each series' index, and its field.
    readers: Vec<(usize, Field)>,
    messages: Vec<Message>,
    epochs: Arc<Epochs>,
    next: u64,
}

pub(super) fn track(history: &Mutex<History>, wanted: &[(SourceId, Field, Filter)]) {
    let _freed_outside_the_lock: Vec<Tracked> = {
        let series: &mut Vec<Tracked> = &mut history.lock().series;
        let is_unwanted = |it: &mut Tracked| {
            !wanted
                .iter()
                .any(|(s, f, _)| (s, f) == (&it.source, &it.field))
        };
        series.extract_if(.., is_unwanted).collect()
    };
    for (source, field, _) in wanted {
        let mut filters: Vec<Filter> = Vec::new();
        for (.., filter) in wanted.iter().filter(|(s, f, _)| (s, f) == (source, field)) {
            filters
                .extend((*filter != Filter::None && !filters.contains(filter)).then_some(filter));
        }
        let (index, filtering) = {
            let series: &mut Vec<Tracked> = &mut history.lock().series;
            let known = series
                .iter()
                .position(|it| (&it.source, &it.field) == (source, field));
            let index: usize = known.unwrap_or(series.len());
            series.extend(known.is_none().then(|| Tracked {
                source: source.clone(),
                field: field.clone(),
                series: Series::default(),
                next: 0,
            }));
            (index, series[index].series.filtering(&filters))
        };
        let lines = filtering();
        history.lock().series[index]
            .series
            .set_filtered(filters, lines);
    }
}

/// Gives each series a slice of the messages that it has not had. Returns whether there was any.
pub(super) fn advance(history: &Mutex<History>) -> bool {
    let slices: Vec<Slice> = slices(&history.lock());
    for slice in &slices {
        // Only this thread adds or removes a series, so the indices hold.
        for intakes in slice.read() {
            for ((index, field), intake) in slice.readers.iter().zip(intakes) {
                let tracked: &mut Tracked = &mut history.lock().series[*index];
                tracked.series.add(intake, &field.timing);
                tracked.next = slice.next;
            }
        }
    }
    !slices.is_empty()
}

impl Slice {
    /// For each part of it in turn, what that holds for each reader. A large slice means that the
    /// store is behind, and is shared among a few threads.
    fn read(&self) -> Vec<Vec<Intake>> {
        static THREADS: LazyLock<usize> = LazyLock::new(|| {
            std::thread::available_parallelism()
                .map_or(1, usize::from)
                .min(4)
        });
        let pointers = self.readers.iter().flat_map(|(_, field)| field.pointers());
        let selection = Selection::of(pointers.map(Pointer::steps));
        let read = |messages: &[Message]| {
            let mut intakes: Vec<Intake> = self.readers.iter().map(|_| Intake::default()).collect();
            for message in messages {
                if let Ok(payload) = wire::decode_selection(message, &selection) {
                    let payload = (&payload).into();
                    for ((_, field), intake) in self.readers.iter().zip(&mut intakes) {
                        intake.add(field, &payload, message.received_at(), &self.epochs);
                    }
                }
            }
            intakes
        };
        let bytes: usize = self.messages.iter().map(Message::footprint).sum();
        let threads: usize = (bytes / BYTES_FOR_A_THREAD).clamp(1, *THREADS);
        let mut parts = self
            .messages
            .chunks(self.messages.len().div_ceil(threads).max(1));
        let own: &[Message] = parts.next().unwrap_or_default();
        std::thread::scope(|scope| {
            let helper = |part| {
                (
                    part,
                    std::thread::Builder::new()
                        .name("decoding".into())
                        .spawn_scoped(scope, move || read(part)),
                )
            };
            let helpers = Vec::from_iter(parts.map(helper));
            let mut all: Vec<Vec<Intake>> = vec![read(own)];
            all.extend(helpers.into_iter().map(|(part, helper)| {
                (helper.ok().and_then(|it| it.join().ok())).unwrap_or_else(|| read(part))
            }));
            all
        })
    }
}

fn slices(history: &History) -> Vec<Slice> {
    let mut slices: Vec<Slice> = Vec::new();
    for (index, tracked) in history.series.iter().enumerate() {
        let Some(source) = history.source(&tracked.source) else {
            continue;
        };
        let Some(topic) = source
            .topic(&tracked.field.topic)
            .filter(|topic| tracked.next < topic.count())
        else {
            continue;
        };
        let is_level = |slice: &&mut Slice| {
            let other: &Tracked = &history.series[slice.readers[0].0];
            (other.next, &other.source, &other.field.topic)
                == (tracked.next, &tracked.source, &tracked.field.topic)
        };
        let reader: (usize, Field) = (index, tracked.field.clone());
        match slices.iter_mut().find(is_level) {
            Some(slice) => slice.readers.push(reader),
            None => slices.push(slice_from(
                topic,
                tracked.next,
                reader,
                source.epochs.clone(),
            )),
        }
    }
    slices
}

fn slice_from(
    topic: &TopicHistory,
    wanted: u64,
    reader: (usize, Field),
    epochs: Arc<Epochs>,
) -> Slice {
    let first: u64 = wanted.max(topic.held().start);
    let mut bytes: usize = 0;
    let has_room = |message: &&Message| {
        let had_room: bool = bytes < SLICE_BYTES;
        bytes += message.footprint();
        had_room
    };
    let messages = (first..).map_while(|number| topic.message(number));
    let messages: Vec<Message> = messages
        .take(SLICE_MESSAGES)
        .take_while(has_room)
        .cloned()
        .collect();
    Slice {
        readers: vec![reader],
        epochs,
        next: first + messages.len() as u64,
        messages,
    }
}
