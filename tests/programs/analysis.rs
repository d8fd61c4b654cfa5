//! `stats`, `spectrum`, `watch` and rotation, with kills and a disk that takes no more.

use std::path::{Path, PathBuf};
use std::process::Command;

use mads_core::bag::Recording;
use serde_json::Value;

use crate::start;
use crate::support::programs::{INSPECT, Running, run};
use crate::support::{Site, publish, until, write_bag};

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

/// Its index is kept under `home`. A limit on the size of files fails a write as a full disk does.
#[cfg(target_os = "linux")]
fn inspect(home: &Path, blocks: &str, args: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command
        .args([
            "-c",
            &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""),
            "sh",
            INSPECT,
        ])
        .args(args)
        .env("XDG_CACHE_HOME", home);
    command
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
    Recording::survey(path, &Default::default())
        .unwrap()
        .messages()
}

#[test]
fn watch_judges_a_recording_and_a_bad_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let ([bag, signals], caught) = (tone(folder.path(), 5), folder.path().join("caught"));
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

#[cfg(target_os = "linux")]
#[test]
fn figures_are_right_after_a_kill_and_after_a_full_disk_while_indexing() {
    let folder = tempfile::tempdir().unwrap();
    let (home, [bag, signals]) = (folder.path(), tone(folder.path(), 1500));
    let of = |command| {
        [
            command,
            bag.as_str(),
            "--signals",
            signals.as_str(),
            "--field",
            "x",
            "--json",
        ]
    };
    let files = || {
        Vec::from_iter(
            home.join("madsstudio/index")
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.path()),
        )
    };
    let is_part = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "part")
            && path.metadata().is_ok_and(|it| it.len() > 0)
    };
    let indexing = Running::spawn(&mut inspect(home, "unlimited", &of("stats")));
    until("an index to be begun", || files().iter().any(is_part));
    drop(indexing);
    let full = inspect(home, "200", &of("stats")).output().unwrap();
    assert!(full.status.code() == Some(1) && full.stdout.is_empty());

    let json = |command| {
        serde_json::from_slice::<Value>(
            &inspect(home, "unlimited", &of(command))
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    let (figures, peak) = (
        json("stats")["x"].take(),
        json("spectrum")["peaks"][0].take(),
    );
    assert_eq!(
        (figures["count"].as_u64(), figures["max"].as_f64()),
        (Some(1_500_000), Some(3.0))
    );
    for (found, expected) in [
        (&figures["rms"], 4.5_f64.sqrt()),
        (&peak["hz"], 50.0),
        (&peak["amplitude"], 3.0),
    ] {
        assert!(
            (found.as_f64().unwrap() - expected).abs() < 0.005,
            "{found}"
        );
    }
    assert!(!files().iter().any(is_part));
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_or_a_full_disk_while_catching_or_rotating_leaves_recordings_that_open() {
    for (blocks, is_alarm) in [
        ("unlimited", true),
        ("600", true),
        ("unlimited", false),
        ("600", false),
    ] {
        let site = Site::new("");
        let (_broker, uri, folder) = (start(&site), site.uri(), site.folder.path().join("out"));
        let ([_, signals], name) = (tone(site.folder.path(), 1), folder.join("run.bag"));
        std::fs::create_dir(&folder).unwrap();
        let watch = [
            "watch",
            &uri,
            "--signals",
            &signals,
            "--record-dir",
            folder.to_str().unwrap(),
        ];
        let record = ["record", &uri, name.to_str().unwrap(), "--rotate-mib", "1"];
        let errors = site.folder.path().join("errors");
        let mut command = inspect(
            site.folder.path(),
            blocks,
            if is_alarm { &watch[..] } else { &record[..] },
        );
        let program = Running::spawn(
            command
                .stdout(std::process::Stdio::null())
                .stderr(std::fs::File::create(&errors).unwrap()),
        );
        let publisher = site.publisher("");
        until("enough to be written", || {
            let noise =
                String::from_iter(std::iter::repeat_with(fastrand::alphanumeric).take(50_000));
            publish(&publisher, "t", &format!(r#"{{"n":1,"pad":"{noise}"}}"#));
            let written: u64 = bags_in(&folder)
                .iter()
                .map(|it| it.metadata().unwrap().len())
                .sum();
            written > 3 << 20
                || std::fs::read_to_string(&errors)
                    .unwrap()
                    .contains("are whole")
        });
        drop(program);
        let counts = Vec::from_iter(bags_in(&folder).iter().map(|it| messages_in(it)));
        assert!(
            counts[0] >= 3 && (counts.len() > 2) == (blocks == "unlimited" && !is_alarm),
            "{counts:?}"
        );
    }
}
