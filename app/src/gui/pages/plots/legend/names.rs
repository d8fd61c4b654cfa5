//! The names of lines, cut to the room that there is.

use mads_core::text::{excerpt, printable};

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

/// A source in brackets gives way first.
pub fn shortened(name: &str, chars: usize) -> String {
    let Some((own, mut source)) = name.strip_suffix(')').and_then(|it| it.split_once(" (")) else {
        return tail(name, chars);
    };
    let for_source = chars.saturating_sub(own.chars().count() + 3).max(chars / 2);
    if source.chars().count() > for_source {
        let stem = |extension| source.strip_suffix(extension)?.strip_suffix('.');
        source = mads_core::recording::Location::extensions()
            .find_map(stem)
            .unwrap_or(source);
    }
    let for_own = chars.saturating_sub(for_source.min(source.chars().count()) + 3);
    format!(
        "{} ({})",
        tail(own, for_own.max(4)),
        tail(source, for_source)
    )
}

/// The end of a name tells most.
fn tail(name: &str, chars: usize) -> String {
    let start = name
        .char_indices()
        .rev()
        .nth(chars)
        .map(|(at, c)| at + c.len_utf8());
    printable(&start.map_or(name.to_owned(), |start| format!("…{}", &name[start..])))
}
