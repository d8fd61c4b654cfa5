//! The window's store, the index and the export give the same points on a bad day.

use super::{Export, Form, Table};
use crate::file::IfExists;
use crate::index::Index;
use crate::series::{ALL_TIME, Series};
use crate::signal::tests::{FORMULAS, day};
use crate::signal::{Signal, name_with_sender};
use crate::store::{DEFAULT_BUDGET_BYTES, SeriesKey, SourceId, Store};
use crate::wire::Message;
use crate::{Cancel, Waker};

/// As the rows of a table, in order.
fn rows_of(series: &Series) -> Vec<String> {
    let mut rows = Vec::new();
    for (sender, line) in series.lines() {
        let line = line.complete();
        let points = line.points(ALL_TIME).filter(|it| it.value.is_finite());
        rows.extend(points.map(|it| row(&name_with_sender("y", sender), it.time, it.value)));
    }
    rows.sort();
    rows
}

fn row(name: &str, time: f64, value: f64) -> String {
    format!("{name} {time:.6} {}", value + 0.0)
}

fn exported(key: &SeriesKey, batches: &[&[Message]]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    let mut table = Table::create(&path, IfExists::Refuse, Form::default()).unwrap();
    let mut export = Export::new(vec![("y".to_owned(), Signal::from(key.clone()), false)]);
    for batch in batches {
        export.add(batch.to_vec(), &mut table).unwrap();
        export.catch_up(&mut table).unwrap();
    }
    export.finish(&mut table).unwrap();
    table.finish().unwrap();
    let mut reader = csv::Reader::from_path(path).unwrap();
    let rows = reader
        .deserialize::<(String, f64, f64)>()
        .map(Result::unwrap);
    let mut rows = Vec::from_iter(rows.map(|(name, time, value)| row(&name, time, value)));
    rows.sort();
    rows
}

#[test]
fn every_sink_has_the_same_points() {
    for seed in 10..13 {
        let day = day::bad_day(seed);
        let batches = day::batches(seed, &day);
        let keys = FORMULAS.map(|it| {
            day::signals("")
                .compile(it, &SourceId::default())
                .unwrap()
                .key
        });

        let mut index = Index::temporary();
        index.begin(&keys);
        index.add(day.clone()).unwrap();
        index.end(Vec::new()).unwrap();

        let store = Store::start(DEFAULT_BUDGET_BYTES, Waker::default()).unwrap();
        let inlet = store.open(SourceId::default());
        for batch in &batches {
            inlet.put(batch, &Cancel::default());
        }
        drop(inlet);

        // Later series find some columns decoded already.
        let mut claims = Vec::new();
        for (key, formula) in keys.iter().zip(FORMULAS) {
            claims.push(store.claim(key.clone()));
            let expected = rows_of(index.series(key).unwrap());
            assert!(
                expected.len() > 100 && exported(key, &batches) == expected,
                "{formula}, seed {seed}"
            );
            crate::testing::until(|| {
                store
                    .snapshot()
                    .series(key)
                    .is_some_and(|(it, _)| rows_of(it) == expected)
            });
        }
    }
}
