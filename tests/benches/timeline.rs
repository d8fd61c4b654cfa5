//! How long the window takes to show a day of one topic at 10 Hz, from a journal elsewhere that has
//! a hundred times as much other traffic. A number scales the day. It needs 5 GB in the temporary
//! folder.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod sensor;
#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../window/user.rs"]
mod user;

use std::time::Instant;

use mads_core::journal;
use mads_core::wire::Message;
use support::Site;
use user::User;

const ROUNDS: usize = 3;

fn main() {
    let scale = std::env::args().find_map(|it| it.parse().ok());
    let count = (864_000.0 * scale.unwrap_or(1.0)) as usize;
    let mut site = Site::new("journal_mib = 65536\n");
    site.open_to_editors();
    let state = site.folder.path().join("state");
    let payloads = sensor::payloads();
    let mut number = 0;
    let messages = sensor::among_others(&payloads, count).map(|message| {
        if message.topic() != b"oven" {
            return message;
        }
        number += 1;
        reading(number, message.received_at())
    });
    journal::import(&state.join("journal"), messages).unwrap();
    let _broker = site.start_program(&["--state", state.to_str().unwrap()]);

    let mut seconds = Vec::from_iter((0..ROUNDS).map(|_| seconds_to_show(&site)));
    seconds.sort_by(f64::total_cmp);
    println!(
        "{count} points among {} messages are on screen in {:.2} s (rounds: {seconds:.2?})",
        101 * count,
        seconds[ROUNDS / 2]
    );
}

/// As an agent stamps it, which is how the window then times it. The first is the lowest, so the
/// statistics tell when that is on screen.
fn reading(number: u64, time: f64) -> Message {
    let mut random = fastrand::Rng::with_seed(number);
    let [c, x, y, z] = [(); 4].map(|()| 10.0 + 80.0 * random.f64());
    let c = if number == 1 { -1.0 } else { c };
    let stamp = jiff::Timestamp::from_millisecond((time * 1e3) as i64).unwrap();
    let json = format!(
        r#"{{"c":{c:.3},"accel":[{x:.4},{y:.4},{z:.4}],"n":{number},"timestamp":{{"$date":"{stamp:.3}"}},"hostname":"raspberrypi-lab-2"}}"#
    );
    Message::new(time, &["oven", &json])
}

/// In a new window, from the click on the span to the frame that has every point.
fn seconds_to_show(site: &Site) -> f64 {
    let preferences = tempfile::tempdir().unwrap();
    let mut user = User::start(&["--attach", &site.uri()], Some(preferences.path()));
    user.signs_in().goes_to("Plots").clicks("Topic oven");
    user.clicks_first("Plot /c: ").clicks("Statistics");
    user.sees("Time plot").sees_no("Reading the journal");
    // Writing the journal takes minutes, so its day is not the last 24 hours.
    user.clicks("Time span").sees("All");
    let start = Instant::now();
    user.clicks("All").waits("the whole day", |user| {
        let has_first =
            user.can_see("Min of oven:/c is ≈-1") || user.can_see("Min of oven:/c is -1");
        has_first && !user.can_see("Reading the journal")
    });
    start.elapsed().as_secs_f64()
}
