//! Messages from the wire and from bags, and all that the store then does with them.

use std::path::Path;

use super::{Target, joined, parts};
use crate::bag::{Reader, Writer};
use crate::recording::Survey;
use crate::series::{Arrival, Epochs, Example, Field, Intake, Suggestion};
use crate::simulation::Tracker;
use crate::store::AgentEvent;
use crate::topic::Topic;
use crate::wire::{self, Encoding, Message, Selection};
use crate::{Pointer, Progress, Value};

const PAYLOADS: [&str; 5] = [
    r#"{"id":"a","timestamp":{"$date":"2024-05-06T07:08:09.123+0200"},"x":{"y":-1.5e3,"on":true}}"#,
    r#"{"timecode":1.04,"data":[[0.1,2,3],[0.2,4,null]],"fs":100,"t":[1700000000000,1700000000010]}"#,
    r#"{"rows":[{"t":"12:00:01","v":1},{"t":"12:00:02","v":"é"}],"m":{"shape":[1,2],"data":[1,2]}}"#,
    r#"{"event":"startup","name":"a","settings":{"pub_topic":"t","sub_topic":[""]}}"#,
    r#"{"Type":"Epoch","EpochNumber":1,"StartTime":"2020-01-01T00:00:00Z","EndTime":"2020-01-01T01:00:00Z"}"#,
];

pub(super) const FRAMES: Target = Target {
    name: "frames",
    check: |input| check_message(&Message::new(1.0, &parts(input))),
    seeds: || {
        let frames = |message: &Message| joined(&Vec::from_iter(message.frames()));
        messages().iter().map(frames).collect()
    },
};

pub(super) const BAGS: Target = Target {
    name: "bags",
    check: check_bag,
    seeds: || {
        let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        write_bag(&file, &messages()[..3]);
        let mut bags = vec![std::fs::read(&file).unwrap()];
        // Without checksums, a changed record still gets parsed.
        let record: &[u8] = b"\x16\0\0\0\x01\0\0\0\0\0\0\0\x01\0\0\0t\x01\0\0\0\x01\0\0\x007";
        bags.push([b"MBAG\x01\0\0\0\0\0\0\0", record, record].concat());
        bags
    },
};

fn messages() -> Vec<Message> {
    let mut messages = vec![Message::new(1.0, &["cam", "{}", "bytes"])];
    for text in PAYLOADS {
        let payload = wire::parse_json(text.as_bytes()).unwrap();
        for encoding in [Encoding::Json, Encoding::PlainJson, Encoding::MsgPack] {
            let frames = wire::encode(b"agent_event", &payload, encoding).unwrap();
            messages.push(Message::new(1.0, &frames));
        }
    }
    messages
}

/// Reading only what a field points at must give the samples that reading all gives.
fn check_message(message: &Message) {
    let _ = (AgentEvent::of(message), Epochs::read(message));
    let mut tracker = Tracker::default();
    for topic in [
        "Start",
        "SimState",
        "Epoch",
        "Status.Ready",
        "Status.Error",
        "Result",
    ] {
        tracker.add(&Message::new(
            0.0,
            &Vec::from_iter([topic.as_bytes()].into_iter().chain(message.parts())),
        ));
    }
    let whole = wire::decode_opened(message).payload;
    assert_eq!(
        wire::decode_selection(message, &Selection::default()).is_ok(),
        whole.is_ok()
    );
    let Ok(payload) = whole else { return };
    let topic = Topic::from(message.topic());
    let example = Example::new(&topic, &payload, Some(&payload));
    let mut fields: Vec<Field> = match example.suggest(&Pointer::default()) {
        Suggestion::Lines(fields) => fields,
        Suggestion::Grid(field) => vec![field],
        Suggestion::TooWide => Vec::new(),
    };
    for (field, timing) in fields.iter_mut().zip(example.clocks()) {
        field.timing = timing;
    }
    for field in &fields {
        let pointers = field.timing.stamp.iter().chain([&field.pointer]);
        let selection = Selection::of(pointers.map(Pointer::steps));
        let part = wire::decode_selection(message, &selection).unwrap();
        let samples = |payload: &Value| format!("{:?}", field.samples(payload, 1.0));
        assert_eq!(samples(&part), samples(&payload), "{field:?}");
        Intake::read(&[(Arrival::default(), message)], &[field], None, 1);
    }
}

/// Whatever is read from a bag is counted by the survey, and can be written and read again.
fn check_bag(input: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&file, input).unwrap();
    let Ok(recording) = Survey::of(&*file, &Progress::default()) else {
        return;
    };
    let frames = |messages: &[Message]| {
        Vec::from_iter(
            messages
                .iter()
                .map(|it| joined(&Vec::from_iter(it.frames()))),
        )
    };
    let messages = read_bag(&file);
    assert_eq!(recording.messages(), messages.len() as u64);
    write_bag(&file, &messages);
    assert_eq!(frames(&read_bag(&file)), frames(&messages));
}

fn read_bag(path: &Path) -> Vec<Message> {
    let mut reader = Reader::open(path).unwrap();
    let next_few = || Some(reader.next_few().unwrap()).filter(|few| !few.is_empty());
    std::iter::from_fn(next_few).flatten().collect()
}

fn write_bag(path: &Path, messages: &[Message]) {
    let named: Vec<String> = crate::topic::reserved().map(String::from).collect();
    let mut writer = Writer::create(path, crate::file::IfExists::Replace, &named).unwrap();
    writer.write(messages).unwrap();
    writer.finish().unwrap();
}
