//! The form of one section.

use eframe::egui::{Align, RichText, ScrollArea, Ui};
use mads_core::Value;
use mads_core::settings::{Edit, Key, SectionKind, Settings, keys_of};
use mads_core::text::excerpt;

use super::super::inputs::Inputs;
use super::fields::Setting;
use super::naming::{NameForm, Named, rename_topic_ui};
use super::new_key::NewKey;
use super::row::{is_found, row_ui};
use super::start_command::start_command_ui;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::intent::{Dialog, Intent, ShellIntent};
use crate::gui::parts::rerun;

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
    /// The key whose field is to take the focus.
    added: Option<String>,
    /// What is typed in the form that names an agent.
    new_name: String,
    /// How tall each row was, so that those out of view need not be drawn.
    heights: Vec<f32>,
    heights_of: String,
    /// The section and the search whose first finding was last scrolled to.
    revealed: (String, String),
}

impl Form {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        settings: &Settings,
        section: &str,
        takes_focus: bool,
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
        self.heights.resize(names.len(), 56.0);
        if takes_focus {
            self.added = names.first().map(|&name| name.to_owned());
        }
        let search = (section.to_owned(), inputs.searched.to_owned());
        let mut is_new_search = std::mem::replace(&mut self.revealed, search.clone()) != search;

        ScrollArea::vertical()
            .id_salt(section)
            .auto_shrink(false)
            .follow_focus(ui, |ui| {
                ui.vertical(|ui| {
                    self.title_ui(ui, inputs, settings, section, intents);
                    for (name, height) in names.into_iter().zip(&mut self.heights) {
                        let key = known.iter().find(|key| key.name == name);
                        let setting = Setting {
                            inputs,
                            settings,
                            path: vec![section, name],
                            key,
                        };
                        if is_new_search && is_found(&setting) {
                            ui.scroll_to_cursor(Some(Align::Center));
                            is_new_search = false;
                        }
                        let top = ui.cursor().top();
                        let view = ui.clip_rect().expand(400.0);
                        if top + *height < view.top() || top > view.bottom() {
                            ui.add_space(*height);
                            continue;
                        }
                        if self.added.take_if(|added| added == name).is_some() {
                            focus::give_to_next(ui);
                        }
                        let mut more = |ui: &mut Ui, intents: &mut Vec<Intent>| {
                            if name == "pub_topic"
                                && inputs.is_editable
                                && let Some(agent) = inputs.draft.routing().agent(section)
                                && let Some(topic) = &agent.publishes
                            {
                                let link = ui
                                    .link(RichText::new("Rename it with its subscribers…").small());
                                rename_topic_ui(&link, topic, &mut self.new_name, intents);
                            }
                        };
                        ui.push_id(name, |ui| row_ui(ui, &setting, intents, &mut more));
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
                    if kind == SectionKind::Agent {
                        start_command_ui(ui, section, &inputs.session.broker, intents);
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
            let name = section.to_owned();
            if widgets::icon_button(ui, icons::TRASH, "Delete this agent").clicked() {
                intents.push(Edit::DeleteAgent(name.clone()).into());
            }
            let form = NameForm {
                named: Named::Agent(settings),
                note: "The copy has the same keys. With a pub_topic, it shares that topic.",
                verb: "Make the copy",
            };
            let button = widgets::icon_button(ui, icons::COPY, "Duplicate this agent");
            if let Some(copy) = form.ui(&button, &mut self.new_name) {
                intents.push(
                    Edit::DuplicateAgent {
                        name: name.clone(),
                        copy,
                    }
                    .into(),
                );
            }
            let form = NameForm {
                note: "Its topic stays the same. The agent must then be started under the new name.",
                verb: "Rename",
                ..form
            };
            let button = widgets::icon_button(ui, icons::PENCIL_SIMPLE, "Rename this agent");
            if let Some(new_name) = form.ui(&button, &mut self.new_name) {
                intents.push(Edit::RenameAgent { name, new_name }.into());
            }
        };
        widgets::sides(ui, buttons, |ui| {
            widgets::cell(ui, RichText::new(excerpt(section, 80)).heading())
        });
        let purpose = match kind {
            SectionKind::Fleet => {
                "Values for every agent. Each reads them when it starts.".to_owned()
            }
            SectionKind::Broker => {
                "The broker's own settings. It reads them at a relaunch.".to_owned()
            }
            SectionKind::Agent => format!(
                "For the agent that is started as {0}, or with -n {0}. It reads them when it starts.",
                excerpt(section, 40)
            ),
        };
        ui.label(RichText::new(purpose).small().weak());
        if let Some(comment) = settings
            .comment_of(&[section])
            .filter(|it| !it.eq_ignore_ascii_case(section))
        {
            ui.label(
                RichText::new(format!("# {}", excerpt(&comment, 400)))
                    .small()
                    .weak(),
            );
        }
        if let Some(keys) = settings.get(&[section]) {
            rerun::button_ui(ui, inputs.session, section, keys, intents);
        }
        if kind == SectionKind::Agent
            && widgets::button(ui, icons::BRACKETS_CURLY, "Python agent…")
                .on_hover_text("A short program for this section, to copy and run")
                .clicked()
        {
            intents.push(ShellIntent::Open(Dialog::PythonAgent(section.to_owned())).into());
        }
        ui.add_space(4.0);
    }
}
