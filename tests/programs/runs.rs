//! Recordings of simulation runs, in the commands.

use serde_json::{Value, json};

use crate::support::programs::{INSPECT, run};
use crate::support::simulation::{Said, epoch, power, ready, said, start, state, whole_epoch};
use crate::support::write_bag;

/// The output and the errors of a command on a bag that has a message each second.
fn on_bag(messages: impl IntoIterator<Item = Said>, args: &[&str]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.bag");
    write_bag(
        &path,
        messages
            .into_iter()
            .zip(0..)
            .map(|((topic, json), at)| (f64::from(at), topic, json)),
    );
    let (code, out, errors) = run(INSPECT, &[args, &[path.to_str().unwrap()]].concat());
    assert_eq!(code, 0, "{errors}");
    (out, errors)
}

#[test]
fn status_tells_who_is_awaited_and_why_a_run_failed() {
    let begun = || {
        [start("Winter", "x", 9), state("running")]
            .into_iter()
            .chain(whole_epoch(1, 0))
            .chain([epoch(2), ready("Roof", 2), epoch(2)])
    };
    let status = |rest: Vec<Said>| {
        serde_json::from_str::<Value>(&on_bag(begun().chain(rest), &["status", "--json"]).0)
            .unwrap()
    };
    let stalled = status(Vec::new());
    assert_eq!(
        stalled["run"],
        json!({"name": "Winter", "state": "running", "epoch": 2, "awaited": ["Load"], "error": null})
    );
    assert_eq!(
        (&stalled["problems"][0]["code"], &stalled["queues"]),
        (&json!("epoch-held-up"), &Value::Null)
    );
    let error = || said("Status.Error", "Load", r#""Description":"No \u001b[2J""#);
    let failed = status(vec![error(), state("stopped")]);
    assert_eq!(
        failed["run"]["error"],
        json!({"component": "Load", "description": "No \x1b[2J"})
    );
    let (text, _) = on_bag(begun().chain([error()]), &["status"]);
    assert!(
        text.starts_with("Winter. Failed in epoch 2: Load.") && !text.contains('\x1b'),
        "{text}"
    );
}

#[test]
fn a_whole_run_is_one_table_in_which_the_last_value_of_an_epoch_wins() {
    let forecast = r#""EpochNumber":2,"F":{"TimeIndex":["2025-01-15T06:00:00Z","2025-01-15T06:15:00Z"],"Series":{"P":{"UnitOfMeasure":"kW","Values":[0.5,"=off"]}}}"#;
    let phases =
        r#""EpochNumber":2,"Node":3,"U":{"UnitOfMeasure":"kV","Values":[0.23,0.22]},"Steps":4"#;
    let hostile = format!(r#""EpochNumber":2,"{}":[1,2]"#, "k".repeat(600));
    let messages = [
        start("=1+1", "x", 9),
        power("Load", 1, 999),
        power("Load", 1, 5),
        epoch(2),
        said("Forecast", "Roof", forecast),
        said("Voltage", "Grid", phases),
        said("Result", "Load", &hostile),
        ("Result".to_owned(), "{".to_owned()),
    ];
    let (table, errors) = on_bag(messages, &["export", "--results"]);
    let expected = [
        "run,epoch,simulated_time,component,quantity,unit,value",
        "'=1+1,1,2025-01-15T00:00:00Z,Load,Result:/P,kW,5",
        "'=1+1,2,2025-01-15T06:00:00Z,Roof,Forecast:/F/P,kW,0.5",
        "'=1+1,2,2025-01-15T06:15:00Z,Roof,Forecast:/F/P,kW,'=off",
        "'=1+1,2,2025-01-15T01:00:00Z,Grid,Voltage:/U/0 [3],kV,0.23",
        "'=1+1,2,2025-01-15T01:00:00Z,Grid,Voltage:/U/1 [3],kV,0.22",
        "'=1+1,2,2025-01-15T01:00:00Z,Grid,Voltage:/Steps [3],,4",
    ];
    assert_eq!(Vec::from_iter(table.lines()), expected);
    assert!(errors.contains("2 messages"), "{errors}");
}

#[test]
fn a_run_that_was_joined_after_its_component_died_has_failed_and_is_a_part() {
    let heard = || [epoch(13), power("Roof", 13, 1), epoch(13), state("stopped")];
    let status: Value = serde_json::from_str(&on_bag(heard(), &["status", "--json"]).0).unwrap();
    assert_eq!(status["run"]["state"], "failed");
    assert_eq!(status["run"]["error"]["component"], Value::Null);
    assert_eq!(status["problems"][0]["code"], "run-failed");
    let (text, _) = on_bag(heard(), &["status"]);
    assert!(
        text.contains("only a part of the run: it begins in epoch 13."),
        "{text}"
    );
    let (_, errors) = on_bag(heard(), &["export", "--results"]);
    assert!(
        errors.contains("only a part of id: it begins in epoch 13."),
        "{errors}"
    );

    let whole = [state("running")]
        .into_iter()
        .chain(whole_epoch(1, 0))
        .chain([state("stopped")]);
    assert_eq!(on_bag(whole, &["export", "--results"]).1, "");
}
