use std::f64::consts::{PI, TAU};

use fastrand::Rng;

use super::*;
use crate::series::Calibration;
use crate::signal::tests::{sent, series_of, signals};
use crate::wire::Message;

fn line(rate: u32, seconds: u32, mut value: impl FnMut(f64) -> f64) -> Line {
    let times = (0..rate * seconds).map(|n| f64::from(n) / f64::from(rate));
    times.map(|time| [time, value(time)]).collect()
}

/// Half a sine in the second half of each second.
fn stroke(time: f64) -> f64 {
    (-100.0 * (TAU * time).sin()).max(0.0)
}

fn noise(random: &mut Rng) -> f64 {
    (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
}

fn tuned(line: &Line, condition: Condition) -> Trigger {
    Trigger {
        condition,
        hysteresis: usual_hysteresis(Channel::new(line, &Calibration::default()), condition),
        holdoff: 0.0,
    }
}

fn find(trigger: Trigger, source: &Line, measured: &Line) -> Cycles {
    let plain = Calibration::default();
    let [source, measured] = [source, measured].map(|it| Channel::new(it, &plain));
    Cycles::find(
        &trigger,
        source,
        &[measured],
        usize::MAX,
        &Cancel::default(),
    )
}

fn cycles(line: &Line, condition: Condition) -> Cycles {
    find(tuned(line, condition), line, line)
}

fn line_of(formula: &str, messages: &[Message]) -> Line {
    let key = signals("").compile(formula, &"s".into()).unwrap().key;
    series_of(&key, messages, 50).line("").unwrap().clone()
}

#[test]
fn a_cycle_has_the_figures_of_its_samples() {
    let found = cycles(&line(1000, 5, stroke), Condition::Above(1.0));
    assert_eq!((found.list.len(), found.ignored), (4, 0));
    let cycle = &found.list[1];
    let figures = cycle.figures[0].unwrap();
    assert!(cycle.start == 1.502 && cycle.end == 2.502 && !cycle.has_gap);
    assert_eq!([figures.min, figures.max], [0.0, 100.0]);
    for (found, expected) in [
        (figures.mean, 100.0 / PI),
        (figures.rms, 50.0),
        (figures.integral, 100.0 / PI),
    ] {
        assert!((found - expected).abs() < 1e-3, "{found}");
    }
}

#[test]
fn noise_hum_and_coarse_steps_begin_no_cycles() {
    for seed in 0..4 {
        let random = &mut Rng::with_seed(seed);
        let wave = |time: f64| -100.0 * (TAU * time).cos();
        let cases = [
            (line(500, 40, |t| wave(t) + 6.0 * noise(random)), 0.0),
            (line(500, 40, |t| stroke(t) + 2.0 * noise(random)), 15.0),
            (
                line(2000, 40, |t| wave(t) + 4.0 * (TAU * 50.0 * t).sin()),
                0.0,
            ),
            (
                line(2000, 40, |t| (wave(t) / 3.0 + 0.3 * noise(random)).round()),
                0.0,
            ),
        ];
        for (case, (line, level)) in cases.into_iter().enumerate() {
            let found = cycles(&line, Condition::Above(level));
            assert!(found.ignored > 0, "case {case}");
            assert_eq!(found.list.len(), 39, "case {case}, seed {seed}");
        }
    }
}

#[test]
fn every_crossing_of_a_clean_signal_counts() {
    let state = |time: f64| [0.0, 3.0, 2.0, 5.0][time as usize % 4];
    let ripple = |time: f64| match time {
        ..20.0 => 100.0 - 2.0 * (TAU * time).cos(),
        _ => 0.0,
    };
    let coarse = |time: f64| -(1.02 + (time / 9.0).sin()) * (TAU * time).cos();
    for (line, level, count) in [
        (line(50, 40, state), 2.0, 19),
        (line(100, 200, ripple), 100.0, 19),
        (line(5, 100, coarse), 0.0, 99),
    ] {
        let found = cycles(&line, Condition::Above(level));
        assert_eq!((found.list.len(), found.ignored), (count, 0));
    }
}

#[test]
fn a_holdoff_passes_over_the_bounce_of_a_switch() {
    let bounces = line(100, 5, |time| {
        f64::from(matches!(
            (time * 100.0).round() as u32 % 100,
            10 | 12..50 | 52
        ))
    });
    let trigger = Trigger {
        holdoff: 0.6,
        ..tuned(&bounces, Condition::NotZero)
    };
    let starts = find(trigger, &bounces, &bounces).list;
    let starts = Vec::from_iter(starts.iter().map(|it| it.start));
    assert_eq!(starts, [0.1, 1.1, 2.1, 3.1]);
}

#[test]
fn a_gap_begins_no_cycle_and_marks_the_one_that_it_is_in() {
    let holed = line(100, 8, |time| match time {
        2.4..2.6 | 4.7..4.8 => f64::NAN,
        _ => stroke(time),
    });
    let found = cycles(&holed, Condition::Above(50.0)).list;
    let found = Vec::from_iter(found.iter().map(|it| (it.duration().round(), it.has_gap)));
    let [whole, broken] = [(1.0, false), (1.0, true)];
    assert_eq!(found, [whole, (2.0, true), whole, broken, whole, whole]);
}

#[test]
fn each_boot_has_its_own_cycles() {
    let message = |n: u32| {
        let uptime = f64::from(n % 1500) / 100.0;
        let force = f64::from(1 + n / 1500) * stroke(uptime);
        sent(
            f64::from(n) / 100.0,
            "t",
            &format!(r#""t":{uptime},"x":{force}"#),
        )
    };
    let line = line_of("x", &Vec::from_iter((0..3000).map(message)));
    let found = cycles(&line, Condition::Above(50.0)).list;
    let peaks = Vec::from_iter(found.iter().map(|it| it.figures[0].unwrap().max));
    assert_eq!(peaks, [[100.0; 14], [200.0; 14]].concat());
}

#[test]
fn a_held_value_counts_for_its_time_and_a_dead_sensor_for_none() {
    let strokes = line(100, 30, stroke);
    let trigger = tuned(&strokes, Condition::AtLeast(100.0));
    let set_point = Line::from_iter([[0.0, 10.0], [5.0, 30.0]]);
    let found = find(trigger, &strokes, &set_point).list;
    let means = [3, 4, 20].map(|at| found[at].figures[0].unwrap().mean);
    assert_eq!(means, [10.0, 25.0, 30.0]);
    assert!(found.iter().all(|it| !it.has_gap));

    let message = |n: u32| {
        let time = f64::from(n) / 10.0;
        sent(time, "t", &format!(r#""t":{time},"x":7"#))
    };
    let dies = line_of("x", &Vec::from_iter((0..152).map(message)));
    let found = find(trigger, &strokes, &dies).list;
    assert!(!found[13].has_gap && found[14].has_gap && found[15].figures[0].is_none());
}

#[test]
fn samples_that_arrive_in_bunches_count_alike() {
    let message = |n: u32| {
        let arrival = f64::from(n / 10) / 10.0 + f64::from(n % 10) * 1e-5;
        let force = if n % 100 == 55 { 100 } else { 0 };
        sent(arrival, "t", &format!(r#""v":{force}"#))
    };
    let key = signals("v = 't:/v'").resolve("v", &"s".into()).unwrap().key;
    let series = series_of(&key, &Vec::from_iter((0..3000).map(message)), 50);
    let found = cycles(series.line("").unwrap(), Condition::Above(50.0)).list;
    let figures = found[9].figures[0].unwrap();
    assert!(
        figures.mean == 1.0 && (figures.integral - 1.0).abs() < 1e-3,
        "{figures:?}"
    );
}

#[test]
fn the_one_odd_cycle_in_a_thousand_is_found_and_leaves_the_envelope() {
    let random = &mut Rng::with_seed(1);
    let line = line(100, 1001, |time| {
        let height = if time as u32 == 737 { 1.1 } else { 1.0 };
        height * stroke(time) + 0.5 * noise(random)
    });
    let plain = Calibration::default();
    let channel = Channel::new(&line, &plain);
    let trigger = tuned(&line, Condition::Above(usual_level(channel).unwrap()));
    let found = find(trigger, &line, &line);
    assert_eq!((found.list.len(), found.oddest()), (1000, Some(737)));

    let excess = |moment: f64| {
        let envelope = Envelope::at(
            Moment::Within(moment),
            &trigger,
            channel,
            &[channel],
            &Cancel::default(),
        );
        let envelope = envelope.unwrap();
        assert_eq!(
            (envelope.earlier, envelope.start.floor()),
            (100, moment.floor())
        );
        let top = |points: &[[f64; 2]]| points.iter().map(|it| it[1]).fold(0.0, f64::max);
        top(&envelope.lines[0].outline) - top(&envelope.lines[0].band)
    };
    assert!(excess(737.9) > 7.0 && excess(600.9) < 1.0 && excess(738.9) < -7.0);
}

#[test]
fn sampling_alone_makes_no_cycle_stand_out_and_a_small_bump_does() {
    let square = |time: f64| f64::from(stroke(time) > 0.0);
    let oddest = |line: Line| {
        let level = usual_level(Channel::new(&line, &Calibration::default())).unwrap();
        let found = cycles(&line, Condition::Above(level));
        let index = found.oddest().unwrap();
        found.list[index]
            .oddness
            .unwrap()
            .stands_out()
            .then_some(index)
    };
    for period in [1.0, 1.0007, 0.9931, 0.213] {
        assert_eq!(
            oddest(line(50, 200, |it| stroke(it / period))),
            None,
            "{period}"
        );
        assert_eq!(
            oddest(line(50, 200, |it| square(it / period + 0.001))),
            None,
            "{period}"
        );
    }
    let bump = |time: f64| {
        if (70.82..70.92).contains(&time) {
            15.0
        } else {
            0.0
        }
    };
    assert_eq!(oddest(line(100, 200, |it| stroke(it) + bump(it))), Some(70));
}

#[test]
fn the_latest_cycle_is_a_whole_one_unless_it_is_slow() {
    let plain = Calibration::default();
    let shown = |period: f64| {
        let line = line(100, 100, |time| stroke(time / period));
        let channel = Channel::new(&line, &plain);
        let trigger = tuned(&line, Condition::Above(50.0));
        let moment = Moment::Latest(9.8 * period);
        let envelope = Envelope::at(moment, &trigger, channel, &[channel], &Cancel::default());
        let envelope = envelope.unwrap();
        (
            (envelope.start / period).floor(),
            envelope.duration.is_some(),
        )
    };
    assert_eq!([shown(1.0), shown(5.0)], [(8.0, true), (9.0, false)]);
}

#[test]
fn a_comparison_keeps_the_signal_that_it_compares() {
    let signals = signals("");
    let home = "s".into();
    for (formula, compared, expected) in [
        ("x > 2 * 3", "x", Condition::Above(6.0)),
        (
            "-5 >= lowpass(x, 9)",
            "lowpass(x, 9)",
            Condition::AtMost(-5.0),
        ),
        ("x < y", "x - y", Condition::Below(0.0)),
        ("x > 1 and y > 1", "x > 1 and y > 1", Condition::NotZero),
        ("s == 'cut'", "s == 'cut'", Condition::NotZero),
    ] {
        let found = Condition::of_formula(formula, &signals, &home).unwrap();
        assert_eq!(found, (signals.compile(compared, &home).unwrap(), expected));
    }
}
