use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::*;

/// The schema of each payload, when all are on one topic.
fn schemas_of(payloads: &[String]) -> Vec<Json> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    let mut writer = McapWriter::create(&path, IfExists::Refuse, &[], false).unwrap();
    let messages = Vec::from_iter(payloads.iter().map(|it| Message::new(1.0, &["t", it])));
    writer.write(&messages).unwrap();
    writer.finish().unwrap();
    let bytes = std::fs::read(path).unwrap();
    let summary = mcap::Summary::read(&bytes).unwrap().unwrap();
    assert_eq!(summary.stats.unwrap().message_count, payloads.len() as u64);
    let schema_of = |message: mcap::McapResult<mcap::Message<'_>>| {
        let schema = message.unwrap().channel.schema.clone().unwrap();
        assert_eq!(schema.encoding, "jsonschema");
        serde_json::from_slice(&schema.data).unwrap()
    };
    let messages = mcap::MessageStream::new(&bytes).unwrap();
    messages.map(schema_of).collect()
}

fn of_type(name: &str) -> Json {
    json!({"type": name})
}

fn object(properties: Json) -> Json {
    json!({"type": "object", "properties": properties})
}

#[test]
fn a_schema_lists_what_has_one_type_and_leaves_the_rest_open() {
    let payload = r#"{"on":true,"v":[1,2.5],"at":{"id":"a"},"rows":[{"a":1,"b":1},{"b":"x"}],
        "gap":NaN,"none":null,"empty":[],"mixed":[1,"a"],"pairs":[[1,2]]}"#;
    let properties = json!({
        "on": of_type("boolean"),
        "v": {"type": "array", "items": of_type("number")},
        "at": object(json!({"id": of_type("string")})),
        "rows": {"type": "array", "items": object(json!({"a": of_type("number")}))},
    });
    assert_eq!(schemas_of(&[payload.into()]), [object(properties)]);
}

#[test]
fn each_payload_has_a_schema_that_is_true_of_it_as_the_shape_changes() {
    let first = object(json!({"x": of_type("number")}));
    let wider = object(json!({"x": of_type("number"), "y": of_type("boolean")}));
    let retyped = object(json!({"x": of_type("string"), "y": of_type("boolean")}));
    let with_gap = object(json!({"y": of_type("boolean")}));
    let cases = [
        (r#"{"x":1}"#, &first),
        (r#"{"x":1.5}"#, &first),
        (r#"{"y":true}"#, &wider),
        (r#"{"x":2}"#, &wider),
        (r#"{"x":"off"}"#, &retyped),
        ("7", &of_type("number")),
        (r#"{"x":NaN}"#, &with_gap),
        (r#"{"x":3,"y":false}"#, &wider),
    ];
    assert_eq!(
        schemas_of(&cases.map(|(payload, _)| payload.to_owned())),
        cases.map(|(_, schema)| schema.clone())
    );
}

#[test]
fn keys_that_never_repeat_bring_few_schemas_and_lose_no_message() {
    let schemas = schemas_of(&Vec::from_iter((0..500).map(|n| format!(r#"{{"{n}":1}}"#))));
    let distinct = BTreeSet::from_iter(schemas.iter().map(Json::to_string));
    assert_eq!((schemas.len(), distinct.len()), (500, 33));
    assert_eq!(schemas[499], object(json!({})));
}

/// As a reader sees it that begins at the footer, and then reads up to the end of the data.
fn count_in(bytes: &[u8]) -> usize {
    assert_eq!(mcap::read::footer(bytes).unwrap().summary_start, 0);
    let mut reader = mcap::read::ChunkFlattener::new(bytes).unwrap();
    let mut count = 0;
    loop {
        match reader.next().unwrap().unwrap() {
            mcap::records::Record::Message { .. } => count += 1,
            mcap::records::Record::Footer(_) => return count,
            _ => {}
        }
    }
}

#[test]
fn a_live_file_is_whole_wherever_a_kill_cuts_a_write() {
    const SECTOR: usize = 512;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mcap");
    let mut writer = McapWriter::create(&path, IfExists::Refuse, &[], true).unwrap();
    let mut bytes = std::fs::read(path).unwrap();
    for (earlier, size) in [10, 3000, 70_000, 10].into_iter().enumerate() {
        let payload = format!("{:?}", "x".repeat(size));
        let message = Message::new(1.0, &["t", &payload]);
        let payload = payloads_of(&[std::borrow::Cow::Borrowed(&message)]).remove(0);
        writer.add(&message, payload).unwrap();
        writer.writer.flush().unwrap();
        for patch in writer.file.patches_for(&writer.encoded.take()) {
            for (at, byte) in (patch.at as usize..).zip(&patch.bytes) {
                if at == patch.at as usize || at % SECTOR == 0 {
                    assert_eq!(count_in(&bytes), earlier);
                }
                bytes.resize(bytes.len().max(at + 1), 0);
                bytes[at] = *byte;
            }
        }
        assert_eq!(count_in(&bytes), earlier + 1);
    }
}
