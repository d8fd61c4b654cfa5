use std::path::Path;

use super::*;
use crate::Waker;
use crate::bag::Reader;
use crate::signal::Finding;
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

/// `expected` has `+` for a raising, `-` for a clearing, `?` where it goes blind and `!` where it
/// sees again, each with its sender and its time.
#[track_caller]
fn check(rule: &str, messages: &[Message], expected: &str) {
    for batch in [1, 1000] {
        assert_eq!(
            in_brief(events(rule, messages, batch, Path::new(""))),
            expected
        );
    }
}

fn in_brief(events: Vec<Event>) -> String {
    let brief = |event: Event| match event {
        Event::Found(Finding::Changed(it)) => format!(
            "{}{}{}",
            if it.is_raised { '+' } else { '-' },
            it.sender,
            it.time
        ),
        Event::Found(Finding::Sight(it)) => format!(
            "{}{}",
            if it.blindness.is_some() { '?' } else { '!' },
            it.at
        ),
        other => format!("{other:?}"),
    };
    Vec::from_iter(events.into_iter().map(brief)).join(" ")
}

fn causes(events: &[Event]) -> Vec<&str> {
    let changes = events.iter().filter_map(|event| match event {
        Event::Found(Finding::Sight(change)) => change.blindness.as_ref(),
        _ => None,
    });
    changes.map(|it| it.cause.as_str()).collect()
}

/// A value of the signal `by` for each of those seconds.
fn of_sender(name: &str, seconds: std::ops::Range<u32>, value: u32) -> Vec<Message> {
    let message = |t: u32| sent(t.into(), "v", &format!(r#""id":"{name}","v":{value}"#));
    seconds.map(message).collect()
}

fn by_arrival(parts: &[Vec<Message>]) -> Vec<Message> {
    let mut messages = parts.concat();
    messages.sort_by(|a, b| a.received_at().total_cmp(&b.received_at()));
    messages
}

const BY_SENDER: &str = "\n[signals.by]\nfield = 'v:/v'\nsplit = ['/id']";

fn x(arrival: f64, t: f64, x: f64) -> Message {
    sent(arrival, "t", &format!(r#""t":{t},"x":{x}"#))
}

fn y(arrival: f64, t: f64, y: f64) -> Message {
    sent(arrival, "u", &format!(r#""t":{t},"y":{y}"#))
}

#[test]
fn a_condition_must_be_known_to_last_and_a_gap_does_not_clear_it() {
    let messages = samples(&[9.0, 0.0, 9.0, f64::NAN, 9.0, 9.0, 4.0, 4.0, 1.0]);
    check("when = 'x > 5'", &messages, "+0 -1 +2 ?3 -6 !4");
    check("when = 'x > 5'\nfor = 2", &messages, "?3 +5 -6 !4");
    check(
        "when = 'x > 5'\nfor = 2\nuntil = 'x < 2'",
        &messages,
        "?3 +5 !4 -8",
    );
}

#[test]
fn a_held_value_raises_with_no_further_sample() {
    check(
        "when = 'x'\nfor = 300",
        &[x(0.0, 0.0, 0.0), x(10.0, 10.0, 1.0), y(400.0, 400.0, 0.0)],
        "+310",
    );
}

#[test]
fn a_steady_sender_that_stops_makes_it_blind_and_starts_the_count_again() {
    let value = |t: u32| x(t.into(), t.into(), f64::from(t >= 18));
    let messages = Vec::from_iter((0..20).chain(100..110).map(value));
    check("when = 'x'\nfor = 5", &messages, "?29 !100 +105");
    let found = events("when = 'x'", &messages, 1, Path::new(""));
    assert_eq!(causes(&found), ["x has stopped coming"]);
}

#[test]
fn a_held_value_moves_a_window_a_filter_and_an_integral_on() {
    let pulse = [
        x(0.5, 0.5, 0.0),
        x(10.0, 10.0, 100.0),
        x(20.0, 20.0, 0.0),
        y(60.0, 60.0, 0.0),
    ];
    check("when = 'mean(x, 5) > 52'", &pulse, "+12.75 -22.5");
    check("when = 'highest(x, 5) > 50'", &pulse, "+10 -25");
    check("when = 'integral(x) > 510'", &pulse, "+15.25");
    // Its step response is a half after 2.28 s, and overshoots by 4.3 %.
    check("when = 'lowpass(x, 0.1) > 50'", &pulse, "+12.5 -22.5");
    check("when = 'lowpass(x, 0.1) > 104.5'", &pulse, "");
}

#[test]
fn bursts_and_wrong_clocks_neither_blind_it_nor_spoil_its_count() {
    let day = |arrival: fn(f64) -> f64, stamp: fn(f64) -> f64| {
        let message = |t: f64| x(arrival(t), stamp(t), f64::from((40.0..70.0).contains(&t)));
        Vec::from_iter((1..480).map(|n| message(f64::from(n) / 4.0)))
    };
    let rule = "when = 'x'\nfor = 10";
    check(rule, &day(|t| (t / 10.0).ceil() * 10.0, |t| t), "+50 -70");
    check(rule, &day(|t| t + 30.0, |t| t), "+50 -70");
    check(
        rule,
        &day(|t| t, |t| if t < 35.0 { t } else { t - 20.0 }),
        "+30 -50",
    );
    check(rule, &day(|t| t, |t| t.min(30.0)), "+30 -30");
}

#[test]
fn a_sender_that_only_another_topic_has_is_judged_too() {
    let other = |id: &str, value: u32| sent(1.0, "w", &format!(r#""id":"{id}","v":{value}"#));
    let messages = by_arrival(&[of_sender("a", 0..3, 0), vec![other("a", 0), other("c", 9)]]);
    for when in ["by > 5 or other > 5", "other > 5 or by > 5"] {
        let rule =
            format!("when = '{when}'{BY_SENDER}\n[signals.other]\nfield = 'w:/v'\nsplit = '/id'");
        check(&rule, &messages, "+c1");
    }
}

#[test]
fn each_sender_is_judged_by_itself_and_named() {
    let messages = by_arrival(&[
        of_sender("a", 0..5, 0),
        of_sender("a", 5..8, 9),
        of_sender("a", 8..30, 0),
        of_sender("b", 0..6, 0),
        of_sender("b", 6..10, 9),
        of_sender("b", 10..15, 0),
    ]);
    let rule = format!("when = 'by > 5'{BY_SENDER}");
    check(&rule, &messages, "+a5 +b6 -a8 -b10 ?24");
    let mut found = events(&rule, &messages, 1, Path::new(""));
    assert_eq!(causes(&found), ["by [b] has stopped coming"]);
    found
        .retain(|it| matches!(it, Event::Found(Finding::Changed(change)) if change.is_published()));
    assert_eq!(in_brief(found), "+a5 +b6 -b10");
    check(
        &format!("silent = 'by'\nfor = 3{BY_SENDER}"),
        &messages,
        "+b17",
    );
}

#[test]
fn acknowledging_forgets_a_sender_that_has_gone() {
    for (rule, expected) in [
        ("when = 'by > 5'", "-b39 !40"),
        ("silent = 'by'\nfor = 3", "-b39"),
    ] {
        let mut watcher = Watcher::new("s".into(), Default::default());
        watcher.keep(&signals(&format!("[alarms.a]\n{rule}{BY_SENDER}")));
        watcher.add(
            &"s".into(),
            &by_arrival(&[of_sender("a", 0..40, 0), of_sender("b", 0..20, 9)]),
        );
        let mut events = watcher.acknowledge(Some("a"));
        events.extend(watcher.add(&"s".into(), &of_sender("a", 40..60, 0)));
        assert_eq!(in_brief(events), expected);
    }
}

#[test]
fn it_is_blind_during_an_outage_and_for_missed_messages() {
    let mut watcher = Watcher::new("s".into(), Default::default());
    watcher.keep(&signals("[alarms.a]\nwhen = 'x > 5'"));
    let mut events = watcher.add(&"s".into(), &[x(0.5, 0.5, 0.0)]);
    watcher.set_outages([(("s".into(), "t".into()), "it is down".to_owned())].into());
    events.extend(watcher.add(&"s".into(), &[y(1.0, 1.0, 0.0)]));
    assert_eq!(watcher.blind().count(), 1);
    watcher.set_outages(Default::default());
    events.extend(watcher.add(&"s".into(), &[x(5.0, 5.0, 0.0), x(9.0, 9.0, 0.0)]));
    watcher.miss(&"s".into(), "too fast");
    events.extend(watcher.add(&"s".into(), &[x(12.0, 12.0, 0.0), x(20.0, 20.0, 0.0)]));
    assert_eq!(causes(&events), ["it is down", "too fast"]);
    assert_eq!(in_brief(events), "?1 !5 ?9 !12");
}

#[test]
fn a_clock_that_is_set_forward_makes_no_silence() {
    let mut watcher = Watcher::new("s".into(), Default::default());
    watcher.keep(&signals(&format!(
        "[alarms.a]\nsilent = 'by'\nfor = 3{BY_SENDER}"
    )));
    for uptime in 0..20 {
        let now = uptime + if uptime < 10 { 0 } else { 3600 };
        watcher.compare_clocks(now.into(), uptime.into());
        assert_eq!(
            watcher.add(&"s".into(), &of_sender("a", now..now + 1, 0)),
            []
        );
    }
}

#[test]
fn a_gap_of_the_recording_counts_toward_no_silence() {
    for (back_at, expected) in [(15, ""), (20, "+a16 -a20")] {
        let mut watcher = Watcher::new("s".into(), Default::default());
        let rule = format!("[alarms.a]\nsilent = 'by'\nfor = 2{BY_SENDER}");
        watcher.keep(&signals(&rule));
        let messages = [of_sender("a", 1..10, 0), of_sender("a", back_at..25, 0)].concat();
        let mut events = watcher.add_with_gaps(&messages, &mut vec![-9.0..-2.0, 9.5..14.5]);
        events.retain(|it| matches!(it, Event::Found(Finding::Changed(_))));
        assert_eq!(in_brief(events), expected);
    }
}

#[test]
fn after_a_fault_the_alarms_are_blind_and_start_again() {
    let folder = tempfile::tempdir().unwrap();
    let service =
        AlarmService::start("s".into(), folder.path().into(), None, Waker::default()).unwrap();
    let (inlet, stream) = Stream::lossy();
    service.send(Order::Keep(signals("[alarms.a]\nwhen = 'x > 5'")));
    service.send(Order::Listen(vec![("s".into(), stream, None)]));
    service.send(Order::Panic);
    crate::testing::until(|| {
        service
            .status()
            .blind
            .get("a")
            .is_some_and(|it| it.cause.contains("fault"))
    });
    inlet.put_now(&[x(crate::now(), 0.0, 9.0)]);
    crate::testing::until(|| service.status().episodes.len() == 1);
    let span = service.status().blind_spans[0].clone();
    assert!(span.alarm.is_none() && span.cause.contains("fault") && span.to > Some(span.from));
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
    assert_eq!(causes(&found), ["x comes with no time"]);
    assert_eq!(
        found.last(),
        Some(&Event::Found(Finding::NeverSaw("a".into())))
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
    let service = start();
    let (inlet, stream) = Stream::lossy();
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
    service.send(Order::Keep(signals("[alarms.a]\nwhen = 'x > 5'")));
    let was_closed = |it: &BlindSpan| it.alarm.is_none() && it.cause == "the window was closed";
    crate::testing::until(|| service.status().blind_spans.iter().any(was_closed));
}

#[test]
fn a_history_of_version_2_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let [stored, merged] = ["a.json", "b.json"].map(|name| folder.path().join(name));
    let text = include_str!("../../../tests/fixtures/alarms-v2.json");
    std::fs::write(&stored, text).unwrap();
    merge_histories(&stored, &merged).unwrap();
    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(json(&std::fs::read_to_string(merged).unwrap()), json(text));
}

#[test]
fn the_history_that_a_release_wrote_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("alarms.json");
    let text = include_str!("../../../tests/fixtures/7a617c7/alarms.json");
    std::fs::write(&path, text).unwrap();
    let history = history::History::read(&path).unwrap();
    let expected: serde_json::Value = serde_json::from_str(text).unwrap();
    assert_eq!(
        serde_json::to_value(history.episodes).unwrap(),
        expected["episodes"]
    );
    assert_eq!(history.watched_until, expected["watched_until"].as_f64());
}

#[test]
fn a_damaged_history_is_set_aside_and_a_newer_one_is_left_alone() {
    for (text, kept_as, cause) in [
        ("{", "alarms.damaged", "damaged"),
        (r#"{"version":3}"#, "alarms.json", "newer"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("alarms.json");
        std::fs::write(&path, text).unwrap();
        let recordings = folder.path().to_owned();
        let service =
            AlarmService::start("s".into(), recordings, Some(path), Waker::default()).unwrap();
        service.send(Order::Keep(signals("[alarms.a]\nwhen = 'x > 5'")));
        crate::testing::until(|| service.status().troubles.concat().contains(cause));
        drop(service);
        let kept = std::fs::read_to_string(folder.path().join(kept_as));
        assert_eq!(kept.unwrap(), text);
        assert!(folder.path().join("alarms.json").exists());
    }
}
