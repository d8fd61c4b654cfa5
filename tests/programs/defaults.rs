//! With no option given, nothing leaks, is lost, or is wrong.

use std::process::Command;

use crate::support::programs::{BROKER, INSPECT, Running, run};
use crate::support::{Site, is_silent, publish, read_bag, receive, until, write_bag};
use crate::{logged, start};

fn file(site: &Site, name: &str) -> String {
    site.folder.path().join(name).to_str().unwrap().to_owned()
}

fn bag(site: &Site, records: &[(f64, &'static str, &str)]) -> String {
    let path = file(site, "in.bag");
    write_bag(
        path.as_ref(),
        records
            .iter()
            .map(|&(at, topic, json)| (at, topic, json.to_owned())),
    );
    path
}

fn text(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

#[test]
fn the_whitelist_holds_without_encryption() {
    let site = Site::new("ip_whitelist = ['127.0.0.2']");
    let broker = start(&site);
    assert_eq!(site.served_to("probe"), None);
    logged(&broker, "Address not allowed");
    let subscriber = site.subscriber("");
    let publisher = site.connect(zmq::XPUB, 0, |_| {});
    assert!(is_silent(&publisher) && is_silent(&subscriber));

    let site = Site::new("ip_whitelist = ['127.0.0.1']");
    let _broker = start(&site);
    site.wait_until_served("ip_whitelist");
    let (publisher, subscriber) = site.link("t");
    publish(&publisher, "t", "1");
    assert_eq!(receive(&subscriber), "1");
    let offer = site.ask(&["v3.0.0", "transport"]).unwrap().remove(0);
    assert!(offer.starts_with(br#"{"curve":false"#));
}

#[test]
fn a_key_that_is_deleted_ends_its_connections_and_makes_no_new_ones() {
    let mut site = Site::new("");
    for name in ["broker", "pi"] {
        site.keys()
            .generate(name, mads_core::file::IfExists::Refuse)
            .unwrap();
    }
    let keys = format!("--keys_dir={}", site.keys().path().display());
    let ini = file(&site, "mads.ini");
    let _broker =
        Running::start_quietly(BROKER, &["--no-discovery", "--crypto", &keys, "-s", &ini]);
    site.client_key = Some("pi");
    site.wait_until_served("[broker]");
    let publisher = site.connect(zmq::PUB, 0, |_| {});
    let late = site.connect(zmq::REQ, 2, |socket| socket.set_reconnect_ivl(10).unwrap());
    site.client_key = Some("broker");
    let subscriber = site.subscriber("");
    let gets_through = || {
        while subscriber.recv_multipart(zmq::DONTWAIT).is_ok() {}
        publish(&publisher, "control", "1");
        !is_silent(&subscriber)
    };
    until("the link", gets_through);
    std::fs::remove_file(site.keys().path().join("pi.pub")).unwrap();
    until("the end of the link", || !gets_through());
    let _ = late.send_multipart(["v3.0.0", "settings", "pi"], zmq::DONTWAIT);
    assert!(is_silent(&late));
}

#[test]
fn an_export_replaces_a_file_only_by_force_and_never_its_source() {
    let site = Site::new("");
    let bag = bag(&site, &[(1.0, "t", "7")]);
    let ini = file(&site, "mads.ini");
    let export = |rest: &[&str]| {
        run(
            INSPECT,
            &[&["export", &bag, "--field=t:", "-o"], rest].concat(),
        )
    };
    let (code, _, errors) = export(&[&ini]);
    assert!(code == 1 && errors.contains("--force") && site.read().contains("[broker]"));
    assert_eq!(
        (export(&[&ini, "--force"]).0, site.read()),
        (0, "series,time,value\nt:,1,7\n".into())
    );
    assert_eq!(export(&["-"]).1, site.read());

    let link = file(&site, "link.csv");
    std::fs::hard_link(&bag, &link).unwrap();
    assert!(export(&[&link, "--force"]).2.contains("is being read"));
}

#[test]
fn a_time_has_one_unit_and_no_stand_in_and_seconds_count_from_the_start() {
    let site = Site::new("");
    let payloads = [
        r#"{"millis":5000,"v":1}"#,
        r#"{"v":2}"#,
        r#"{"millis":7000,"v":3}"#,
    ];
    let bag = bag(
        &site,
        &[
            (0.0, "a", "0"),
            (1.0, "t", payloads[0]),
            (2.5, "t", payloads[1]),
            (3.0, "t", payloads[2]),
        ],
    );
    let export = |flag: &str| run(INSPECT, &["export", &bag, "--field=t:/v", flag]).1;
    assert_eq!(
        export("--time=/millis"),
        "series,time,value\nt:/v,5,1\nt:/v,,2\nt:/v,7,3\n"
    );
    assert_eq!(export("--seconds=2"), "series,time,value\nt:/v,1,1\n");
}

#[test]
fn a_recording_in_progress_cannot_be_replaced() {
    let site = Site::new("");
    let _broker = start(&site);
    let out = file(&site, "out.bag");
    let mut first = Running::start_quietly(INSPECT, &["record", &site.uri(), &out, "-n", "1"]);
    let publisher = site.publisher("");
    until("the file", || std::fs::exists(&out).unwrap());
    let (code, _, errors) = run(
        INSPECT,
        &["record", &site.uri(), &out, "--force", "--seconds=1"],
    );
    assert!(code == 1 && errors.contains("is writing it"), "{errors}");
    publish(&publisher, "t", "1");
    assert!(first.0.wait().unwrap().success());
    assert_eq!(read_bag(out.as_ref()).len(), 1);
}

#[test]
fn edits_at_the_same_time_are_all_kept() {
    let site = Site::new("");
    let set = |n| {
        Running::start(
            INSPECT,
            &["set", &file(&site, "mads.ini"), &format!("a.k{n}"), "1"],
        )
    };
    for mut edit in Vec::from_iter((0..20).map(set)) {
        assert!(edit.0.wait().unwrap().success());
    }
    assert_eq!(site.read().matches(" = 1").count(), 20);
}

#[test]
fn a_long_gap_in_a_recording_is_announced_and_can_be_shortened() {
    let site = Site::new("");
    let _broker = start(&site);
    let bag = bag(&site, &[(0.0, "t", "1"), (86_400.0, "t", "2")]);
    let (_publisher, subscriber) = site.link("t");
    assert_eq!(
        run(INSPECT, &["play", &bag, &site.uri(), "--max-gap=0.1"]).1,
        "Published 2 messages.\n"
    );
    assert_eq!([receive(&subscriber), receive(&subscriber)], ["1", "2"]);

    let log = file(&site, "errors");
    let mut command = Command::new(INSPECT);
    let _playing = Running::spawn(
        command
            .args(["play", &bag, &site.uri()])
            .stderr(std::fs::File::create(&log).unwrap()),
    );
    until("the announcement", || {
        text(&log).starts_with("Waiting 24 h")
    });
}

#[test]
fn the_bridge_that_would_close_a_loop_refuses_and_the_first_goes_on() {
    let near = Site::new("");
    let far = Site::new("");
    let _brokers = [start(&near), start(&far)];
    let other_name = near.uri().replace("127.0.0.1", "localhost");
    assert!(
        run(INSPECT, &["bridge", &near.uri(), &other_name])
            .2
            .contains("both sides are the same")
    );

    let there = far.subscriber("data");
    let _first = Running::start(
        INSPECT,
        &["bridge", &near.uri(), &far.uri(), "--topic=data"],
    );
    let publisher = near.publisher("data");
    publish(&publisher, "data", "1");
    assert_eq!(receive(&there), "1");
    let (code, _, errors) = run(INSPECT, &["bridge", &far.uri(), &near.uri()]);
    assert!(
        code == 1 && errors.contains("loop of 2 bridges"),
        "{errors}"
    );

    let here = near.subscriber("cmd");
    let _back = Running::start(INSPECT, &["bridge", &far.uri(), &near.uri(), "--topic=cmd"]);
    publish(&far.publisher("cmd"), "cmd", "2");
    publish(&publisher, "data", "3");
    assert_eq!([receive(&here), receive(&there)], ["2", "3"]);
    assert!(is_silent(&there));
}

#[cfg(unix)]
mod signals {
    use super::*;

    #[test]
    fn a_live_export_keeps_its_rows_whatever_ends_it() {
        let site = Site::new("");
        let _broker = start(&site);
        // The end of a login session sends two signals.
        for (topic, signals, code) in [
            ("a", &["-HUP"][..], Some(0)),
            ("b", &["-STOP", "-HUP", "-TERM", "-CONT"], Some(0)),
            ("c", &["-KILL"], None),
        ] {
            let out = file(&site, &format!("{topic}.csv"));
            let mut export = Running::start(
                INSPECT,
                &[
                    "export",
                    &site.uri(),
                    &format!("--field={topic}:"),
                    "-o",
                    &out,
                ],
            );
            let publisher = site.publisher(topic);
            (0..200).for_each(|n| publish(&publisher, topic, &n.to_string()));
            until("the rows", || text(&out).lines().count() == 201);
            signals.iter().for_each(|signal| export.signal(signal));
            assert_eq!(
                (export.0.wait().unwrap().code(), text(&out).lines().count()),
                (code, 201)
            );
        }
    }

    #[test]
    fn a_bridge_that_ends_with_messages_waiting_has_failed() {
        use std::io::BufRead as _;
        let near = Site::new("");
        let far = Site::new("");
        let _near_broker = start(&near);
        let far_broker = start(&far);
        let mut bridge = Running::spawn(
            Command::new(INSPECT)
                .args(["bridge", &near.uri(), &far.uri(), "--topic=data"])
                .stderr(std::process::Stdio::piped()),
        );
        let there = far.subscriber("data");
        let publisher = near.publisher("data");
        publish(&publisher, "data", "1");
        assert_eq!(receive(&there), "1");
        drop(far_broker);
        publish(&publisher, "data", "2");
        let errors = std::io::BufReader::new(bridge.0.stderr.take().unwrap());
        let mut lines = errors.lines().map(Result::unwrap);
        assert!(lines.any(|it| it.contains("is down") && it.contains("may be lost")));
        bridge.signal("-TERM");
        assert!(lines.any(|it| it.contains("did not cross")));
        assert_eq!(bridge.0.wait().unwrap().code(), Some(1));
    }

    #[test]
    fn an_interrupted_export_of_a_recording_leaves_no_file() {
        let site = Site::new("");
        let path = file(&site, "in.bag");
        let out = file(&site, "out.csv");
        write_bag(
            path.as_ref(),
            (0..5000).map(|n| (n.into(), "t", format!("{:?}", [1; 2000]))),
        );
        let mut export = Running::start(INSPECT, &["export", &path, "--field=t:/*", "-o", &out]);
        let files = || site.folder.path().read_dir().unwrap().count();
        until("its temporary file", || files() == 3);
        export.signal("-INT");
        assert_eq!((export.0.wait().unwrap().code(), files()), (Some(1), 2));
    }

    #[test]
    fn an_interrupted_copy_in_parts_leaves_none_of_them() {
        let site = Site::new("");
        let path = file(&site, "in.bag");
        let out = file(&site, "out.bag");
        write_bag(
            path.as_ref(),
            (0..1000).map(|n| (n.into(), "t", "1".repeat(100_000))),
        );
        let entries = || site.folder.path().read_dir().unwrap().flatten();
        let parts = || entries().flat_map(|it| it.path().read_dir()).flatten();
        for signal in ["-INT", "-KILL"] {
            let mut record = Running::start(INSPECT, &["record", &path, &out, "--rotate-mib=1"]);
            while parts().count() < 3 && record.0.try_wait().unwrap().is_none() {}
            record.signal(signal);
            assert!(!record.0.wait().unwrap().success());
            assert!(!std::fs::exists(file(&site, "out-0001.bag")).unwrap());
            assert_eq!(entries().count() > 2, signal == "-KILL");
        }
        assert_eq!(run(INSPECT, &["record", &path, &out, "-n", "1"]).0, 0);
        assert_eq!(entries().count(), 3, "what the kill has left is gone");
    }

    #[test]
    fn a_daemon_and_a_command_under_nohup_outlive_their_terminal() {
        let site = Site::new("");
        let broker = Running::start_quietly(
            BROKER,
            &["-d", "--no-discovery", "-s", &file(&site, "mads.ini")],
        );
        site.wait_until_served("[broker]");
        let mut echo = Running::start("nohup", &[INSPECT, "echo", &site.uri(), "-n", "1"]);
        let publisher = site.publisher("");
        broker.signal("-HUP");
        echo.signal("-HUP");
        assert!(is_silent(&publisher), "the subscription stays");
        publish(&publisher, "t", "7");
        assert!(echo.lines().next().unwrap().ends_with("t  7"));
    }

    #[test]
    fn a_descriptor_is_added_to_and_a_pipe_takes_no_recording() {
        let site = Site::new("");
        let (bag, log, pipe) = (
            bag(&site, &[(1.0, "t", "7")]),
            file(&site, "log"),
            file(&site, "pipe.bag"),
        );
        let script = r#"echo old >"$2"; "$0" export "$1" --field=t: -o /dev/stdout >>"$2"; "$0" export "$1" --field=t: -o /dev/fd/3 3>>"$2"; mkfifo "$3""#;
        let mut shell = Command::new("sh");
        assert!(
            shell
                .args(["-c", script, INSPECT, &bag, &log, &pipe])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(
            text(&log),
            format!("old\n{0}{0}", "series,time,value\nt:,1,7\n")
        );
        assert!(
            run(INSPECT, &["record", &bag, &pipe, "--force"])
                .2
                .contains("not a regular file")
        );
    }
}
