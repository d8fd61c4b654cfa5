use std::path::{Path, PathBuf};

use super::*;
use crate::bag::Writer;
use crate::file::IfExists;
use crate::series::{ALL_TIME, Line};
use crate::signal::{SeriesKey, Signals};
use crate::store::{DEFAULT_BUDGET_BYTES, Detail, Store};
use crate::wire::Message;
use crate::{Progress, Waker};

const SECONDS: u32 = 150;

/// A thousand zeros a second, but for one value.
fn messages(spike: u32) -> Vec<Message> {
    let batch = |second: u32| {
        Vec::from_iter((0..1000).map(|n| {
            if second * 1000 + n == 12_345 {
                spike
            } else {
                0
            }
        }))
    };
    Vec::from_iter((0..SECONDS).map(|second| {
        Message::new(
            f64::from(second) + 0.999,
            &["t", &format!("{:?}", batch(second))],
        )
    }))
}

fn recording(folder: &Path, spike: u32) -> PathBuf {
    let path = folder.join("a.bag");
    let mut writer = Writer::create(&path, IfExists::Replace, &[]).unwrap();
    writer.write(&messages(spike)).unwrap();
    writer.finish().unwrap();
    path
}

fn key() -> SeriesKey {
    key_of("2 * highest(x, 0.01)")
}

fn key_of(formula: &str) -> SeriesKey {
    let signals = Signals::parse("[signals]\nx = { field = 't:/*', rate = 1000 }").unwrap();
    signals.compile(formula, &"s".into()).unwrap().key
}

/// Also whether the messages had to be read.
fn line_of(path: &Path, folder: &IndexFolder, spike: u32) -> std::io::Result<(Line, bool)> {
    let mut index = Index::of_recording(path, "", folder.clone());
    let must_read = index.begin(&[key()]);
    if must_read {
        index.add(messages(spike))?;
        index.end(Vec::new())?;
    }
    Ok((
        index.series(&key()).unwrap().line("").unwrap().clone(),
        must_read,
    ))
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn an_index_is_used_again_but_never_for_a_file_that_has_changed() {
    let home = tempfile::tempdir().unwrap();
    let folder = IndexFolder::at(home.path().join("cache"));
    let mut date = None;
    for spike in [7, 8] {
        let path = recording(home.path(), spike);
        let file = std::fs::File::options().write(true).open(&path).unwrap();
        file.set_modified(*date.get_or_insert(file.metadata().unwrap().modified().unwrap()))
            .unwrap();
        for is_first in [true, false] {
            let (line, was_read) = line_of(&path, &folder, spike).unwrap();
            let [_, top] = line.extremes(ALL_TIME).unwrap();
            assert_eq!(
                (was_read, line.count(&ALL_TIME), top.value),
                (is_first, 150_000, f64::from(2 * spike))
            );
            assert!((top.time - 12.345).abs() < 1e-5);
            assert_eq!(
                folder
                    .survey(&path, &Progress::default())
                    .unwrap()
                    .messages(),
                150
            );
        }
    }
}

#[test]
fn the_folder_keeps_to_its_limit_loses_what_a_kill_has_left_and_can_be_deleted() {
    let home = tempfile::tempdir().unwrap();
    let cache = home.path().join("cache");
    let path = recording(home.path(), 7);
    let mut folder = IndexFolder::at(cache.clone());
    // It has room for two of the three series.
    let limit = 1_300_000;
    folder.limit = Some(limit);
    std::fs::create_dir(&cache).unwrap();
    std::fs::write(cache.join("killed.part"), "half").unwrap();
    for formula in ["x", "x + 1"] {
        let mut index = Index::of_recording(&path, "", folder.clone());
        index.begin(&[key_of(formula)]);
        index.add(messages(7)).unwrap();
        index.end(Vec::new()).unwrap();
    }
    let (line, _) = line_of(&path, &folder, 7).unwrap();
    let sizes = Vec::from_iter(
        files_in(&cache)
            .iter()
            .map(|it| it.metadata().unwrap().len()),
    );
    assert!(
        sizes.len() == 2 && sizes.iter().sum::<u64>() <= limit,
        "{sizes:?}"
    );
    std::fs::remove_dir_all(&cache).unwrap();
    assert_eq!(line.points(ALL_TIME).map(|it| it.value).sum::<f64>(), 140.0);
}

#[test]
fn a_view_gets_the_real_samples_without_waiting_and_damage_is_mended() {
    let home = tempfile::tempdir().unwrap();
    let cache = home.path().join("cache");
    let path = recording(home.path(), 7);
    for is_damaged in [false, true] {
        if is_damaged {
            for file in files_in(&cache) {
                let mut bytes = std::fs::read(&file).unwrap();
                bytes[..200_000].fill(1);
                std::fs::write(file, bytes).unwrap();
            }
        }
        let store = Store::start(DEFAULT_BUDGET_BYTES, Waker::default()).unwrap();
        store.index("s".into(), path.clone(), IndexFolder::at(cache.clone()));
        let _claim = store.claim(key());
        crate::testing::until(|| {
            let history = store.snapshot();
            let answer = history.query(
                &key(),
                12.3405..=12.3505,
                Detail {
                    columns: 500,
                    holds_values: false,
                },
            );
            let figures = answer.lines.first().and_then(|it| it.statistics);
            !answer.is_partial() && figures.is_some_and(|it| (it.count, it.max) == (10, 14.0))
        });
    }
}
