//! What the store's worker can be told, and what it then does.

use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};

use super::Ingest;
use crate::index::{IndexFolder, Indexer};
use crate::recording::Location;
use crate::store::claim::Wanted;
use crate::store::{HeldMessages, History, Journal, SourceId};
use crate::stream::{Inlet, Stream};
use crate::topic::Topic;
use crate::wire::{Format, Message};

#[derive(Debug)]
pub(in crate::store) enum Command {
    Open(SourceId, Stream),
    Index(SourceId, Location, IndexFolder),
    /// An index has grown.
    ShowIndexes,
    /// Parts of them have been read for a view, or have turned out to be damaged.
    CheckIndexes,
    Journal(SourceId, Option<Box<Journal>>),
    History {
        source: SourceId,
        topic: Option<Topic>,
        reply: Sender<History>,
    },
    Clear(SourceId),
    Close(SourceId),
    Declare(SourceId, Option<Format>),
    Claim(u64, Wanted),
    Release(u64),
    Budget(usize),
    Copy {
        source: SourceId,
        reply: Sender<HeldMessages>,
        tee: Option<(u64, Inlet)>,
    },
    CopyTopic {
        source: SourceId,
        topic: Topic,
        from: u64,
        reply: Sender<(u64, Vec<Message>)>,
    },
    /// The sender is dropped once that is done.
    EndTee(u64, Sender<()>),
    /// A tee's reader has confirmed messages, which the next round passes on to their source.
    Confirm,
}

/// What is to be worked out anew after a run of commands.
#[derive(Default)]
struct Changes {
    of_series: bool,
    of_recalls: bool,
}

impl Ingest {
    pub(super) fn handle_all(&mut self, commands: &Receiver<Command>) {
        let mut changes = Changes::default();
        for command in commands.try_iter() {
            self.handle(command, &mut changes);
        }
        if changes.of_series {
            let keys = self.claims.values().filter_map(|wanted| match wanted {
                Wanted::Series(key) => Some(key),
                Wanted::Past(..) | Wanted::Message(_) => None,
            });
            self.held.keep(&Vec::from_iter(keys));
        }
        if changes.of_series || changes.of_recalls {
            let recalls = self.claims.iter().filter_map(|(id, wanted)| match wanted {
                Wanted::Past(key, span) => Some((*id, key, span)),
                Wanted::Series(_) | Wanted::Message(_) => None,
            });
            self.held.recall(&Vec::from_iter(recalls));
        }
    }

    /// For a claim that has been made or released.
    fn follow_claim(&mut self, claim: &Wanted, changes: &mut Changes) {
        match claim {
            Wanted::Series(_) => changes.of_series = true,
            Wanted::Past(..) => changes.of_recalls = true,
            Wanted::Message(_) => {
                self.inspection.due = Some(Instant::now());
                return;
            }
        }
        self.show_at_once();
    }

    /// A plot that follows the present must not fetch again what has just been cleared, in the
    /// moment before the window renews its claim.
    fn shorten_open_recalls(&mut self, source: &SourceId) {
        for wanted in self.claims.values_mut() {
            if let Wanted::Past(key, span) = wanted
                && key.first_field().0 == source
                && span.end == f64::INFINITY
            {
                span.start = crate::now();
            }
        }
    }

    fn handle(&mut self, command: Command, changes: &mut Changes) {
        match command {
            Command::Confirm => return,
            Command::Claim(id, wanted) => {
                let claim = self.claims.entry(id).or_insert(wanted).clone();
                return self.follow_claim(&claim, changes);
            }
            Command::Release(id) => {
                if let Some(claim) = self.claims.remove(&id) {
                    return self.follow_claim(&claim, changes);
                }
            }
            Command::Journal(source, journal) => {
                if !self.held.follow_journal(source, journal.map(|it| *it)) {
                    return;
                }
                changes.of_recalls = true;
                self.inspection.due = Some(Instant::now());
            }
            Command::Open(source, stream) => self.begin_anew(source, Some(stream)),
            Command::Close(source) => {
                self.held.indexers.remove(&source);
                self.begin_anew(source, None);
                changes.of_series = true;
            }
            Command::Index(source, location, folder) => {
                // Without a thread for it, the series are those of the messages that are held.
                let indexer = Indexer::start(
                    location,
                    folder,
                    self.held.cache.clone(),
                    self.on_index.clone(),
                );
                self.held
                    .indexers
                    .extend(indexer.ok().map(|it| (source, it)));
                changes.of_series = true;
            }
            Command::CheckIndexes => self.held.indexers.values().for_each(Indexer::check),
            Command::Clear(source) => {
                self.held.clear(&source);
                if let Some(held) = self.held.sources.get_mut(&source) {
                    held.is_cleared = true;
                }
                self.shorten_open_recalls(&source);
                changes.of_recalls = true;
            }
            Command::History {
                source,
                topic,
                reply,
            } => {
                if let Some(past) = self.held.pasts.get_mut(&source) {
                    past.request_history(topic, reply);
                }
            }
            Command::Declare(source, format) => {
                self.held.declare(&source, format);
                changes.of_series = true;
                self.inspection.due = Some(Instant::now());
            }
            Command::Budget(bytes) => self.held.budget = bytes,
            Command::Copy { source, reply, tee } => {
                // The one who asked may have given up.
                let _ = self
                    .held
                    .sources
                    .get(&source)
                    .map(|it| reply.send(it.held()));
                self.tees
                    .extend(tee.map(|(id, inlet)| (id, (source, inlet))));
            }
            Command::CopyTopic {
                source,
                topic,
                from,
                reply,
            } => {
                if let Some(topic) = self.held.topic(&source, &topic) {
                    let first = from.max(topic.history.held().start);
                    let messages = topic.arrivals_from(first).map(|(_, it)| it.clone());
                    let _ = reply.send((first, messages.collect()));
                }
            }
            Command::EndTee(id, _done) => {
                if let Some((source, _)) = self.tees.get(&id).cloned() {
                    self.take_in_all_of(&source);
                }
                self.tees.remove(&id);
            }
            Command::ShowIndexes => {}
        }
        self.show_at_once();
    }

    /// With no stream, the source is forgotten.
    fn begin_anew(&mut self, source: SourceId, stream: Option<Stream>) {
        if self.tees.values().any(|(teed, _)| *teed == source) {
            self.take_in_all_of(&source);
            self.tees.retain(|_, (teed, _)| *teed != source);
        }
        self.held.pasts.remove(&source);
        self.held.clear(&source);
        self.streams.retain(|(id, _)| *id != source);
        match stream {
            Some(stream) => self.streams.push((source, stream)),
            None => _ = self.held.sources.remove(&source),
        }
    }
}
