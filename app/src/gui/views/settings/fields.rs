//! The field for one value, chosen by what the key is known to hold, or else by what it does hold.

use eframe::egui::{Button, ComboBox, Id, Label, RichText, TextStyle, Ui, vec2};
use mads_core::Value;
use mads_core::settings::{Endpoint, Key, KeyType, Settings, toml_string};

use crate::gui::action::{Action, Purpose};
use crate::gui::state::Edit;
use crate::gui::theme::palette;
use crate::gui::{format, icons, widgets};

/// One key of the file, which may be absent.
pub struct Setting<'a> {
    pub settings: &'a Settings,
    pub path: Vec<&'a str>,
    pub key: Option<&'a Key>,
}

impl Setting<'_> {
    pub fn value(&self) -> Option<&Value> {
        self.settings.get(&self.path)
    }

    /// The key within its section.
    pub fn name(&self) -> String {
        format::excerpt(&self.path[1..].join("."), 120)
    }

    pub fn owned_path(&self) -> Vec<String> {
        self.path.iter().map(|&step| step.to_owned()).collect()
    }

    pub fn field_ui(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let kind: Option<KeyType> = self.key.map(|key| key.kind);
        let is_list: bool = matches!(kind, Some(KeyType::Subscriptions | KeyType::Texts));
        let toml: Option<String> = match (self.value(), kind) {
            (None, _) if is_list => return self.chips_ui(ui, &[], actions),
            (Some(value), _) if is_list && let Some(items) = value.as_strings() => {
                return self.chips_ui(ui, &items, actions);
            }
            (Some(&Value::Bool(mut is_on)), None | Some(KeyType::Bool)) => {
                let word: &str = if is_on { "on" } else { "off" };
                ui.checkbox(&mut is_on, word)
                    .accessible_name(self.name())
                    .changed()
                    .then(|| is_on.to_string())
            }
            (Some(Value::Text(text)), Some(KeyType::Choice(choices))) => {
                self.choice_ui(ui, text, choices)
            }
            (None | Some(Value::Text(_)), Some(KeyType::Path)) => self.path_ui(ui, actions),
            (
                None | Some(Value::Text(_)),
                None | Some(KeyType::Text | KeyType::Secret | KeyType::Address | KeyType::Topic),
            ) => self.text_ui(ui),
            _ => self.toml_ui(ui),
        };
        actions.extend(toml.map(|toml| Action::Edit(Edit::Set(self.owned_path(), toml))));
    }

    fn quoted(&self, text: &str) -> String {
        toml_string(text, self.settings.source_of(&self.path))
    }

    fn text_ui(&self, ui: &mut Ui) -> Option<String> {
        let kind: Option<KeyType> = self.key.map(|key| key.kind);
        let text: Option<&str> = self.value().and_then(Value::as_str);
        // One line cannot hold it.
        if text.is_some_and(|text| text.contains(char::is_control)) {
            return self.toml_ui(ui);
        }
        let hint: &str = match (text, kind) {
            (None, Some(KeyType::Topic)) => self.path[0],
            (Some(_), Some(KeyType::Topic)) => "publishes nothing",
            (None, _) => self.key.map_or("", |key| key.default.trim_matches('"')),
            (Some(_), _) => "",
        };
        self.typed_ui(ui, text.unwrap_or_default(), hint, |typed| match kind {
            Some(KeyType::Address) => typed
                .parse::<Endpoint>()
                .map(|_| self.quoted(typed))
                .map_err(|error| error.to_string()),
            _ => Ok(self.quoted(typed)),
        })
    }

    fn path_ui(&self, ui: &mut Ui, actions: &mut Vec<Action>) -> Option<String> {
        let ((), toml) = widgets::sides(
            ui,
            |ui| {
                if widgets::icon_button(
                    ui,
                    icons::FOLDER_OPEN,
                    &format!("Browse for {}", self.name()),
                )
                .clicked()
                {
                    actions.push(Action::Browse(Purpose::Setting(self.owned_path())));
                }
            },
            |ui| self.text_ui(ui),
        );
        toml
    }

    /// The value as it is written in the file: for numbers, lists and whatever has the wrong type.
    fn toml_ui(&self, ui: &mut Ui) -> Option<String> {
        let Some(source) = self
            .settings
            .source_of(&self.path)
            .filter(|source| !source.contains('\n'))
        else {
            widgets::cell(
                ui,
                RichText::new("Several lines: edit it in the file text").weak(),
            );
            return None;
        };
        let (is_wanted, wanted): (fn(&Value) -> bool, &str) =
            match (self.key.map(|key| key.kind), self.value()) {
                (Some(KeyType::Integer), _) => (|value| value.as_i64().is_some(), "a whole number"),
                (Some(KeyType::Number), _) | (None, Some(Value::Integer(_) | Value::Float(_))) => (
                    |value| matches!(value, Value::Integer(_) | Value::Float(_)),
                    "a number, such as 5 or 2.5",
                ),
                _ => (|_| true, "a TOML value, such as [1, 2] or \"text\""),
            };
        self.typed_ui(ui, source, "", |typed| {
            let trial = Settings::parse("")
                .ok()
                .and_then(|empty| empty.set(&["value"], typed).ok());
            let fits: bool =
                trial.is_some_and(|trial| trial.get(&["value"]).is_some_and(is_wanted));
            if fits {
                Ok(typed.to_owned())
            } else {
                Err(format!("This must be {wanted}"))
            }
        })
    }

    /// A text field that changes the file at each key press, as long as `to_toml` accepts its text.
    /// What it refuses stays in the field, with the reason, until the focus leaves.
    fn typed_ui(
        &self,
        ui: &mut Ui,
        current: &str,
        hint: &str,
        to_toml: impl Fn(&str) -> Result<String, String>,
    ) -> Option<String> {
        let id = Id::unique(("setting", &self.path));
        let typing: Option<String> = ui
            .data(|data| data.get_temp(id))
            .filter(|_| ui.memory(|memory| memory.has_focus(id)));
        let mut text: String = typing.unwrap_or_else(|| current.to_owned());
        let is_secret: bool =
            self.key.is_some_and(|key| key.kind == KeyType::Secret) && text.contains('@');
        let is_masked: bool = is_secret && !ui.memory(|memory| memory.has_focus(id));
        let field = widgets::text_edit(&mut text, hint, f32::INFINITY)
            .id(id)
            .font(TextStyle::Monospace)
            .password(is_masked);
        let field = ui.add(field).accessible_name(self.name());
        let toml: Result<String, String> = to_toml(&text);
        if let Err(reason) = &toml
            && (text != current || !current.is_empty())
        {
            ui.add(
                Label::new(
                    RichText::new(format!("{} {reason}", icons::X_CIRCLE))
                        .small()
                        .color(ui.visuals().error_fg_color),
                )
                .wrap(),
            );
        }
        ui.data_mut(|data| data.insert_temp(id, text));
        toml.ok().filter(|_| field.changed())
    }

    fn choice_ui(&self, ui: &mut Ui, current: &str, choices: &[&str]) -> Option<String> {
        let mut chosen: &str = current;
        let menu = ComboBox::from_id_salt(&self.path)
            .selected_text(format::excerpt(current, 30))
            .show_ui(ui, |ui| {
                for &choice in choices {
                    ui.selectable_value(&mut chosen, choice, choice);
                }
            });
        menu.response.accessible_name(self.name());
        (chosen != current).then(|| self.quoted(chosen))
    }

    /// A list of strings, each of which a click removes.
    fn chips_ui(&self, ui: &mut Ui, items: &[&str], actions: &mut Vec<Action>) {
        let is_topics: bool = self
            .key
            .is_some_and(|key| key.kind == KeyType::Subscriptions);
        let colours = palette(ui.visuals());
        let mut push = |edit: Edit| actions.push(Action::Edit(edit));
        if !items.is_empty() {
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
                for (index, item) in items.iter().enumerate() {
                    let shown: String = if item.is_empty() && is_topics {
                        "everything".to_owned()
                    } else {
                        format::excerpt(item, 40)
                    };
                    let chip = Button::new(RichText::new(&shown).monospace())
                        .right_text(RichText::new(icons::X).small());
                    let chip = ui.add(chip.fill(colours.tint(colours.accent)).corner_radius(12));
                    if chip
                        .accessible_name(format!("Remove {shown} from {}", self.name()))
                        .on_hover_text("Click to remove")
                        .clicked()
                    {
                        push(Edit::RemoveItem(self.owned_path(), index));
                    }
                }
            });
        }
        let id = Id::unique(("new item", &self.path));
        let mut text: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        let hint: &str = if is_topics {
            "Add a topic, then Enter"
        } else {
            "Add an entry, then Enter"
        };
        let field = widgets::text_edit(&mut text, hint, f32::INFINITY)
            .id(id)
            .font(TextStyle::Monospace);
        let field = ui
            .add(field)
            .accessible_name(format!("Add to {}", self.name()));
        // Leaving the field counts too: a click on Save must not lose what was typed.
        if field.lost_focus() && !text.trim().is_empty() {
            push(Edit::PushItem(
                self.owned_path(),
                toml_string(std::mem::take(&mut text).trim(), None),
            ));
            if widgets::entered(&field) {
                field.request_focus();
            }
        }
        ui.data_mut(|data| data.insert_temp(id, text));
        if is_topics && items.is_empty() && ui.link("Subscribe to everything").clicked() {
            push(Edit::PushItem(self.owned_path(), "\"\"".to_owned()));
        }
    }
}
