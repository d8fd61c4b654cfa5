use crate::support::programs::{INSPECT, run};
use crate::support::write_bag;

/// 2026-03-04T10:00:00Z.
const TEN: f64 = 1_772_618_400.0;

/// The values of `t:/v`, and what was said beside them.
#[track_caller]
fn values(source: &std::path::Path, flags: &[&str]) -> (Vec<u32>, String) {
    let command = ["export", source.to_str().unwrap(), "--field=t:/v"];
    let (code, table, remarks) = run(INSPECT, &[&command, flags].concat());
    assert_eq!(code, 0, "{remarks}");
    let value = |row: &str| row.rsplit(',').next().unwrap().parse().unwrap();
    (table.lines().skip(1).map(value).collect(), remarks)
}

#[test]
fn a_span_is_cut_from_any_format_even_with_neighbours_swapped() {
    let folder = tempfile::tempdir().unwrap();
    let bag = folder.path().join("a.bag");
    let order = [0].into_iter().chain((0..20).map(|it| (it ^ 1) + 1));
    write_bag(
        &bag,
        order.map(|it| (TEN + f64::from(it) / 2.0, "t", format!(r#"{{"v":{it}}}"#))),
    );
    let names = ["a.bag", "a.mcap", "a.csv", "a.parquet", "a.jsonl"];
    let paths = names.map(|it| folder.path().join(it));
    let [from, mcap, csv, parquet, lines] = paths.each_ref().map(|it| it.to_str().unwrap());
    run(INSPECT, &["record", from, mcap]);
    for table in [csv, parquet] {
        run(INSPECT, &["export", from, "--field=t:/v", "-o", table]);
    }
    std::fs::write(lines, run(INSPECT, &["echo", from, "--json"]).1).unwrap();
    for path in &paths {
        for flags in [
            [
                "--since=2026-03-04T10:00:06Z",
                "--until=2026-03-04T11:00:08+01:00",
            ],
            ["--from=6", "--to=8"],
        ] {
            let (mut found, _) = values(path, &flags);
            found.sort_unstable();
            assert_eq!(found, [12, 13, 14, 15], "{path:?} {flags:?}");
        }
        let (found, remarks) = values(path, &["--until=2026-01-01"]);
        assert!(
            found.is_empty() && remarks.contains("in that span of time"),
            "{remarks}"
        );
    }
}

#[test]
fn a_flag_settles_the_order_of_dates() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("t.csv");
    std::fs::write(&table, "time,v\n03/04/2026 10:00:00,1\n").unwrap();
    let (code, _, error) = run(INSPECT, &["top", table.to_str().unwrap()]);
    assert!(
        code == 1 && error.contains("03/04/2026") && error.contains("--dates"),
        "{error}"
    );
    let in_april = |order| {
        values(&table, &["--since=2026-04-01", "--dates", order])
            .0
            .len()
    };
    assert_eq!(["day-first", "month-first"].map(in_april), [1, 0]);
}

#[test]
fn no_file_of_the_source_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("t.csv");
    std::fs::write(&table, "time,v\n1,1\n").unwrap();
    let [source, output] = [folder.path(), &table].map(|it| it.to_str().unwrap());
    let (code, _, error) = run(
        INSPECT,
        &["export", source, "--field=t:/v", "--force", "-o", output],
    );
    assert!(code == 1 && error.contains("is being read"), "{error}");
}

/// The values of a formula of `x`, in a table with these rows of time and `x`.
fn formula_over(rows: impl IntoIterator<Item = (f64, f64)>, formula: &str) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("t.csv");
    let signals = folder.path().join("signals.toml");
    let rows = String::from_iter(rows.into_iter().map(|(time, x)| format!("{time},{x}\n")));
    std::fs::write(&table, format!("time,x\n{rows}")).unwrap();
    let text = format!("version = 1\n[signals]\nx = 't:/x'\nf = {{ formula = '{formula}' }}\n");
    std::fs::write(&signals, text).unwrap();
    let [table, signals] = [&table, &signals].map(|it| it.to_str().unwrap());
    let command = ["export", table, "--signals", signals, "--field=f"];
    let (code, rows, remarks) = run(INSPECT, &command);
    assert_eq!(code, 0, "{remarks}");
    let value = |row: &str| row.split(',').nth(2)?.parse().ok();
    rows.lines().skip(1).filter_map(value).collect()
}

#[test]
fn the_times_of_a_table_count_as_they_are() {
    let last_integral = |times: &[f64]| {
        let rows = times.iter().map(|&time| (time, time));
        *formula_over(rows, "integral(x)").last().unwrap()
    };
    let uneven = [0.0, 0.2, 0.5, 0.5002, 0.6, 1.0, 1.0001, 1.3, 1.35, 2.0];
    assert!((last_integral(&uneven) - 2.0).abs() < 1e-9);
    let one_late = [0.0, 0.25, 0.5, 1.0, 1.25, 0.75, 1.5, 1.75, 2.0];
    assert!((last_integral(&one_late) - 2.0).abs() < 1e-9);

    let restarted = [10.0, 10.5, 11.0, 11.5, 12.0, 0.0, 0.5, 1.0, 1.5, 2.0];
    let rows = restarted.into_iter().zip((0..10).map(f64::from));
    let integrals = formula_over(rows.clone(), "integral(x)");
    assert_eq!(integrals[5..], [4.0, 6.75, 10.0, 13.75, 18.0]);
    let mut delayed = formula_over(rows, "delay(x, 1)");
    delayed.retain(|it| !it.is_nan());
    assert_eq!(delayed, [0.0, 1.0, 2.0, 5.0, 6.0, 7.0]);
}
