//! What a line is called in a table.

use mads_core::text::excerpt;

use crate::gui::model::layout::Trace;
use crate::gui::model::plots::Plotted;
use crate::gui::pages::plots::scene::PlotLine;

/// With its run, where there are several.
pub fn full_label(plotted: Plotted<'_>, trace: &Trace, line: &PlotLine<'_>) -> String {
    match (&line.label, plotted.run_of(trace)) {
        (Some(label), Some(run)) if plotted.sources.runs().nth(1).is_some() => {
            format!("{label} ({})", excerpt(run.name(), 24))
        }
        (label, _) => label.as_ref().unwrap_or(&line.name).clone(),
    }
}
