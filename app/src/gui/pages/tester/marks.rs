//! A topic with the bytes that a subscription matches marked.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Response, Stroke, TextFormat, TextStyle, Ui};
use mads_core::text::printable;
use mads_core::topic::Subscription;

use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;

/// Takes at most that share of the width, and leaves the rest for what follows.
pub fn short_topic_ui(ui: &mut Ui, topic: &str, subscription: &Subscription, share: f32) {
    ui.scope(|ui| {
        ui.set_max_width(ui.available_width() * share);
        topic_ui(ui, topic, subscription);
    });
}

/// What is spelt out is underlined as well as coloured; what a wildcard took is slanted.
pub fn topic_ui(ui: &mut Ui, topic: &str, subscription: &Subscription) -> Response {
    let matched = subscription.matched(topic.as_bytes()).unwrap_or_default();
    let colours = palette(ui.visuals());
    let plain = TextFormat::simple(TextStyle::Monospace.resolve(ui.style()), colours.text);
    let literal = TextFormat {
        background: colours.pane.lerp_to_gamma(colours.accent, 0.3),
        underline: Stroke::new(1.5, colours.accent),
        ..plain.clone()
    };
    let wildcard = TextFormat {
        background: colours.pane.lerp_to_gamma(colours.warning, 0.25),
        italics: true,
        ..plain.clone()
    };
    let mut marks: Vec<_> = matched
        .literal
        .iter()
        .map(|range| (range, &literal))
        .chain(matched.wildcard.iter().map(|range| (range, &wildcard)))
        .collect();
    marks.sort_by_key(|(range, _)| range.start);

    let mut job = LayoutJob::default();
    let mut append = |part: Option<&str>, format: &TextFormat| {
        if let Some(part) = part.filter(|part| !part.is_empty()) {
            job.append(&printable(part), 0.0, format.clone());
        }
    };
    let mut done: usize = 0;
    for (range, format) in marks {
        append(topic.get(done..range.start), &plain);
        append(topic.get(range.clone()), format);
        done = range.end;
    }
    append(topic.get(done..), &plain);
    let spelt: Vec<&str> = matched
        .literal
        .iter()
        .filter_map(|range| topic.get(range.clone()))
        .collect();
    widgets::spoken_as(
        widgets::cell(ui, job),
        format!("{topic}, matched at \"{}\"", spelt.join("\", \"")),
    )
}
