//! The list of the times at which a condition begins to hold.

use eframe::egui::{Button, ScrollArea, Ui};
use mads_core::signal::name_with_sender;
use mads_core::text::{count, counted};

use crate::gui::kit::widgets;
use crate::gui::model::intent::{Intent, PlotsIntent};
use crate::gui::model::plots::Onsets;
use crate::units;

pub fn onsets_ui(ui: &mut Ui, onsets: &Onsets, intents: &mut Vec<Intent>) {
    let total = counted(onsets.listed.len(), "hit");
    let more = if onsets.has_more { " or more" } else { "" };
    let label = match onsets.shown {
        Some(place) => format!("{} of {total}{more}", count(place as u64 + 1)),
        None => format!("{total}{more}"),
    };
    let button = ui
        .button(label)
        .on_hover_text("Lists each time that the condition begins to hold");
    widgets::form_popup(&button).show(|ui| {
        ui.set_width(260.0);
        let area = ScrollArea::vertical().max_height(240.0);
        area.show_rows(
            ui,
            widgets::ROW_HEIGHT,
            onsets.listed.len(),
            |ui, places| {
                for place in places {
                    let (sender, point) = &onsets.listed[place];
                    let time = name_with_sender(&units::moment(point.time), sender);
                    let number = count(place as u64 + 1);
                    let row = Button::selectable(
                        onsets.shown == Some(place),
                        format!("{number}.  {time}"),
                    );
                    let row =
                        ui.add_sized([ui.available_width(), widgets::ROW_HEIGHT], row.truncate());
                    if row.accessible_name(format!("Go to hit {number}")).clicked() {
                        intents.push(PlotsIntent::GoToOnset(place).into());
                    }
                }
            },
        );
    });
}
