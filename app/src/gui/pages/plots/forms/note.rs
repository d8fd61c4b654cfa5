//! The form for a note.

use eframe::egui::{ScrollArea, Ui};
use mads_core::bag::Note;
use mads_core::text::excerpt;

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, NotesIntent};
use crate::gui::model::sources::OpenSource;
use crate::units;

pub fn note_ui(
    ui: &mut Ui,
    source: &OpenSource,
    time: f64,
    text: &mut String,
    intents: &mut Vec<Intent>,
) {
    ui.heading(format!(
        "A note at {}",
        units::local_time(time, "%H:%M:%S%.3f")
    ));
    let field = ui
        .add(
            widgets::text_edit(text, "such as: new tool", f32::INFINITY)
                .char_limit(Note::MAX_CHARS),
        )
        .accessible_name("Text of the note");
    let was_entered = widgets::entered(&field);
    if ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    let fate = if source.is_live() {
        "It is sent as a marker event, so that loggers and recordings keep it."
    } else {
        "It is stored in a file beside the recording."
    };
    widgets::hint(ui, fate);
    ScrollArea::vertical().max_height(160.0).show(ui, |ui| {
        for note in source.playback().into_iter().flat_map(|it| &it.notes) {
            let remove = |ui: &mut Ui| {
                widgets::icon_button(
                    ui,
                    icons::TRASH,
                    &format!("Remove the note {}", excerpt(&note.text, 40)),
                )
                .clicked()
            };
            if widgets::sides(ui, remove, |ui| {
                widgets::cell(
                    ui,
                    format!(
                        "{}  {}",
                        units::local_time(note.time, "%H:%M:%S"),
                        excerpt(&note.text, 200)
                    ),
                )
            })
            .0
            {
                intents.push(NotesIntent::Remove(source.id.clone(), note.clone()).into());
            }
        }
    });
    widgets::dialog_buttons(ui, |ui| {
        let is_typed = !text.trim().is_empty();
        if widgets::primary_button(ui, is_typed, "", "Add the note").clicked()
            || (is_typed && was_entered)
        {
            intents.push(
                NotesIntent::Add(source.id.clone(), Note::new(time, text.trim().to_owned())).into(),
            );
        }
    });
}
