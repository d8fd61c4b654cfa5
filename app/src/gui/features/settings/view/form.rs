//! The form of one section.

use eframe::egui::{Label, RichText, ScrollArea, Ui};
use mads_core::Value;
use mads_core::settings::{Edit, Effect, Key, SectionKind, Settings, keys_of};
use mads_core::text::excerpt;

use super::fields::Setting;
use super::new_key::NewKey;
use super::{Inputs, problems, sections};
use crate::gui::intent::Intent;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{focus, format, icons, widgets};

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
    new_key: NewKey,
    /// The key that has just been added, whose field is to take the focus.
    added: Option<String>,
    /// What is typed in the form that names an agent.
    new_name: String,
    /// How tall each row was, so that those out of view need not be drawn.
    heights: Vec<f32>,
    heights_of: String,
}

impl Form {
    pub(super) fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        settings: &Settings,
        section: &str,
        intents: &mut Vec<Intent>,
    ) {
        let kind = settings.kind_of(section);
        let known: Vec<Key> = keys_of(kind, section).collect();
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
        let names: Vec<&str> = always.iter().copied().chain(others).collect();
        if std::mem::replace(&mut self.heights_of, section.to_owned()) != section {
            self.heights.clear();
        }
        self.heights.resize(names.len(), 34.0);

        ScrollArea::vertical()
            .id_salt(section)
            .auto_shrink(false)
            .follow_focus(ui, |ui| {
                ui.vertical(|ui| {
                    self.title_ui(ui, inputs, settings, section, intents);
                    for (name, height) in names.into_iter().zip(&mut self.heights) {
                        let (top, view) = (ui.cursor().top(), ui.clip_rect().expand(400.0));
                        if top + *height < view.top() || top > view.bottom() {
                            ui.add_space(*height);
                            continue;
                        }
                        let key = known.iter().find(|key| key.name == name);
                        let setting = Setting {
                            inputs,
                            settings,
                            path: vec![section, name],
                            key,
                        };
                        if self.added.take_if(|added| added == name).is_some() {
                            focus::give_to_next(ui);
                        }
                        ui.push_id(name, |ui| row_ui(ui, &setting, intents));
                        *height = ui.cursor().top() - top;
                    }
                    if inputs.is_editable {
                        let is_absent = |key: &&Key| {
                            settings.get(&[section, key.name]).is_none()
                                && !always.contains(&key.name)
                        };
                        let absent = known.iter().filter(is_absent);
                        if let Some((key, toml)) = self.new_key.ui(ui, settings, section, absent) {
                            self.added = key.first().cloned();
                            let path = [vec![section.to_owned()], key].concat();
                            intents.push(Edit::Set(path, toml.to_owned()).into());
                        }
                    }
                    ui.add_space(8.0);
                });
            });
    }

    fn title_ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        settings: &Settings,
        section: &str,
        intents: &mut Vec<Intent>,
    ) {
        let kind = settings.kind_of(section);
        let buttons = |ui: &mut Ui| {
            if kind != SectionKind::Agent || !inputs.is_editable {
                return;
            }
            if widgets::icon_button(ui, icons::TRASH, "Delete this agent").clicked() {
                intents.push(Edit::Unset(vec![section.to_owned()]).into());
            }
            let name = section.to_owned();
            let note = "The copy has the same keys. With a pub_topic, it shares that topic.";
            if let Some(copy) = self.new_name_ui(
                ui,
                settings,
                (icons::COPY, "Duplicate this agent", "Make the copy"),
                note,
            ) {
                intents.push(
                    Edit::DuplicateAgent {
                        name: name.clone(),
                        copy,
                    }
                    .into(),
                );
            }
            let note =
                "Its topic stays the same. The agent must then be started under the new name.";
            if let Some(new_name) = self.new_name_ui(
                ui,
                settings,
                (icons::PENCIL_SIMPLE, "Rename this agent", "Rename"),
                note,
            ) {
                intents.push(Edit::RenameAgent { name, new_name }.into());
            }
        };
        widgets::sides(ui, buttons, |ui| {
            widgets::cell(ui, RichText::new(excerpt(section, 80)).heading())
        });
        widgets::hint(
            ui,
            match kind {
                SectionKind::Fleet => "Values for every agent.".to_owned(),
                SectionKind::Broker => "The broker's own settings.".to_owned(),
                _ => format!(
                    "For the agent that is started as {0}, or with -n {0}.",
                    excerpt(section, 40)
                ),
            },
        );
        ui.add_space(4.0);
    }

    /// A button that asks for a name: its icon, its own name, and the word that confirms.
    fn new_name_ui(
        &mut self,
        ui: &mut Ui,
        settings: &Settings,
        (icon, name, verb): (&str, &str, &str),
        note: &str,
    ) -> Option<String> {
        let button = widgets::icon_button(ui, icon, name);
        let asked = widgets::form_popup(&button).show(|ui| {
            ui.set_max_width(264.0);
            let (is_free, was_entered) =
                sections::name_ui(ui, &mut self.new_name, settings, button.clicked());
            widgets::hint(ui, note);
            let is_confirmed = widgets::primary_button(ui, is_free, "", verb).clicked()
                || (is_free && was_entered);
            is_confirmed.then(|| {
                ui.close();
                std::mem::take(&mut self.new_name).trim().to_owned()
            })
        });
        asked?.inner
    }
}

/// A key's name, its field, its problems and its help; and for a table or a list of more than
/// plain values, a row for each thing in it.
fn row_ui(ui: &mut Ui, setting: &Setting<'_>, intents: &mut Vec<Intent>) {
    let is_editable = setting.inputs.is_editable;
    let indent: f32 = 12.0 * (setting.path.len() - 2) as f32;
    let name_width: f32 = (ui.available_width() * 0.32).clamp(130.0, 240.0);
    ui.horizontal_top(|ui| {
        widgets::column(ui, name_width, |ui| {
            ui.add_space(indent);
            widgets::cell(
                ui,
                RichText::new(excerpt(setting.path.last().unwrap_or(&""), 120)).monospace(),
            );
        });
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            let width: f32 = (ui.available_width() - 44.0).clamp(60.0, 420.0);
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    ui.set_width(width);
                    ui.add_enabled_ui(is_editable, |ui| setting.field_ui(ui, intents));
                });
                if is_editable
                    && setting.value().is_some()
                    && widgets::icon_button(ui, icons::X, &format!("Remove {}", setting.name()))
                        .clicked()
                {
                    intents.push(Edit::Unset(setting.owned_path()).into());
                }
            });
            ui.set_max_width(width + 30.0);
            for finding in setting
                .inputs
                .draft
                .findings()
                .iter()
                .filter(|finding| finding.path == setting.path)
            {
                problems::in_place_ui(ui, finding, is_editable, intents);
            }
            if let Some(key) = setting.key {
                ui.add(Label::new(RichText::new(help(key)).small().weak()).wrap());
            }
        });
    });
    ui.add_space(2.0);
    for step in setting.nested() {
        ui.push_id(&step, |ui| row_ui(ui, &setting.child(&step), intents));
    }
}

fn help(key: &Key) -> String {
    let default = match key.default {
        "" | "[]" | "\"\"" => String::new(),
        default => format!("; by default {}", default.trim_matches('"')),
    };
    let effect = match key.effect {
        Effect::Relaunch => "a relaunch",
        Effect::RelaunchAndRestart => "a relaunch and an agent restart",
        _ => "an agent restart",
    };
    let kind = key.kind.to_string();
    format!(
        "{} {}{default}. Needs {effect}.",
        key.help,
        format::capitalised(kind.trim_end_matches(", as text"))
    )
}
