//! A text field that changes the file at each key press.

use eframe::egui::{Id, Key, Label, RichText, TextStyle, Ui};

use crate::gui::kit::{icons, widgets};

/// While its text is not acceptable the file has the value from before the typing began, and not
/// the last one that was acceptable: `4,5` must never become 4.
pub struct Typed<'a> {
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
    before: String,
    is_refused: bool,
}

impl Typed<'_> {
    pub fn id(&self, section: &str) -> Id {
        Id::unique(("setting", section, &self.name))
    }

    /// The value in TOML if that is to change, or why the text is refused.
    pub fn ui(
        &self,
        ui: &mut Ui,
        section: &str,
        to_toml: impl Fn(&str) -> Result<String, String>,
    ) -> Result<Option<String>, String> {
        let id = self.id(section);
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        // A refused text stays on show until it is mended or given up, or the value changes.
        let goes_on = |typing: &Typing| {
            let is_given_up = ui.input(|input| input.key_pressed(Key::Escape));
            has_focus || (typing.is_refused && typing.before == self.current && !is_given_up)
        };
        let kept: Option<Typing> = ui.data(|data| data.get_temp(id));
        let mut typing = kept.filter(goes_on).unwrap_or_else(|| Typing {
            text: self.current.to_owned(),
            before: self.current.to_owned(),
            is_refused: false,
        });
        let field = widgets::text_edit(&mut typing.text, self.hint, self.width)
            .id(id)
            .font(TextStyle::Monospace)
            .password(self.is_masked);
        let field = ui.add(field).accessible_name(&self.name);
        let toml = (typing.text != self.current).then(|| to_toml(&typing.text));
        typing.is_refused = matches!(toml, Some(Err(_)));
        // The earlier value is restored. If it has the wrong type, its text is already TOML.
        let restored = (typing.is_refused && typing.before != self.current)
            .then(|| to_toml(&typing.before).unwrap_or_else(|_| typing.before.clone()));
        ui.data_mut(|data| data.insert_temp(id, typing));
        match restored.filter(|_| field.changed()) {
            Some(before) => Ok(Some(before)),
            None => Ok(toml.transpose()?.filter(|_| field.changed())),
        }
    }
}

/// Draws fields, and under them the reason if they refuse what is typed.
pub fn complain<T>(
    ui: &mut Ui,
    fields: impl FnOnce(&mut Ui) -> Result<Option<T>, String>,
) -> Option<T> {
    fields(ui).unwrap_or_else(|reason| {
        let text = RichText::new(format!("{} {reason}", icons::X_CIRCLE))
            .size(12.0)
            .color(ui.visuals().error_fg_color);
        ui.add(Label::new(text).wrap());
        None
    })
}
