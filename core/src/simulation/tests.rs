use proptest::prelude::*;

use super::*;
use crate::wire::Message;

pub(crate) fn said(at: f64, topic: &str, sender: &str, rest: &str) -> Message {
    let json = format!(r#"{{"SimulationId":"id","SourceProcessId":"{sender}",{rest}}}"#);
    Message::new(at, &[topic, &json])
}

pub(crate) fn state(at: f64, state: &str) -> Message {
    said(
        at,
        "SimState",
        "boss",
        &format!(r#""SimulationState":"{state}","Name":"Winter""#),
    )
}

/// Each lasts for a simulated hour.
pub(crate) fn epoch(at: f64, number: i64) -> Message {
    let [start, end] =
        [number - 1, number].map(|hours| jiff::Timestamp::from_second(3600 * hours).unwrap());
    said(
        at,
        "Epoch",
        "boss",
        &format!(r#""EpochNumber":{number},"StartTime":"{start}","EndTime":"{end}""#),
    )
}

pub(crate) fn ready(at: f64, name: &str, number: i64) -> Message {
    said(
        at,
        "Status.Ready",
        name,
        &format!(r#""EpochNumber":{number}"#),
    )
}

fn start() -> Message {
    let plan = r#"{"SimulationManager":{"MaxEpochCount":10,"Components":["a","b"]}}"#;
    said(
        0.0,
        "Start",
        "",
        &format!(r#""SimulationSpecificExchange":"x","ProcessParameters":{plan}"#),
    )
}

/// Epochs of 2 s, in which `a` takes 0.5 s and `b` 1.5 s. The next begins at `2 * count + 2`.
pub(crate) fn steady(count: i64) -> Vec<Message> {
    let one = |number: i64| {
        let at = 2.0 * number as f64;
        let first = if number == 0 {
            state(at, "running")
        } else {
            epoch(at, number)
        };
        [
            first,
            ready(at + 0.5, "a", number),
            ready(at + 1.5, "b", number),
        ]
    };
    (0..=count).flat_map(one).collect()
}

pub(crate) fn tracked(parts: &[&[Message]]) -> Tracker {
    let mut tracker = Tracker::default();
    parts.concat().iter().for_each(|it| _ = tracker.add(it));
    tracker
}

fn run_of(parts: &[&[Message]]) -> Run {
    tracked(parts).run().unwrap().clone()
}

#[test]
fn a_run_has_its_place_its_pace_and_each_delay() {
    let run = run_of(&[&[start()], &steady(3), &[epoch(8.0, 4), ready(8.5, "a", 4)]]);
    assert_eq!(
        (run.name(), run.to_string().as_str()),
        ("Winter", "Running: epoch 4 of 10")
    );
    assert_eq!(Vec::from_iter(run.awaited()), ["b"]);
    assert_eq!(run.seconds_left(8.5), Some(13.5));
    let (_, b) = run.components().last().unwrap();
    assert_eq!(
        Vec::from_iter(run.epochs().map(|it| b.delay_in(it))),
        [Some(1.5), Some(1.5), Some(1.5), Some(1.5), None]
    );
    assert_eq!((b.times_last, b.mean_delay()), (3, Some(1.5)));
    assert!(!run.is_held_up(27.9) && run.is_held_up(28.0) && run.seconds_left(28.0).is_none());
}

#[test]
fn a_repeat_holds_it_up_and_keeps_the_first_delay() {
    let stall = [
        epoch(8.0, 4),
        ready(8.5, "a", 4),
        epoch(9.0, 4),
        ready(9.1, "a", 4),
    ];
    let run = run_of(&[&steady(3), &stall]);
    assert!(run.is_held_up(9.1));
    assert_eq!(
        run.components()
            .next()
            .unwrap()
            .1
            .delay_in(run.epoch().unwrap()),
        Some(0.5)
    );
    let recovered = run_of(&[&steady(3), &stall, &[ready(20.0, "b", 4), epoch(20.0, 5)]]);
    assert!(!recovered.is_held_up(20.1));
    assert_eq!(
        recovered.components().last().unwrap().1.longest,
        Some((12.0, 4))
    );
    let given_up = run_of(&[&steady(3), &stall, &[state(30.0, "stopped")]]);
    assert_eq!(given_up.to_string(), "Failed in epoch 4: b");
}

#[test]
fn the_first_error_is_the_cause_whatever_follows() {
    let error = |name| {
        said(
            9.0,
            "Status.Error",
            name,
            r#""EpochNumber":4,"Description":"No file""#,
        )
    };
    let run = run_of(&[
        &steady(3),
        &[
            epoch(8.0, 4),
            error("b"),
            state(9.0, "stopped"),
            error("a"),
            ready(9.0, "a", 4),
        ],
    ]);
    assert_eq!((run.state(), run.awaited().count()), (RunState::Failed, 0));
    assert_eq!(run.to_string(), "Failed in epoch 4: b");
    assert_eq!(run.failure.unwrap().description, "No file");
    let ended =
        |count| run_of(&[&[start()], &steady(count), &[state(30.0, "stopped")]]).to_string();
    assert_eq!(
        [ended(10), ended(3)],
        [
            "Finished with epoch 10 of 10",
            "Stopped early, in epoch 3 of 10"
        ]
    );
}

#[test]
fn nobody_is_blamed_for_an_epoch_whose_beginning_was_missed() {
    let late = [start(), ready(50.0, "b", 7)];
    let run = run_of(&[&late]);
    assert_eq!((run.epoch().unwrap().number, run.awaited().count()), (7, 0));
    let run = run_of(&[&late, &[epoch(170.0, 7)]]);
    assert!(run.is_held_up(170.0) && run.awaited().eq(["a"]));
}

/// An `Epoch` as SimCES's manager sends it, which is its `count`th message.
fn triggered(at: f64, number: u32, count: u32, triggers: &[&str]) -> Message {
    let rest = format!(
        r#""EpochNumber":{number},"MessageId":"boss-{count}","TriggeringMessageIds":{triggers:?}"#
    );
    said(at, "Epoch", "boss", &rest)
}

fn ready_as(at: f64, name: &str, number: u32, count: u32) -> Message {
    let rest = format!(r#""EpochNumber":{number},"MessageId":"{name}-{count}""#);
    said(at, "Status.Ready", name, &rest)
}

fn ending_of(parts: &[&[Message]]) -> String {
    run_of(&[&parts.concat(), &[state(999.0, "stopped")]]).to_string()
}

#[test]
fn a_stop_after_a_repeat_is_a_failure_whoever_was_silent() {
    let repeats = [
        triggered(0.0, 13, 16, &["a-27"]),
        triggered(18.0, 13, 17, &["a-27"]),
    ];
    assert_eq!(ending_of(&[&repeats]), "Failed in epoch 13");
    assert_eq!(ending_of(&[&repeats[1..]]), "Failed in epoch 13");
    assert_eq!(
        ending_of(&[&[start()], &[triggered(0.0, 7, 9, &["a-15"])]]),
        "Failed in epoch 7: b"
    );
    assert_eq!(
        ending_of(&[&repeats, &[ready(18.1, "a", 13)]]),
        "Failed in epoch 13"
    );

    let starting = [0.0, 9.0]
        .map(|at| [state(at, "running"), ready(at, "a", 0)])
        .concat();
    assert_eq!(ending_of(&[&starting]), "Failed in epoch 0");
    assert_eq!(ending_of(&[&[start()], &starting]), "Failed in epoch 0: b");
}

#[test]
fn a_late_answer_to_the_last_epoch_finishes_the_run() {
    let late = [
        epoch(8.0, 4),
        ready(8.5, "a", 4),
        epoch(20.0, 4),
        ready(21.0, "b", 4),
    ];
    assert_eq!(ending_of(&[&steady(3), &late]), "Finished with epoch 4");
    assert_eq!(
        ending_of(&[&[start()], &steady(3), &late]),
        "Failed in epoch 4"
    );
}

#[test]
fn a_run_is_called_finished_only_if_that_was_heard() {
    let last = [triggered(0.0, 24, 25, &["a-47", "b-47"])];
    assert_eq!(ending_of(&[]), "Stopped");
    assert_eq!(ending_of(&[&steady(0)]), "Stopped early, in epoch 0");
    assert_eq!(ending_of(&[&last]), "Stopped in epoch 24");
    assert_eq!(
        ending_of(&[&last, &[ready(1.0, "a", 24)]]),
        "Finished with epoch 24"
    );
}

#[test]
fn a_repeat_names_those_who_are_ready_unless_nobody_is() {
    let awaited = |parts: &[&[Message]]| Vec::from_iter(run_of(parts).awaited()).join(" ");
    let first = [triggered(2.0, 7, 8, &["a-1-13", "b-13"])];
    let one_is_ready = [triggered(9.0, 7, 9, &["a-1-15"])];
    assert_eq!(awaited(&[&first, &one_is_ready]), "b");

    let before = [ready_as(1.0, "b", 6, 13)];
    let nobody_is = [triggered(9.0, 7, 9, &["a-1-13", "b-13"])];
    assert_eq!(awaited(&[&before, &first, &nobody_is]), "a-1 b");
    assert_eq!(awaited(&[&before, &first, &nobody_is, &one_is_ready]), "b");

    let planned = [0.0, 9.0].map(|at| triggered(at, 7, 9, &["a-13", "b-13"]));
    assert_eq!(awaited(&[&[start()], &planned]), "a b");
}

#[test]
fn a_part_of_a_run_says_what_it_lacks() {
    let gaps = |parts: &[&[Message]]| run_of(parts).gaps_at_the_end();
    let stopped = [state(99.0, "stopped")];
    assert_eq!(gaps(&[&steady(3), &stopped]), None);
    assert_eq!(
        gaps(&[&steady(3), &[epoch(8.0, 999), epoch(8.0, 4)], &stopped]),
        None
    );
    assert_eq!(gaps(&[&steady(20_100), &stopped]), None);
    assert_eq!(gaps(&[&stopped]).unwrap(), "it has no epoch");
    assert_eq!(
        gaps(&[&[epoch(0.0, 5), epoch(1.0, 8)]]).unwrap(),
        "it begins in epoch 5, lacks 2 later epochs and ends in epoch 8, before the run does"
    );
    assert_eq!(run_of(&[&steady(3)]).gaps(), None);
}

#[test]
fn a_bad_message_is_counted_and_changes_nothing() {
    let good = tracked(&[&[start()], &steady(3)]);
    let raw = |topic: &str, json: &str| Message::new(9.0, &[topic, json]);
    for bad in [
        raw("Status.Error", "[]"),
        raw("Result", "{"),
        raw("Epoch", r#"{"EpochNumber":"4"}"#),
        raw("Epoch", r#"{"EpochNumber":-1}"#),
        raw("SimState", r#"{"SimulationState":7}"#),
        raw(
            "SimState",
            r#"{"SimulationState":"stopped","SimulationId":"other"}"#,
        ),
        raw(
            "Start",
            &format!(r#"{{"SimulationSpecificExchange":"{}"}}"#, "é".repeat(200)),
        ),
        epoch(9.0, 11),
    ] {
        let mut tracker = good.clone();
        tracker.add(&bad);
        assert_eq!(
            (tracker.run(), tracker.skipped().unwrap().count),
            (good.run(), 1),
            "{bad:?}"
        );
    }
    let sensor = tracked(&[&[raw("Epoch", "3")]]);
    assert!(sensor.run().is_none() && sensor.skipped().is_none());
}

#[test]
fn a_false_jump_and_an_old_epoch_do_not_derail_it() {
    let run = run_of(&[
        &steady(3),
        &[
            epoch(8.0, 99_999),
            epoch(8.0, 4),
            epoch(8.1, 2),
            ready(8.2, "a", 3),
            state(8.3, "running"),
        ],
    ]);
    assert_eq!((run.epoch().unwrap().number, run.awaited().count()), (4, 2));
}

#[test]
fn the_next_run_on_one_exchange_begins_anew() {
    let run = run_of(&[&steady(3), &[state(9.0, "stopped")], &steady(1)]);
    assert_eq!(run.to_string(), "Running: epoch 1");
}

#[test]
fn an_id_gives_its_exchange_and_a_name_gives_a_harmless_file() {
    assert_eq!(
        exchange_of(" 2027-11-02T08:00:59.007Z"),
        "procem.20271102-080059-007"
    );
    assert_eq!(exchange_of("my-run.Z"), "my-run.Z");
    assert_eq!(
        ["../../.ssh/$(x) é", "-/-"].map(file_stem),
        ["ssh-x-é", "run"]
    );
    assert_eq!(file_stem(&"語".repeat(255)).len(), 99);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_order_of_messages_leaves_a_run_that_makes_sense(steps in prop::collection::vec((0..6, 0..6_i64, 0.0..9.0), 0..60)) {
        let mut tracker = Tracker::default();
        for (kind, number, at) in steps {
            tracker.add(&match kind {
                0 => state(at, ["running", "stopped"][number as usize / 5]),
                1 | 2 => epoch(at, number),
                3 => start(),
                _ => ready(at, ["a", "c"][kind as usize - 4], number),
            });
            if let Some(run) = tracker.run() {
                prop_assert!(run.epochs().is_sorted_by(|a, b| a.number < b.number));
                prop_assert!(run.seconds_left(at).is_none_or(|left| left >= 0.0));
                prop_assert!(run.state() == RunState::Running || run.awaited().count() == 0);
            }
        }
    }
}
