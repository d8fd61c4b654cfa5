use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use tempfile::TempDir;

use super::store::Store;
use super::*;
use crate::Cancel;
use crate::recording::{Location, Part, Recording, Span};

const START: f64 = 1_800_000_000.0;
const MIB: u64 = 1 << 20;

/// A store that is fed by hand, and all that it has been fed.
struct Rig {
    store: Store,
    sent: Vec<Message>,
    random: fastrand::Rng,
    folder: TempDir,
}

impl Rig {
    fn new(max_bytes: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            store: open(folder.path(), max_bytes, START),
            sent: Vec::new(),
            random: fastrand::Rng::with_seed(7),
            folder,
        }
    }

    /// With a payload of that size, which cannot be compressed.
    fn send(&mut self, seconds: f64, topic: &str, bytes: usize) {
        let mut payload = vec![0; bytes];
        self.random.fill(&mut payload);
        let message = Message::new(START + seconds, &[topic.as_bytes(), &payload]);
        let mut wire = Vec::new();
        crate::zmtp::frame::put_message(&mut wire, message.frames());
        self.store.arrive(message.received_at()).unwrap();
        self.store.add_wire(&wire).unwrap();
        self.sent.push(message);
    }

    /// As after a kill, which `harm` follows.
    fn reopen(self, seconds: f64, harm: impl FnOnce(&Path)) -> Self {
        let max_bytes = self.store.max_bytes;
        drop(self.store);
        harm(self.folder.path());
        Self {
            store: open(self.folder.path(), max_bytes, START + seconds),
            ..self
        }
    }

    fn status(&mut self) -> JournalStatus {
        self.store.flush().unwrap();
        self.store.status()
    }

    fn stored(&mut self, topic: &str) -> Vec<Message> {
        self.store.flush().unwrap();
        let (messages, warnings) = read(&self.store.catalog, &part_of(topic));
        assert_eq!(warnings, [""; 0]);
        messages
    }

    fn sent_on(&self, topic: &str) -> Vec<Message> {
        let is_meant = |it: &&Message| it.topic().starts_with(topic.as_bytes());
        self.sent.iter().filter(is_meant).cloned().collect()
    }

    /// Each topic has its latest messages with no hole, and the status says which.
    #[track_caller]
    fn check_reaches(&mut self) {
        let status = self.status();
        assert!(size_of_parts(self.folder.path()) <= status.bytes);
        assert!(status.bytes <= status.max_bytes, "{}", status.bytes);
        for reach in &status.topics {
            let topic = reach.topic.to_string();
            let mut expected = self.sent_on(&topic);
            expected.retain(|it| it.received_at() >= reach.since);
            assert_eq!(reach.messages, expected.len() as u64, "{topic}");
            let has_lost = expected.len() < self.sent_on(&topic).len();
            assert_eq!(reach.is_thinned, has_lost, "{topic}");
            assert!(self.stored(&topic) == expected, "{topic}");
        }
    }
}

fn open(folder: &Path, max_bytes: u64, now: f64) -> Store {
    let catalog = Catalog::new(folder);
    catalog.set_loaded();
    Store::open(catalog, max_bytes, now, GapCause::NotRunning).unwrap()
}

fn part_of(topic: &str) -> Part {
    Part {
        topics: vec![topic.to_owned()],
        ..Part::default()
    }
}

fn read(recording: &dyn Recording, part: &Part) -> (Vec<Message>, Vec<String>) {
    let mut reader = recording.read(part, &Cancel::default()).unwrap();
    let batches = std::iter::from_fn(|| reader.next_batch().unwrap());
    (batches.flatten().collect(), reader.take_warnings())
}

fn parts(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().path()));
    paths.retain(|it| it.extension().is_some_and(|it| it == "zst"));
    paths.sort();
    paths
}

fn size_of_parts(folder: &Path) -> u64 {
    parts(folder)
        .iter()
        .map(|it| it.metadata().unwrap().len())
        .sum()
}

fn change(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

fn causes(status: &JournalStatus) -> Vec<GapCause> {
    status.gaps.iter().map(|it| it.cause).collect()
}

#[test]
fn messages_of_one_instant_keep_their_order_across_topics_and_parts() {
    let mut rig = Rig::new(MIB);
    for number in 0..3000 {
        rig.send(
            f64::from(number / 500),
            ["b", "a", "c"][number as usize % 3],
            40,
        );
    }
    // Keeping that order may add a few microseconds.
    let rounded = |messages: Vec<Message>| {
        let round = |it: &Message| {
            let time = (it.received_at() * 1e4).round() / 1e4;
            Message::new(time, &Vec::from_iter(it.frames()))
        };
        Vec::from_iter(messages.iter().map(round))
    };
    assert!(rounded(rig.stored("")) == rig.sent);
    assert!(parts(rig.folder.path()).len() > 2);
    let mut part = part_of("a");
    part.span.since = Some(START + 2.0);
    part.span.until = Some(START + 4.0);
    let mut expected = rig.sent_on("a");
    expected.retain(|it| part.span.contains(it.received_at()));
    assert!(rounded(read(&rig.store.catalog, &part).0) == expected);
    let last = rig.stored("").pop().unwrap().received_at();
    assert!((last.next_up()..last + 2e-6).contains(&rig.status().written_until));
}

#[test]
fn a_flood_loses_its_oldest_and_a_slow_topic_nothing_in_few_files() {
    let mut rig = Rig::new(MIB);
    for number in 0..1200 {
        rig.send(f64::from(number), "slow", 20);
        rig.send(f64::from(number), "flood", 9000);
    }
    rig.check_reaches();
    assert!(rig.stored("slow") == rig.sent_on("slow"));
    assert!((80..116).contains(&rig.stored("flood").len()));
    assert!(parts(rig.folder.path()).len() < 25);
    let folder = Location::from(rig.folder.path()).open();
    let (_, warnings) = read(&*folder, &part_of("flood"));
    assert!(warnings[0].contains(r#""flood" only from"#), "{warnings:?}");
    rig.reopen(1200.0, |_| {}).check_reaches();
}

#[test]
fn a_lowered_size_is_reached_in_steps() {
    let mut rig = Rig::new(8 * MIB);
    for number in 0..600 {
        rig.send(f64::from(number), "slow", 20);
        rig.send(f64::from(number), "flood", 9000);
    }
    rig.store.max_bytes = MIB;
    rig.store.close_part().unwrap();
    while rig.store.needs_thinning() {
        rig.store.thin().unwrap();
    }
    rig.check_reaches();
    assert!(rig.stored("slow") == rig.sent_on("slow"));
    assert!(rig.stored("flood").len() > 40);
}

#[test]
fn a_kill_loses_only_what_was_not_flushed_and_leaves_a_gap() {
    let mut rig = Rig::new(MIB);
    for second in [1.0, 2.0, 3.0] {
        rig.send(second, "t", 50);
        rig.store.flush().unwrap();
    }
    rig.send(4.0, "t", 50);
    let cut_last_write = |folder: &Path| change(&parts(folder)[0], |it| it.truncate(it.len() - 9));
    let mut rig = rig.reopen(60.0, cut_last_write);
    assert_eq!(rig.stored("t"), rig.sent[..2]);
    let gap = Gap {
        since: START + 2.000_001,
        until: START + 60.0,
        cause: GapCause::NotRunning,
    };
    assert_eq!(rig.status().gaps, [gap]);
}

#[test]
fn a_kill_between_writing_a_part_and_deleting_those_that_it_replaces_doubles_nothing() {
    let mut rig = Rig::new(MIB);
    let mut earlier = Vec::new();
    for second in [1.0, 2.0, 3.0] {
        rig.send(second, "t", 50);
        rig.store.flush().unwrap();
        let files = parts(rig.folder.path()).into_iter();
        earlier.extend(files.map(|path| (fs::read(&path).unwrap(), path)));
        rig.store.close_part().unwrap();
    }
    let current = parts(rig.folder.path());
    let restore = |_: &Path| {
        earlier
            .iter()
            .for_each(|(it, path)| fs::write(path, it).unwrap())
    };
    let mut rig = rig.reopen(9.0, restore);
    assert_eq!(rig.stored("t"), rig.sent);
    assert_eq!(parts(rig.folder.path()), current);
}

#[test]
fn a_damaged_block_costs_only_its_own_messages_and_is_told_of() {
    let mut rig = Rig::new(4 * MIB);
    rig.send(1.0, "a", 40_000);
    rig.send(2.0, "b", 40_000);
    rig.store.close_part().unwrap();
    change(&parts(rig.folder.path())[0], |it| it[1000] ^= 1);
    assert!(rig.stored("b") == rig.sent[1..]);
    let (messages, warnings) = read(&rig.store.catalog, &Part::default());
    assert!(messages == rig.sent[1..]);
    assert!(warnings[0].contains("is damaged"), "{warnings:?}");
    let gap = Gap {
        since: START + 1.0,
        until: START + 2.0,
        cause: GapCause::Damaged,
    };
    assert_eq!(rig.status().gaps, [gap]);
}

#[test]
fn the_loss_of_the_oldest_part_is_a_gap_from_the_start_of_the_journal() {
    let mut rig = Rig::new(MIB);
    rig.send(5.0, "t", 10);
    rig.store.close_part().unwrap();
    let mut rig = rig.reopen(9.0, |folder| change(&parts(folder)[0], Vec::clear));
    let gap = Gap {
        since: START,
        until: START + 9.0,
        cause: GapCause::Damaged,
    };
    assert_eq!(rig.status().gaps[0], gap);
}

#[test]
fn what_is_left_of_a_damaged_part_is_saved_at_the_start_and_the_rest_is_a_gap() {
    type Harm = fn(&mut Vec<u8>);
    let harms: [(Harm, usize); 4] = [
        (|it| it[..40].fill(0), 2),
        (|it| it[12] ^= 2, 2),
        (|it| it.truncate(60_000), 1),
        (Vec::clear, 0),
    ];
    for (harm, left) in harms {
        let mut rig = Rig::new(MIB);
        for second in 1..=6 {
            rig.send(second.into(), ["b", "a"][second as usize % 2], 40_000);
        }
        let mut rig = rig.reopen(9.0, |folder| change(&parts(folder)[1], harm));
        let expected = [&rig.sent[..2 + left], &rig.sent[4..]].concat();
        assert!(rig.stored("") == expected);
        let gap = Gap {
            since: START + 2.0,
            until: START + 5.0,
            cause: GapCause::Damaged,
        };
        assert_eq!(rig.status().gaps[0], gap);
    }
}

#[test]
fn a_clock_that_is_set_back_keeps_the_order_and_changes_the_version() {
    let mut rig = Rig::new(MIB);
    rig.send(100.0, "t", 10);
    let version = rig.status().version;
    rig.send(101.0, "t", 10);
    assert_eq!(rig.status().version, version);
    for second in [50.0, 100.5, 102.0] {
        rig.send(second, "t", 10);
    }
    assert_ne!(rig.status().version, version);
    assert_eq!(rig.stored("t"), rig.sent);

    // A computer with no clock of its own starts in the past.
    let mut rig = rig.reopen(10.0, |_| {});
    rig.send(11.0, "t", 10);
    assert_eq!(rig.stored("t"), rig.sent);
    let status = rig.status();
    assert_eq!(status.since(), Some(START + 11.0));
    assert!(status.gaps.iter().all(|it| it.since <= it.until));
}

#[test]
fn a_reading_goes_on_while_its_parts_are_thinned_and_merged() {
    let mut rig = Rig::new(MIB);
    let send = |rig: &mut Rig, seconds| {
        rig.send(seconds, "slow", 20);
        rig.send(seconds, "flood", 30_000);
    };
    (0..30).for_each(|second| send(&mut rig, second.into()));
    rig.store.flush().unwrap();
    let expected = rig.sent_on("slow");
    let folder = Location::from(rig.folder.path()).open();
    let recordings: [&dyn Recording; 2] = [&rig.store.catalog.clone(), &*folder];
    let begin = |it: &dyn Recording| it.read(&part_of("slow"), &Cancel::default()).unwrap();
    let mut readers = recordings.map(begin);
    let mut found = readers
        .each_mut()
        .map(|it| it.next_batch().unwrap().unwrap());
    (30..200).for_each(|second| send(&mut rig, second.into()));
    for (reader, found) in readers.iter_mut().zip(&mut found) {
        found.extend(std::iter::from_fn(|| reader.next_batch().unwrap()).flatten());
        assert_eq!(*found, expected);
        assert_eq!(reader.take_warnings(), [""; 0]);
    }
}

#[test]
fn pages_give_what_one_reading_does() {
    let mut rig = Rig::new(64 * MIB);
    for number in 0..300 {
        rig.send(
            f64::from(number / 7),
            ["a", "b", "c"][number as usize % 3],
            20_000,
        );
    }
    rig.store.flush().unwrap();
    let topics = ["a", "c"].map(String::from);
    let mut next = Some(PageRequest::first(Query::new(&topics, None, None)));
    let mut found = Vec::new();
    while let Some(request) = next {
        let (page, blocks) = request.answer(&rig.store.catalog).unwrap();
        assert!(blocks.len() < 3 << 19);
        for records in Page::unpack(&blocks).unwrap() {
            found.extend(Span::default().messages_among(&records));
        }
        next = request.following(&page);
    }
    rig.sent.retain(|it| it.topic() != b"b");
    assert!(found == rig.sent);
}

#[test]
fn ten_thousand_topics_share_a_few_files_and_an_overlong_one_is_found_too() {
    let mut rig = Rig::new(64 * MIB);
    let long = "x".repeat(2000);
    for number in 0..10_000 {
        rig.send(number.into(), &format!("t{number:05}"), 10);
    }
    rig.send(10_000.0, &long, 10);
    let status = rig.status();
    assert_eq!(status.topics.len() + status.unlisted_topics, 10_001);
    rig.store.close_part().unwrap();
    assert_eq!(parts(rig.folder.path()).len(), 1);
    assert_eq!(rig.stored("t04711"), rig.sent_on("t04711"));
    assert_eq!(rig.stored(&long), rig.sent_on(&long));
}

#[test]
fn a_part_is_a_bag_to_zstd_and_a_recording_to_us_whether_it_is_open_or_closed() {
    let mut rig = Rig::new(MIB);
    rig.send(1.0, "a", 10);
    rig.send(2.0, "b", 10);
    for step in [Store::flush, Store::close_part] {
        step(&mut rig.store).unwrap();
        let part = &parts(rig.folder.path())[0];
        let bag = rig.folder.path().join("unpacked.bag");
        fs::write(
            &bag,
            zstd::decode_all(&fs::read(part).unwrap()[..]).unwrap(),
        )
        .unwrap();
        for path in [&bag, part, rig.folder.path()] {
            let recording = Location::from(path).open();
            assert_eq!(read(&*recording, &Part::default()).0, rig.sent);
        }
    }
}

#[test]
fn a_folder_is_refused_to_a_second_writer_and_a_newer_one_is_left_alone() {
    let refusal = |folder: &Path| {
        let opened = Store::open(Catalog::new(folder), MIB, START, GapCause::NotRunning);
        opened.err().unwrap().to_string()
    };
    let mut rig = Rig::new(MIB);
    assert!(refusal(rig.folder.path()).contains("another program"));
    rig.send(1.0, "t", 10);
    rig.store.finish(START + 2.0).unwrap();
    let part = &parts(rig.folder.path())[0];
    let version = [2_u32, !2].map(u32::to_le_bytes).concat();
    change(part, |it| it[12..20].copy_from_slice(&version));
    assert!(refusal(rig.folder.path()).contains("newer MADS Studio"));
    assert!(part.exists());
}

#[test]
fn the_keeper_marks_an_overload_and_a_clock_that_is_set_forward() {
    let folder = tempfile::tempdir().unwrap();
    let keeper = Keeper::start(folder.path(), MIB).unwrap();
    let now = crate::now();
    let uptime = crate::uptime();
    let mut burst = Burst::default();
    for time in [now, now + 3600.0] {
        crate::zmtp::frame::put_message(&mut burst.bytes, ["t", "1"]);
        burst.stamp(time, uptime);
    }
    burst.miss(now + 3600.0);
    keeper.intake.send(&mut burst);
    crate::testing::until(|| keeper.status().reach_of(b"t").is_some());
    let status = keeper.status();
    assert_eq!(causes(&status), [GapCause::ClockSet, GapCause::Overload]);
    assert!((status.gaps[0].until - status.gaps[0].since - 3600.0).abs() < 0.01);
}

#[test]
fn a_keeper_that_cannot_write_says_so_and_still_serves_the_past() {
    let mut rig = Rig::new(MIB);
    rig.send(1.0, "closed", 10);
    rig.store.close_part().unwrap();
    rig.send(2.0, "open", 10);
    rig.store.flush().unwrap();
    drop(rig.store);
    let lock = rig.folder.path().join("journal.lock");
    fs::remove_file(&lock).unwrap();
    fs::create_dir(&lock).unwrap();
    let keeper = Keeper::start(rig.folder.path(), MIB).unwrap();
    crate::testing::until(|| keeper.status().stopped.is_some());
    let status = keeper.status();
    assert_eq!(status.topics.len(), 2);
    assert_eq!(status.written_until, START + 2.000_001);
    assert_eq!(causes(&status), [GapCause::WriteFailed]);
    assert_eq!(read(&*keeper.handle.catalog, &Part::default()).0, rig.sent);
}

#[test]
fn no_gap_is_forgotten_however_many_there_are() {
    let mut rig = Rig::new(MIB);
    let starts = (0..2000).map(|it| START + 10.0 * f64::from(it));
    for since in starts.clone() {
        rig.store.manifest.mark(Gap {
            since,
            until: since + 1.0,
            cause: GapCause::NotRunning,
        });
    }
    let gaps = rig.status().gaps;
    assert_eq!(gaps.len(), 500);
    for since in starts {
        assert!(gaps.iter().any(|it| it.since <= since && since < it.until));
    }
}

#[test]
fn the_journal_of_version_1_opens_whole() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/journal-v1");
    let folder = tempfile::tempdir().unwrap();
    for file in fixture.read_dir().unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let check = |recording: &dyn Recording| {
        let (messages, _) = read(recording, &part_of("oven"));
        let payloads = messages.iter().map(wire_payload);
        let expected = (0..20).map(|it| format!(r#"{{"c":{it}}}"#));
        assert_eq!(Vec::from_iter(payloads), Vec::from_iter(expected));
    };
    check(&*Location::from(folder.path()).open());
    let store = open(folder.path(), MIB, 2e9);
    check(&store.catalog);
    assert_eq!(causes(&store.status()), [GapCause::NotRunning; 2]);
}

fn wire_payload(message: &Message) -> String {
    crate::wire::decode(message).payload.unwrap().to_string()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, ..crate::testing::seeded() })]

    #[test]
    fn topics_of_any_sizes_keep_their_latest_messages_within_the_bound(
        sizes in proptest::collection::vec((10..6000_usize, 0..300_u32), 2..9),
        kill_at in 0..400_u32,
    ) {
        let mut rig = Rig::new(MIB);
        for second in 0..400 {
            for (topic, &(bytes, start)) in sizes.iter().enumerate() {
                if second >= start {
                    rig.send(f64::from(second) + topic as f64 / 16.0, &topic.to_string(), bytes);
                }
            }
            if second == kill_at {
                rig.store.flush().unwrap();
                rig = rig.reopen(f64::from(second) + 0.5, |_| {});
            }
        }
        rig.check_reaches();
        prop_assert_eq!(rig.status().topics.len(), sizes.len());
    }
}
