use std::path::{Path, PathBuf};

use eframe::egui::{DroppedFile, Event};

use crate::support::{receive, write_bag};
use crate::user::{User, watching};

#[derive(Debug)]
struct Dropped(PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

fn written(folder: &Path, name: &str, text: &str) -> PathBuf {
    std::fs::write(folder.join(name), text).unwrap();
    folder.join(name)
}

#[test]
fn a_colleagues_table_is_laid_over_a_live_signal_and_replayed() {
    let (site, mut user, _publisher) = watching([r#"{"v":1}"#]);
    let table = written(
        site.folder.path(),
        "t.csv",
        "Stroke 2\ntime;v\n0;5,5\n0,1;6,5\n",
    );
    user.clicks("Plot /v: 1")
        .does([Event::PointerGone])
        .drops(&table)
        .sees("These plots are of t.csv")
        .sees("t:/v is 6.5");
    user.clicks("Overlay")
        .does([Event::PointerGone])
        .sees("t:/v (t.csv) is 6.5")
        .sees("t:/v is 1");

    let (_other, subscriber) = site.link("t");
    user.clicks("Replay")
        .clicks("To This broker, from the start")
        .clicks("Publish now")
        .sees("Published 2 messages");
    assert_eq!(receive(&subscriber), r#"{"time":0,"v":5.5}"#);
}

#[test]
fn the_window_asks_which_number_of_a_date_is_the_day() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "time,v\n03/04/2026 10:00:00,1\n03/04/2026 10:00:01,2\n";
    let table = written(folder.path(), "ref.csv", rows);
    let mut user = User::start(&[], None);
    user.drops(&table)
        .sees("ref.csv has dates such as 03/04/2026")
        .clicks("Day first")
        .sees_no("has dates such as")
        .clicks("Topic ref")
        .clicks("Plot /v: 2")
        .sees("ref:/v is 2")
        .goes_to("Sources")
        .sees("from 2026-04-03 10:00");
}

#[test]
fn files_that_are_dropped_together_are_one_recording_and_so_is_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let night = folder.path().join("night");
    std::fs::create_dir(&night).unwrap();
    for (name, time) in [("a.bag", 1.0), ("b.bag", 3.0)] {
        write_bag(
            &night.join(name),
            [(time, "t", format!(r#"{{"v":{time}}}"#))],
        );
    }
    let table = written(folder.path(), "t.csv", "time,v\n2,7\n4,8\n");
    let mut user = User::start(&[], None);
    for path in [night.join("a.bag"), table] {
        let dropped = &mut user.window.input_mut().dropped_files;
        dropped.push(std::sync::Arc::new(Dropped(path)));
    }
    user.clicks("Topic t")
        .clicks("Plot /v: 8")
        .goes_to("Sources")
        .sees("a.bag and 1 more")
        .sees("3 messages over 3");

    User::start(&[], None)
        .drops(&night)
        .clicks("Topic t")
        .clicks("Plot /v: 3")
        .goes_to("Sources")
        .sees("2 messages over 2 s, from 1 s");
}
