//! Why a line may not look as expected.

use mads_core::series::{Line, MAX_SENDERS};
use mads_core::store::Answer;
use mads_core::text::counted;

use crate::gui::kit::format;
use crate::gui::model::layout::{Timeline, Trace};
use crate::gui::model::plots::{Plotted, is_off_arrival};

pub fn warning(
    trace: &Trace,
    answer: &Answer<'_>,
    data: Option<&Line>,
    plotted: Plotted<'_>,
    timeline: &Timeline,
) -> Option<String> {
    let messages = |count: u64| counted(count as usize, "message");
    let notes = &answer.notes;
    if let Some(fault) = trace.fault() {
        Some(format!("It cannot be worked out: {fault}."))
    } else if plotted.sources.get(trace.lead_source()).is_none() {
        Some(format!("Its source, {}, is not open.", trace.lead_source()))
    } else if notes.trouble.is_some() {
        notes.trouble.clone()
    } else if let Some(data) =
        data.filter(|it| !timeline.is_of_stamps() && is_off_arrival(trace, it))
    {
        Some(format!(
            "Its times are {} from their arrival. Align them, or drag it to a plot of its own.",
            format::interval(data.pace().lead.abs())
        ))
    } else if let Some(input) = &notes.stale_input {
        Some(format!("Its input {input} has stopped coming."))
    } else if notes.crowded_out > 0 {
        Some(format!("Only the first {MAX_SENDERS} senders are drawn."))
    } else if notes.unstamped > 0 {
        Some(format!(
            "{} had no time there, so they are not drawn.",
            messages(notes.unstamped)
        ))
    } else if notes.unreadable > 0 {
        Some(format!("{} could not be read.", messages(notes.unreadable)))
    } else if notes.late > 0 {
        notes.shortfall()
    } else if let Some(unit) = notes.unit
        && notes.is_unit_guessed
    {
        Some(format!(
            "Its stamps are taken as {unit}, going by how fast they advance."
        ))
    } else {
        let dropped = data
            .map(|it| it.states().dropped())
            .filter(|count| *count > 0)?;
        Some(format!(
            "{} no longer held.",
            counted(dropped as usize, "older state")
        ))
    }
}
