//! `stats`, `spectrum`, `watch` and rotation.

#[cfg(target_os = "linux")]
mod interrupted;

use std::path::{Path, PathBuf};

use mads_core::recording::Survey;
use serde_json::Value;

use crate::support::programs::{INSPECT, run};
use crate::support::write_bag;

const SIGNALS: &str = "[signals]\nx = { field = 't:/v/*', rate = 1000 }\nn = \
                       't:/n'\n[alarms.high]\nwhen = 'n > 0'\nrecord = { before = 60, after = 60 \
                       }\n";

/// A tone of 3 at 50 Hz, a second to a message, with `n` at 1 in the third.
fn tone(folder: &Path, seconds: u32) -> [String; 2] {
    let batch = Vec::from_iter(
        (0..1000)
            .map(|n| (3e3 * (std::f64::consts::TAU * f64::from(n) / 20.0).sin()).round() / 1e3),
    );
    let [bag, signals] = ["a.bag", "signals.toml"].map(|name| folder.join(name));
    write_bag(
        &bag,
        (0..seconds).map(|second| {
            (
                f64::from(second),
                "t",
                format!(r#"{{"n":{},"v":{batch:?}}}"#, u8::from(second == 2)),
            )
        }),
    );
    std::fs::write(&signals, SIGNALS).unwrap();
    [bag, signals].map(|it| it.to_str().unwrap().to_owned())
}

fn bags_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .map(|it| it.unwrap().path())
            .filter(|it| it.extension().is_some_and(|it| it == "bag")),
    );
    paths.sort();
    paths
}

fn messages_in(path: &Path) -> u64 {
    Survey::of(path, &Default::default()).unwrap().messages()
}

#[test]
fn watch_judges_a_recording_and_a_bad_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let [bag, signals] = tone(folder.path(), 5);
    let caught = folder.path().join("caught");
    let (code, lines, _) = run(
        INSPECT,
        &[
            "watch",
            &bag,
            "--signals",
            &signals,
            "--record-dir",
            caught.to_str().unwrap(),
            "--fail",
            "--json",
        ],
    );
    let changes = Vec::from_iter(
        lines
            .lines()
            .map(|it| serde_json::from_str::<Value>(it).unwrap())
            .map(|it| format!("{} {}", it["state"], it["time"].as_f64().unwrap())),
    );
    assert_eq!(
        (code, changes.join(", "), messages_in(&bags_in(&caught)[0])),
        (1, r#""raised" 2, "cleared" 3"#.to_owned(), 5)
    );
    std::fs::write(&signals, SIGNALS.replace("n > 0", "m > 0")).unwrap();
    let (code, _, errors) = run(INSPECT, &["watch", &bag, "--signals", &signals]);
    assert!(
        code == 1
            && errors.contains("signals.toml: the alarm \"high\"")
            && errors.contains("no signal \"m\""),
        "{errors}"
    );
}
