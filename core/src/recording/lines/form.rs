//! Finds out what a file's lines are, and where their time is.

use super::{canonical, read_line};
use crate::recording::table::objects::{ObjectClock, times_in};
use crate::recording::text::Text;
use crate::recording::{FileRequest, RecordingError};
use crate::series::seconds_under_key;
use crate::{Value, wire};

pub(super) enum Form {
    /// `{"topic": …, "time": …, "payload": …}`
    Echoed,
    /// `{"_id": …, "timestamp": …, "message": …}`, as the logger's database exports it.
    Document,
    /// `{"TOPIC": PAYLOAD}`, as the logger wrote files up to MADS 2.5, with the first time.
    Logged(f64),
    /// A payload that has its time.
    Timed(Box<ObjectClock>),
    /// A payload with no time. Lines are numbered from 0.
    Numbered,
}

impl Form {
    /// It reads up to the first line that has a time. Damage is left for the reader to report.
    pub(super) fn of(request: &FileRequest<'_>) -> Result<Self, RecordingError> {
        let text = request.open().and_then(Text::new);
        let mut text = text.map_err(|cause| request.error(cause))?;
        let mut line = Vec::new();
        let mut lines = std::iter::from_fn(|| {
            while !request.cancel.is_cancelled() && read_line(&mut text, &mut line).ok()? > 0 {
                if !line.trim_ascii().is_empty() {
                    return canonical::relaxed(&line).or_else(|| wire::parse_json(&line).ok());
                }
            }
            None
        })
        .fuse();
        let mut is_first = true;
        let mut could_be_logged = true;
        while let Some(line) = lines.next() {
            let has = |keys: [&str; 3]| keys.iter().all(|key| line.get(key).is_some());
            if is_first && has(["topic", "time", "payload"]) {
                return Ok(Self::Echoed);
            } else if is_first && has(["_id", "timestamp", "message"]) {
                return Ok(Self::Document);
            }
            is_first = false;
            could_be_logged &= line.entries().len() == 1;
            if could_be_logged && let Some(time) = logged_time(&line) {
                return Ok(Self::Logged(time));
            }
            let times = times_in(&line);
            if !times.is_empty() {
                let all = std::iter::once(times).chain(lines.map(|it| times_in(&it)));
                let clock = ObjectClock::of(all, request)?;
                return Ok(clock.map_or(Self::Numbered, |it| Self::Timed(it.into())));
            }
        }
        Ok(Self::Numbered)
    }

    /// The time of the lines before the first that has one.
    pub(super) fn first_time(&self) -> Option<f64> {
        match self {
            Self::Logged(time) => Some(*time),
            Self::Timed(clock) => clock.first,
            _ => None,
        }
    }
}

fn logged_time(line: &Value) -> Option<f64> {
    let (_, payload) = line.entries().first()?;
    seconds_under_key(payload.get("timestamp")?, "timestamp", 0.0)
}
