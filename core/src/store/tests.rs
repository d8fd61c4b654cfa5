use super::*;
use crate::series::Line;
use crate::signal::Signals;
use crate::wire::{self, Message};

const ALL_TIME: std::ops::RangeInclusive<f64> = 0.0..=1e9;

fn open(budget: usize) -> (Store, Inlet) {
    let store = Store::start(budget, Waker::default()).unwrap();
    let inlet = store.open("s".into());
    (store, inlet)
}

fn send(inlet: &Inlet, numbers: Range<u32>, topic: impl Fn(u32) -> &'static str) {
    let message = |n: u32| {
        Message::new(
            n.into(),
            &[topic(n), &format!(r#"{{"pad":"{:99}","v":{n}}}"#, "")],
        )
    };
    for few in Vec::from_iter(numbers.map(message)).chunks(100) {
        assert!(inlet.put(few, &Default::default()));
    }
}

fn key(formula: &str) -> SeriesKey {
    let fields = "[signals]\nv = 'fast:/v'\nx = { field = 'fast:/v', time = '/t', align = true }\ny = { field = 'fast:/w', time = '/t', align = true }";
    Signals::parse(fields)
        .unwrap()
        .compile(formula, &"s".into())
        .unwrap()
        .key
}

fn line<'a>(history: &'a Snapshot, formula: &str) -> Option<&'a Line> {
    Some(
        history
            .query(&key(formula), ALL_TIME, Detail::default())
            .lines
            .first()?
            .line,
    )
}

#[track_caller]
fn until(store: &Store, is_done: impl Fn(&Snapshot) -> Option<bool>) {
    crate::testing::until(|| is_done(&store.snapshot()) == Some(true));
}

#[test]
fn a_field_that_is_plotted_late_gets_every_message_once() {
    let (store, inlet) = open(DEFAULT_BUDGET_BYTES);
    send(&inlet, 0..40_000, |_| "fast");
    until(&store, |history| {
        Some(history.source(&"s".into())?.topic(&"fast".into())?.count() == 40_000)
    });
    let _claim = store.claim(key("v"));
    send(&inlet, 40_000..50_000, |_| "fast");
    until(&store, |history| {
        Some(line(history, "v")?.latest()?.value == 49_999.0)
    });
    let history = store.snapshot();
    let values = line(&history, "v")
        .unwrap()
        .points(ALL_TIME)
        .map(|point| point.value);
    assert!(values.eq((0..50_000).map(f64::from)));
}

#[test]
fn under_the_budget_a_slow_topic_is_spared_and_a_series_outlives_its_messages() {
    let (store, inlet) = open(1 << 20);
    let _claim = store.claim(key("v"));
    send(&inlet, 0..100_000, |n| {
        if n % 1000 == 0 { "slow" } else { "fast" }
    });
    until(&store, |history| {
        Some(line(history, "v")?.latest()?.value == 99_999.0 && history.used_bytes() <= 1 << 20)
    });
    {
        let history = store.snapshot();
        let source = history.source(&"s".into()).unwrap();
        assert_eq!(source.topic(&"slow".into()).unwrap().held(), 0..100);
        assert_eq!(
            source.topic(&"fast".into()).unwrap().held().start,
            source.evicted()
        );
        assert!(source.whole_since().unwrap() > 95_000.0);
        assert!(line(&history, "v").unwrap().cut_at().unwrap() < 75_000.0);
        assert!(
            history
                .query(&key("v"), ALL_TIME, Detail::default())
                .is_partial()
        );
    }
    let _claim = store.claim(key("derivative(v)"));
    until(&store, |history| {
        let line = line(history, "derivative(v)")?;
        Some(line.at(99_500.0)?.value == 1.0 && line.cut_at()? > 95_000.0)
    });
}

#[test]
fn a_cleared_source_frees_its_memory_and_goes_on() {
    let (store, inlet) = open(DEFAULT_BUDGET_BYTES);
    let _claim = store.claim(key("v"));
    for round in 0..3 {
        send(&inlet, round * 10..round * 10 + 10, |_| "fast");
        until(&store, |history| {
            Some(line(history, "v")?.points(ALL_TIME).count() == 10)
        });
        store.clear("s".into());
        until(&store, |history| Some(history.used_bytes() == 0));
    }
}

#[test]
fn a_probe_finds_a_message_and_the_one_before() {
    let (store, inlet) = open(DEFAULT_BUDGET_BYTES);
    send(&inlet, 0..10, |_| "fast");
    for (which, number) in [
        (Which::Latest, 9),
        (Which::At(4.5), 4),
        (Which::Number(2), 2),
    ] {
        let probe = Probe::new("s".into(), "fast".into(), which);
        let _claim = store.inspect(probe.clone());
        until(&store, |history| {
            let inspected = history.inspected(&probe)?;
            let before = inspected.previous.as_ref()?.get("v")?.as_i64()?;
            Some((inspected.number, before + 1) == (number, number as i64))
        });
    }
}

#[test]
fn a_large_message_on_show_counts_against_the_budget() {
    let (store, inlet) = open(16 << 20);
    let probe = Probe::new("s".into(), "t".into(), Which::Latest);
    let payload = format!("[{}0]", "0,".repeat(300_000));
    inlet.put_now(&vec![Message::new(0.0, &["t", &payload]); 25]);
    until(&store, |history| Some(history.used_bytes() > 14 << 20));
    let _claim = store.inspect(probe.clone());
    until(&store, |history| {
        Some(history.inspected(&probe)?.previous.is_none() && history.used_bytes() <= 8 << 20)
    });
}

fn huge(at: f64, points: usize) -> Message {
    let payload = wire::parse_json(format!(r#"{{"v":[{}0]}}"#, "0,".repeat(points - 1)).as_bytes());
    let frames = wire::encode(b"fast", &payload.unwrap(), wire::Encoding::Json);
    Message::new(at, &frames.unwrap())
}

fn key_of_items() -> SeriesKey {
    let signals = Signals::parse("[signals]\nv = 'fast:/v/*'").unwrap();
    signals.resolve("v", &"s".into()).unwrap().key
}

#[test]
fn the_history_leaves_room_for_decoding_huge_messages() {
    const POINTS: usize = 600_000;
    let (store, inlet) = open(128 << 20);
    let _claim = store.claim(key_of_items());
    let message = huge(0.0, POINTS);
    for second in 1..=8 {
        inlet.put_now(&[Message::new(
            second.into(),
            &Vec::from_iter(message.frames()),
        )]);
    }
    until(&store, |history| {
        let answer = history.query(&key_of_items(), ALL_TIME, Detail::default());
        Some(answer.lines.first()?.line.latest()?.time == 8.0)
    });
    let decoding = POINTS * (size_of::<crate::Value>() + 2 * size_of::<crate::series::Point>());
    assert!(store.snapshot().used_bytes() + decoding <= 128 << 20);
}

#[test]
fn a_topic_keeps_its_true_count_while_its_series_is_behind_and_what_that_misses_is_a_gap() {
    let (store, inlet) = open(16 << 20);
    let _claim = store.claim(key_of_items());
    let payload = format!(r#"{{"v":[{}0]}}"#, "0,".repeat(550_000));
    let start = crate::now() - 100.0;
    let message = |n: u32| Message::new(start + f64::from(n), &["fast", &payload]);
    let span = start..=start + 100.0;
    inlet.put_now(&[message(0)]);
    until(&store, |history| {
        let answer = history.query(&key_of_items(), span.clone(), Detail::default());
        Some(!answer.lines.is_empty())
    });
    for n in 1..=60 {
        inlet.put_now(&[message(n)]);
    }
    until(&store, |history| {
        let topic = history.source(&"s".into())?.topic(&"fast".into())?;
        let answer = history.query(&key_of_items(), span.clone(), Detail::default());
        Some(topic.total() == 61 && !answer.gaps.is_empty() && history.used_bytes() <= 16 << 20)
    });
}

#[test]
fn the_worker_goes_on_after_a_panic_and_says_so() {
    let has_panicked = std::sync::atomic::AtomicBool::new(false);
    let waker =
        Waker::new(move || assert!(has_panicked.swap(true, std::sync::atomic::Ordering::Relaxed)));
    let store = Store::start(DEFAULT_BUDGET_BYTES, waker).unwrap();
    let inlet = store.open("s".into());
    let _claim = store.claim(key("v"));
    until(&store, |history| Some(history.restarts() == 1));
    send(&inlet, 0..3, |_| "fast");
    until(&store, |history| {
        Some(line(history, "v")?.latest()?.value == 2.0)
    });
}

#[test]
fn a_series_lasts_until_its_last_claim_is_dropped() {
    let (store, inlet) = open(DEFAULT_BUDGET_BYTES);
    let plot = store.claim(key("v"));
    let export = store.claim(key("v"));
    drop(plot);
    send(&inlet, 0..10, |_| "fast");
    until(&store, |history| {
        Some(line(history, "v")?.latest()?.value == 9.0)
    });
    drop(export);
    until(&store, |history| Some(line(history, "v").is_none()));
}

#[test]
fn a_snapshot_does_not_change_and_does_not_hold_the_store_up() {
    let (store, inlet) = open(DEFAULT_BUDGET_BYTES);
    let _claim = store.claim(key("v"));
    send(&inlet, 0..5_000, |_| "fast");
    until(&store, |history| {
        Some(line(history, "v")?.latest()?.value == 4_999.0)
    });
    let kept = store.snapshot();
    send(&inlet, 5_000..20_000, |_| "fast");
    until(&store, |history| {
        Some(line(history, "v")?.latest()?.value == 19_999.0)
    });
    let detail = Detail {
        columns: 100,
        holds_values: false,
    };
    let answer = kept.query(&key("v"), ALL_TIME, detail);
    let statistics = answer.lines[0].statistics.unwrap();
    assert_eq!((statistics.count, statistics.max), (5_000, 4_999.0));
    assert!(!answer.is_partial());
}

#[test]
fn a_tee_gives_every_message_once_and_in_order_and_holds_back_confirmation() {
    let (store, inlet) = open(DEFAULT_BUDGET_BYTES);
    let messages = Vec::from_iter(
        (0..9000).map(|n: usize| Message::new(1.0, &[["b", "a", "c"][n % 3], &n.to_string()])),
    );
    let put = |part: &[Message]| part.chunks(7).for_each(|few| inlet.put_now(few));
    put(&messages[..5000]);
    let (held, stream, tee) = store.tee("s".into());
    let mut copied = held.recv().unwrap().messages;
    put(&messages[5000..]);
    drop(tee);
    while let Ok(arrived) = stream.try_receive() {
        copied.extend(arrived.messages);
    }
    assert!(
        copied
            .iter()
            .flat_map(Message::frames)
            .eq(messages.iter().flat_map(Message::frames))
    );

    let (held, stream, _tee) = store.tee("s".into());
    assert_eq!(held.recv().unwrap().messages.len(), 9000);
    put(&messages[..2]);
    until(&store, |history| {
        Some(history.source(&"s".into())?.topic(&"a".into())?.count() == 3001)
    });
    assert_eq!(inlet.unconfirmed(), Some(2));
    stream.confirm(2);
    crate::testing::until(|| inlet.unconfirmed() == Some(0));
}

#[test]
fn a_field_that_is_claimed_after_messages_have_gone_gets_its_siblings_clock() {
    let (store, inlet) = open(2 << 20);
    let _first = store.claim(key("x"));
    let message = |n: u32| {
        let delay = if n == 3 { 0.0 } else { 0.3 };
        Message::new(
            1e6 + f64::from(n) / 1000.0 + delay,
            &[
                "fast",
                &format!(r#"{{"t":{},"v":{n},"w":{n}}}"#, f64::from(n) / 1000.0),
            ],
        )
    };
    for start in (3..30_003).step_by(500) {
        inlet.put_now(&Vec::from_iter((start..start + 500).map(message)));
        until(&store, |history| {
            Some(line(history, "x")?.latest()?.value == f64::from(start + 499))
        });
    }
    let _difference = store.claim(key("x - y"));
    until(&store, |history| {
        Some(line(history, "x - y")?.latest()?.time == line(history, "x")?.latest()?.time)
    });
    let history = store.snapshot();
    let figures = line(&history, "x - y")
        .unwrap()
        .statistics(ALL_TIME)
        .unwrap();
    assert!(
        figures.count > 1000 && (figures.min, figures.max) == (0.0, 0.0),
        "{figures:?}"
    );
    assert!(
        history
            .query(&key("y"), ALL_TIME, Detail::default())
            .is_partial()
    );
}
