use std::ops::Range;
use std::path::Path;

use super::*;
use crate::bag::Reader;

/// What each message of a rig adds to a bag.
const MESSAGE_BYTES: u64 = 1037;

/// A message comes each second.
struct Rig {
    captures: Captures,
    events: Vec<Event>,
    now: u32,
}

impl Rig {
    fn new(folder: &Path) -> Self {
        let mut captures = Captures::new(folder.to_owned());
        captures.reach_back(Some(60.0));
        Self {
            captures,
            events: Vec::new(),
            now: 0,
        }
    }

    fn run_to(&mut self, second: u32) {
        while self.now < second {
            self.captures.write(self.now.into(), &mut self.events);
            self.now += 1;
            let message = Message::new(self.now.into(), &["t", &"x".repeat(1000)]);
            self.captures.hold(&[message]);
        }
    }

    fn raise(&mut self, alarm: &str, second: u32, before: f64, after: f64) {
        self.run_to(second);
        let raising = Transition {
            alarm: alarm.into(),
            is_raised: true,
            time: second.into(),
            arrived_at: second.into(),
            ..Transition::default()
        };
        self.captures
            .begin(&raising, Capture { before, after }, &mut self.events);
    }

    /// Gives the troubles.
    fn finish(mut self) -> Vec<String> {
        self.captures.write(f64::INFINITY, &mut self.events);
        let trouble = |event| match event {
            Event::Trouble(text) => Some(text),
            _ => None,
        };
        self.events.into_iter().filter_map(trouble).collect()
    }

    fn completions(&self) -> usize {
        let is_completion = |it: &&Event| matches!(it, Event::Recorded(..));
        self.events.iter().filter(is_completion).count()
    }
}

/// The first and last second of each bag. Each must be whole, with its index and no gap.
fn spans_in(folder: &Path) -> Vec<(u32, u32)> {
    let span_of = |path: PathBuf| {
        assert!(std::fs::read(&path).unwrap().ends_with(b"\0\0\x01\0\0\0"));
        let mut reader = Reader::open(&path).unwrap();
        let batches = std::iter::repeat_with(|| reader.next_few().unwrap());
        let messages = batches.take_while(|few| !few.is_empty()).flatten();
        let seconds = Vec::from_iter(messages.map(|it| it.received_at() as u32));
        let span: Range<u32> = seconds[0]..seconds[0] + seconds.len() as u32;
        assert_eq!(seconds, Vec::from_iter(span.clone()));
        assert_eq!(reader.take_warnings(), [""; 0]);
        (span.start, span.end - 1)
    };
    let entries = folder.read_dir().unwrap();
    let mut spans = Vec::from_iter(entries.map(|it| span_of(it.unwrap().path())));
    spans.sort_unstable();
    spans
}

#[test]
fn a_flapping_alarm_records_each_message_once_and_seldom_writes_the_index() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::new(folder.path());
    for second in (100..=1000).step_by(5) {
        rig.raise("hot", second, 60.0, 0.0);
    }
    rig.raise("hot", 1100, 60.0, 0.0);
    assert_eq!(rig.completions(), 2);
    assert_eq!(rig.finish(), [""; 0]);
    assert_eq!(spans_in(folder.path()), [(40, 1000), (1040, 1100)]);
}

#[test]
fn any_number_of_alarms_share_a_recording_that_has_all_that_each_asks_for() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::new(folder.path());
    for n in 0..2000 {
        rig.raise(&format!("a{n}"), 100, f64::from(n % 6), 3.0);
    }
    rig.raise("far back", 102, 50.0, 0.0);
    rig.raise("far ahead", 103, 0.0, 20.0);
    rig.run_to(130);
    let is_recorded = |it: &&Event| matches!(it, Event::Recording(..));
    assert_eq!(rig.events.iter().filter(is_recorded).count(), 2002);
    assert_eq!(rig.finish(), [""; 0]);
    assert_eq!(spans_in(folder.path()), [(52, 123)]);
}

#[test]
fn a_complete_recording_is_not_added_to_once_it_has_been_moved() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::new(folder.path());
    rig.raise("hot", 100, 10.0, 1.0);
    rig.run_to(104);
    let Some(Event::Recorded(path, 12)) = rig.events.last() else {
        panic!("{:?}", rig.events);
    };
    std::fs::rename(path, folder.path().join("kept.bag")).unwrap();
    rig.raise("hot", 105, 10.0, 0.0);
    assert_eq!(rig.finish(), [""; 0]);
    assert_eq!(spans_in(folder.path()), [(90, 101), (95, 105)]);
}

#[test]
fn recording_stops_at_each_limit_says_so_and_deletes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let limited = || {
        let mut rig = Rig::new(folder.path());
        rig.captures.folder.limits.capture_bytes = 100 * MESSAGE_BYTES + 100;
        rig.captures.folder.limits.folder_bytes = 250 * MESSAGE_BYTES + 300;
        rig
    };
    let mut rig = limited();
    for second in (10..1000).step_by(10) {
        rig.raise("noisy", second, 60.0, 20.0);
    }
    let troubles = rig.finish();
    let expected = [(1, 100), (101, 200), (201, 250)];
    assert_eq!(spans_in(folder.path()), expected);
    assert!(troubles[0].contains("has stopped early: it has reached the limit"));
    assert!(troubles[2].contains("has stopped early: the alarms' recordings in"));
    assert!(troubles[3].starts_with("The alarm noisy is not recorded: the alarms' recordings"));

    let mut rig = limited();
    rig.captures.folder.limits.captures = 3;
    rig.raise("noisy", 2000, 5.0, 0.0);
    assert!(rig.finish()[0].contains("the limit of 3 files"));
    assert_eq!(spans_in(folder.path()), expected);
}

#[test]
fn the_limit_of_the_folder_counts_earlier_runs_and_no_other_bags() {
    let folder = tempfile::tempdir().unwrap();
    let troubles = || {
        let mut rig = Rig::new(folder.path());
        rig.captures.folder.limits.folder_bytes = 10 * MESSAGE_BYTES;
        rig.raise("hot", 100, 2.0, 0.0);
        rig.finish().len()
    };
    let earlier = folder.path().join("cold-20260101-120000-2.bag");
    std::fs::write(&earlier, vec![0; 10 * MESSAGE_BYTES as usize]).unwrap();
    assert_eq!(troubles(), 1);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    std::fs::rename(earlier, folder.path().join("my run.bag")).unwrap();
    assert_eq!(troubles(), 0);
}
