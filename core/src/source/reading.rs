//! Feeds an inlet with the messages of a recording that a request asks for.

use super::Request;
use crate::recording::{Location, Part, RecordingError};
use crate::stream::{Inlet, Link, LinkCell};
use crate::{Elapsed, Progress};

pub(super) fn read(
    location: &Location,
    request: &Request,
    inlet: &Inlet,
    link: &LinkCell,
    progress: &Progress,
) -> Result<(), RecordingError> {
    let mut part = Part {
        span: request.span,
        topics: request.topics.clone(),
        fields: request.fields.clone(),
        shortcut: request.shortcut.clone(),
    };
    let watch = part.watch();
    let mut cut = Cut::of(request);
    if cut.is_some() {
        // Its seconds count from the first message of any topic.
        part.topics.clear();
    }
    if cut.is_some() || request.predicate.is_some() {
        part.fields.clear();
    }
    let mut reader = location.open().read(&part, &progress.cancel)?;
    link.set(Link::UP);
    let mut is_empty = true;
    let is_counted = request.from.or(request.to).is_some();
    let mut watches_steps = is_counted;
    // Rows past the span may go back into it, and only reading them shows that.
    let reads_on = is_counted && location.has_rows();
    loop {
        let is_over = cut.as_ref().is_some_and(Cut::is_over);
        if is_over && !(reads_on && watches_steps) {
            break;
        }
        if !progress.goes_on(reader.progress()) {
            return Ok(());
        }
        let batch = reader.next_batch();
        for warning in reader.take_warnings() {
            link.warn(warning);
        }
        if is_over && batch.is_err() {
            break;
        }
        let Some(mut messages) = batch? else {
            break;
        };
        progress.goes_on(reader.progress());
        messages.retain(|message| {
            let time = message.received_at();
            let is_within =
                part.span.contains(time) && cut.as_mut().is_none_or(|it| it.takes(time));
            is_empty &= !is_within;
            is_within && watch.takes(message.topic())
        });
        if watches_steps && let Some(step) = cut.as_ref().and_then(|it| it.first_step_back) {
            watches_steps = false;
            link.warn(step.warning(location));
        }
        if !inlet.pass_on(messages, &progress.cancel) {
            return Ok(());
        }
    }
    let is_narrowed = !part.span.is_whole() || is_counted;
    if is_empty && is_narrowed && part.shortcut.is_none() {
        let which = if part.topics.is_empty() {
            ""
        } else {
            " of those topics"
        };
        link.warn(format!(
            "{location} has no message{which} in that span of time."
        ));
    }
    Ok(())
}

/// Chooses messages by the seconds since the first.
struct Cut {
    from: f64,
    /// The first that is past it.
    to: f64,
    elapsed: Elapsed,
    latest: f64,
    first_step_back: Option<StepBack>,
}

/// In seconds.
#[derive(Clone, Copy)]
struct StepBack {
    after: f64,
    length: f64,
}

impl StepBack {
    fn warning(self, location: &Location) -> String {
        let [after, length] = [self.after, self.length].map(|it| (it * 1e3).round() / 1e3);
        format!(
            "The time in {location} steps back by {length} s after {after} s. --from and --to take that for a clock that was set, and count on. To choose by the times themselves, use --since and --until."
        )
    }
}

impl Cut {
    fn of(request: &Request) -> Option<Self> {
        request.from.or(request.to).or(request.seconds)?;
        let last = request.seconds.map(|it| request.from.unwrap_or(0.0) + it);
        let ends = request.to.into_iter().chain(last.map(f64::next_up));
        Some(Self {
            from: request
                .from
                .filter(|it| *it > 0.0)
                .unwrap_or(f64::NEG_INFINITY),
            to: ends.fold(f64::INFINITY, f64::min),
            elapsed: Elapsed::default(),
            latest: f64::NEG_INFINITY,
            first_step_back: None,
        })
    }

    fn takes(&mut self, time: f64) -> bool {
        self.elapsed.advance(time);
        self.latest = self.latest.max(time);
        if self.latest - time >= Elapsed::MAX_DISORDER {
            self.first_step_back.get_or_insert(StepBack {
                after: self.elapsed.seconds(),
                length: self.latest - time,
            });
        }
        // A recording has its times to the microsecond.
        let seconds = (self.elapsed.of_last() * 1e6).round() / 1e6;
        (self.from..self.to).contains(&seconds)
    }

    fn is_over(&self) -> bool {
        self.elapsed.seconds() >= self.to + Elapsed::MAX_DISORDER
    }
}
