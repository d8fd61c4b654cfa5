//! Steps and slides through a topic's messages.

use std::ops::Range;

use eframe::egui::{Button, Slider, Ui};
use mads_core::store::Which;
use mads_core::text::counted;

use super::Shown;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, MessageIntent, Selected};

/// The slider covers the messages that are held, and the steps go on into a journal.
pub fn history_ui(ui: &mut Ui, shown: Shown<'_>, held: &Range<u64>, intents: &mut Vec<Intent>) {
    let selected = shown.selected;
    let number = selected.held.unwrap_or(shown.inspected.number);
    let is_kept = selected.held.is_some() || selected.found.is_some();
    let mut wanted = None;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let [before, after] = neighbours(shown, number, held);
        for (which, icon, name) in [
            (before, icons::CARET_LEFT, "The message before"),
            (after, icons::CARET_RIGHT, "The message after"),
        ] {
            if widgets::icon_button_if(ui, which.is_some(), icon, name).clicked() {
                wanted = which;
            }
        }
        widgets::right_aligned(ui, |ui| {
            let hold = ui.add(Button::selectable(is_kept, "Hold"));
            let help = "Keep this message on show while newer ones arrive";
            if hold.on_hover_text(help).clicked() {
                wanted = Some(if is_kept {
                    Which::Latest
                } else {
                    Which::Number(number)
                });
            }
            ui.add_space(4.0);
            let source = shown.sources.get(&selected.source);
            let is_live = source.is_some_and(|it| it.is_live());
            let place = if shown.inspected.excerpt.is_some() {
                0
            } else if is_live && !is_kept && selected.moment.is_none() {
                u64::MAX
            } else {
                number
            };
            wanted = slider_ui(ui, place, held).map(Which::Number).or(wanted);
        });
    });
    let (held, found) = match wanted {
        None => return,
        Some(Which::Latest) => (None, None),
        Some(Which::Number(number)) => (Some(number), None),
        Some(which) => (None, Some(which)),
    };
    let selected = Selected {
        held,
        found,
        ..selected.clone()
    };
    intents.push(MessageIntent::Select(selected).into());
}

/// The messages before and after the one with that number, where there are any.
fn neighbours(shown: Shown<'_>, number: u64, held: &Range<u64>) -> [Option<Which>; 2] {
    let excerpt = shown.inspected.excerpt.as_ref();
    let numbers = excerpt.unwrap_or(held);
    let time = shown.inspected.message.received_at();
    let journal = shown.sources.history.journal(&shown.selected.source);
    let reaches_before =
        |time| journal.is_some_and(|it| it.reaches_before(&shown.selected.topic, time));
    let before = if number > numbers.start {
        Some(Which::Number(number - 1))
    } else {
        reaches_before(time).then_some(Which::At(time.next_down()))
    };
    let after = if number.saturating_add(1) < numbers.end {
        Some(Which::Number((number + 1).max(numbers.start)))
    } else {
        let source = shown.sources.history.source(&shown.selected.source);
        let topic = source.and_then(|it| it.topic(&shown.selected.topic));
        let has_later = topic.is_some_and(|it| it.last_at() > time + 1e-3);
        (excerpt.is_some() && has_later).then_some(Which::After(time))
    };
    [before, after]
}

/// Gives the number that the user has slid to.
fn slider_ui(ui: &mut Ui, number: u64, held: &Range<u64>) -> Option<u64> {
    ui.spacing_mut().slider_width = (ui.available_width() - 4.0).max(20.0);
    let last = held.end.saturating_sub(1);
    let first = held.start.min(last);
    let mut place = number.clamp(first, last);
    let slider = Slider::new(&mut place, first..=last)
        .show_value(false)
        .smart_aim(false);
    let count = counted((held.end - held.start) as usize, "message");
    let slider = widgets::slider(ui, slider).accessible_name("Message history");
    slider
        .on_hover_text(format!("{count} held"))
        .changed()
        .then_some(place)
}
