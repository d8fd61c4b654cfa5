//! A text field that changes the file at each key press.

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Id, Key, Label, Modifiers, Response, RichText, TextEdit, TextStyle, Ui};
use mads_core::Value;
use mads_core::settings::Edit;

use super::fields::Setting;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Refusal, Rejected, SettingsIntent};

/// While its text is not acceptable the file has the value from before the typing began, and not
/// the last one that was acceptable: `4 5` must never become 4.
pub struct Typed<'a> {
    pub setting: &'a Setting<'a>,
    /// Its name for screen readers, unique within the section.
    pub name: String,
    pub current: &'a str,
    pub hint: &'a str,
    pub width: f32,
    pub is_masked: bool,
}

#[derive(Clone)]
struct Typing {
    text: String,
    /// The value in TOML when the typing began, if there was one.
    before: Option<String>,
    was_float: bool,
}

impl Typed<'_> {
    pub fn id(&self) -> Id {
        Id::unique(("setting", self.setting.path[0], &self.name))
    }

    /// `to_toml` is given the text, and whether that replaces a float.
    pub fn ui(
        &self,
        ui: &mut Ui,
        intents: &mut Vec<Intent>,
        to_toml: impl Fn(&str, bool) -> Result<String, Refusal>,
    ) {
        let id = self.id();
        let setting = self.setting;
        if was_just_added(ui, &setting.path) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let source = setting.settings.source_of(&setting.path);
        let rejected = setting
            .inputs
            .rejected
            .iter()
            .find(|it| it.path == setting.path && it.field == self.name);
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        let is_undoing = has_focus && take_undo_keys(ui, intents);
        let kept: Option<Typing> = ui.data(|data| data.get_temp(id));
        let is_going_on = has_focus && ui.memory(|memory| memory.had_focus_last_frame(id));
        let kept = if is_going_on { kept } else { None };
        let mut typing = kept.unwrap_or_else(|| Typing {
            text: rejected.map_or(self.current, |it| &it.text).to_owned(),
            before: source.map(str::to_owned),
            was_float: matches!(setting.value(), Some(Value::Float(_))),
        });
        let field = widgets::text_edit(&mut typing.text, self.hint, self.width)
            .id(id)
            .font(TextStyle::Monospace)
            .password(self.is_masked);
        let field = ui.add(field).accessible_name(&self.name);
        if field.gained_focus() && !field.is_pointer_button_down_on() && !field.clicked() {
            select_all(&field, &typing.text);
        }
        let path = setting.owned_path();
        match field
            .changed()
            .then(|| to_toml(&typing.text, typing.was_float))
        {
            Some(Ok(toml)) => {
                intents.extend(rejected.map(|it| SettingsIntent::DropRejected(it.clone()).into()));
                intents.push(Edit::Set(path, toml).into());
            }
            Some(Err(refusal)) => {
                intents.extend((typing.before.as_deref() != source).then(|| {
                    match typing.before.clone() {
                        Some(toml) => Edit::Set(path.clone(), toml).into(),
                        None => Edit::Unset(path.clone()).into(),
                    }
                }));
                intents.push(
                    SettingsIntent::Reject(Rejected {
                        path,
                        field: self.name.clone(),
                        text: typing.text.clone(),
                        refusal,
                    })
                    .into(),
                );
            }
            None if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Escape)) => {
                intents.extend(rejected.map(|it| SettingsIntent::DropRejected(it.clone()).into()));
            }
            None => {}
        }
        ui.data_mut(|data| {
            if is_undoing {
                data.remove::<Typing>(id);
            } else {
                data.insert_temp(id, typing);
            }
        });
    }
}

/// What is typed next then replaces the field's text.
pub fn select_all(field: &Response, text: &str) {
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    let all = CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()));
    state.cursor.set_char_range(Some(all));
    state.store(&field.ctx, field.id);
}

/// An item that an edit is about to add.
#[derive(Clone)]
struct Added {
    path: Vec<String>,
    frame: u64,
}

/// The first field at or under that path takes the focus in the next frame.
pub fn focus_when_added(ui: &Ui, path: Vec<String>) {
    let frame = ui.ctx().cumulative_frame_nr() + 1;
    ui.data_mut(|data| data.insert_temp(added_id(), Added { path, frame }));
}

fn was_just_added(ui: &Ui, path: &[&str]) -> bool {
    let added: Option<Added> = ui.data(|data| data.get_temp(added_id()));
    let frame = ui.ctx().cumulative_frame_nr();
    let is_it = added.is_some_and(|it| {
        it.frame == frame
            && path
                .get(..it.path.len())
                .is_some_and(|start| start == it.path)
    });
    if is_it {
        ui.data_mut(|data| data.remove::<Added>(added_id()));
    }
    is_it
}

fn added_id() -> Id {
    Id::unique("added item")
}

/// Why an entry is not in the file, under its field.
pub fn rejected_ui(ui: &mut Ui, rejected: &Rejected, intents: &mut Vec<Intent>) {
    let text = RichText::new(format!("{} {}", icons::X_CIRCLE, rejected.refusal.reason));
    ui.add(Label::new(text.size(12.0).color(ui.visuals().error_fg_color)).wrap());
    ui.horizontal_wrapped(|ui| {
        for (label, toml) in &rejected.refusal.readings {
            if ui.button(label).clicked() {
                intents.push(SettingsIntent::DropRejected(rejected.clone()).into());
                intents.push(Edit::Set(rejected.path.clone(), toml.clone()).into());
            }
        }
        if ui.button("Keep the old value").clicked() {
            intents.push(SettingsIntent::DropRejected(rejected.clone()).into());
        }
    });
}

/// A field has an undo history of its own, which knows nothing of the file's. Returns whether any
/// of these keys was pressed.
pub fn take_undo_keys(ui: &Ui, intents: &mut Vec<Intent>) -> bool {
    let keys = [
        (Modifiers::COMMAND | Modifiers::SHIFT, Key::Z, Edit::Redo),
        (Modifiers::COMMAND, Key::Y, Edit::Redo),
        (Modifiers::COMMAND, Key::Z, Edit::Undo),
    ];
    let before = intents.len();
    let pressed = keys
        .into_iter()
        .filter(|&(held, key, _)| ui.input_mut(|input| input.consume_key(held, key)));
    intents.extend(pressed.map(|(.., edit)| edit.into()));
    intents.len() > before
}
