//! Reading MongoDB, against a real server.

use std::process::{Command, Stdio};
use std::time::Duration;

use mads_core::Progress;
use mads_core::recording::{Location, Span, Survey};
use mads_core::source::{Feed, Request, Source};
use mongodb::bson::oid::ObjectId;
use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, Document, doc};
use serde_json::{Value, json};

use crate::support::mongo::{Mongod, START, at, logged};
use crate::support::programs::{INSPECT, Running, run};
use crate::support::simulation::{epoch, power, state};

/// The lines of `echo --json`, and what it has complained of.
#[track_caller]
fn echo(address: &str, flags: &[&str]) -> (Vec<Value>, String) {
    let (code, output, errors) = run(INSPECT, &[&["echo", address, "--json"], flags].concat());
    assert_eq!(code, 0, "{errors}");
    let lines = output.lines().map(|it| serde_json::from_str(it).unwrap());
    (lines.collect(), errors)
}

#[track_caller]
fn failure(address: &str) -> String {
    let (code, _, errors) = run(INSPECT, &["top", address]);
    assert_eq!(code, 1, "{errors}");
    errors
}

/// The number `n` of each message.
fn numbers(address: &str, request: &Request) -> Vec<i64> {
    let mut feed = Feed::open(&address.parse::<Source>().unwrap(), request).unwrap();
    let mut numbers = Vec::new();
    while let Some(messages) = feed.receive(Duration::MAX).unwrap() {
        let payloads = messages
            .iter()
            .map(|it| mads_core::wire::decode(it).payload.unwrap());
        numbers.extend(payloads.map(|it| it.get("n").unwrap().as_i64().unwrap()));
    }
    numbers
}

fn padded(n: i64) -> Document {
    logged(n, doc! { "n": n, "pad": "x".repeat(500) })
}

#[test]
fn the_loggers_documents_are_its_messages_again_and_nothing_is_written() {
    let Some(mongod) = Mongod::start() else {
        return;
    };
    let mut blob = logged(2, doc! { "format": "raw" });
    let subtype = BinarySubtype::Generic;
    blob.insert(
        "data",
        Binary {
            subtype,
            bytes: vec![7; 3],
        },
    );
    let error = doc! { "timestamp": at(5), "error": "too deep" };
    mongod.insert(
        "t",
        [
            logged(3, doc! { "v": 2.5 }),
            logged(0, doc! { "timestamp": at(-1) }),
            error,
        ],
    );
    mongod.insert("lab/camera", [blob]);
    let event = doc! { "event": "startup", "settings": { "password": "SECRET" } };
    mongod.insert("agent_event", [logged(1, event.clone())]);
    mongod.insert("info", [logged(1, event)]);
    mongod.insert("notes", [doc! { "text": "mine" }]);
    let view = doc! { "create": "a_view", "viewOn": "t", "pipeline": [] };
    mongod.lab().run_command(view).run().unwrap();
    let hash = || {
        mongod
            .lab()
            .run_command(doc! { "dbHash": 1 })
            .run()
            .unwrap()
    };
    let before = hash();

    let (lines, errors) = echo(&mongod.address(), &[]);
    assert_eq!(
        Vec::from_iter(lines.iter().map(|it| json!([
            it["topic"],
            it["payload"],
            it["blob_bytes"]
        ]))),
        [
            json!(["t", {"timestamp": {"$date": "2025-06-15T15:06:39.999Z"}}, null]),
            json!(["agent_event", {"event": "startup"}, null]),
            json!(["lab/camera", {"format": "raw"}, 3]),
            json!(["t", {"v": 2.5}, null]),
        ]
    );
    assert_eq!(lines[3]["time"], 1_750_000_000.003);
    for remark in [
        "could not store 1 message",
        "too deep",
        "\"notes\"",
        "\"info\"",
        "settings were taken out",
    ] {
        assert!(errors.contains(remark), "{errors}");
    }
    let (lines, _) = echo(&mongod.address(), &["--topic=agent_event"]);
    assert_eq!(lines[0]["payload"]["settings"]["password"], "SECRET");
    let (lines, _) = echo(&mongod.address(), &["--topic=+/camera"]);
    assert_eq!(lines.len(), 1);

    assert_eq!(hash().get("md5"), before.get("md5"));
    assert_eq!(
        mongod
            .lab()
            .collection::<Document>("t")
            .list_index_names()
            .run()
            .unwrap(),
        ["_id_"]
    );
    let errors = failure(&mongod.address().replace("/lab", "/lap"));
    assert!(
        errors.contains("does not exist. The server has lab"),
        "{errors}"
    );
}

#[test]
fn many_pages_come_whole_and_in_order_whatever_their_ids() {
    let Some(mongod) = Mongod::start() else {
        return;
    };
    let with_id = |n: i64, id: mongodb::bson::Bson| {
        let mut document = padded(n);
        document.insert("_id", id);
        document
    };
    // Two loggers write to one collection, so each second has first one's ids, then the other's.
    let of_two_loggers = |n: i64| {
        let [.., a, b, c] = n.to_be_bytes();
        let id = ObjectId::from_parts(((START + n) / 1000) as u32, [(n % 4) as u8; 5], [a, b, c]);
        with_id(n, id.into())
    };
    mongod.insert("even", (0..20_000).step_by(2).map(of_two_loggers));
    mongod.insert("odd", (1..20_000).step_by(2).map(of_two_loggers));
    let address = mongod.address();
    assert_eq!(
        numbers(&address, &Request::default()),
        Vec::from_iter(0..20_000)
    );

    let span = Span {
        since: Some(1_750_000_007.25),
        until: Some(1_750_000_012.5),
    };
    let location = Location::parse(&address).unwrap().unwrap();
    let survey = Survey::of(location, &Progress::default()).unwrap();
    for shortcut in [None, Some(survey.shortcut_to(span))] {
        let request = Request {
            span,
            shortcut,
            ..Request::default()
        };
        assert_eq!(numbers(&address, &request), Vec::from_iter(7250..12_500));
    }

    let of_any_type = |n: i64| match n {
        ..3000 => with_id(n, n.into()),
        3000..6000 => with_id(n, n.to_string().into()),
        _ => padded(n),
    };
    mongod.insert("mixed", (0..9000).map(of_any_type));
    let request = Request {
        topics: vec!["mixed".into()],
        ..Request::default()
    };
    assert_eq!(numbers(&address, &request), Vec::from_iter(0..9000));
}

#[test]
fn a_database_that_goes_away_gives_an_error_and_no_shorter_result() {
    let Some(mut mongod) = Mongod::start() else {
        return;
    };
    let address = format!("{}?serverSelectionTimeoutMS=1000", mongod.address());
    let location = Location::parse(&address).unwrap().unwrap();
    let failure_after = |mongod: &mut Mongod, accident: &dyn Fn(&mut Mongod)| {
        mongod.insert("t", (0..20_000).map(padded));
        let mut reader = location
            .open()
            .read(&Default::default(), &Default::default())
            .unwrap();
        reader.next_batch().unwrap().unwrap();
        accident(mongod);
        loop {
            match reader.next_batch() {
                Ok(batch) => assert!(batch.is_some(), "it ended as if it were whole"),
                Err(error) => return error.to_string(),
            }
        }
    };
    let drop_it = |it: &mut Mongod| it.lab().drop().run().unwrap();
    let error = failure_after(&mut mongod, &drop_it);
    assert!(error.contains("were deleted while it was read"), "{error}");

    #[cfg(unix)]
    {
        let signal =
            |it: &Mongod, name: &str| run("kill", &[name, &it.server.0.id().to_string()]).0;
        let error = failure_after(&mut mongod, &|it| assert_eq!(signal(it, "-STOP"), 0));
        assert!(error.contains("answer"), "{error}");
        signal(&mongod, "-CONT");
    }

    let error = failure_after(&mut mongod, &|it| it.server.0.kill().unwrap());
    assert!(
        error.starts_with(&format!("cannot read {address}: the ")),
        "{error}"
    );
    let errors = failure(&address);
    assert!(
        errors.contains("the server does not answer: ") && errors.len() < 250,
        "{errors}"
    );
}

#[test]
fn a_password_lets_a_reader_in_and_is_never_shown() {
    let fill = |it: &Mongod| it.insert("t", [logged(0, doc! { "v": 1 })]);
    let Some(mongod) = Mongod::start_with_login("SECRET", fill) else {
        return;
    };
    let as_user = |login: &str| mongod.address().replace("://", &format!("://{login}@"));
    assert_eq!(echo(&as_user("reader:SECRET"), &[]).0.len(), 1);

    let mut command = Command::new(INSPECT);
    command
        .args(["echo", &as_user("reader")])
        .env("MADS_MONGO_PASSWORD", "SECRET");
    assert_eq!(
        Running::spawn(command.stdout(Stdio::piped()))
            .lines()
            .count(),
        1
    );

    for (address, cause) in [
        (mongod.address(), "wants a user"),
        (as_user("reader"), "MADS_MONGO_PASSWORD"),
        (
            as_user("reader:SECRET2"),
            "refused the user or the password",
        ),
        (as_user("reader:SECRET") + "?nonsense=1", "nonsense"),
        (as_user("reader:SECRET/2"), "write %2f for /"),
    ] {
        let (code, _, errors) = run(INSPECT, &["echo", &address]);
        assert!(
            code != 0 && errors.contains(cause) && !errors.contains("SECRET"),
            "{errors}"
        );
    }
}

#[test]
fn a_logwriters_database_names_its_runs_and_gives_each_as_it_was_sent() {
    let Some(mongod) = Mongod::start() else {
        return;
    };
    let id = "2025-06-15T15:06:40.000Z";
    let sent = [
        state("running"),
        epoch(1),
        power("Load", 1, 4),
        state("stopped"),
    ];
    mongod.store_run(id, "Winter", sent.clone());
    mongod.insert(
        &format!("invalid_simulation_{id}"),
        [doc! { "Topic": "Epoch" }],
    );
    for query in ["", "?simulation=1"] {
        let errors = failure(&(mongod.address() + query));
        assert!(
            errors.contains(&format!("Its runs are {id} (Winter)")),
            "{errors}"
        );
    }

    let address = format!("{}?simulation={id}", mongod.address());
    let (lines, errors) = echo(&address, &[]);
    assert!(errors.contains("1 message as invalid"), "{errors}");
    let topics = Vec::from_iter(lines.iter().map(|it| it["topic"].as_str().unwrap()));
    assert_eq!(topics, Vec::from_iter(sent.iter().map(|(topic, _)| topic)));
    let payload = &lines[1]["payload"];
    assert_eq!(payload["StartTime"], "2025-01-15T00:00:00.000Z");
    assert_eq!(payload["Timestamp"], "2025-06-15T15:06:40.100Z");
    assert!(payload.get("Topic").or(payload.get("_id")).is_none());
    assert_eq!(
        echo(&address, &["--topic=Sim", "--topic=Result"]).0.len(),
        3
    );

    let (_, table, errors) = run(
        INSPECT,
        &["export", &address, "--results", "--where=`/P/Value` == 4"],
    );
    assert!(
        table.contains("Load") && table.contains("2025-01-15"),
        "{table}{errors}"
    );
}
