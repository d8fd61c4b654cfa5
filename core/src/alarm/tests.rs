use std::path::Path;

use super::*;
use crate::Waker;
use crate::bag::Reader;
use crate::signal::tests::{samples, sent, signals};
use crate::stream::Stream;
use crate::wire::Message;

fn events(rule: &str, messages: &[Message], batch: usize, folder: &Path) -> Vec<Event> {
    let mut watcher = Watcher::new("s".into(), folder.to_owned());
    watcher.keep(&signals(&format!("[alarms.a]\n{rule}")));
    let events = Vec::from_iter(
        messages
            .chunks(batch)
            .flat_map(|few| watcher.add(&"s".into(), few)),
    );
    [events, watcher.finish()].concat()
}

/// `expected` has `+` for a raising and `-` for a clearing, each with its time.
#[track_caller]
fn check(rule: &str, messages: &[Message], expected: &str) {
    for batch in [1, 1000] {
        let change = |event: Event| match event {
            Event::Changed(it) => format!("{}{}", if it.is_raised { '+' } else { '-' }, it.time),
            other => format!("{other:?}"),
        };
        assert_eq!(
            Vec::from_iter(
                events(rule, messages, batch, Path::new(""))
                    .into_iter()
                    .map(change)
            )
            .join(" "),
            expected
        );
    }
}

fn x(arrival: f64, t: f64, x: f64) -> Message {
    sent(arrival, "t", &format!(r#""t":{t},"x":{x}"#))
}

fn y(arrival: f64, t: f64, y: f64) -> Message {
    sent(arrival, "u", &format!(r#""t":{t},"y":{y}"#))
}

#[test]
fn a_condition_must_last_and_a_gap_changes_nothing() {
    let messages = samples(&[9.0, 0.0, 9.0, f64::NAN, 9.0, 4.0, f64::NAN, 9.0, 1.0]);
    check("when = 'x > 5'", &messages, "+0 -1 +2 -5 +7 -8");
    check("when = 'x > 5'\nfor = 2", &messages, "+4 -5");
    check(
        "when = 'x > 5'\nfor = 2\nuntil = 'x < 2'",
        &messages,
        "+4 -8",
    );
}

#[test]
fn a_sample_waits_for_the_other_topics_value_at_its_time() {
    check(
        "when = 'x > y'",
        &[
            y(0.0, 0.0, 1.0),
            x(1.0, 1.0, 5.0),
            y(2.5, 0.9, 9.0),
            x(9.0, 9.0, 5.0),
        ],
        "",
    );
    check(
        "when = 'x > y'",
        &[y(0.0, 0.0, 1.0), x(1.0, 1.0, 5.0), x(9.0, 9.0, 0.0)],
        "+1 -9",
    );
    check(
        "when = 'x > 1'\nuntil = 'y == 1'",
        &[y(0.0, 0.0, 1.0), x(1.0, 1.0, 5.0), y(4.0, 4.0, 1.0)],
        "+1 -4",
    );
}

#[test]
fn an_overload_in_a_late_message_is_found_once() {
    check(
        "when = 'x > 5'",
        &[
            x(0.0, 0.0, 0.0),
            x(2.0, 2.0, 0.0),
            x(2.5, 1.0, 9.0),
            x(3.0, 3.0, 0.0),
            x(3.5, 2.5, 0.0),
        ],
        "+1 -2",
    );
}

#[test]
fn a_signal_that_never_comes_or_has_only_gaps_is_silent() {
    check("silent = 'y'\nfor = 2", &samples(&[0.0; 5]), "+2");
    check(
        "silent = 'x'\nfor = 2",
        &samples(&[0.0, f64::NAN, f64::NAN, f64::NAN, 0.0]),
        "+2 -4",
    );
}

#[test]
fn a_long_watch_keeps_its_windows_whole() {
    let messages = Vec::from_iter((0..40_000).map(|n| {
        x(
            f64::from(n) / 100.0,
            f64::from(n) / 100.0,
            f64::from(n == 10_000),
        )
    }));
    check("when = 'highest(x, 250) > 0'", &messages, "+100 -350");
}

#[test]
fn an_alarm_that_cannot_see_says_so_once() {
    let found = events(
        "when = 'x > 5'",
        &vec![sent(0.0, "t", r#""x":9"#); 3],
        1,
        Path::new(""),
    );
    assert!(
        matches!(&found[..], [Event::Trouble(text)] if text.contains("had no time")),
        "{found:?}"
    );
}

#[test]
fn raisings_that_overlap_share_a_recording_and_a_later_one_begins_another() {
    let folder = tempfile::tempdir().unwrap();
    let messages = samples(&Vec::from_iter(
        (0..80).map(|n| f64::from([20, 22, 40, 70].contains(&n))),
    ));
    let rule = "when = 'x > 0'\nrecord = { before = 15, after = 3 }";
    let seconds = |event: Event| {
        let Event::Recording(_, path) = event else {
            return None;
        };
        let messages = Reader::open(&path).unwrap().next_few().unwrap();
        let times = Vec::from_iter(messages.iter().map(Message::received_at));
        Some((times[0], times[times.len() - 1], times.len()))
    };
    let found = events(rule, &messages, 7, folder.path());
    let shared = (5.0, 43.0, 39);
    assert_eq!(
        Vec::from_iter(found.into_iter().filter_map(seconds)),
        [shared, shared, shared, (55.0, 73.0, 19)]
    );
}

#[test]
fn an_episode_stays_across_a_restart_until_it_is_acknowledged() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("alarms.json");
    std::fs::write(
        &path,
        include_str!("../../../tests/fixtures/alarms-v1.json"),
    )
    .unwrap();
    let start = || {
        AlarmService::start(
            "s".into(),
            folder.path().into(),
            Some(path.clone()),
            Waker::default(),
        )
        .unwrap()
    };
    let (service, (inlet, stream)) = (start(), Stream::lossy());
    service.send(Order::Keep(signals("[alarms.a]\nwhen = 'x > 5'")));
    service.send(Order::Listen(vec![("s".into(), stream, None)]));
    inlet.put_now(&[x(0.0, 0.0, 9.0), x(0.1, 0.1, 0.0), x(0.2, 0.2, 9.0)]);
    crate::testing::until(|| {
        service
            .status()
            .episodes
            .last()
            .is_some_and(|it| it.raisings == 2)
    });
    service.send(Order::Acknowledge(Some("crash".into()), 8));
    drop(service);
    let service = start();
    crate::testing::until(|| service.status().restored == 8);
    let facts = |it: &Episode| {
        (
            it.raisings,
            it.is_acknowledged,
            it.is_cut_short,
            it.recording.is_some(),
        )
    };
    assert_eq!(
        Vec::from_iter(service.status().episodes.iter().map(facts)),
        [(3, true, false, true), (2, false, true, false)]
    );
}
