//! All that a source has sent: what is held, and then what comes, with no gap and no repeat.

use crossbeam_channel::{Receiver, Sender};

use super::worker::Command;
use super::{SourceId, Store};
use crate::Waker;
use crate::stream::Stream;
use crate::topic::Topic;
use crate::wire::Message;

/// The messages of one source that a store holds.
#[derive(Debug, Default)]
pub struct HeldMessages {
    /// In order of arrival.
    pub messages: Vec<Message>,
    /// How many others it has had, and has skipped or dropped.
    pub missing: u64,
}

/// Passes a source's messages on as the store takes them in. Dropping it waits until all that had
/// reached the store are passed on.
#[derive(Debug)]
pub struct Tee {
    id: u64,
    commands: Sender<Command>,
}

impl Store {
    /// The answer comes from the store's thread. There is none if the source is not open.
    pub fn held(&self, source: SourceId) -> Receiver<HeldMessages> {
        let (reply, held) = crossbeam_channel::bounded(1);
        self.send(Command::Copy {
            source,
            reply,
            tee: None,
        });
        held
    }

    /// Those of one topic, from that number on, with the number of the first.
    pub fn held_on(
        &self,
        source: SourceId,
        topic: Topic,
        from: u64,
    ) -> Receiver<(u64, Vec<Message>)> {
        let (reply, held) = crossbeam_channel::bounded(1);
        self.send(Command::CopyTopic {
            source,
            topic,
            from,
            reply,
        });
        held
    }

    /// As [`Store::held`], with a stream of the messages that follow those. The source's messages count as
    /// confirmed only once that stream has confirmed them too.
    pub fn tee(&self, source: SourceId) -> (Receiver<HeldMessages>, Stream, Tee) {
        let (reply, held) = crossbeam_channel::bounded(1);
        let (inlet, stream) = Stream::lossy();
        let id = super::claim::next_id();
        let commands = self.commands.clone();
        inlet.on_confirmation(Waker::new(move || _ = commands.try_send(Command::Confirm)));
        self.send(Command::Copy {
            source,
            reply,
            tee: Some((id, inlet)),
        });
        (
            held,
            stream,
            Tee {
                id,
                commands: self.commands.clone(),
            },
        )
    }
}

impl Drop for Tee {
    fn drop(&mut self) {
        let (done, ended) = crossbeam_channel::bounded(0);
        // If the store has gone, so has the sender.
        let _ = self.commands.send(Command::EndTee(self.id, done));
        let _ = ended.recv();
    }
}
