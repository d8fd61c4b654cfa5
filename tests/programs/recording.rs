use mads_core::bridge::Bridge;
use mads_core::source::{JoinOptions, Outlet};
use mads_core::wire::Message;

use crate::start;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::{Site, is_silent, publish, read_bag, receive, write_bag};

fn bag(site: &Site, name: &str, records: &[(f64, &'static str, &str)]) -> String {
    let path = site.folder.path().join(name);
    write_bag(
        &path,
        records
            .iter()
            .map(|&(at, topic, json)| (at, topic, json.to_owned())),
    );
    path.to_str().unwrap().to_owned()
}

#[test]
fn what_is_recorded_plays_back_whole_but_for_commands() {
    let site = Site::new("");
    let _broker = start(&site);
    let path = site.folder.path().join("a.bag");
    let file = path.to_str().unwrap();
    let mut recorder = Running::start(
        INSPECT,
        &[
            "record",
            &site.uri(),
            file,
            "-n",
            "6",
            "--topic=",
            "--topic=control",
        ],
    );
    let publisher = site.publisher("");
    publish(&publisher, "control", "0");
    (1..=5).for_each(|n| publish(&publisher, "controller", &n.to_string()));
    assert!(recorder.0.wait().unwrap().success());
    assert_eq!(read_bag(&path).len(), 6);

    let (_publisher, subscriber) = site.link("c");
    assert_eq!(
        run(INSPECT, &["play", file, &site.uri()]).1,
        "Published 5 messages.\n"
    );
    assert_eq!(
        [(); 5].map(|()| receive(&subscriber)),
        ["1", "2", "3", "4", "5"]
    );
    run(INSPECT, &["play", file, &site.uri(), "--topic", "control"]);
    assert_eq!(receive(&subscriber), "0");
}

#[test]
fn a_message_sent_right_after_connecting_always_arrives() {
    let site = Site::new("");
    let _broker = start(&site);
    let (_publisher, subscriber) = site.link("t");
    for n in 0..100 {
        let mut outlet =
            Outlet::open(&site.uri().parse().unwrap(), &JoinOptions::default()).unwrap();
        outlet
            .send(&Message::new(0.0, &["t", &n.to_string()]))
            .unwrap();
        assert_eq!(outlet.finish().unwrap().sent(), 1);
        assert_eq!(receive(&subscriber), n.to_string());
    }
    let file = bag(&site, "a.bag", &[(0.0, "other", "1")]);
    let (code, _, errors) = run(INSPECT, &["play", &file, &site.uri()]);
    assert!(
        code == 0 && errors.contains("Nobody subscribes to \"other\"") && is_silent(&subscriber)
    );
}

#[test]
fn an_export_and_a_count_say_what_they_could_not_use() {
    let site = Site::new("");
    let file = bag(
        &site,
        "a.bag",
        &[
            (10.0, "t", r#"{"v":1,"at":3}"#),
            (11.0, "t", "{"),
            (12.0, "t", r#"{"v":2}"#),
            (14.0, "u", "1"),
        ],
    );
    let (code, out, errors) = run(
        INSPECT,
        &[
            "export",
            &file,
            "--field=t:/v",
            "--field=t:/w",
            "--time=/at",
        ],
    );
    assert_eq!((code, &*out), (0, "series,time,value\nt:/v,3,1\nt:/v,,2\n"));
    for warning in [
        "1 of the messages could not be read",
        "1 of the values of t:/v have no time",
        "No message gave a value for t:/w",
    ] {
        assert!(errors.contains(warning), "{errors}");
    }
    let (_, out, _) = run(INSPECT, &["top", &file, "--json", "--seconds", "2.5"]);
    assert_eq!(out, "{\"t\":{\"messages\":3,\"bytes\":25,\"rate\":1.5}}\n");
}

#[test]
fn a_recording_is_never_written_over_by_its_own_job() {
    let site = Site::new("");
    let file = bag(&site, "a.bag", &[(1.0, "t", "1")]);
    assert_eq!(run(INSPECT, &["record", &file, &file, "--force"]).0, 1);
    assert_eq!(
        run(INSPECT, &["export", &file, "--field=t:", "-o", &file]).0,
        1
    );
    assert_eq!(
        run(
            INSPECT,
            &["record", &site.uri(), &file, "--force", "--timeout=0.1"]
        )
        .0,
        1
    );
    assert_eq!(read_bag(file.as_ref()).len(), 1);
}

/// A limit on the size of files fails a write half-way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_disk_that_takes_no_more_stops_the_recording_and_leaves_whole_records() {
    use mads_core::bag::Ending;

    let site = Site::new("");
    let big = format!("\"{}\"", "x".repeat(300_000));
    let copy = site.folder.path().join("copy.bag");
    let file = bag(&site, "a.bag", &[(1.0, "t", &*big); 20]);
    let limited = "trap '' XFSZ; ulimit -f 2000; exec \"$@\"";
    let record = |source: &str| {
        run(
            "sh",
            &[
                "-c",
                limited,
                "sh",
                INSPECT,
                "record",
                source,
                copy.to_str().unwrap(),
            ],
        )
    };
    assert!(
        record(&file).0 == 1 && !copy.exists(),
        "part of a copy is no copy"
    );

    let _broker = start(&site);
    let uri = site.uri();
    let (code, _, errors) = std::thread::scope(|scope| {
        let recording = scope.spawn(|| record(&uri));
        let publisher = site.publisher("");
        while !recording.is_finished() {
            publisher.send_multipart(["t", &big], 0).unwrap();
            is_silent(&publisher);
        }
        recording.join().unwrap()
    });
    let survey = mads_core::recording::Survey::of(&copy, &Default::default()).unwrap();
    assert_eq!(survey.warnings(), [Ending::warning_for(&copy).unwrap()]);
    assert_eq!(Ending::of(&copy).unwrap(), Ending::Cut);
    let kept = survey.messages();
    assert!(code == 1 && (1..20).contains(&kept), "{errors}");
    assert!(
        errors.contains(&format!("Its first {kept} messages are whole")),
        "{errors}"
    );
}

/// A branch that nobody reads is a recorder whose disk has stalled.
#[test]
fn a_stalled_window_and_a_stalled_disk_skip_and_count_while_agents_get_everything() {
    use mads_core::store::{DEFAULT_BUDGET_BYTES, Store};

    // The store's worker stalls in the window's callback until `frozen` is dropped.
    let (frozen, thawed) = crossbeam_channel::bounded::<()>(0);
    let waker = mads_core::Waker::new(move || thawed.recv().unwrap_or_default());
    let site = Site::new("");
    let store = Store::start(DEFAULT_BUDGET_BYTES, waker).unwrap();
    let inlet = store.open("s".into());
    let unread = inlet.branch();
    let mut options = crate::options(&site);
    options.tap = Some(inlet);
    let broker = mads_core::broker::Broker::start(options).unwrap();
    let (publisher, agent) = site.link("t");
    let bulk = vec![7; 1 << 20];

    for _ in 0..200 {
        publisher.send_multipart([&b"t"[..], &bulk], 0).unwrap();
        assert_eq!(agent.recv_multipart(0).unwrap()[1].len(), bulk.len());
    }
    crate::command(&broker, mads_core::broker::Command::Stop, "Stopped");
    let missing = unread.skipped();
    drop((frozen, unread));
    assert!((50..200).contains(&missing), "{missing}");
    crate::support::until("the count", || {
        let history = store.snapshot();
        let source = history.source(&"s".into());
        let kept = source
            .and_then(|source| source.topic(&"t".into()))
            .map_or(0, |topic| topic.count());
        source.is_some_and(|source| {
            source.gaps().count() == 1 && source.skipped() >= 50 && source.skipped() + kept == 200
        })
    });
}

#[test]
fn a_topic_under_control_is_no_more_replayed_than_control_itself() {
    let site = Site::new("");
    let _broker = start(&site);
    let (_publisher, subscriber) = site.link("control");
    let file = bag(
        &site,
        "a.bag",
        &[(1.0, "control/x", "1"), (1.0, "controller", "2")],
    );
    run(INSPECT, &["play", &file, &site.uri()]);
    assert_eq!(receive(&subscriber), "2");
}

#[test]
fn metadata_is_recorded_but_not_replayed_and_what_is_left_out_is_counted() {
    let site = Site::new("");
    let _broker = start(&site);
    let (_publisher, subscriber) = site.link("");
    let records = [
        (1.0, "metadata", r#"{"event":"marker in"}"#),
        (1.0, "control", "1"),
        (1.0, "control", "2"),
        (1.0, "t", "3"),
    ];
    let file = bag(&site, "a.bag", &records);
    for flags in [&["b.bag"][..], &["b.mcap"], &["c.bag", "--rotate-mib=1"]] {
        let copy = site.folder.path().join(flags[0]);
        let command = [&["record", &file, copy.to_str().unwrap()], &flags[1..]].concat();
        let (code, out, errors) = run(INSPECT, &command);
        assert!(code == 0 && out.starts_with("Recorded 2 messages"), "{out}");
        assert_eq!(
            errors,
            "Reserved topics were not recorded: 2 messages on \"control\".\n"
        );
    }
    assert_eq!(
        read_bag(&site.folder.path().join("b.bag"))[0].topic(),
        b"metadata"
    );

    assert_eq!(
        run(INSPECT, &["play", &file, &site.uri()]).2,
        "Reserved topics were not published: 2 messages on \"control\", 1 message on \"metadata\".\n"
    );
    assert_eq!(receive(&subscriber), "3");
}

#[test]
fn a_bridge_counts_what_it_has_withheld_at_its_end() {
    let near = Site::new("");
    let far = Site::new("");
    let _brokers = [start(&near), start(&far)];
    let (_publisher, subscriber) = far.link("t");
    let bridge = Bridge::new(near.uri().parse().unwrap(), far.uri().parse().unwrap());
    let options = JoinOptions::default();
    let (report, reports) = crossbeam_channel::unbounded();
    std::thread::scope(|scope| {
        scope.spawn(|| bridge.run(&options, &|line| report.send(line.to_owned()).unwrap()));
        let publisher = near.publisher("");
        for topic in ["metadata", "metadata", "t"] {
            publish(&publisher, topic, "1");
        }
        let has_crossed = subscriber.recv_multipart(0).is_ok();
        options.cancel.cancel();
        assert!(has_crossed);
    });
    assert_eq!(
        Vec::from_iter(reports.try_iter()),
        [r#"Reserved topics were not relayed: 2 messages on "metadata"."#]
    );
}
