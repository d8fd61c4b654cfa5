//! Panning, zooming and moving the cursors without the pointer.

use crate::gui::model::intent::PaneCommand;
use crate::gui::model::layout::{TimeView, Timeline};

pub fn show_whole(timeline: &Timeline, time: &mut TimeView) {
    time.set_whole(timeline, true);
    if matches!(timeline, Timeline::Recording(_)) {
        time.freeze(timeline, f64::MAX);
    }
}

/// `end` is where the timeline's span ends now.
pub fn follow_command(command: PaneCommand, timeline: &Timeline, end: f64, time: &mut TimeView) {
    let span = time.seconds(timeline);
    match command {
        PaneCommand::Zoom(factor) => {
            time.set_seconds(timeline, span * factor);
            if time.frozen_at(timeline).is_some() {
                time.freeze(timeline, end + (time.seconds(timeline) - span) / 2.0);
            }
        }
        PaneCommand::Pan(share)
            if *timeline == Timeline::Live && end + share * span >= mads_core::now() =>
        {
            time.follow()
        }
        PaneCommand::Pan(share) => time.freeze(timeline, end + share * span),
        PaneCommand::MoveCursor(index, share) => {
            if let Some((_, cursors)) = &mut time.cursors {
                cursors[index] += share * span;
            }
        }
        _ => {}
    }
}
