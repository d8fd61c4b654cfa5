//! What the programs leave for somebody who comes back later.

use std::io::Read as _;
use std::process::{Command, Stdio};

use mads_core::bag::Writer;
use mads_core::file::IfExists;
use mads_core::wire::Message;

use crate::start;
use crate::support::programs::{BROKER, INSPECT, Running, run};
use crate::support::{Site, publish, until};

#[test]
fn a_broker_goes_on_logging_to_its_file_when_nobody_reads_its_output() {
    let site = Site::new("");
    let log = site.folder.path().join("broker.log");
    std::fs::write(&log, "old\n".repeat(300_000)).unwrap();
    let [settings, log_flag] = [&site.path(), &log].map(|it| it.to_str().unwrap().to_owned());
    let mut broker = Running::start(
        BROKER,
        &["-d", "--no-discovery", "-s", &settings, "--log", &log_flag],
    );
    assert!(
        broker
            .lines()
            .any(|line| line.starts_with("Running as daemon"))
    );
    until("the line", || {
        site.served_to("latecomer");
        std::fs::read_to_string(&log).is_ok_and(|text| text.contains("latecomer"))
    });
    assert!(log.metadata().unwrap().len() < 100_000 && log.with_extension("log.1").exists());
}

#[test]
fn a_watch_that_ends_during_an_outage_fails_and_counts_what_it_could_not_publish() {
    let site = Site::new("");
    let broker = start(&site);
    let signals = site.folder.path().join("signals.toml");
    let text = "[signals]\nv = 't:/v'\n[alarms.quiet]\nsilent = 'v'\nfor = 2\npublish = 'alarms'\n";
    std::fs::write(&signals, text).unwrap();
    let mut command = Command::new(INSPECT);
    command.args([
        "watch",
        &site.uri(),
        "--seconds=5",
        "--timeout=1",
        "--signals",
    ]);
    let mut watch = Running::spawn(
        command
            .arg(signals)
            .stdout(Stdio::null())
            .stderr(Stdio::piped()),
    );
    publish(&site.publisher("t"), "t", r#"{"v":1}"#);
    drop(broker);
    let mut said = String::new();
    watch
        .0
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut said)
        .unwrap();
    assert!(
        said.contains("1 change of alarms could not be published"),
        "{said}"
    );
    assert_eq!(watch.0.wait().unwrap().code(), Some(1));
}

#[test]
fn reading_a_recording_says_that_it_was_cut_but_not_while_it_is_being_made() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let mut writer = Writer::create(&path, IfExists::Refuse, &[]).unwrap();
    writer.publish().unwrap();
    writer.write(&[Message::new(1.0, &["t", "{}"])]).unwrap();
    let warnings = || run(INSPECT, &["echo", path.to_str().unwrap()]).2;
    assert_eq!(warnings(), "");
    drop(writer);
    assert!(warnings().contains("a.bag was not finished by its recorder"));
}
