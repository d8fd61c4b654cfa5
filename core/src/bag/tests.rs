use std::path::{Path, PathBuf};

use proptest::prelude::*;

use super::*;
use crate::file::IfExists;
use crate::recording::{Part, Survey};
use crate::stream::Stream;
use crate::wire::Message;
use crate::{Cancel, Progress, Waker};

fn numbered(count: u32, padding: usize) -> Vec<Message> {
    let message = |n: u32| {
        Message::new(
            1e9 + f64::from(n) / 4.0,
            &[&b"t\xff"[..], &n.to_le_bytes(), &vec![7; padding]],
        )
    };
    (0..count).map(message).collect()
}

fn written(messages: &[Message]) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let mut writer = Writer::create(&path, IfExists::Refuse, &[]).unwrap();
    writer.write(messages).unwrap();
    writer.finish().unwrap();
    (folder, path)
}

fn read(path: &Path) -> Result<(Vec<Message>, Vec<String>), BagError> {
    let mut reader = Reader::open(path)?;
    let mut all = Vec::new();
    loop {
        match reader.next_few()? {
            few if few.is_empty() => return Ok((all, reader.take_warnings())),
            few => all.extend(few),
        }
    }
}

#[test]
fn the_bytes_are_those_of_mads_s_format() {
    let (_folder, path) = written(&[Message::new(1.0, &["t", "xy"])]);
    let parts: [&[u8]; 5] = [
        b"MBAG\x01\0\0\0\x01\0\0\0",
        b"\x1b\0\0\0\x00\xca\x9a\x3b\0\0\0\0\x01\0\0\0t\x01\0\0\0\x02\0\0\0xy\x14\x44\x0c\x8b",
        b"MBFT\x01\0\0\0\0\0\0\0\x00\xca\x9a\x3b\0\0\0\0\x00\xca\x9a\x3b\0\0\0\0",
        b"\x0c\0\0\0\0\0\0\0",
        b"MBTR\x2b\0\0\0\0\0\0\0\x01\0\0\0",
    ];
    assert_eq!(std::fs::read(&path).unwrap(), parts.concat());
    assert!(matches!(
        Writer::create(&path, IfExists::Refuse, &[]),
        Err(BagError::Exists { .. })
    ));
}

#[test]
fn a_file_cut_anywhere_gives_its_whole_records_and_warns_of_the_rest() {
    const RECORD: usize = 38;
    let messages = numbered(3, 0);
    let (_folder, path) = written(&messages);
    let whole = std::fs::read(&path).unwrap();
    for length in 12..whole.len() {
        std::fs::write(&path, &whole[..length]).unwrap();
        let (found, warnings) = read(&path).unwrap();
        assert_eq!(found, messages[..((length - 12) / RECORD).min(3)]);
        assert_eq!(
            warnings.is_empty(),
            length == 12 + found.len() * RECORD,
            "{length}"
        );
    }
}

#[test]
fn any_part_of_a_large_recording_loads_within_the_given_memory() {
    let messages = numbered(4000, 1000);
    let (_folder, path) = written(&messages);
    let recording = Survey::of(&path, &Progress::default()).unwrap();
    assert_eq!(
        (recording.messages(), recording.span()),
        (4000, Some(1e9..=1e9 + 999.75))
    );
    for (time, bytes, count) in [
        (1e9, 1 << 20, 400..1000),
        (1e9 + 600.0, 1 << 20, 400..1000),
        (1e9, 1 << 30, 4000..4001),
    ] {
        let span = recording.span_around(time, bytes).unwrap();
        let part = Part {
            shortcut: Some(recording.shortcut_to(span.clone().into())),
            ..Part::default()
        };
        let whole = recording.location().open();
        let mut reader = whole.read(&part, &Cancel::default()).unwrap();
        let batches = std::iter::from_fn(|| reader.next_batch().unwrap());
        let loaded: Vec<Message> = batches.flatten().collect();
        assert!(count.contains(&loaded.len()) && span.contains(&time));
        assert!(
            loaded.iter().eq(messages
                .iter()
                .filter(|it| span.contains(&it.received_at())))
        );
    }
}

#[test]
fn a_recorder_writes_what_came_while_it_ran() {
    let messages = numbered(5000, 500);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let (inlet, _unread) = Stream::lossy();
    inlet.put(&messages[..10], &Cancel::default());
    let recorder = Recorder::start(
        Writer::create(&path, IfExists::Refuse, &[]).unwrap(),
        &inlet,
        Waker::default(),
    )
    .unwrap();
    messages[10..]
        .chunks(7)
        .for_each(|few| assert!(inlet.put(few, &Cancel::default())));
    let status = recorder.finish();
    assert_eq!(
        (status.messages, status.missing, status.failure),
        (4990, 0, None)
    );
    assert_eq!(read(&path).unwrap(), (messages[10..].to_vec(), Vec::new()));
}

#[test]
fn settings_and_commands_are_recorded_only_by_name() {
    let event = r#"{"event":"startup","settings":{"uri":"s3cret"},"modified_settings":{}}"#;
    let sent = [
        ["control", "1"],
        ["metadata", "1"],
        ["info", "1"],
        ["agent_event", event],
        ["agent_event", "{\"s3cret"],
        ["info/x", "1"],
    ];
    let sent = sent.map(|frames| Message::new(1.0, &frames));
    let cleaned = Message::new(1.0, &["agent_event", r#"{"event":"startup"}"#]);
    assert_eq!(
        read(&written(&sent).1).unwrap().0,
        [sent[1].clone(), cleaned, sent[5].clone()]
    );
    let mut admission = Admission::new(&[]);
    assert_eq!(sent.iter().filter_map(|it| admission.admit(it)).count(), 3);
    assert_eq!(
        admission.warnings(),
        [
            r#"Settings cannot be taken out of what is unreadable on "agent_event", so 1 message was not recorded."#,
            r#"Reserved topics were not recorded: 1 message on "control", 1 message on "info"."#,
            r#"Agents' settings were taken out of 1 message on "agent_event"."#,
        ]
    );

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let named = ["control", "info", "agent_event"];
    let mut writer = Writer::create(&path, IfExists::Refuse, &named.map(String::from)).unwrap();
    writer.write(&sent).unwrap();
    writer.finish().unwrap();
    assert_eq!(read(&path).unwrap().0, sent);
}

#[test]
fn a_recording_inside_a_damaged_record_is_not_taken_for_records() {
    let inner = std::fs::read(written(&numbered(3, 0)).1).unwrap();
    let messages = [
        Message::new(1.0, &[&b"file"[..], &inner]),
        Message::new(2.0, &["t", "1"]),
    ];
    let (_folder, path) = written(&messages);
    let whole = std::fs::read(&path).unwrap();
    // Its length, its time, the size of its topic, its count of frames, and the size of one.
    for at in [12, 16, 24, 32, 36] {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x10;
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(read(&path).unwrap().0, messages[1..], "{at}");
    }
}

#[test]
fn a_file_of_overlapping_false_records_is_given_up() {
    let size = 40_000_u32;
    let mut bytes = b"MBAG\x01\0\0\0\x01\0\0\0".to_vec();
    while bytes.len() as u32 + 100 < size {
        let length = size - 9 - bytes.len() as u32;
        bytes.extend(
            [length, 0, 0, 0, 1, length - 24]
                .map(u32::to_le_bytes)
                .concat(),
        );
    }
    bytes.resize(size as usize, 7);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    assert!(read(file.path()).unwrap().1[0].contains("too damaged to search"));
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn damage_costs_only_the_records_that_it_touches(at in 12..12 + 6 * 38usize, flipped in 1..=255u8) {
        let mut messages = numbered(6, 0);
        let (_folder, path) = written(&messages);
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[at] ^= flipped;
        std::fs::write(&path, bytes).unwrap();
        let (found, warnings) = read(&path).unwrap();
        messages.remove((at - 12) / 38);
        prop_assert_eq!((found, warnings.len()), (messages, 1));
    }

    #[test]
    fn every_whole_record_is_found_with_no_index(start in 0..8 * 38usize, length in 1..90usize, filling: u8, is_cut_out: bool) {
        let messages = numbered(12, 0);
        let (_folder, path) = written(&messages);
        let mut bytes = std::fs::read(&path).unwrap()[..12 + 12 * 38].to_vec();
        bytes.splice(12 + start..12 + start + length, vec![filling; if is_cut_out { 0 } else { length }]);
        std::fs::write(&path, bytes).unwrap();
        let found = read(&path).unwrap().0;
        let untouched = (0..12).filter(|n| 38 * (n + 1) <= start || 38 * n >= start + length);
        prop_assert!(untouched.into_iter().all(|n| found.contains(&messages[n])));
        prop_assert!(found.iter().all(|message| messages.contains(message)));
    }

    #[test]
    fn nothing_that_is_read_was_not_written(changes in proptest::collection::vec((0..218usize, any::<u8>()), 1..9)) {
        let messages = numbered(4, 0);
        let (_folder, path) = written(&messages);
        let mut bytes = std::fs::read(&path).unwrap();
        for (at, byte) in changes.into_iter() { bytes[at + 12] = byte; }
        std::fs::write(&path, bytes).unwrap();
        prop_assert!(read(&path).unwrap().0.iter().all(|message| messages.contains(message)));
    }
}

#[test]
fn the_parts_of_a_copy_appear_together_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let messages = numbered(6, 1000);
    let written = || {
        let mut rotation = Rotation::create(&at("a.bag"), 2500, usize::MAX, &[], false).unwrap();
        rotation.write(&messages).unwrap();
        assert!(!at("a-0001.bag").exists());
        rotation
    };
    drop(written());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    let rotation = written();
    std::fs::write(at("a-0002.bag"), "theirs").unwrap();
    let parts = rotation.finish().unwrap();
    assert_eq!(parts, ["a-0001.bag", "a-0003.bag", "a-0004.bag"].map(at));
    assert!(parts.iter().flat_map(|it| read(it).unwrap().0).eq(messages));
    assert_eq!(std::fs::read(at("a-0002.bag")).unwrap(), b"theirs");
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
}
