//! Seeded days of a bad network.

use fastrand::Rng;

use crate::signal::Signals;
use crate::wire::Message;

pub(crate) const START: f64 = 1_800_000_000.0;

/// `a` and `b` have the time of day, `m` and `n` a board's uptime, `r` only its arrivals, and `w`
/// batches with a rate. `s` has senders, and `door` sends only changes.
pub(crate) const SIGNALS: &str = "[signals]
a = { field = 'a:/x', time = '/t' }
b = { field = 'b:/x', time = '/t' }
m = { field = 'm:/x', time = '/millis' }
n = { field = 'n:/x', time = '/millis', align = true }
r = 'r:/x'
w = { field = 'w:/x/*', rate = 80 }
s = { field = 's:/x', split = ['/id'] }
door = 'door:/x'
";

pub(crate) fn signals(rest: &str) -> Signals {
    Signals::parse(&format!("{SIGNALS}{rest}")).unwrap()
}

/// A sample's true time since the start, and its value, where NaN is null.
pub(super) type Sample = (f64, f64);

/// A steady sensor that changes its rate, sends nulls and falls silent. No sample is exactly 2 s
/// after another, where rounding would decide.
pub(super) fn sensor(random: &mut Rng, seconds: f64, phase: f64) -> Vec<Sample> {
    let mut samples = Vec::new();
    let mut time = phase;
    let mut level: f64 = 0.0;
    while time < seconds {
        let step = [0.0625, 0.125, 0.1875][random.usize(..3)];
        let end = (time + f64::from(random.u8(14..30))).min(seconds);
        while time < end {
            level = (level + f64::from(random.i8(-2..=2))).clamp(-9.0, 9.0);
            samples.push((time, if random.u8(..) < 2 { f64::NAN } else { level }));
            time += step;
        }
        time += [0.0, 0.0, 5.0, 9.0][random.usize(..4)];
    }
    samples
}

/// In order, with stalls of up to 1.5 s that end in a burst.
fn arrivals(random: &mut Rng, samples: &[Sample]) -> Vec<f64> {
    let mut stalled_until: f64 = 0.0;
    let arrival = |&(time, _): &Sample| {
        if random.u8(..) < 3 {
            stalled_until = stalled_until.max(time + 1.5 * random.f64());
        }
        stalled_until = (stalled_until + 1e-5).max(time + 0.002 * random.f64());
        stalled_until
    };
    samples.iter().map(arrival).collect()
}

fn message(at: f64, topic: &str, entries: &str, value: f64) -> Message {
    let payload = format!(r#"{{{entries}"x":{}}}"#, crate::Value::from(value));
    Message::new(START + at, &[topic, &payload])
}

pub(super) fn stamped(random: &mut Rng, topic: &str, samples: &[Sample]) -> Vec<Message> {
    let timed = arrivals(random, samples).into_iter().zip(samples);
    let stamp = |time: f64| format!(r#""t":{},"#, START + time);
    timed
        .map(|(at, &(time, value))| message(at, topic, &stamp(time), value))
        .collect()
}

pub(super) fn by_arrival(mut messages: Vec<Message>) -> Vec<Message> {
    messages.sort_by(|a, b| a.received_at().total_cmp(&b.received_at()));
    messages
}

/// Every kind of input, with restarts, late and lost messages, wild stamps, and a setting of this
/// computer's clock.
pub(crate) fn bad_day(seed: u64) -> Vec<Message> {
    const SECONDS: f64 = 90.0;
    let random = &mut Rng::with_seed(seed);
    let mut all = Vec::new();
    let restart = 20.0 + 50.0 * random.f64();
    for topic in ["a", "b", "m", "n", "r", "s", "s2"] {
        let phase = random.f64();
        let samples = sensor(random, SECONDS, phase);
        for (at, (time, value)) in arrivals(random, &samples).into_iter().zip(samples) {
            let uptime = if time < restart {
                time + 500.0
            } else {
                time - restart
            };
            let wild = if random.u16(..400) == 0 { 7000.0 } else { 0.0 };
            let delay = if random.u16(..300) == 0 {
                4.0 * random.f64()
            } else {
                0.0
            };
            let entries = format!(
                r#""t":{},"millis":{},"id":"{topic}","#,
                START + time + wild,
                (uptime * 1000.0).round()
            );
            if random.u8(..100) > 0 {
                all.push(message(at + delay, &topic[..1], &entries, value));
            }
        }
    }
    for batch in 1..(2.0 * SECONDS) as u32 {
        let values = Vec::from_iter((0..40).map(|_| random.i8(-9..=9)));
        let at = f64::from(batch) / 2.0 + 0.05 * random.f64();
        if random.u8(..40) > 0 {
            all.push(Message::new(
                START + at,
                &["w", &format!(r#"{{"x":{values:?}}}"#)],
            ));
        }
    }
    all.extend((0..6).map(|n| message(SECONDS * random.f64(), "door", "", f64::from(n % 2))));
    let set_back_at = START + 2.0 * SECONDS * random.f64();
    let set_back = |it: Message| {
        let at = it.received_at();
        let frames = Vec::from_iter(it.frames());
        Message::new(if at > set_back_at { at - 3600.0 } else { at }, &frames)
    };
    by_arrival(all).into_iter().map(set_back).collect()
}

/// The same messages in batches of any size.
pub(crate) fn batches(seed: u64, mut messages: &[Message]) -> Vec<&[Message]> {
    let mut random = Rng::with_seed(seed);
    let mut batches = Vec::new();
    while !messages.is_empty() {
        let most = [1, 3, 40, 900][random.usize(..4)];
        let count = random.usize(1..=most).min(messages.len());
        batches.extend(messages.split_off(..count));
    }
    batches
}
