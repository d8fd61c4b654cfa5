//! `mads-inspect cycles`.

use std::f64::consts::PI;
use std::path::Path;

use serde_json::Value;

use crate::support::programs::{INSPECT, run};
use crate::support::{press, write_bag};

const FORCE: &str = "press:/d/*/force";
const TRIGGER: &str = "--trigger=`press:/d/*/force` > 50";

fn cycles(bag: &Path, flags: &[&str]) -> (i32, String, String) {
    run(
        INSPECT,
        &[&["cycles", bag.to_str().unwrap()], flags].concat(),
    )
}

#[test]
fn each_cycle_has_its_figures_and_the_odd_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let bag = folder.path().join("a.bag");
    let height = |second| if second == 7 { 120.0 } else { 100.0 };
    press::record(&bag, (0..20).filter(|it| *it != 12), height);
    let flags = [TRIGGER, "--field", FORCE, "--time=/d/*/t"];

    let (code, json, _) = cycles(&bag, &[&flags[..], &["--json"]].concat());
    let list: Vec<Value> = serde_json::from_str(&json).unwrap();
    let gaps = (0..list.len()).filter(|&it| list[it]["has_gap"] == true);
    assert_eq!((code, list.len(), gaps.collect()), (0, 18, vec![11]));
    let figures = &list[2]["series"][FORCE];
    for (found, expected) in [
        (&list[2]["start"], press::START + 2.6),
        (&list[2]["duration"], 1.0),
        (&figures["rms"], 50.0),
        (&figures["integral"], 100.0 / PI),
    ] {
        assert!((found.as_f64().unwrap() - expected).abs() < 0.05, "{found}");
    }

    let (_, table, _) = cycles(&bag, &flags);
    assert!(table.contains("No. 8 stands out,"), "{table}");
}

#[test]
fn each_sender_has_its_own_cycles_and_a_missing_field_has_no_figures() {
    let folder = tempfile::tempdir().unwrap();
    let bag = folder.path().join("a.bag");
    let message = |tick: u32| {
        let (id, period) = [("a", 4), ("b", 6)][tick as usize % 2];
        let value = u32::from(tick / 2 % period == 1) * period;
        let json = format!(r#"{{"id":"{id}","v":{value}}}"#);
        (f64::from(tick / 2), "t", json)
    };
    write_bag(&bag, (0..20).map(message));
    let fields = ["--field=t:/v", "--field=u:/v", "--split=/id"];
    let (_, json, _) = cycles(
        &bag,
        &[&fields[..], &["--trigger=`t:/v` > 0", "--json"]].concat(),
    );
    let list: Vec<Value> = serde_json::from_str(&json).unwrap();
    let peaks = |name: &str| {
        Vec::from_iter(
            list.iter()
                .filter_map(|it| it["series"][name]["max"].as_f64()),
        )
    };
    assert_eq!(
        [peaks("t:/v [a]"), peaks("t:/v [b]")],
        [vec![4.0; 2], vec![6.0]]
    );
    assert_eq!(list[0]["series"]["u:/v"].get("mean"), Some(&Value::Null));
}

#[test]
fn a_short_dropout_is_a_gap_and_begins_no_cycle() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("t.csv");
    let row = |n: u32| format!("{},{}\n", f64::from(n) / 100.0, n % 100 / 50);
    let rows = (0..3000).filter(|it| !(1521..1680).contains(it)).map(row);
    std::fs::write(&table, "time,v\n".to_owned() + &String::from_iter(rows)).unwrap();
    let (_, text, _) = cycles(&table, &["--trigger=`t:/v` > 0", "--field=t:/v"]);
    assert_eq!(text.matches("with a gap").count(), 1, "{text}");
    assert!(
        text.contains("27 cycles") && text.contains("None stands out"),
        "{text}"
    );
}

#[test]
fn a_trigger_that_cannot_be_read_or_never_fires_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let bag = folder.path().join("a.bag");
    press::record(&bag, 0..3, |_| 10.0);
    let (code, _, errors) = cycles(&bag, &["--trigger=force > 50", "--field", FORCE]);
    assert!(
        code == 2 && errors.contains("between backticks"),
        "{errors}"
    );
    let (code, json, errors) = cycles(&bag, &[TRIGGER, "--field", FORCE, "--json"]);
    assert_eq!((code, json.trim()), (0, "[]"));
    assert!(errors.contains("no whole cycle"), "{errors}");
}
