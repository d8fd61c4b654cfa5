//! Files of each stored format but bags.

use std::path::Path;

use super::Target;
use crate::export::{Form, MessageFile, Table};
use crate::file::IfExists;
use crate::recording::{Location, Part, RecordingError};
use crate::wire::Message;
use crate::{Cancel, wire};

pub(super) const TABLES: Target = Target {
    name: "tables",
    check: |input| check_rows("a.csv", input),
    seeds: || {
        vec![
            exported("a.csv", false),
            exported("a.csv", true),
            b"Run 3\r\nDate;Time;F (N)\r\n24.03.2026;10:00:01;1,5\r\n24.03.2026;10:00:02;\r\n"
                .into(),
            b"t_ms\tp[0]\tp[1]\ta.b\n10\t1\t2\t\"x\ny\"\n20\tNaN\t-1e3\ton\n".into(),
        ]
    },
};

pub(super) const PARQUET: Target = Target {
    name: "parquet",
    check: |input| check_rows("a.parquet", input),
    seeds: || vec![exported("a.parquet", false), exported("a.parquet", true)],
};

pub(super) const LINES: Target = Target {
    name: "lines",
    check: |input| drop(read("a.jsonl", input)),
    seeds: || {
        vec![
            br#"{"topic":"t","time":1,"format":"raw","payload":["00ff"]}"#.into(),
            br#"{"timestamp":{"$date":"2026-03-04T10:00:00Z"},"message":{"v":[1,2]}}"#.into(),
            b"{\"millis\":5,\"v\":1}\n{\"millis\":7,\"v\":{\"$numberLong\":\"2\"}}\n".into(),
        ]
    },
};

pub(super) const MCAP: Target = Target {
    name: "mcap",
    check: |input| drop(read("a.mcap", input)),
    seeds: || {
        vec![written("a.mcap", |path| {
            let mut file = MessageFile::create(path, IfExists::Refuse, &[], false).unwrap();
            let messages = [1.0, 2.0].map(|time| Message::new(time, &["t", r#"{"v":1}"#]));
            file.write(&messages).unwrap();
            file.finish().unwrap();
        })]
    },
};

/// We make the payloads of a table ourselves, so each must be sound.
fn check_rows(name: &str, input: &[u8]) {
    for message in read(name, input) {
        assert!(wire::decode(&message).payload.is_ok());
    }
}

/// A file gives messages with times, or an error that names it.
fn read(name: &str, input: &[u8]) -> Vec<Message> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, input).unwrap();
    let messages = messages_of(&path).unwrap_or_else(|error| {
        assert!(error.to_string().contains(name), "{error}");
        Vec::new()
    });
    assert!(messages.iter().all(|it| it.received_at().is_finite()));
    messages
}

fn messages_of(path: &Path) -> Result<Vec<Message>, RecordingError> {
    let recording = Location::from(path).open();
    let mut reader = recording.read(&Part::default(), &Cancel::default())?;
    let mut messages = Vec::new();
    while let Some(batch) = reader.next_batch()? {
        messages.extend(batch);
    }
    Ok(messages)
}

fn exported(name: &str, is_wide: bool) -> Vec<u8> {
    written(name, |path| {
        let form = Form {
            is_wide,
            ..Form::default()
        };
        let mut table = Table::create(path, IfExists::Refuse, form).unwrap();
        table.row("t:/v/*", Some(10.0), &1.5.into()).unwrap();
        table.row("u:/state", Some(20.0), &"on".into()).unwrap();
        table.finish().unwrap();
    })
}

fn written(name: &str, write: impl FnOnce(&Path)) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    write(&path);
    std::fs::read(path).unwrap()
}
