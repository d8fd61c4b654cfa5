//! The Settings pane: `mads.ini` as forms or as text.

mod fields;
mod form;
mod highlight;
mod lists;
mod new_key;
mod problems;
mod sections;
mod text;
mod typed;

use eframe::egui::{Frame, Margin, Panel, Popup, RichText, ScrollArea, Ui};
use mads_core::broker::Command;
use mads_core::settings::{Draft, Edit, StoredText};
use mads_core::text::{counted, list};

use super::{SettingsIntent, SettingsModel};
use crate::gui::features::broker::{BrokerIntent, BrokerModel, Control};
use crate::gui::intent::Intent;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{focus, format, icons, widgets};
use crate::gui::shell::PaneCommand;
use crate::gui::shell::preferences::FileMemory;
use crate::units;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Forms,
    Text,
}

#[derive(Default)]
pub struct SettingsView {
    mode: Mode,
    sections: sections::SectionList,
    form: form::Form,
    problems: problems::Problems,
    /// The section that was last asked for, as by a click in the graph.
    asked_for: String,
    form_wants_focus: bool,
    text: text::TextView,
}

/// What the forms are drawn from.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    draft: &'a Draft,
    /// The section that was chosen.
    section: &'a str,
    live_topics: &'a [String],
    is_editable: bool,
    command: Option<PaneCommand>,
}

impl SettingsView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        model: &SettingsModel,
        broker: &BrokerModel,
        live_topics: &[String],
        command: Option<PaneCommand>,
        intents: &mut Vec<Intent>,
    ) {
        let (draft, is_editable) = (&model.draft, broker.rights.edit);
        if !is_editable && draft.text().is_empty() {
            let sentence = match broker.address {
                Some(_) => "The settings appear here once the broker has answered.",
                None => "There are no settings here. Open a settings file, or connect to a broker.",
            };
            return widgets::empty(ui, icons::SLIDERS_HORIZONTAL, sentence);
        }
        let inputs = Inputs {
            draft,
            section: &model.section,
            live_topics,
            is_editable,
            command,
        };
        if self.asked_for != model.section {
            self.asked_for.clone_from(&model.section);
            (self.mode, self.form_wants_focus) = (Mode::Forms, focus::is_by_keyboard(ui.ctx()));
        }
        if command == Some(PaneCommand::NewAgent) {
            self.mode = Mode::Forms;
        }
        // Text that is not TOML has no forms.
        if draft.settings().is_err() {
            self.mode = Mode::Text;
        }
        ui.horizontal(|ui| {
            ui.add_enabled_ui(draft.settings().is_ok(), |ui| {
                widgets::choice(
                    ui,
                    &mut self.mode,
                    &[(Mode::Forms, "Forms"), (Mode::Text, "File text")],
                );
            });
            widgets::right_aligned(ui, |ui| {
                if is_editable {
                    saving_ui(ui, model, broker, intents);
                } else {
                    ui.weak("Read-only: these are another broker's settings");
                }
            });
        });
        if is_editable {
            consequences_ui(ui, draft, broker, intents);
        }
        if let Some(finding) = self.problems.ui(ui, draft.findings(), is_editable, intents) {
            match finding.path.first().filter(|_| self.mode == Mode::Forms) {
                Some(section) => intents.push(SettingsIntent::OpenSection(section.clone()).into()),
                None => self.text.go_to(finding.line),
            }
        }
        let Some(settings) = draft.settings().ok().filter(|_| self.mode == Mode::Forms) else {
            return self.text.ui(ui, draft, is_editable, intents);
        };
        let frame = Frame::new().inner_margin(Margin {
            right: 10,
            ..Margin::ZERO
        });
        let list = Panel::left("sections")
            .frame(frame)
            .default_size(150.0)
            .size_range(120.0..=300.0);
        list.show(ui, |ui| self.sections.ui(ui, inputs, settings, intents));
        if let Some(section) = sections::selected(inputs, settings) {
            let frame = Frame::new().inner_margin(Margin {
                left: 12,
                ..Margin::ZERO
            });
            // The form takes the focus only if no other control, such as the search, has it.
            if focus::is_free(ui.ctx())
                && std::mem::take(&mut self.form_wants_focus)
                && ui.memory(|memory| memory.focused().is_none())
            {
                focus::give_to_next(ui);
            }
            frame.show(ui, |ui| {
                self.form.ui(ui, inputs, settings, section, intents)
            });
        }
    }
}

fn versions_ui(ui: &mut Ui, versions: &[StoredText], intents: &mut Vec<Intent>) {
    let button = widgets::icon_button(ui, icons::CLOCK_COUNTER_CLOCKWISE, "Earlier versions");
    Popup::menu(&button).show(|ui| {
        ui.set_width(280.0);
        widgets::hint(
            ui,
            if versions.is_empty() {
                "None yet. Each save here keeps the version that it replaces."
            } else {
                "Load a version as the draft. Nothing changes until you save it."
            },
        );
        ScrollArea::vertical()
            .max_height(300.0)
            .follow_focus(ui, |ui| {
                for (number, version) in (1..).zip(versions) {
                    let label =
                        units::local_time(version.time, "Before the save of %b %d, %H:%M:%S");
                    if ui
                        .button(label)
                        .accessible_name(format!(
                            "Restore the version of {} ago",
                            counted(number, "save")
                        ))
                        .clicked()
                    {
                        intents.push(Edit::Replace(version.text.clone()).into());
                    }
                }
            });
    });
}

/// Drawn from the right.
fn saving_ui(ui: &mut Ui, model: &SettingsModel, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let draft = &model.draft;
    let can_save =
        (draft.is_unsaved() || lists::has_pending_item(ui) || broker.status.file_problem.is_some())
            && draft.settings().is_ok()
            && !draft.has_conflict();
    if widgets::primary_button(ui, can_save, icons::FLOPPY_DISK, "Save")
        .on_hover_text("Shows what changes, and then saves. The broker serves the file at once.")
        .clicked()
    {
        intents.push(SettingsIntent::Save.into());
    }
    if widgets::button_if(ui, draft.is_unsaved(), "", "Revert")
        .on_hover_text("Go back to the saved file")
        .clicked()
    {
        intents.push(Edit::Revert.into());
    }
    versions_ui(ui, &model.versions, intents);
    let steps = [
        (
            draft.can_redo(),
            icons::ARROW_U_UP_RIGHT,
            "Redo",
            Edit::Redo,
        ),
        (draft.can_undo(), icons::ARROW_U_UP_LEFT, "Undo", Edit::Undo),
    ];
    for (is_possible, icon, name, edit) in steps {
        if widgets::icon_button_if(ui, is_possible, icon, name).clicked() {
            intents.push(edit.into());
        }
    }
    let is_served = broker.status.state.is_up()
        && broker
            .status
            .served
            .as_ref()
            .is_some_and(|served| served.text() == draft.saved());
    let colours = palette(ui.visuals());
    let (text, colour) = match (draft.is_unsaved(), is_served) {
        (true, _) => ("Edited, not saved", colours.warning),
        (false, true) => ("Saved and being served", colours.good),
        (false, false) => ("Saved, not being served", colours.weak),
    };
    widgets::cell(ui, RichText::new(text).color(colour));
    if let Some(FileMemory { path, .. }) = broker.file() {
        widgets::cell(ui, RichText::new(format::file_name(path)).weak())
            .on_hover_text(path.display().to_string());
    }
}

fn consequences_ui(ui: &mut Ui, draft: &Draft, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let mut notice = |tone: Tone, text: &str, buttons: Vec<(&str, Intent)>| {
        widgets::notice(ui, tone, text, |ui| {
            intents.extend(widgets::notice_buttons(ui, buttons));
        });
    };
    if draft.has_conflict() {
        let buttons = vec![
            ("Load the file", Edit::Revert.into()),
            ("Keep my edits", Edit::KeepMine.into()),
        ];
        notice(
            Tone::Warning,
            "Something else has changed the file while you were editing. Saving your edits would \
             replace that change.",
            buttons,
        );
    }
    if broker.status.needs_relaunch {
        let buttons = vec![("Relaunch to apply", Command::Relaunch.into())];
        notice(
            Tone::Info,
            "The broker's own settings have changed. It reads them only when it starts.",
            buttons,
        );
    }
    let outdated = Vec::from_iter(broker.status.agents_with_older_settings());
    if !outdated.is_empty() {
        let names = list(outdated, 8);
        let text = format!(
            "Agents read their settings only when they start. Still on older ones: {names}."
        );
        notice(
            Tone::Info,
            &text,
            vec![(
                "Restart all agents",
                BrokerIntent::Control(Control::Restart).into(),
            )],
        );
    }
}
