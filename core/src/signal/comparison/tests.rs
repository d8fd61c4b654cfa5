use std::f64::consts::TAU;

use super::*;
use crate::series::{ALL_TIME, Calibration};

fn line(rate: u32, seconds: u32, value: impl Fn(f64) -> f64) -> Line {
    let times = (0..=rate * seconds).map(|n| f64::from(n) / f64::from(rate));
    times.map(|time| [time, value(time)]).collect()
}

/// It never repeats.
fn wander(time: f64) -> f64 {
    let hertz = [0.31, 0.73, 1.19, 2.87, 4.13];
    50.0 + hertz
        .map(|it| (TAU * it * time + it * it).sin())
        .iter()
        .sum::<f64>()
}

fn delay(line: &Line, reference: &Line) -> Option<Delay> {
    let plain = Calibration::default();
    let [line, reference] = [line, reference].map(|it| Channel::new(it, &plain));
    Correlation::of(line, reference, &ALL_TIME, &Cancel::default())?.delay
}

#[test]
fn a_delay_is_found_between_samples_at_other_rates_and_across_a_gap() {
    let reference = line(100, 20, wander);
    for (seconds, scale) in [(0.1234, 3.0), (-2.5, 1.0), (0.4, -1.0)] {
        let late = line(70, 20, |time| match time {
            8.0..11.0 => f64::NAN,
            _ => scale * wander(time - seconds),
        });
        let found = delay(&late, &reference).unwrap();
        assert!((found.seconds - seconds).abs() < 5e-4, "{found:?}");
        assert!(found.coefficient * f64::signum(scale) > 0.99 && found.rival.is_none());
    }
}

#[test]
fn a_single_slow_step_gives_its_whole_delay() {
    let step = |at: f64| line(20, 60, move |time| (time - at).tanh());
    assert!((delay(&step(33.0), &step(25.0)).unwrap().seconds - 8.0).abs() < 0.01);
}

#[test]
fn a_wave_gives_its_shortest_delay_and_names_the_next() {
    let wave = |late: f64| line(200, 10, move |time| (TAU * 2.0 * (time - late)).sin());
    let found = delay(&wave(0.6), &wave(0.0)).unwrap();
    assert!((found.seconds - 0.1).abs() < 1e-4 && (found.rival.unwrap() + 0.4).abs() < 1e-4);
}

#[test]
fn a_constant_has_no_delay() {
    assert_eq!(delay(&line(100, 5, |_| 0.1), &line(100, 5, wander)), None);
}

#[test]
fn a_difference_has_the_spikes_and_the_gaps_of_both_runs() {
    let plain = Calibration::default();
    let reference = line(1000, 10, |time| if time == 4.321 { 99.0 } else { time });
    let other = line(10, 120, |time| match time {
        106.0..107.0 => f64::NAN,
        _ => time - 98.0,
    });
    let other = Channel {
        shift: -100.0,
        ..Channel::new(&other, &plain)
    };
    let reference = Channel::new(&reference, &plain);
    let cancel = Cancel::default();
    let found = Difference::of(other, reference, &ALL_TIME, &cancel).unwrap();
    assert!(found.largest.time == 4.321 && (found.largest.value + 92.679).abs() < 1e-9);
    assert!(found.outline.len() <= 4004 && found.outline.iter().any(|it| it[1] < -92.0));
    let in_gap = found
        .outline
        .iter()
        .filter(|it| (6.0..6.9).contains(&it[0]));
    assert_eq!(in_gap.map(|it| it[1].is_nan()).min(), Some(true));

    let calm = Difference::of(other, reference, &(5.0..=99.0), &cancel).unwrap();
    assert!((calm.mean - 2.0).abs() < 1e-9 && (calm.rms - 2.0).abs() < 1e-9);
    assert!(Difference::of(other, reference, &(11.0..=15.0), &cancel).is_none());
}
