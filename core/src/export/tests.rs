use std::path::{Path, PathBuf};

use ::parquet::file::reader::{FileReader as _, SerializedFileReader};

use super::*;
use crate::Value;
use crate::file::IfExists;

fn table(name: &str) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let mut table = Table::create(&path, IfExists::Refuse, Form::default()).unwrap();
    let values = [
        0.1.into(),
        Value::Integer(u64::MAX.into()),
        " -7 ".into(),
        Value::Null,
        "=A1,\"".into(),
    ];
    for value in values {
        table.row("@t:/v", Some(1.5), &value).unwrap();
    }
    assert!(!path.exists(), "it appears only when it is whole");
    assert_eq!(table.finish().unwrap(), 4);
    (folder, path)
}

#[test]
fn csv_holds_numbers_exactly_and_text_as_text() {
    let (_folder, path) = table("a.csv");
    assert_eq!(
        std::fs::read_to_string(path).unwrap(),
        "series,time,value\n'@t:/v,1.5,0.1\n'@t:/v,1.5,18446744073709551615\n'@t:/v,1.5, -7 \n\
         '@t:/v,1.5,\"'=A1,\"\"\"\n"
    );
}

#[test]
fn parquet_keeps_in_text_what_a_double_cannot_hold() {
    let (_folder, path) = table("a.PARQUET");
    let reader = SerializedFileReader::new(std::fs::File::open(path).unwrap()).unwrap();
    let texts = reader
        .get_row_iter(None)
        .unwrap()
        .map(|row| row.unwrap().into_columns()[3].1.to_string());
    assert_eq!(
        Vec::from_iter(texts),
        ["null", "\"18446744073709551615\"", "\" -7 \"", "\"=A1,\"\""]
    );
}

fn parquet_rows(path: &Path) -> Vec<String> {
    let reader = SerializedFileReader::new(std::fs::File::open(path).unwrap()).unwrap();
    let rows = reader
        .get_row_iter(None)
        .unwrap()
        .map(|row| row.unwrap().into_columns());
    rows.map(|row| format!("{} {}", row[1].1, row[2].1))
        .collect()
}

#[test]
fn a_live_table_holds_the_rows_that_it_calls_safe_even_if_it_is_never_finished() {
    let folder = tempfile::tempdir().unwrap();
    let [csv, parquet] = ["a.csv", "a.parquet"].map(|name| folder.path().join(name));
    for path in [&csv, &parquet] {
        let mut table = Table::create_live(path, IfExists::Refuse, Form::default()).unwrap();
        for time in [Some(5.0), None] {
            table.row("t:/v", time, &Value::Integer(1)).unwrap();
            crate::testing::until(|| table.flush().unwrap());
        }
        assert!(
            Table::create(path, IfExists::Replace, Form::default()).is_err(),
            "it is locked"
        );
    }
    assert_eq!(
        std::fs::read_to_string(csv).unwrap(),
        "series,time,value\nt:/v,5,1\nt:/v,,1\n"
    );
    assert_eq!(parquet_rows(&parquet), ["5.0 1.0", "null 1.0"]);
}

#[test]
fn parquet_keeps_batches_of_numbers_that_span_groups_of_rows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.parquet");
    let mut table = Table::create(&path, IfExists::Refuse, Form::default()).unwrap();
    let label = table.label(&"t".repeat(1 << 20), "");
    let times = Vec::from_iter((1..=200).map(f64::from));
    let mut numbers = times.clone();
    numbers[150] = f64::NAN;
    for rows in [0..50, 50..140, 140..200] {
        table
            .numbers(&label, &times[rows.clone()], &numbers[rows])
            .unwrap();
    }
    assert!(!path.exists());
    assert_eq!(table.finish().unwrap(), 199);
    let expected = (1..=200).filter(|n| *n != 151);
    assert_eq!(
        parquet_rows(&path),
        Vec::from_iter(expected.map(|n| format!("{n}.0 {n}.0")))
    );
}

#[test]
fn parquet_keeps_every_group_of_rows_across_snapshots() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.parquet");
    let long_name = "t".repeat(1 << 20);
    let mut table = Table::create_live(&path, IfExists::Refuse, Form::default()).unwrap();
    for n in 1..70 {
        table
            .row(&long_name, Some(n.into()), &Value::Integer(n.into()))
            .unwrap();
        if n == 40 {
            crate::testing::until(|| table.flush().unwrap());
        }
    }
    table.finish().unwrap();
    assert_eq!(
        parquet_rows(&path),
        Vec::from_iter((1..70).map(|n| format!("{n}.0 {n}.0")))
    );
}

#[test]
fn the_results_of_two_runs_in_one_recording_keep_their_names_in_parquet() {
    use crate::simulation::tests::{epoch, said, state};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.parquet");
    let mut table = ResultTable::create(&path, IfExists::Refuse).unwrap();
    let mut export = ResultExport::new(None);
    let result = |rest: &str| said(0.0, "R", "a", &format!(r#""EpochNumber":2,{rest}"#));
    let next = said(
        0.0,
        "SimState",
        "boss",
        r#""SimulationState":"running","Name":"Summer""#,
    );
    for message in [
        state(0.0, "running"),
        epoch(0.0, 2),
        result(r#""v":1.5"#),
        state(0.0, "stopped"),
        next,
        result(r#""v":"off""#),
    ] {
        export.add(&message, &mut table).unwrap();
    }
    assert_eq!(
        export.finish(&mut table).unwrap(),
        [
            "The table has only a part of Winter: it lacks 1 later epoch.",
            "The table has only a part of Summer: it ends in epoch 0, before the run does."
        ]
    );
    assert_eq!(table.finish().unwrap(), 2);
    let file = SerializedFileReader::new(std::fs::File::open(path).unwrap()).unwrap();
    let rows = Vec::from_iter(
        file.get_row_iter(None)
            .unwrap()
            .map(|row| row.unwrap().to_string()),
    );
    assert!(
        rows[0].starts_with(r#"{run: "Winter", epoch: 2, simulated_time: 1970-01-01 01:00:00"#),
        "{rows:?}"
    );
    assert!(
        rows[0].ends_with(r#"component: "a", quantity: "R:/v", unit: "", value: 1.5, text: null}"#),
        "{rows:?}"
    );
    assert!(
        rows[1].contains(r#""Summer", epoch: 2, simulated_time: null"#)
            && rows[1].ends_with(r#"text: "off"}"#),
        "{rows:?}"
    );
}

#[test]
fn a_wide_table_has_a_column_of_numbers_or_of_text_for_each_series() {
    let folder = tempfile::tempdir().unwrap();
    let [csv, parquet] = ["a.csv", "a.parquet"].map(|name| folder.path().join(name));
    for path in [&csv, &parquet] {
        let form = Form {
            is_wide: true,
            has_units: true,
            has_bom: true,
            ..Form::default()
        };
        let mut table = Table::create(path, IfExists::Refuse, form).unwrap();
        table.expect("=f", "N").unwrap();
        table.row("s", Some(2.0), &"=on".into()).unwrap();
        table
            .row_in("=f", "N", Some(2.0), &Value::Integer(-3))
            .unwrap();
        table.row("s", Some(1.0), &0.5.into()).unwrap();
        assert_eq!(table.finish().unwrap(), 2);
    }
    assert_eq!(
        std::fs::read_to_string(csv).unwrap(),
        "\u{feff}time,'=f [N],s\n1,,0.5\n2,-3,'=on\n"
    );
    assert_eq!(parquet_rows(&parquet), ["null \"0.5\"", "-3E0 \"=on\""]);
}

#[test]
fn messages_of_one_moment_keep_their_own_values_in_a_wide_table() {
    use crate::signal::tests::{sent, signals};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    let form = Form {
        is_wide: true,
        ..Form::default()
    };
    let mut table = Table::create(&path, IfExists::Refuse, form).unwrap();
    let signals = signals("a = 't:/a'\nb = 't:/b'");
    let series = ["a", "b"].map(|name| {
        let signal = signals.compile(name, &Default::default());
        (name.to_owned(), signal.unwrap(), true)
    });
    let mut export = Export::new(series.into());
    let payloads = [r#""a":1"#, r#""a":2,"b":20"#, r#""a":3"#, r#""a":4,"b":40"#];
    let messages = payloads.map(|it| sent(0.0, "t", it));
    export.add(messages.into(), &mut table).unwrap();
    export.finish(&mut table).unwrap();
    table.finish().unwrap();
    let text = std::fs::read_to_string(path).unwrap();
    let values = Vec::from_iter(text.lines().map(|it| it.split_once(',').unwrap().1));
    assert_eq!(values, ["a,b", "1,", "2,20", "3,", "4,40"]);
}

#[test]
fn a_signal_gives_each_point_once_and_counts_a_sample_that_is_too_late() {
    use crate::signal::tests::{sent, signals};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    let signal = signals("").compile("x + y", &Default::default()).unwrap();
    let mut table = Table::create(&path, IfExists::Refuse, Form::default()).unwrap();
    let mut export = Export::new(vec![("z".into(), signal, false)]);
    for n in 0..30_000 {
        // The other input is a second late, and one sample is later than anything waits for.
        let now = f64::from(n) / 100.0;
        let t = if n == 20_000 {
            197.005
        } else {
            f64::from(n) / 100.0
        };
        let other = (n % 100 == 0)
            .then(|| sent(now, "u", &format!(r#""t":{},"y":{}"#, now - 1.0, now - 1.0)));
        let messages = Vec::from_iter(
            [sent(now, "t", &format!(r#""t":{t},"x":0"#))]
                .into_iter()
                .chain(other),
        );
        export.add(messages, &mut table).unwrap();
    }
    export.catch_up(&mut table).unwrap();
    assert!((29_000..30_200).contains(&export.written()));
    let warnings = export.finish(&mut table).unwrap();
    assert!(
        matches!(&warnings[..], [only] if only.contains("1 sample came late")),
        "{warnings:?}"
    );
    assert_eq!(table.finish().unwrap(), 29_999);
    for row in std::fs::read_to_string(path).unwrap().lines().skip(1) {
        let [time, value] =
            [1, 2].map(|column| row.split(',').nth(column).unwrap().parse::<f64>().unwrap());
        assert_eq!(value, time.floor().min(298.0));
    }
}
