use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::*;
use crate::index::IndexFolder;
use crate::journal::{self, Catalog, Gap, GapCause, JournalStatus, Reach};
use crate::recording::{Part, Reader, Recording, RecordingError};
use crate::series::{ALL_TIME, Line};
use crate::signal::Signals;
use crate::store::{Claim, DEFAULT_BUDGET_BYTES, Detail, Inspected, Store, Which};
use crate::stream::Inlet;
use crate::testing::until;
use crate::wire::Message;
use crate::{Cancel, Waker};

/// The journal has this many messages on `fast`, ten a second.
const COUNT: u32 = 20_000;
const EVERYTHING: Range<f64> = f64::NEG_INFINITY..f64::INFINITY;

/// A real journal, which notes what it is asked for.
#[derive(Debug)]
struct Watched {
    catalog: Catalog,
    parts: Mutex<Vec<Part>>,
    is_cut_off: AtomicBool,
}

impl Watched {
    fn of(catalog: Catalog) -> Arc<Self> {
        Arc::new(Self {
            catalog,
            parts: Mutex::default(),
            is_cut_off: AtomicBool::new(false),
        })
    }
}

impl Recording for Watched {
    fn read(&self, part: &Part, cancel: &Cancel) -> Result<Box<dyn Reader>, RecordingError> {
        if self.is_cut_off.load(Relaxed) {
            return Err(RecordingError::reading("the journal", "no answer"));
        }
        self.parts.lock().push(part.clone());
        self.catalog.read(part, cancel)
    }
}

struct Lab {
    store: Store,
    inlet: Inlet,
    journal: Journal,
    watched: Arc<Watched>,
    /// When the first message came, on our clock.
    start: f64,
    payload: fn(u32) -> String,
    _folder: tempfile::TempDir,
}

fn numbered(n: u32) -> String {
    format!(r#"{{"v":{n},"one":1,"state":"s{}"}}"#, n / 5000)
}

fn key(formula: &str) -> SeriesKey {
    let fields = "[signals]\nv = 'fast:/v'\none = 'fast:/one'\nstate = 'fast:/state'\ndoor = 'door:/open'\nw = { field = 'fast:/v', time = '/v', time_unit = 's' }";
    let signals = Signals::parse(fields).unwrap();
    signals.compile(formula, &"s".into()).unwrap().key
}

fn values(line: &Line) -> Vec<u32> {
    let numbers = line.points(ALL_TIME).filter(|it| !it.value.is_nan());
    numbers.map(|it| it.value as u32).collect()
}

impl Lab {
    fn new(clock_offset: f64) -> Self {
        Self::with(clock_offset, numbered, DEFAULT_BUDGET_BYTES, 0..0)
    }

    /// The door opened with message 100. The journal lacks the messages of `gap`.
    fn with(clock_offset: f64, payload: fn(u32) -> String, budget: usize, gap: Range<u32>) -> Self {
        let start = crate::now().floor() - f64::from(COUNT) / 10.0 - 5.0;
        let time = |n: u32| start - clock_offset + f64::from(n) / 10.0;
        let fast = (0..COUNT).filter(|n| !gap.contains(n));
        let mut messages =
            Vec::from_iter(fast.map(|n| Message::new(time(n), &["fast", &payload(n)])));
        messages.insert(101, Message::new(time(100), &["door", r#"{"open":1}"#]));
        let folder = tempfile::tempdir().unwrap();
        journal::import(folder.path(), messages).unwrap();
        let reach = |topic: &str, first: u32, last: u32| Reach {
            topic: topic.into(),
            since: time(first),
            until: time(last),
            is_thinned: false,
            messages: 0,
            bytes: 0,
        };
        let gaps = (!gap.is_empty()).then(|| Gap {
            since: time(gap.start - 1),
            until: time(gap.end),
            cause: GapCause::DiskFull,
        });
        let status = JournalStatus {
            written_until: time(COUNT),
            topics: vec![reach("door", 100, 100), reach("fast", 0, COUNT - 1)],
            gaps: Vec::from_iter(gaps),
            ..JournalStatus::default()
        };
        let watched = Watched::of(Catalog::snapshot(folder.path()).unwrap());
        let store = Store::start(budget, Waker::default()).unwrap();
        Self {
            inlet: store.open("s".into()),
            store,
            journal: Journal {
                recording: watched.clone(),
                status: status.into(),
                clock_offset,
                listening_since: start,
                watched: Vec::new(),
                format: None,
                folder: Default::default(),
            },
            watched,
            start,
            payload,
            _folder: folder,
        }
    }

    fn time_of(&self, n: u32) -> f64 {
        self.start + f64::from(n) / 10.0
    }

    /// The source connects, and gets these messages that much after the broker.
    fn hears(&mut self, numbers: Range<u32>, delay: f64) {
        let count = |store: &Store| {
            let snapshot = store.snapshot();
            let topic = snapshot.source(&"s".into())?.topic(&"fast".into())?;
            Some(topic.count())
        };
        let expected = count(&self.store).unwrap_or(0) + numbers.len() as u64;
        self.journal.listening_since = self.time_of(numbers.start) + delay - 0.01;
        let message = |n| Message::new(self.time_of(n) + delay, &["fast", &(self.payload)(n)]);
        for few in Vec::from_iter(numbers.map(message)).chunks(100) {
            assert!(self.inlet.put(few, &Cancel::default()));
        }
        until(|| count(&self.store) == Some(expected));
        let journal = self.journal.clone();
        self.store.follow_journal("s".into(), Some(journal));
    }

    /// The claim keeps what has been read.
    fn recall(&self, formula: &str, span: Range<f64>) -> (Claim, Line) {
        let claim = self.store.claim(key(formula));
        let recall = self.store.recall(key(formula), span);
        let mut line = None;
        until(|| {
            let snapshot = self.store.snapshot();
            if let Some((series, true)) = snapshot.series(&key(formula)) {
                line = series.line("").map(Line::complete);
            }
            snapshot.has_recalled(&recall) && line.is_some()
        });
        (claim, line.unwrap())
    }

    fn inspect(&self, topic: &str, which: Which) -> Arc<Inspected> {
        let probe = Probe::new("s".into(), topic.into(), which);
        let _claim = self.store.inspect(probe.clone());
        until(|| self.store.snapshot().has_inspected(&probe));
        self.store.snapshot().inspected(&probe).unwrap().clone()
    }
}

#[test]
fn no_point_is_doubled_or_lost_at_the_seam_whatever_the_clocks_and_the_link() {
    for (clock_offset, delay) in [(0.0, 0.0), (-1e6, 0.03), (3600.5, -0.25), (7.0, 3.0)] {
        let mut lab = Lab::new(clock_offset);
        lab.hears(COUNT - 300..COUNT, delay);
        let (_claim, line) = lab.recall("v", EVERYTHING);
        assert!(values(&line).into_iter().eq(0..COUNT), "{delay}");
        let point = line.nearest(lab.time_of(500)).unwrap();
        assert!(point.value == 500.0 && (point.time - lab.time_of(500)).abs() < 1e-5);
        let (_claim, stamped) = lab.recall("w", EVERYTHING);
        assert!(values(&stamped).into_iter().eq(0..COUNT), "{delay}");
    }
}

#[test]
fn messages_that_are_all_alike_are_parted_by_their_times() {
    let mut lab = Lab::with(50.0, |_| numbered(1), DEFAULT_BUDGET_BYTES, 0..0);
    lab.hears(COUNT - 300..COUNT, 0.02);
    let (_claim, line) = lab.recall("v", EVERYTHING);
    assert_eq!(values(&line).len(), COUNT as usize);
}

#[test]
fn a_line_is_drawn_unbroken_across_its_pieces_and_each_is_read_once() {
    let mut lab = Lab::new(0.0);
    lab.hears(COUNT - 300..COUNT, 0.0);
    let minute = lab.time_of(6000)..lab.time_of(6600);
    let (_claim, line) = lab.recall("v", minute.clone());
    assert!(values(&line).len() < 1000, "only the span in view is read");
    assert_eq!(line.count(&(minute.start + 0.01..=minute.end - 0.01)), 599);
    assert!(
        lab.watched
            .parts
            .lock()
            .iter()
            .all(|it| it.topics == ["fast"])
    );

    lab.watched.parts.lock().clear();
    let (_claim, line) = lab.recall("v", EVERYTHING);
    assert!(values(&line).into_iter().eq(0..COUNT));
    let middle = lab.time_of(6200);
    assert!(
        !lab.watched
            .parts
            .lock()
            .iter()
            .any(|it| it.span.contains(middle))
    );
    let outline = line.outline(lab.start..=lab.time_of(COUNT), 500, line.pace().gap());
    assert!(outline.iter().all(|[_, value]| !value.is_nan()));

    lab.watched.parts.lock().clear();
    drop(lab.recall("v", minute));
    assert_eq!(*lab.watched.parts.lock(), []);
}

#[test]
fn another_store_has_the_long_past_from_the_index_until_the_journal_has_another_version() {
    let mut lab = Lab::new(0.0);
    let folder = tempfile::tempdir().unwrap();
    let start = crate::now().floor() - 30_000.0;
    let message = |n: u32| Message::new(start + f64::from(n), &["fast", &numbered(n)]);
    journal::import(&folder.path().join("journal"), (0..29_000).map(message)).unwrap();
    let catalog = Catalog::snapshot(&folder.path().join("journal")).unwrap();
    lab.journal.status = catalog.status().unwrap().into();
    lab.watched = Watched::of(catalog);
    lab.journal.recording = lab.watched.clone();
    lab.journal.folder = IndexFolder::at(folder.path().join("index"));
    lab.journal.listening_since = crate::now() - 10.0;
    let seconds_read = |lab: &mut Lab| {
        lab.store = Store::start(DEFAULT_BUDGET_BYTES, Waker::default()).unwrap();
        lab.inlet = lab.store.open("s".into());
        lab.store
            .follow_journal("s".into(), Some(lab.journal.clone()));
        let (_claim, line) = lab.recall("v", EVERYTHING);
        assert!(values(&line).into_iter().eq(0..29_000));
        let outline = line.outline(start..=start + 28_999.0, 500, line.pace().gap());
        assert!(outline.iter().all(|[_, value]| !value.is_nan()));
        let parts = std::mem::take(&mut *lab.watched.parts.lock());
        let is_read = |n: &u32| {
            parts
                .iter()
                .any(|it| it.span.contains(start + f64::from(*n)))
        };
        (0..29_000).filter(is_read).count()
    };
    assert_eq!(seconds_read(&mut lab), 29_000);
    assert!(seconds_read(&mut lab) < 9000);
    Arc::make_mut(&mut lab.journal.status).version = "another".into();
    assert_eq!(seconds_read(&mut lab), 29_000);
}

#[test]
fn a_formula_goes_on_through_the_seam_and_has_an_input_from_long_ago() {
    let mut lab = Lab::new(-40.0);
    lab.hears(COUNT - 300..COUNT, 0.01);
    let (_claim, line) = lab.recall("v * door", lab.time_of(COUNT - 600)..f64::INFINITY);
    // The last point is final only once nothing else can arrive at its time.
    let wanted = COUNT - 600..COUNT - 1;
    let mut products = values(&line);
    products.retain(|it| wanted.contains(it));
    assert_eq!(products, Vec::from_iter(wanted));
    let (_claim, line) = lab.recall("v * door", lab.time_of(5000)..lab.time_of(5100));
    assert_eq!(line.nearest(lab.time_of(5050)).unwrap().value, 5050.0);
    assert!(values(&line).len() < 2000);

    let (_claim, total) = lab.recall("integral(one)", lab.time_of(COUNT - 600)..f64::INFINITY);
    assert_eq!(total.points(ALL_TIME).next().unwrap().value, 0.0);
    let (_claim, total) = lab.recall("integral(one)", EVERYTHING);
    let last = total.statistics(ALL_TIME).unwrap().max;
    assert!((last - f64::from(COUNT - 1) / 10.0).abs() < 0.15, "{last}");
}

#[test]
fn a_trail_goes_on_through_the_pieces_of_its_numbers() {
    let mut lab = Lab::new(3.0);
    lab.hears(COUNT - 300..COUNT, 0.01);
    let _earlier = lab.recall("v", lab.time_of(6000)..lab.time_of(6600));
    let (_x, x) = lab.recall("v", EVERYTHING);
    let (_y, y) = lab.recall("one", EVERYTHING);
    let track = crate::pose::Track {
        format: &crate::pose::Format::Parts {
            position: ["/v", "/one", "/one"].map(|it| it.parse().ok()),
            orientation: None,
        },
        calibration: &Default::default(),
        lines: vec![&x, &y, &y],
    };
    let trail = track.trail(&ALL_TIME, &Cancel::default());
    assert_eq!(trail.positions, COUNT as usize);
    assert!(trail.points[1..].iter().all(|it| it.is_joined));
}

#[test]
fn texts_and_held_values_are_known_within_a_span_that_has_no_change() {
    let mut lab = Lab::new(0.0);
    lab.hears(COUNT - 300..COUNT, 0.0);
    let span = lab.time_of(7000)..lab.time_of(7100);
    let (_claim, line) = lab.recall("state", span.clone());
    let text_at = |n| line.states().at(lab.time_of(n)).map(|it| it.to_string());
    assert_eq!(text_at(7050).as_deref(), Some("s1"));
    assert_eq!(text_at(COUNT - 10).as_deref(), Some("s3"));
    let (_claim, door) = lab.recall("door", span);
    assert_eq!(door.at(lab.time_of(7050)).unwrap().value, 1.0);
}

#[test]
fn a_value_from_before_the_window_connected_holds_in_a_view_of_the_present() {
    let mut lab = Lab::new(0.0);
    lab.hears(COUNT - 300..COUNT, 0.0);
    let (_claim, door) = lab.recall("door", lab.time_of(COUNT - 100)..f64::INFINITY);
    assert_eq!(door.latest().unwrap().value, 1.0);
}

#[test]
fn an_integral_does_not_count_the_time_before_the_span() {
    let mut lab = Lab::new(0.0);
    lab.hears(COUNT - 300..COUNT, 0.0);
    let span = lab.time_of(COUNT - 600)..f64::INFINITY;
    let (_claim, total) = lab.recall("integral(one * door)", span);
    assert!((total.statistics(ALL_TIME).unwrap().max - 60.0).abs() < 0.5);
}

#[test]
fn a_short_outage_does_not_cost_what_only_the_window_still_has() {
    let mut lab = Lab::new(0.0);
    let since = lab.time_of(15_000);
    Arc::make_mut(&mut lab.journal.status).topics[1].since = since;
    lab.hears(0..COUNT - 400, 0.0);
    let (_claim, _) = lab.recall("v", EVERYTHING);
    lab.hears(COUNT - 300..COUNT, 0.0);
    // A series lacks only what is still wanted of it.
    let _wanted = lab.store.recall(key("v"), EVERYTHING);
    let (_claim, line) = lab.recall("v", EVERYTHING);
    assert!(
        values(&line)
            .into_iter()
            .eq((0..COUNT - 400).chain(COUNT - 300..COUNT))
    );
    let snapshot = lab.store.snapshot();
    assert!(
        snapshot
            .query(&key("v"), ALL_TIME, Detail::default())
            .lacks_samples()
    );
}

#[test]
fn what_an_outage_has_taken_is_filled_in() {
    let mut lab = Lab::new(12.0);
    lab.hears(9000..10_000, 0.01);
    let (_claim, line) = lab.recall("v", lab.time_of(8000)..f64::INFINITY);
    assert_eq!(values(&line).last(), Some(&9999));
    lab.hears(COUNT - 300..COUNT, 0.02);
    let (_claim, line) = lab.recall("v", EVERYTHING);
    assert!(values(&line).into_iter().eq(0..COUNT));
}

#[test]
fn what_the_budget_has_taken_is_filled_in_within_the_budget() {
    let budget = 256 << 10;
    let mut lab = Lab::with(0.0, numbered, budget, 0..0);
    let _claim = lab.store.claim(key("v"));
    lab.hears(0..COUNT, 0.0);
    let (_claim, line) = lab.recall("v", EVERYTHING);
    assert!(values(&line).into_iter().eq(0..COUNT));
    assert!(line.footprint() < budget);
}

#[test]
fn a_gap_of_the_journal_breaks_the_line_and_is_told_of() {
    let mut lab = Lab::with(5.0, numbered, DEFAULT_BUDGET_BYTES, 4000..5000);
    lab.hears(COUNT - 300..COUNT, 0.0);
    // The gap begins just after a piece does.
    let (_claim, _) = lab.recall("v", lab.time_of(3990)..lab.time_of(6000));
    let (_claim, line) = lab.recall("v", EVERYTHING);
    assert!(line.at(lab.time_of(4500)).unwrap().value.is_nan());
    assert_eq!(values(&line).len(), COUNT as usize - 1000);
    let snapshot = lab.store.snapshot();
    let query = |from, to| {
        snapshot.query(
            &key("v"),
            lab.time_of(from)..=lab.time_of(to),
            Detail::default(),
        )
    };
    assert!(query(3000, 6000).lacks_samples() && !query(6000, 7000).lacks_samples());
    assert!((query(3000, 6000).journal_gaps[0].until - lab.time_of(5000)).abs() < 1e-5);
}

#[test]
fn a_journal_that_does_not_answer_is_told_of_and_tried_again() {
    let mut lab = Lab::new(0.0);
    lab.watched.is_cut_off.store(true, Relaxed);
    lab.hears(COUNT - 300..COUNT, 0.0);
    let _recall = lab.store.recall(key("v"), EVERYTHING);
    let (_claim, line) = lab.recall("v", EVERYTHING);
    assert!(values(&line).into_iter().eq(COUNT - 300..COUNT));
    let snapshot = lab.store.snapshot();
    let answer = snapshot.query(&key("v"), ALL_TIME, Detail::default());
    assert!(answer.lacks_samples() && answer.notes.trouble.unwrap().contains("no answer"));
    lab.watched.is_cut_off.store(false, Relaxed);
    until(|| {
        let snapshot = lab.store.snapshot();
        let answer = snapshot.query(&key("v"), ALL_TIME, Detail::default());
        !answer.lacks_samples() && answer.notes.trouble.is_none()
    });
}

#[test]
fn messages_are_stepped_through_across_the_seam() {
    let mut lab = Lab::new(-9.0);
    let first = COUNT - 300;
    lab.hears(first..COUNT, 0.03);
    let value = |it: &Inspected| it.decoded.payload.as_ref().unwrap().get("v")?.as_point();
    let old = lab.inspect("fast", Which::At(lab.time_of(777) + 0.05));
    assert_eq!(value(&old), Some(777.0));
    assert_eq!(
        value(&lab.inspect("fast", Which::Number(old.number - 1))),
        Some(776.0)
    );
    let oldest_held = lab.inspect("fast", Which::Number(0)).message.received_at();
    let before = lab.inspect("fast", Which::At(oldest_held.next_down()));
    assert_eq!(value(&before), Some(f64::from(first - 1)));
    let after = lab.inspect("fast", Which::After(before.message.received_at()));
    assert_eq!((after.number, value(&after)), (0, Some(f64::from(first))));

    let snapshot = lab.store.snapshot();
    let door = snapshot.source(&"s".into()).unwrap().topic(&"door".into());
    assert!((door.unwrap().last_at() - lab.time_of(100)).abs() < 1e-5);
    assert_eq!(lab.inspect("door", Which::Latest).message.topic(), b"door");
}

#[test]
fn the_history_of_a_source_has_every_message_once() {
    let mut lab = Lab::new(1234.0);
    lab.hears(COUNT - 300..COUNT, 0.4);
    let history = lab.store.history("s".into(), None).recv().unwrap();
    let mut messages = Vec::new();
    let warnings = history.read_earlier(&ALL_TIME, &Cancel::default(), |few, _| {
        messages.extend(few);
        Ok(())
    });
    assert_eq!(warnings.unwrap(), [""; 0]);
    messages.extend(history.latest);
    assert_eq!(messages.remove(101).topic(), b"door");
    let payloads = messages
        .iter()
        .map(|it| it.parts().next().unwrap().to_vec());
    assert!(payloads.eq((0..COUNT).map(|n| numbered(n).into_bytes())));
}
