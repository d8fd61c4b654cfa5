//! Choosing messages by what they hold, wide tables, and replaying in a loop.

use crate::start;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::{Site, publish, read_bag, receive, until, write_bag};

const START: f64 = 1_750_000_000.0;

/// A recording of payloads, each with its seconds after [`START`] and its topic.
struct Bag {
    path: String,
    folder: tempfile::TempDir,
}

impl Bag {
    fn of(records: impl IntoIterator<Item = (f64, &'static str, String)>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.bag");
        let mut records = Vec::from_iter(records.into_iter().map(|it| (START + it.0, it.1, it.2)));
        records.sort_by(|a, b| a.0.total_cmp(&b.0));
        write_bag(&path, records);
        Self {
            path: path.to_str().unwrap().to_owned(),
            folder,
        }
    }

    /// The output, with its times counted from [`START`], and the complaints.
    #[track_caller]
    fn run(&self, command: &str, flags: &[&str]) -> (String, String) {
        let (code, output, errors) = run(INSPECT, &[&[command, &self.path], flags].concat());
        assert_eq!(code, 0, "{errors}");
        (output.replace("17500000", ""), errors)
    }
}

fn ramp() -> Bag {
    let payload = |n: i32| format!(r#"{{"v":{n},"s":"{}"}}"#, ["off", "on"][n as usize % 2]);
    Bag::of((0..10).map(|n| (n.into(), "t", payload(n))))
}

#[test]
fn every_command_takes_only_the_messages_for_which_a_formula_holds() {
    let bag = ramp();
    let chosen = "--where=`/s` == 'on' and `/v` > 3";
    assert_eq!(bag.run("echo", &[chosen, "-n2"]).0.lines().count(), 2);
    assert!(
        bag.run("top", &[chosen, "--json"])
            .0
            .contains(r#""messages":3"#)
    );
    let (table, _) = bag.run("export", &[chosen, "--field=t:/v"]);
    assert_eq!(
        table,
        "series,time,value\nt:/v,05,5\nt:/v,07,7\nt:/v,09,9\n"
    );
    for (flags, mean) in [
        (&[chosen][..], "7.0"),
        (&[], "4.5"),
        (&["--where=`/v` < 2"], "0.5"),
    ] {
        let (figures, _) = bag.run("stats", &[flags, &["--field=t:/v", "--json"]].concat());
        assert!(figures.contains(&format!(r#""mean":{mean}"#)), "{figures}");
    }
    let copy = bag.folder.path().join("b.bag");
    bag.run("record", &[copy.to_str().unwrap(), chosen]);
    assert_eq!(read_bag(&copy).len(), 3);

    let (output, errors) = bag.run("echo", &["--where=`/w` > 0"]);
    assert!(
        output.is_empty() && errors.contains("No message meets `/w` > 0, of 10"),
        "{errors}"
    );
    let (code, _, errors) = run(INSPECT, &["echo", &bag.path, "--where=`/s` == on"]);
    assert!(
        code == 2 && errors.contains("\"on\" for a text"),
        "{errors}"
    );
}

#[test]
fn a_bridge_relays_only_what_is_chosen() {
    let sites = [Site::new(""), Site::new("")];
    let _brokers = [start(&sites[0]), start(&sites[1])];
    let subscriber = sites[1].link("t").1;
    let flags = [
        "bridge",
        &sites[0].uri(),
        &sites[1].uri(),
        "--where=`` >= 5",
    ];
    let _bridge = Running::start_quietly(INSPECT, &flags);
    let publisher = sites[0].publisher("");
    until("the bridge", || {
        publish(&publisher, "t", "4");
        publish(&publisher, "t", "5");
        subscriber.poll(zmq::POLLIN, 100).unwrap() > 0
    });
    publish(&publisher, "t", "1");
    publish(&publisher, "t", "6");
    let mut heard = std::iter::repeat_with(|| receive(&subscriber));
    assert_eq!(heard.find(|it| it != "5").unwrap(), "6");
}

#[test]
fn on_a_grid_a_value_holds_until_the_next_or_until_it_is_stale() {
    let steady = (0..=120)
        .chain(180..=190)
        .map(|n| (f64::from(n) / 10.0, "fast", n.to_string()));
    let door = [(2.5, r#""open""#), (8.0, "null"), (11.0, "0")];
    let bag = Bag::of(steady.chain(door.map(|(at, json)| (at, "door", json.to_owned()))));
    let (table, _) = bag.run(
        "export",
        &["--field=fast:", "--field=door:", "--wide", "--every=2"],
    );
    assert_eq!(
        Vec::from_iter(table.lines().skip(1)).join(" "),
        "00,0, 02,20, 04,40,open 06,60,open 08,80, 10,100, 12,120,0 14,120,0 16,,0 18,180,0"
    );
    let (table, _) = bag.run("export", &["--field=fast:", "--wide", "--every=0.1"]);
    let rows = Vec::from_iter(table.lines().skip(1));
    assert_eq!(rows.len(), 191);
    for (n, row) in rows.iter().enumerate().take(121) {
        assert!(
            row.ends_with(&format!(",{n}")) && row.len() <= "00.0,100".len(),
            "{row}"
        );
    }
    assert_eq!(rows[160], "16,");
}

#[test]
fn a_grid_keeps_a_devices_clock_unless_it_meets_the_time_of_day() {
    let board = (0..30).map(|n| {
        let json = format!(r#"{{"millis":{},"v":{n}}}"#, 5000 + 100 * n);
        (f64::from(n) / 10.0, "board", json)
    });
    let bag = Bag::of(board.chain([(0.0, "limit", "7".to_owned())]));
    let (table, _) = bag.run(
        "export",
        &["--field=board:/v", "--time=/millis", "--wide", "--every=1"],
    );
    assert_eq!(table, "time,board:/v\n5,0\n6,10\n7,20\n");

    let signals = bag.folder.path().join("signals.toml");
    std::fs::write(
        &signals,
        "[signals]\nv = { field = 'board:/v', time = '/millis' }\n",
    )
    .unwrap();
    let signals = format!("--signals={}", signals.display());
    let (table, _) = bag.run(
        "export",
        &[
            &signals,
            "--field=v",
            "--field=limit:",
            "--wide",
            "--every=1",
        ],
    );
    assert_eq!(table, "time,v,limit:\n00,0,7\n01,10,7\n02,20,7\n");
}

#[test]
fn with_no_field_every_value_of_the_topic_is_a_column() {
    let records = [
        (0.0, "t", r#"{"a":[1,2],"o":{"k/":"x"},"none":null}"#),
        (0.5, "t2", r#"{"other":1}"#),
        (1.0, "t", r#"{"a":[3,4,5],"on":true}"#),
    ];
    let bag = Bag::of(records.map(|(at, topic, json)| (at, topic, json.to_owned())));
    assert_eq!(
        bag.run("export", &["--topic=t", "--wide"]).0,
        "time,t:/a/0,t:/a/1,t:/o/k~1,t:/a/2,t:/on\n00,1,2,x,,\n01,3,4,,5,1\n"
    );
    let (table, _) = bag.run("export", &["--topic=#", "--wide", "--every=1"]);
    assert!(table.ends_with("\n01,3,4,x,1,5,1\n"), "{table}");
    assert!(
        bag.run("export", &["--topic=u", "--wide"])
            .1
            .contains("No message on u")
    );
    assert_eq!(run(INSPECT, &["export", &bag.path, "--wide"]).0, 2);
}

#[test]
fn keys_that_keep_changing_are_refused_but_a_long_array_is_not() {
    let changing = Bag::of((0..1100).map(|n| (n.into(), "t", format!(r#"{{"k{n}":1}}"#))));
    let (code, _, errors) = run(INSPECT, &["export", &changing.path, "--topic=t", "--wide"]);
    assert!(
        code == 1 && errors.contains("keys of t keep changing"),
        "{errors}"
    );
    let long = Bag::of([(0.0, "t", format!("{:?}", [1; 1100]))]);
    assert!(
        long.run("export", &["--topic=t", "--wide"])
            .0
            .contains("t:/1099\n")
    );
}

#[test]
fn a_step_back_loses_no_row_of_a_grid_and_is_told_with_a_span() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.csv");
    let path = file.to_str().unwrap();
    std::fs::write(path, "t,F\n10,1\n11,2\n12,3\n0,4\n1,5\n2,6\n").unwrap();
    let (_, table, _) = run(
        INSPECT,
        &["export", path, "--field=a:/F", "--wide", "--every=1"],
    );
    assert_eq!(table, "time,a:/F\n0,4\n1,5\n2,6\n10,1\n11,2\n12,3\n");

    // The second group begins long after the span has ended.
    let rows = String::from_iter((0..20_000).map(|time| format!("{time},1\n")));
    std::fs::write(path, format!("t,F\n{rows}{rows}")).unwrap();
    let (code, output, errors) = run(INSPECT, &["echo", path, "--from=2", "--to=4"]);
    assert_eq!((code, output.lines().count()), (0, 2));
    assert!(errors.contains("steps back by 19999 s"), "{errors}");
}

#[test]
fn a_wrong_address_is_quoted_without_its_passwords() {
    for address in [
        "mongodb://u:x@127.0.0.1/a?tlsCertificateKeyFilePassword=S3cret",
        "mongodb://127.0.0.1/a?password=a& S3cret",
        "mongodb:/u:S3cret@127.0.0.1/a",
    ] {
        let (code, _, errors) = run(INSPECT, &["top", address]);
        assert_eq!(code, 2);
        assert!(
            errors.contains("***") && !errors.contains("S3cret"),
            "{errors}"
        );
    }
}

#[test]
fn a_loop_keeps_its_pace_and_has_fresh_stamps() {
    let site = Site::new("");
    let _broker = start(&site);
    let (_publisher, subscriber) = site.link("t");
    let payload = |n: i32| format!(r#"{{"v":{n},"timestamp":1600000000.5}}"#);
    let bag = Bag::of((0..3).map(|n| (f64::from(n) / 5.0, "t", payload(n))));
    let flags = [
        "play",
        &bag.path,
        &site.uri(),
        "--loop",
        "--restamp",
        "--where=`/v` > 0",
    ];
    let before = mads_core::now();
    let _player = Running::start_quietly(INSPECT, &flags);
    let heard: [serde_json::Value; 5] =
        [(); 5].map(|()| serde_json::from_str(&receive(&subscriber)).unwrap());
    assert_eq!(
        heard.each_ref().map(|it| it["v"].as_i64().unwrap()),
        [1, 2, 1, 2, 1]
    );
    let stamps = heard.map(|it| it["timestamp"].as_f64().unwrap());
    assert!(before <= stamps[0] && stamps[4] <= mads_core::now());
    assert!(stamps[4] - stamps[0] >= 0.79, "{stamps:?}");

    let nothing = run(
        INSPECT,
        &["play", &bag.path, &site.uri(), "--loop", "--topic=u"],
    );
    assert_eq!(nothing.1, "Published 0 messages.\n");
}
