//! The field for one value, chosen by what the key is known to hold, or else by what it does hold.

use eframe::egui::{ComboBox, Id, RichText, Ui};
use mads_core::Value;
use mads_core::settings::{Edit, Endpoint, Key, KeyType, Settings, TypedNumber, toml_string};
use mads_core::text::{counted, excerpt};

use super::super::inputs::Inputs;
use super::typed::Typed;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{FileIntent, Intent, Purpose, Refusal};

/// The most items of a list, or keys of a table, that get a field each.
pub(super) const MAX_ITEMS: usize = 64;

/// One key of the file, which may be absent.
pub struct Setting<'a> {
    pub(super) inputs: Inputs<'a>,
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
        excerpt(&self.path[1..].join("."), 120)
    }

    pub fn owned_path(&self) -> Vec<String> {
        self.path.iter().map(|&step| step.to_owned()).collect()
    }

    pub fn child<'a>(&'a self, step: &'a str) -> Setting<'a> {
        Setting {
            path: [self.path.as_slice(), &[step]].concat(),
            key: None,
            ..*self
        }
    }

    /// The keys or indices inside it that get rows of their own.
    pub fn nested(&self) -> Vec<String> {
        match self.value() {
            Some(Value::Object(entries)) => entries
                .iter()
                .take(MAX_ITEMS)
                .map(|(key, _)| key.clone())
                .collect(),
            Some(list @ Value::Array(items))
                if list.as_strings().is_none() && !items.iter().all(is_number) =>
            {
                (0..items.len().min(MAX_ITEMS))
                    .map(|index| index.to_string())
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn field_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        use KeyType::{Address, Bool, Choice, Path, Secret, Subscriptions, Text, Texts, Topic};
        match (self.value(), self.key.map(|key| key.kind)) {
            (None, Some(Subscriptions | Texts)) => self.chips_ui(ui, &[], intents),
            (Some(Value::Text(text)), Some(Subscriptions | Texts)) => {
                self.chips_ui(ui, &[text], intents)
            }
            (Some(list @ Value::Array(_)), _) if let Some(items) = list.as_strings() => {
                self.chips_ui(ui, &items, intents)
            }
            (Some(Value::Array(items)), _) => self.list_ui(ui, items, intents),
            (Some(Value::Object(entries)), _) => {
                let help = format!(
                    "To add a key, name it {}.KEY under Add a setting",
                    self.name()
                );
                ui.horizontal(|ui| {
                    ui.weak(format!("A table of {}", count_shown(entries.len(), "key")))
                        .on_hover_text(help)
                });
            }
            (Some(&Value::Bool(mut is_on)), None | Some(Bool)) => {
                let word = if is_on { "on" } else { "off" };
                if ui
                    .checkbox(&mut is_on, word)
                    .accessible_name(self.name())
                    .changed()
                {
                    intents.push(Edit::Set(self.owned_path(), is_on.to_string()).into());
                }
            }
            (Some(Value::Text(text)), Some(Choice(choices))) => {
                self.choice_ui(ui, text, choices, intents)
            }
            (None | Some(Value::Text(_)), Some(Address)) => self.address_ui(ui, intents),
            (None | Some(Value::Text(_)), Some(Path)) => self.path_ui(ui, intents),
            (Some(Value::Text(text)), None | Some(Secret)) if self.is_secret(text) => {
                self.secret_ui(ui, intents)
            }
            (None | Some(Value::Text(_)), None | Some(Text | Secret | Topic)) => {
                self.text_ui(ui, false, intents)
            }
            _ => self.toml_ui(ui, f32::INFINITY, intents),
        }
    }

    fn quoted(&self, text: &str) -> String {
        toml_string(text, self.settings.source_of(&self.path))
    }

    fn typed<'a>(&'a self, current: &'a str, hint: &'a str) -> Typed<'a> {
        Typed {
            setting: self,
            name: self.name(),
            current,
            hint,
            width: f32::INFINITY,
            is_masked: false,
        }
    }

    fn text_ui(&self, ui: &mut Ui, is_masked: bool, intents: &mut Vec<Intent>) {
        let text = self.value().and_then(Value::as_str);
        // A single-line field cannot hold line breaks or other control characters.
        if text.is_some_and(|text| text.contains(char::is_control)) && !is_masked {
            return self.toml_ui(ui, f32::INFINITY, intents);
        }
        let hint = match (text, self.key.map(|key| key.kind)) {
            (None, Some(KeyType::Topic)) => self.path[0],
            (Some(_), Some(KeyType::Topic)) => "publishes nothing",
            _ => "",
        };
        let field = Typed {
            is_masked,
            ..self.typed(text.unwrap_or_default(), hint)
        };
        field.ui(ui, intents, |typed, _| Ok(self.quoted(typed)));
    }

    /// By its name, or because it is a URL with a password in it.
    fn is_secret(&self, text: &str) -> bool {
        let name = self.path.last().unwrap_or(&"").to_lowercase();
        let has_password = text
            .split_once("://")
            .and_then(|(_, rest)| rest.split_once('@'))
            .is_some_and(|(user, _)| user.contains(':'));
        has_password
            || ["password", "passwd", "secret", "token", "api_key", "apikey"]
                .iter()
                .any(|word| name.contains(word))
    }

    fn secret_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        let id = Id::unique(("revealed", &self.path));
        let is_revealed: bool = ui.data(|data| data.get_temp(id)).unwrap_or(false);
        let (icon, verb) = if is_revealed {
            (icons::EYE_SLASH, "Hide")
        } else {
            (icons::EYE, "Reveal")
        };
        let eye = |ui: &mut Ui| {
            widgets::icon_button(ui, icon, &format!("{verb} {}", self.name())).clicked()
        };
        let (was_clicked, ()) =
            widgets::sides(ui, eye, |ui| self.text_ui(ui, !is_revealed, intents));
        ui.data_mut(|data| data.insert_temp(id, is_revealed ^ was_clicked));
    }

    fn path_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        let browse = |ui: &mut Ui| {
            widgets::icon_button(
                ui,
                icons::FOLDER_OPEN,
                &format!("Browse for {}", self.name()),
            )
            .clicked()
        };
        let (was_clicked, ()) = widgets::sides(ui, browse, |ui| self.text_ui(ui, false, intents));
        intents.extend(
            was_clicked.then(|| FileIntent::Browse(Purpose::Setting(self.owned_path())).into()),
        );
    }

    /// A tcp address is a host and a port. Any other is text, which the checks then judge.
    fn address_ui(&self, ui: &mut Ui, intents: &mut Vec<Intent>) {
        let default = self.key.map_or("", |key| key.default.trim_matches('"'));
        let text = self.value().and_then(Value::as_str).unwrap_or(default);
        let is_typing_text = ui.memory(|memory| memory.has_focus(self.typed("", "").id()));
        let parts = text
            .strip_prefix("tcp://")
            .and_then(|rest| rest.rsplit_once(':'));
        let (host, port) = match parts {
            Some(parts) if !is_typing_text && text.parse::<Endpoint>().is_ok() => parts,
            _ => return self.text_ui(ui, false, intents),
        };
        let whole = |host: &str, port: &str, need: &str| {
            let address = format!("tcp://{}:{}", host.trim(), port.trim());
            address
                .parse::<Endpoint>()
                .map(|_| self.quoted(&address))
                .map_err(|_| need.into())
        };
        let part = |name: &str, current, width: f32| Typed {
            name: format!("{} {name}", self.name()),
            width,
            ..self.typed(current, "")
        };
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.weak("Host");
            let host_width = (ui.available_width() - 112.0).max(50.0);
            part("host", host, host_width).ui(ui, intents, |typed, _| {
                whole(typed, port, "The host must be a name, an IP address or *")
            });
            ui.weak(" Port");
            part("port", port, 62.0).ui(ui, intents, |typed, _| {
                whole(host, typed, "The port must be a number up to 65535")
            });
        });
    }

    /// The value as it is written in the file: for numbers, dates and whatever has the wrong type.
    pub(super) fn toml_ui(&self, ui: &mut Ui, width: f32, intents: &mut Vec<Intent>) {
        let Some(source) = self
            .settings
            .source_of(&self.path)
            .filter(|source| !source.contains('\n'))
        else {
            widgets::cell(
                ui,
                RichText::new("Several lines: edit it in the file text").weak(),
            );
            return;
        };
        let wanted = self.key.map(|key| key.kind).or(self
            .value()
            .is_some_and(is_number)
            .then_some(KeyType::Number));
        Typed {
            width,
            ..self.typed(source, "")
        }
        .ui(ui, intents, |typed, was_float| {
            checked(typed, wanted, was_float)
        });
    }

    fn choice_ui(&self, ui: &mut Ui, current: &str, choices: &[&str], intents: &mut Vec<Intent>) {
        let mut chosen = current;
        let menu = ComboBox::from_id_salt(&self.path)
            .selected_text(excerpt(current, 30))
            .show_ui(ui, |ui| {
                // Choices with capitals are only other spellings, so they are not listed.
                for &choice in choices
                    .iter()
                    .filter(|choice| !choice.contains(char::is_uppercase))
                {
                    if widgets::option(ui, choice == current, choice) {
                        chosen = choice;
                    }
                }
            });
        menu.response.accessible_name(self.name());
        intents.extend(
            (chosen != current).then(|| Edit::Set(self.owned_path(), self.quoted(chosen)).into()),
        );
    }
}

/// What is typed as TOML, if it is of the type that is wanted.
fn checked(typed: &str, wanted: Option<KeyType>, was_float: bool) -> Result<String, Refusal> {
    let fits = |toml: &str| {
        let trial = Settings::parse("")
            .ok()
            .and_then(|empty| empty.set(&["value"], toml).ok());
        trial.is_some_and(|it| {
            it.get(&["value"])
                .is_some_and(|value| wanted.is_none_or(|kind| kind.accepts(value)))
        })
    };
    let read = match wanted {
        Some(KeyType::Number | KeyType::Integer) => {
            TypedNumber::read(typed, was_float && wanted == Some(KeyType::Number))
        }
        _ => TypedNumber::Plain(typed.to_owned()),
    };
    match (read, wanted) {
        (TypedNumber::Plain(toml), _) if fits(&toml) => Ok(toml),
        (TypedNumber::Ambiguous(both), _) => {
            let label = |toml: &str| format!("It is {}", toml.parse::<f64>().unwrap_or_default());
            Err(Refusal {
                reason: format!("The comma in {} can mean two things.", typed.trim()),
                readings: both
                    .into_iter()
                    .filter(|it| fits(it))
                    .map(|it| (label(&it), it))
                    .collect(),
            })
        }
        (_, Some(kind)) => Err(format!("This must be {kind}").as_str().into()),
        (_, None) => Err("This must be a TOML value, such as 2026-05-04 or \"text\"".into()),
    }
}

pub(super) fn is_number(value: &Value) -> bool {
    KeyType::Number.accepts(value)
}

pub(super) fn count_shown(count: usize, noun: &str) -> String {
    let rest = if count > MAX_ITEMS {
        "; the file text has them all"
    } else {
        ""
    };
    counted(count, noun) + rest
}
