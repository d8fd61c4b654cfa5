//! The line above the tree that says what is not in it.

use eframe::egui::{RichText, Ui};
use mads_core::text::{self, counted};

use crate::gui::kit::icons;
use crate::gui::kit::theme::Tone;
use crate::gui::model::intent::{Intent, Pane, ShellIntent};
use crate::gui::model::sources::Sources;
use crate::units;

pub fn remarks_ui(ui: &mut Ui, sources: &Sources, intents: &mut Vec<Intent>) {
    let history = &sources.history;
    let live = || {
        sources
            .iter()
            .filter(|open| open.is_live())
            .filter_map(|open| history.source(&open.id))
    };
    let skipped: u64 = live().map(|source| source.skipped()).sum();
    let whole_since = live()
        .filter_map(|source| source.whole_since())
        .reduce(f64::max);
    let forgotten: u64 = live().map(|source| source.forgotten_topics()).sum();
    let remarks = [
        (skipped > 0).then(|| format!("{} {} skipped", icons::WARNING, text::count(skipped))),
        sources
            .iter()
            .any(|it| !it.watched.is_empty())
            .then(|| format!("{} Narrowed", icons::FUNNEL)),
        whole_since.map(|since| format!("History: {}", units::duration(sources.now - since))),
        sources.iter().find_map(|it| it.playback()?.part_remark()),
        (forgotten > 0)
            .then(|| format!("{} forgotten", counted(forgotten as usize, "silent topic"))),
    ];
    let text = Vec::from_iter(remarks.into_iter().flatten()).join("  ·  ");
    let colour = if skipped > 0 {
        Tone::Warning
    } else {
        Tone::Info
    }
    .colour(ui.visuals());
    if !text.is_empty()
        && ui
            .link(RichText::new(text).small().color(colour))
            .on_hover_text("More in the source's details")
            .clicked()
    {
        intents.push(ShellIntent::Show(Pane::Sources).into());
    }
}
