//! The broker's journal, through the commands and an administrator's link.

use std::path::PathBuf;
use std::sync::Arc;

use mads_core::Cancel;
use mads_core::broker::{Broker, Command, StateFolder};
use mads_core::journal::{self, GapCause, JournalStatus};
use mads_core::recording::{Part, Recording};
use mads_core::wire::Message;

use crate::options;
use crate::support::programs::{INSPECT, run};
use crate::support::{Site, publish, read_bag, receive, until};

const ON: &str = "journal_mib = 64\n";

fn folder_of(site: &Site) -> PathBuf {
    site.folder.path().join("state/journal")
}

fn start(site: &Site) -> Broker {
    start_with_journal_in(folder_of(site), site)
}

fn start_with_journal_in(folder: PathBuf, site: &Site) -> Broker {
    let mut options = options(site);
    options.state = Some(StateFolder::at(site.folder.path().join("state")));
    options.journal_folder = Some(folder);
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

fn status_of(broker: &Broker) -> Arc<JournalStatus> {
    broker.status().journal.clone().unwrap_or_default()
}

/// Each message as its topic and its payload.
fn read(recording: &dyn Recording, topics: &[&str]) -> Vec<String> {
    let part = Part {
        topics: topics.iter().map(ToString::to_string).collect(),
        ..Part::default()
    };
    let mut reader = recording.read(&part, &Cancel::default()).unwrap();
    let messages = std::iter::from_fn(|| reader.next_batch().unwrap()).flatten();
    let text = |message: Message| {
        let payload = mads_core::wire::decode(&message).payload.unwrap();
        format!("{} {payload}", String::from_utf8_lossy(message.topic()))
    };
    messages.map(text).collect()
}

#[track_caller]
fn wait_until_it_has(broker: &Broker, messages: &[&str]) {
    until(&format!("{messages:?}"), || {
        broker
            .journal()
            .is_some_and(|it| read(&*it, &[]) == messages)
    });
}

/// Three hours ago, an oven counted from 0 to 99, once a second.
fn with_a_past(site: &Site) -> Broker {
    let start = mads_core::now() - 3.0 * 3600.0;
    let messages = (0..100).flat_map(|it| {
        let payload = format!(r#"{{"c":{it}}}"#);
        ["oven", "pump"].map(|topic| Message::new(start + f64::from(it), &[topic, &payload]))
    });
    journal::import(&folder_of(site), messages).unwrap();
    let broker = self::start(site);
    until("the past", || status_of(&broker).since().is_some());
    broker
}

#[test]
fn each_command_reads_it_with_since_and_tells_of_a_gap() {
    let site = Site::new(ON);
    site.use_ipc();
    let _broker = with_a_past(&site);
    let uri = site.uri();
    let inspect = |command: &str, rest: &[&str]| {
        let (code, output, errors) = run(INSPECT, &[&[command, &uri, "--since=4h"], rest].concat());
        assert_eq!(code, 0, "{command}: {errors}");
        assert_eq!(errors.matches("has a gap").count(), 1, "{errors}");
        output
    };
    assert_eq!(inspect("echo", &["--json"]).lines().count(), 200);
    assert!(inspect("top", &[]).contains("pump"));
    assert_eq!(inspect("export", &["--field=oven:/c"]).lines().count(), 101);
    assert!(inspect("stats", &["--field=oven:/c", "--json"]).contains(r#""mean":49.5"#));
    inspect("spectrum", &["--field=oven:/c"]);

    let signals = site.folder.path().join("signals.toml");
    let alarm = "[signals]\nc = 'oven:/c'\n[alarms.hot]\nwhen = 'c > 70'\n";
    std::fs::write(&signals, alarm).unwrap();
    assert!(inspect("watch", &["--signals", signals.to_str().unwrap()]).contains("hot"));

    let bag = site.folder.path().join("night.bag");
    inspect("record", &[bag.to_str().unwrap(), "--topic=oven"]);
    assert_eq!(read_bag(&bag).len(), 100);

    let (_publisher, subscriber) = site.link("pump");
    inspect("play", &[&uri, "--topic=pump", "--speed=1000"]);
    assert_eq!(receive(&subscriber), r#"{"c":0}"#);

    let (_, output, errors) = run(INSPECT, &["echo", &uri, "--until=5h"]);
    assert_eq!(output, "");
    assert!(
        errors.contains("no message") && !errors.contains("gap"),
        "{errors}"
    );
    assert!(
        run(INSPECT, &["status", &uri])
            .1
            .contains("Its journal reaches back to")
    );
}

#[test]
fn no_value_is_held_within_a_gap() {
    let site = Site::new(ON);
    site.use_ipc();
    let night = (mads_core::now() - 3600.0).floor();
    for seconds in [[0.0, 2.0], [5.0, 6.0]] {
        let door = |it: f64| Message::new(night + it, &["door", r#"{"is_open":7}"#]);
        journal::import(&folder_of(&site), seconds.map(door)).unwrap();
    }
    let broker = start(&site);
    until("the past", || status_of(&broker).since().is_some());
    let flags = ["--field=door:/is_open", "--since=2h", "--wide", "--every=1"];
    for source in [site.uri(), folder_of(&site).display().to_string()] {
        let (_, table, _) = run(INSPECT, &[&["export", &source], &flags[..]].concat());
        let cells = table.lines().skip(1).filter_map(|it| it.rsplit(',').next());
        assert_eq!(Vec::from_iter(cells), ["7", "7", "7", "", "", "7", "7"]);
    }
}

#[test]
fn damage_is_a_problem_of_the_broker_that_finds_it() {
    let site = Site::new(ON);
    drop(with_a_past(&site));
    let files = folder_of(&site).read_dir().unwrap();
    for path in files.map(|it| it.unwrap().path()) {
        if path.extension().is_some_and(|it| it == "zst") {
            std::fs::write(path, "").unwrap();
        }
    }
    let has_problem = |broker: &Broker| {
        let status = broker.status();
        status
            .problems
            .iter()
            .any(|it| it.code == "journal-damaged")
    };
    let broker = start(&site);
    until("the problem", || has_problem(&broker));
    drop(broker);
    let broker = start(&site);
    until("its gaps", || !status_of(&broker).gaps.is_empty());
    assert!(!has_problem(&broker));
}

#[test]
fn a_command_says_which_of_its_topics_have_lost_their_start() {
    let site = Site::new("journal_mib = 1\n");
    site.use_ipc();
    let broker = start(&site);
    let publisher = site.publisher("");
    publish(&publisher, "oven", "1");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let noise = Vec::from_iter((0..70_000).map(|_| random.u8(..)));
        publisher.send_multipart([&b"cam"[..], &noise], 0).unwrap();
    }
    until("the camera to be thinned", || {
        status_of(&broker)
            .reach_of(b"cam")
            .is_some_and(|it| it.is_thinned)
    });
    let errors_for = |topic| {
        run(
            INSPECT,
            &["top", &site.uri(), "--since=1h", "--topic", topic],
        )
        .2
    };
    assert!(errors_for("cam").contains(r#"has "cam" only from"#));
    assert_eq!(errors_for("oven"), "");
}

#[test]
fn over_tcp_it_takes_the_password_and_gives_only_the_wanted_topics() {
    let mut site = Site::new(ON);
    site.open_to_editors();
    let _broker = with_a_past(&site);
    let expected = Vec::from_iter((0..100).map(|it| format!(r#"oven {{"c":{it}}}"#)));
    assert_eq!(read(&*site.administrator().journal(), &["oven"]), expected);

    let mut stranger = site.administrator();
    stranger.set_password(Some("guess".to_owned().into()));
    let refusal = stranger
        .journal()
        .read(&Part::default(), &Cancel::default());
    assert!(refusal.err().unwrap().to_string().contains("password"));
}

#[test]
fn its_subscription_counts_as_nobody_and_what_is_sent_is_stored_all_the_same() {
    let site = Site::new(ON);
    let broker = start(&site);
    let send = |payload| run(INSPECT, &["pub", &site.uri(), "valve", payload, "--as-is"]).2;
    let errors = send(r#"{"n":1}"#);
    assert!(
        errors.contains(r#"Nobody subscribes to "valve""#),
        "{errors}"
    );
    assert_eq!(broker.status().subscribers_of(b"valve").count(), 0);
    let _subscriber = site.subscriber("valve");
    until("the subscriber", || {
        broker.status().subscribers_of(b"valve").count() == 1
    });
    assert_eq!(send(r#"{"n":2}"#), "");
    wait_until_it_has(&broker, &[r#"valve {"n":1}"#, r#"valve {"n":2}"#]);
}

#[test]
fn it_keeps_only_its_topics_and_keeps_them_in_a_pause_too() {
    let site = Site::new("journal_mib = 64\njournal_topics = ['oven/+/c']\n");
    let broker = start(&site);
    let (publisher, subscriber) = site.link("");
    crate::pause(&broker);
    publish(&publisher, "oven/1/f", "1");
    publish(&publisher, "oven/1/c", "2");
    wait_until_it_has(&broker, &["oven/1/c 2"]);
    broker.command(Command::Resume).unwrap();
    assert_eq!([receive(&subscriber), receive(&subscriber)], ["1", "2"]);
    publish(&publisher, "oven/2/c", "3");
    wait_until_it_has(&broker, &["oven/1/c 2", "oven/2/c 3"]);
}

#[test]
fn a_relaunch_misses_nothing_and_a_time_without_it_is_a_gap() {
    let site = Site::new(ON);
    let broker = start(&site);
    let (publisher, subscriber) = site.link("t");
    let send_and_relaunch = |payload, keys| {
        publish(&publisher, "t", payload);
        assert_eq!(receive(&subscriber), payload);
        site.write(keys);
        broker.command(Command::Relaunch).unwrap();
    };
    send_and_relaunch("1", ON);
    send_and_relaunch("2", "");
    assert!(broker.journal().is_none());
    send_and_relaunch("3", ON);
    publish(&publisher, "t", "4");
    wait_until_it_has(&broker, &["t 1", "t 2", "t 4"]);
    until("the gap", || !status_of(&broker).gaps.is_empty());
    let causes = Vec::from_iter(status_of(&broker).gaps.iter().map(|it| it.cause));
    assert_eq!(causes, [GapCause::NotRunning]);
}

#[test]
fn a_second_broker_forwards_and_leaves_the_folder_alone_until_it_is_free() {
    let site = Site::new(ON);
    let first = start(&site);
    let first_publisher = site.publisher("");
    publish(&first_publisher, "first", "1");
    wait_until_it_has(&first, &["first 1"]);
    let other_site = Site::new(ON);
    let second = start_with_journal_in(folder_of(&site), &other_site);
    until("the problem", || {
        let status = second.status();
        let mut problems = status.problems.iter();
        problems.any(|it| it.code == "journal-stopped" && it.evidence.contains("Another broker"))
    });
    let (publisher, subscriber) = other_site.link("second");
    publish(&publisher, "second", "1");
    assert_eq!(receive(&subscriber), "1");
    drop(first);
    until("it to go on", || status_of(&second).stopped.is_none());
    publish(&publisher, "second", "2");
    until("the new message", || {
        let messages = read(&*second.journal().unwrap(), &[]);
        messages[0] == "first 1" && messages[messages.len() - 1] == "second 2"
    });
}

#[cfg(unix)]
#[test]
fn it_begins_again_if_its_folder_is_deleted() {
    let site = Site::new(ON);
    let broker = start(&site);
    let publisher = site.publisher("");
    publish(&publisher, "t", "1");
    wait_until_it_has(&broker, &["t 1"]);
    until("its status", || status_of(&broker).since().is_some());
    let version = status_of(&broker).version.clone();
    std::fs::rename(folder_of(&site), site.folder.path().join("moved")).unwrap();
    until("a new journal", || status_of(&broker).version != version);
    publish(&publisher, "t", "2");
    wait_until_it_has(&broker, &["t 2"]);
}
