//! Indexing, catching and rotating, with kills and a disk that takes no more.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{bags_in, messages_in, tone};
use crate::start;
use crate::support::programs::{INSPECT, Running};
use crate::support::{Site, publish, until, write_bag};

/// Its index is kept under `home`. A limit on the size of files fails a write as a full disk does.
fn inspect(home: &Path, blocks: &str, args: &[&str]) -> Command {
    inspect_within(home, &format!("-f {blocks}"), args)
}

fn inspect_within(home: &Path, limit: &str, args: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command
        .args([
            "-c",
            &format!("trap '' XFSZ; ulimit {limit}; exec \"$@\""),
            "sh",
            INSPECT,
        ])
        .args(args)
        .env("XDG_CACHE_HOME", home);
    command
}

fn json_of(mut command: Command) -> Value {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn figures_are_right_after_a_kill_and_after_a_full_disk_while_indexing() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    let [bag, signals] = tone(folder.path(), 1500);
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
    let with_full_disk = json_of(inspect(home, "200", &of("stats")));

    let json = |command| json_of(inspect(home, "unlimited", &of(command)));
    let figures = json("stats")["x"].take();
    let peak = json("spectrum")["peaks"][0].take();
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
    assert_eq!(with_full_disk["x"], figures);
    assert!(!files().iter().any(is_part));
}

#[test]
fn the_cache_never_changes_what_n_counts() {
    let folder = tempfile::tempdir().unwrap();
    let bag = folder.path().join("a.bag");
    write_bag(
        &bag,
        (0..900).map(|n| {
            (
                n as f64,
                ["a", "b", "c"][n % 3],
                format!(r#"{{"v":{n},"w":1}}"#),
            )
        }),
    );
    let calls: [(&[&str], u64); 6] = [
        (&["a:/v", "b:/v"], 60),
        (&["a:/v"], 120),
        (&["a:/v", "b:/v", "c:/v"], 40),
        (&["a:/v", "c:/v"], 60),
        (&["a:/v", "b:/w"], 60),
        (&["b:/v", "a:/v"], 60),
    ];
    for (fields, count) in calls {
        let mut args = vec!["stats", bag.to_str().unwrap(), "-n", "120", "--json"];
        args.extend(fields.iter().flat_map(|it| ["--field", it]));
        let figures = json_of(inspect(folder.path(), "unlimited", &args));
        for field in fields {
            assert_eq!(figures[field]["count"], count, "{field} of {fields:?}");
        }
    }
}

#[test]
fn a_result_has_the_time_of_its_own_run_when_two_are_read_together() {
    let folder = tempfile::tempdir().unwrap();
    let bag = folder.path().join("a.bag");
    let run = |day: u32, value: u32| {
        let times = format!(
            r#""StartTime":"1970-01-0{day}T00:00:00Z","EndTime":"1970-01-0{day}T01:00:00Z""#
        );
        [
            (0.0, "Epoch", format!(r#"{{"EpochNumber":1,{times}}}"#)),
            (0.0, "r", format!(r#"{{"EpochNumber":1,"v":{value}}}"#)),
        ]
    };
    write_bag(&bag, [run(2, 9), run(3, 1)].concat());
    let mut args = vec!["stats", bag.to_str().unwrap(), "--field=r:/v", "--json"];
    args.extend(["--time=/EpochNumber", "--time-unit=epoch"]);
    let figures = json_of(inspect(folder.path(), "unlimited", &args));
    assert_eq!(figures["r:/v"]["max_at"], 86_400.0);
    assert_eq!(figures["r:/v"]["min_at"], 172_800.0);
}

#[test]
fn there_can_be_more_fields_than_open_files() {
    let folder = tempfile::tempdir().unwrap();
    let bag = folder.path().join("a.bag");
    // Each field has more than a chunk of points, so some are on disk.
    let batches = Vec::from_iter((0..60).map(|n| vec![n; 1000]));
    write_bag(
        &bag,
        (0..5).map(|n| (n.into(), "t", format!("{batches:?}"))),
    );
    let fields = Vec::from_iter((0..60).map(|n| format!("t:/{n}/*")));
    let mut args = vec!["stats", bag.to_str().unwrap(), "--rate=1000", "--json"];
    args.extend(fields.iter().flat_map(|it| ["--field", it]));
    for _ in ["cold", "warm"] {
        let figures = json_of(inspect_within(folder.path(), "-n 40", &args));
        for (n, field) in fields.iter().enumerate() {
            assert_eq!(figures[field]["count"], 5000);
            assert_eq!(figures[field]["mean"], n as f64);
        }
    }
}

#[test]
fn a_kill_or_a_full_disk_while_catching_or_rotating_leaves_recordings_that_open() {
    for (blocks, is_alarm) in [
        ("unlimited", true),
        ("600", true),
        ("unlimited", false),
        ("600", false),
    ] {
        let site = Site::new("");
        let _broker = start(&site);
        let uri = site.uri();
        let folder = site.folder.path().join("out");
        let [_, signals] = tone(site.folder.path(), 1);
        let name = folder.join("run.bag");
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
