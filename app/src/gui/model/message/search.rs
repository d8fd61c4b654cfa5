//! Finds the messages of one topic that hold something: in a broker's journal and then as they come,
//! or in the whole of a recording.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mads_core::Cancel;
use mads_core::series::ALL_TIME;
use mads_core::signal::Predicate;
use mads_core::source::{Feed, Request, Source};
use mads_core::store::{History, SourceId, Which};
use mads_core::text::excerpt;
use mads_core::topic::Topic;
use mads_core::wire::{self, Message};

use super::MessageOutcome;
use crate::gui::model::effects::{Effects, Outbox};
use crate::gui::model::intent::Selected;
use crate::gui::model::sources::Sources;

/// More are counted, but not listed.
const MAX_LISTED: usize = 200_000;
const SUMMARY_CHARS: usize = 60;
/// A search tells of its hits, or looks at a live topic again, no more often than this.
const PERIOD: Duration = Duration::from_millis(200);

pub struct Search {
    pub source: SourceId,
    pub topic: Topic,
    /// In order of arrival.
    pub hits: VecDeque<Hit>,
    /// With those that are not listed.
    pub count: u64,
    /// How many messages have been looked at.
    pub searched: u64,
    /// The share of a recording that has been searched, until all of it has.
    pub progress: Option<f64>,
    pub failure: Option<String>,
    query: Option<Query>,
    /// Tells this search's outcomes from those of an earlier one, and ends its job.
    token: Arc<Cancel>,
    /// Of a live topic, the number of the first message that has not been looked at.
    next: u64,
    has_searched_journal: bool,
    /// How many messages that topic had at the last look.
    held_until: u64,
    /// The uptime at which its next job may start. There is none while one runs, or none is needed.
    due: Option<f64>,
}

pub struct Hit {
    pub which: Which,
    pub time: f64,
    pub summary: Box<str>,
}

/// What a job has found since it last told.
#[derive(Default)]
pub struct Findings {
    token: Arc<Cancel>,
    hits: Vec<Hit>,
    count: u64,
    searched: u64,
    progress: Option<f64>,
    /// Of a live topic, where to go on.
    next: Option<u64>,
    /// They end the search of a journal.
    is_end_of_journal: bool,
    failure: Option<String>,
}

#[derive(Clone)]
enum Query {
    Formula(Predicate),
    /// In lower case. A payload must have them all.
    Words(Vec<String>),
}

impl Search {
    /// A text with a backtick is a formula, and any other is words to look for.
    pub fn new(selected: &Selected, text: &str) -> Self {
        let query = if text.contains('`') {
            text.parse().map(Query::Formula)
        } else {
            let words = text.split_whitespace().map(str::to_lowercase);
            Ok(Query::Words(words.collect()))
        };
        Self {
            source: selected.source.clone(),
            topic: selected.topic.clone(),
            hits: VecDeque::new(),
            count: 0,
            searched: 0,
            progress: query.is_ok().then_some(0.0),
            failure: query.as_ref().err().map(ToString::to_string),
            query: query.ok(),
            token: Arc::default(),
            has_searched_journal: false,
            next: 0,
            held_until: 0,
            due: Some(0.0),
        }
    }

    pub fn is_of(&self, selected: &Selected) -> bool {
        self.source == selected.source && self.topic == selected.topic
    }

    /// The place of the last hit that had come by that time, or else of the first.
    pub fn place_at(&self, time: f64) -> Option<usize> {
        let count = self.hits.partition_point(|it| it.time <= time);
        (!self.hits.is_empty()).then_some(count.saturating_sub(1))
    }

    pub fn place_of(&self, which: Which) -> Option<usize> {
        let is_before = |hit: &Hit| match (hit.which, which) {
            (Which::Number(number), Which::Number(wanted)) => number < wanted,
            (Which::Exactly(time, rank), Which::Exactly(at, wanted)) => (time, rank) < (at, wanted),
            (Which::Exactly(..), Which::Number(_)) => true,
            _ => false,
        };
        let place = self.hits.partition_point(is_before);
        if self.hits.get(place).is_some_and(|it| it.which == which) {
            return Some(place);
        }
        // A recording's clock may have been set back.
        self.hits.iter().position(|it| it.which == which)
    }

    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        let (Some(query), Some(due), Some(source)) =
            (&self.query, self.due, sources.get(&self.source))
        else {
            return;
        };
        let job = Job {
            query: query.clone(),
            token: self.token.clone(),
        };
        if let Some(playback) = source.playback() {
            let recording = Source::Recording(playback.recording.location().clone());
            let request = Request {
                format: source.format,
                ..Request::default()
            };
            let topic = self.topic.clone();
            self.due = None;
            return effects.spawn(move |outbox, cancel| {
                job.search_recording(&recording, request, &topic, outbox, cancel);
            });
        }
        if !std::mem::replace(&mut self.has_searched_journal, true)
            && sources.history.journal(&self.source).is_some()
        {
            let topic = self.topic.clone();
            let history = effects
                .store
                .history(self.source.clone(), Some(topic.clone()));
            self.due = None;
            return effects.spawn(move |outbox, closing| {
                let token = job.token.clone();
                let _on_closing = closing.on_cancel(move || token.cancel());
                job.search_journal(history.recv().ok(), &topic, outbox);
            });
        }
        let history = sources.history.source(&self.source);
        let held = history.and_then(|it| it.topic(&self.topic));
        let held = held.map(|it| it.held()).unwrap_or_default();
        if held.end < self.held_until {
            self.begin_again();
        }
        self.held_until = held.end;
        let is_held = |hit: &Hit| matches!(hit.which, Which::Number(_));
        let is_kept = |hit: &Hit| matches!(hit.which, Which::Number(it) if it >= held.start);
        let first_held = self.hits.partition_point(|it| !is_held(it));
        let first_kept = self.hits.partition_point(|it| !is_kept(it));
        self.hits.drain(first_held..first_kept);
        if held.end <= self.next {
            self.progress = None;
        } else if effects.uptime < due {
            effects.context.request_repaint_after(PERIOD);
        } else {
            self.due = None;
            let store = &effects.store;
            let held = store.held_on(self.source.clone(), self.topic.clone(), self.next);
            effects.spawn(move |outbox, _| {
                let (first, messages) = held.recv().unwrap_or_default();
                job.search_held(first, &messages, outbox);
            });
        }
    }

    pub fn take_in(&mut self, findings: Findings, effects: &Effects) {
        if !Arc::ptr_eq(&findings.token, &self.token) {
            return;
        }
        self.hits.extend(findings.hits);
        self.hits
            .drain(..self.hits.len().saturating_sub(MAX_LISTED));
        self.count += findings.count;
        self.searched += findings.searched;
        self.progress = findings.progress;
        self.failure = findings.failure.or(self.failure.take());
        if let Some(next) = findings.next {
            if next == 0 && !findings.is_end_of_journal {
                self.begin_again();
            }
            self.next = next;
            self.due = Some(effects.uptime + PERIOD.as_secs_f64());
        }
    }

    /// The history has been cleared.
    fn begin_again(&mut self) {
        self.hits.clear();
        self.count = 0;
        self.searched = 0;
        self.next = 0;
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        self.token.cancel();
    }
}

struct Job {
    query: Query,
    token: Arc<Cancel>,
}

impl Job {
    /// `first` is the number of the first of the messages.
    fn search_held(&self, first: u64, messages: &[Message], outbox: &Outbox) {
        let mut findings = self.findings();
        findings.next = Some(first + messages.len() as u64);
        for few in messages.chunks(1024) {
            if self.token.is_cancelled() {
                return;
            }
            for (message, is_hit) in few.iter().zip(self.query.test(few)) {
                if is_hit {
                    let which = Which::Number(first + findings.searched);
                    findings.hits.push(self.hit(message, which));
                    findings.count += 1;
                }
                findings.searched += 1;
            }
        }
        outbox.send(MessageOutcome::Found(findings));
    }

    /// With no history, the journal has nothing that is not held.
    fn search_journal(&self, history: Option<History>, topic: &Topic, outbox: &Outbox) {
        let mut tally = Tally::new(self, outbox, usize::MAX);
        let mut next = 0;
        let mut failure = None;
        if let Some(history) = history {
            next = history.first_number(topic);
            let read = history.read_earlier(&ALL_TIME, &self.token, |messages, progress| {
                tally.add(&messages, Some(progress));
                Ok(())
            });
            failure = read.err().map(|error| error.to_string());
        }
        outbox.send(MessageOutcome::Found(Findings {
            next: Some(next),
            is_end_of_journal: true,
            progress: Some(1.0),
            failure,
            ..tally.findings
        }));
    }

    fn search_recording(
        &self,
        recording: &Source,
        request: Request,
        topic: &Topic,
        outbox: &Outbox,
        cancel: &Cancel,
    ) {
        let mut request = request.narrowed_to([topic.clone()]);
        request.join.cancel = (*self.token).clone();
        let mut tally = Tally::new(self, outbox, MAX_LISTED);
        let mut search = || -> anyhow::Result<()> {
            let mut feed = Feed::open(recording, &request)?;

            while let Some(mut messages) = feed.receive(PERIOD)?
                && !cancel.is_cancelled()
                && !self.token.is_cancelled()
            {
                messages.retain(|it| it.topic() == topic.as_bytes());
                tally.add(&messages, feed.progress());
            }
            Ok(())
        };
        let failure = search().err().map(|error| format!("{error:#}"));
        outbox.send(MessageOutcome::Found(Findings {
            failure,
            ..tally.findings
        }));
    }

    fn findings(&self) -> Findings {
        Findings {
            token: self.token.clone(),
            ..Findings::default()
        }
    }

    fn hit(&self, message: &Message, which: Which) -> Hit {
        Hit {
            which,
            time: message.received_at(),
            summary: excerpt(&self.query.summary(message), SUMMARY_CHARS).into(),
        }
    }
}

/// Tests stored messages, and tells of the hits now and then.
struct Tally<'a> {
    job: &'a Job,
    outbox: &'a Outbox,
    /// What has not been told yet.
    findings: Findings,
    told_at: Instant,
    ranks: Ranks,
    /// How many more hits are to be listed.
    room: usize,
}

impl<'a> Tally<'a> {
    fn new(job: &'a Job, outbox: &'a Outbox, room: usize) -> Self {
        Self {
            job,
            outbox,
            findings: job.findings(),
            told_at: Instant::now(),
            ranks: Ranks::default(),
            room,
        }
    }

    fn add(&mut self, messages: &[Message], progress: Option<f64>) {
        self.findings.searched += messages.len() as u64;
        for (message, is_hit) in messages.iter().zip(self.job.query.test(messages)) {
            let which = self.ranks.next(message.received_at());
            self.findings.count += u64::from(is_hit);
            if is_hit && self.room > 0 {
                self.findings.hits.push(self.job.hit(message, which));
                self.room -= 1;
            }
        }
        if self.told_at.elapsed() >= PERIOD {
            self.told_at = Instant::now();
            let told = std::mem::replace(&mut self.findings, self.job.findings());
            self.outbox
                .send(MessageOutcome::Found(Findings { progress, ..told }));
        }
    }
}

/// Tells apart the messages of one topic that have the same time.
#[derive(Default)]
struct Ranks {
    time: Option<f64>,
    rank: u64,
}

impl Ranks {
    fn next(&mut self, time: f64) -> Which {
        if self.time.replace(time) == Some(time) {
            self.rank += 1;
        } else {
            self.rank = 0;
        }
        Which::Exactly(time, self.rank)
    }
}

impl Query {
    fn test(&self, messages: &[Message]) -> Vec<bool> {
        match self {
            Self::Formula(predicate) => predicate.test(messages),
            Self::Words(words) => {
                let has_all = |message: &Message| {
                    let text = text_of(message).to_lowercase();
                    words.iter().all(|word| text.contains(word))
                };
                messages.iter().map(has_all).collect()
            }
        }
    }

    /// The values that a formula names, or the payload from the entry that has the first word.
    fn summary(&self, message: &Message) -> String {
        match self {
            Self::Formula(predicate) => {
                let payload = wire::decode(message).payload.ok();
                let places = predicate.places().iter();
                let values = places.filter_map(|place| {
                    Some(format!("{place}: {}", place.find(payload.as_ref()?)?))
                });
                let values = Vec::from_iter(values).join(", ");
                if values.is_empty() {
                    text_of(message)
                } else {
                    values
                }
            }
            Self::Words(words) => {
                let text = text_of(message);
                let found = words.first().and_then(|it| text.to_lowercase().find(it));
                let before = &text[..text.floor_char_boundary(found.unwrap_or(0))];
                text[before.rfind(",\"").map_or(0, |comma| comma + 1)..].to_owned()
            }
        }
    }
}

/// Its payload as JSON, or else its bytes.
fn text_of(message: &Message) -> String {
    match wire::decode(message).payload {
        Ok(payload) => payload.to_string(),
        Err(_) => message.parts().map(String::from_utf8_lossy).collect(),
    }
}
