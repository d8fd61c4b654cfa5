//! Reads several files as one, in order of arrival. A file is open only while its messages are due.

use std::collections::{HashSet, VecDeque};

use super::{File, Numbered};
use crate::Cancel;
use crate::recording::{BATCH_BYTES, Part, Reader, Recording as _, RecordingError};
use crate::wire::Message;

pub(super) struct Merge {
    /// Those that have not begun, each after the time of its first message. The earliest is last.
    waiting: Vec<(f64, Lane)>,
    open: Vec<Lane>,
    files: usize,
    cancel: Cancel,
    warnings: Vec<String>,
    /// The start of a file is read twice, and its warnings are given once.
    given: HashSet<String>,
}

/// Files that are read one after another: the numbered parts of one recording keep their order,
/// even if the recorder's clock was set back.
#[derive(Default)]
struct Lane {
    files: VecDeque<(File, Part)>,
    /// Of the first file.
    reader: Option<Box<dyn Reader>>,
    messages: VecDeque<Message>,
}

impl Merge {
    pub(super) fn new(
        files: Vec<File>,
        part: &Part,
        cancel: &Cancel,
    ) -> Result<Self, RecordingError> {
        let mut merge = Self {
            waiting: Vec::new(),
            open: Vec::new(),
            files: files.len(),
            cancel: cancel.clone(),
            warnings: Vec::new(),
            given: HashSet::new(),
        };
        for mut lane in lanes_of(files, part) {
            lane.fill(cancel, &mut merge.warnings)?;
            if let Some(time) = lane.next_time() {
                lane.reader = None;
                lane.messages = VecDeque::new();
                merge.waiting.push((time, lane));
            }
        }
        merge.waiting.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        merge.waiting.reverse();
        Ok(merge)
    }

    fn next_message(&mut self) -> Result<Option<Message>, RecordingError> {
        loop {
            let times = self.open.iter().enumerate();
            let earliest = times
                .filter_map(|(place, lane)| Some((place, lane.next_time()?)))
                .min_by(|(_, a), (_, b)| a.total_cmp(b));
            let is_due =
                |(first, _): &mut (f64, Lane)| earliest.is_none_or(|(_, time)| *first < time);
            if let Some((_, mut lane)) = self.waiting.pop_if(is_due) {
                lane.fill(&self.cancel, &mut self.warnings)?;
                self.open.push(lane);
                continue;
            }
            let Some((place, _)) = earliest else {
                return Ok(None);
            };
            let lane = &mut self.open[place];
            let message = lane.messages.pop_front();
            lane.fill(&self.cancel, &mut self.warnings)?;
            if lane.messages.is_empty() {
                self.open.remove(place);
            }
            return Ok(message);
        }
    }
}

impl Reader for Merge {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH_BYTES
            && let Some(message) = self.next_message()?
        {
            bytes += message.footprint();
            batch.push(message);
        }
        Ok((!batch.is_empty()).then_some(batch))
    }

    fn progress(&self) -> f64 {
        let lanes = self.waiting.iter().map(|(_, lane)| lane).chain(&self.open);
        let left: f64 = lanes.map(Lane::files_left).sum();
        1.0 - left / self.files as f64
    }

    fn take_warnings(&mut self) -> Vec<String> {
        let is_new = |warning: &String| self.given.insert(warning.clone());
        self.warnings.drain(..).filter(is_new).collect()
    }
}

fn lanes_of(files: Vec<File>, part: &Part) -> Vec<Lane> {
    let mut lanes: Vec<Lane> = Vec::new();
    let mut previous: Option<Numbered> = None;
    for (member, file) in files.into_iter().enumerate() {
        let name = Numbered::of(&file.path);
        if !previous.is_some_and(|it| it.is_followed_by(&name)) {
            lanes.push(Lane::default());
        }
        previous = Some(name);
        let part = part.of_member(member);
        if let Some(lane) = lanes.last_mut()
            && !part.positions().is_some_and(|it| it.is_empty())
        {
            lane.files.push_back((file, part));
        }
    }
    lanes
}

impl Lane {
    fn next_time(&self) -> Option<f64> {
        self.messages.front().map(Message::received_at)
    }

    fn files_left(&self) -> f64 {
        self.files.len() as f64 - self.reader.as_ref().map_or(0.0, |it| it.progress())
    }

    /// Afterwards it has a message, unless it has ended.
    fn fill(&mut self, cancel: &Cancel, warnings: &mut Vec<String>) -> Result<(), RecordingError> {
        while self.messages.is_empty()
            && let Some((file, part)) = self.files.front()
        {
            if cancel.is_cancelled() {
                return Err(RecordingError::reading(file.path.display(), "cancelled"));
            }
            let reader = match &mut self.reader {
                Some(reader) => reader,
                None => self.reader.insert(file.read(part, cancel)?),
            };
            let batch = reader.next_batch()?;
            warnings.extend(reader.take_warnings());
            match batch {
                Some(messages) => self.messages = messages.into(),
                None => {
                    self.reader = None;
                    self.files.pop_front();
                }
            }
        }
        Ok(())
    }
}
