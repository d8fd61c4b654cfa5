//! The words for when an alarm was raised, and for how long.

use mads_core::alarm::{BlindSpan, Episode};

use crate::gui::kit::format;
use crate::units;

pub fn moment(episode: &Episode, now: f64) -> String {
    time_of_day(*episode.arrivals(now).start(), now)
}

pub fn time_of_day(start: f64, now: f64) -> String {
    let is_today = units::local_time(start, "%F") == units::local_time(now, "%F");
    units::local_time(
        start,
        if is_today {
            "%H:%M:%S"
        } else {
            "%b %-d %H:%M:%S"
        },
    )
}

pub fn length(episode: &Episode) -> String {
    let times = if episode.raisings > 1 {
        format!(", {} times", episode.raisings)
    } else {
        String::new()
    };
    match episode.cleared_at {
        None => format!("still raised{times}"),
        Some(_) if episode.is_cut_short => format!("until the watch ended{times}"),
        Some(end) => format!("for {}{times}", format::interval(end - episode.raised_at)),
    }
}

/// Such as `hot, blind for 3 min: oil has stopped coming`.
pub fn blindness(span: &BlindSpan) -> String {
    let length = match span.to {
        Some(to) => format!("blind for {}", format::interval(to - span.from)),
        None => "still blind".to_owned(),
    };
    let alarm = span.alarm.as_deref().unwrap_or("All alarms");
    format!("{alarm}, {length}: {}", span.cause)
}
