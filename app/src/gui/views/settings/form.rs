//! The form of one section.

use eframe::egui::{Label, Popup, PopupCloseBehavior, RichText, ScrollArea, Ui};
use mads_core::Value;
use mads_core::settings::{Effect, Key, KeyType, SectionKind, Settings, keys_of};

use super::fields::Setting;
use crate::gui::action::Action;
use crate::gui::state::Edit;
use crate::gui::{format, icons, widgets};

/// Keys that are shown even while they are absent, by the kind of section.
const ALWAYS_SHOWN: [(SectionKind, &[&str]); 3] = [
    (SectionKind::Agent, &["pub_topic", "sub_topic"]),
    (
        SectionKind::Broker,
        &["frontend_address", "backend_address", "settings_address"],
    ),
    (SectionKind::Fleet, &["frontend_address", "backend_address"]),
];

#[derive(Default)]
pub struct Form {
    /// What is typed in the menu that adds a key.
    wanted_key: String,
}

impl Form {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        settings: &Settings,
        section: &str,
        is_editable: bool,
        actions: &mut Vec<Action>,
    ) {
        let kind: SectionKind = settings.kind_of(section);
        let known: Vec<Key> = keys_of(kind, section).collect();
        ScrollArea::vertical()
            .id_salt(section)
            .auto_shrink(false)
            .show(ui, |ui| {
                ui.add_enabled_ui(is_editable, |ui| {
                    ui.vertical(|ui| {
                        title_ui(ui, section, kind, actions);
                        let always: &[&str] = ALWAYS_SHOWN
                            .iter()
                            .find(|(of, _)| *of == kind)
                            .map_or(&[], |(_, names)| names);
                        let present = settings
                            .get(&[section])
                            .map(Value::entries)
                            .unwrap_or_default()
                            .iter();
                        let others = present
                            .map(|(name, _)| name.as_str())
                            .filter(|name| !always.contains(name));
                        for name in always.iter().copied().chain(others) {
                            let key: Option<&Key> = known.iter().find(|key| key.name == name);
                            row_ui(
                                ui,
                                &Setting {
                                    settings,
                                    path: vec![section, name],
                                    key,
                                },
                                actions,
                            );
                        }
                        ui.add_space(6.0);
                        let is_absent = |key: &&Key| {
                            settings.get(&[section, key.name]).is_none()
                                && !always.contains(&key.name)
                        };
                        self.add_ui(
                            ui,
                            settings,
                            section,
                            known.iter().filter(is_absent),
                            actions,
                        );
                    });
                });
            });
    }

    fn add_ui<'a>(
        &mut self,
        ui: &mut Ui,
        settings: &Settings,
        section: &str,
        absent: impl Iterator<Item = &'a Key>,
        actions: &mut Vec<Action>,
    ) {
        let button = widgets::button(ui, icons::PLUS, "Add a setting");
        let menu = Popup::menu(&button)
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
            .width(300.0);
        menu.show(|ui| {
            let search = widgets::text_field(
                ui,
                &mut self.wanted_key,
                "Name of the setting",
                "Search, or name a plugin's own key",
                290.0,
            );
            if button.clicked() {
                search.request_focus();
            }
            let wanted: &str = self.wanted_key.trim();
            let mut chosen: Option<(String, &str)> = None;
            let mut is_new: bool = !wanted.is_empty() && settings.get(&[section, wanted]).is_none();
            ScrollArea::vertical().max_height(260.0).show(ui, |ui| {
                for key in absent.filter(|key| key.name.contains(wanted)) {
                    is_new &= key.name != wanted;
                    if ui
                        .button(RichText::new(key.name).monospace())
                        .on_hover_text(key.help)
                        .clicked()
                    {
                        chosen = Some((key.name.to_owned(), first_value(key)));
                    }
                }
                let types = [
                    ("text", "\"\""),
                    ("a whole number", "0"),
                    ("a decimal number", "0.0"),
                    ("a switch", "false"),
                    ("a list", "[]"),
                ];
                for (name, toml) in types.into_iter().filter(|_| is_new) {
                    if ui
                        .button(format!("Add {} as {name}", format::excerpt(wanted, 24)))
                        .clicked()
                    {
                        chosen = Some((wanted.to_owned(), toml));
                    }
                }
            });
            if let Some((name, toml)) = chosen {
                actions.push(Action::Edit(Edit::Set(
                    vec![section.to_owned(), name],
                    toml.to_owned(),
                )));
                self.wanted_key.clear();
                ui.close();
            }
        });
    }
}

fn title_ui(ui: &mut Ui, section: &str, kind: SectionKind, actions: &mut Vec<Action>) {
    widgets::sides(
        ui,
        |ui| {
            if kind == SectionKind::Agent
                && widgets::icon_button(ui, icons::TRASH, "Delete this agent").clicked()
            {
                actions.push(Action::Edit(Edit::Unset(vec![section.to_owned()])));
            }
        },
        |ui| widgets::cell(ui, RichText::new(format::excerpt(section, 80)).heading()),
    );
    widgets::hint(
        ui,
        match kind {
            SectionKind::Fleet => "Values for every agent. An agent takes them up when it starts.",
            SectionKind::Broker => {
                "The broker's own settings. It takes them up when it is relaunched."
            }
            _ => "The agent of this name takes these up when it starts.",
        },
    );
    ui.add_space(4.0);
}

/// A key's name, its field and its help; or, for a table, a row for each key in it.
fn row_ui(ui: &mut Ui, setting: &Setting<'_>, actions: &mut Vec<Action>) {
    if let Some(Value::Object(entries)) =
        setting.value().filter(|value| !value.entries().is_empty())
    {
        for (name, _) in entries {
            let path: Vec<&str> = [setting.path.as_slice(), &[name]].concat();
            row_ui(
                ui,
                &Setting {
                    settings: setting.settings,
                    path,
                    key: None,
                },
                actions,
            );
        }
        return;
    }
    let name_width: f32 = (ui.available_width() * 0.3).clamp(130.0, 230.0);
    ui.horizontal_top(|ui| {
        widgets::column(ui, name_width, |ui| {
            widgets::cell(ui, RichText::new(setting.name()).monospace())
        });
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.horizontal_top(|ui| {
                let width: f32 = (ui.available_width() - 44.0).clamp(60.0, 420.0);
                ui.vertical(|ui| {
                    ui.set_width(width);
                    setting.field_ui(ui, actions);
                });
                if setting.value().is_some()
                    && widgets::icon_button(ui, icons::X, &format!("Remove {}", setting.name()))
                        .clicked()
                {
                    actions.push(Action::Edit(Edit::Unset(setting.owned_path())));
                }
            });
            if let Some(key) = setting.key {
                ui.set_max_width(ui.available_width().min(480.0));
                ui.add(Label::new(RichText::new(help(key)).small().weak()).wrap());
            }
        });
    });
    ui.add_space(4.0);
}

fn help(key: &Key) -> String {
    let mut text: String = key.help.to_owned();
    if !["", "[]"].contains(&key.default) {
        text += &format!(" Default: {}.", key.default.trim_matches('"'));
    }
    if key.effect == Effect::RelaunchAndRestart {
        text += " The broker needs a relaunch too.";
    }
    text
}

/// What a known key holds when it has just been added.
fn first_value(key: &Key) -> &'static str {
    match key.kind {
        _ if !key.default.is_empty() => key.default,
        KeyType::Bool => "false",
        KeyType::Integer => "0",
        KeyType::Number => "0.0",
        KeyType::Texts | KeyType::Integers | KeyType::Subscriptions => "[]",
        _ => "\"\"",
    }
}
