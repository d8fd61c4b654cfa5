//! The Settings pane: `mads.ini` as forms or as text.

mod fields;
mod find;
mod form;
mod highlight;
mod lists;
mod naming;
mod new_key;
mod problems;
mod row;
mod sections;
mod text;
mod typed;

use eframe::egui::{
    Frame, Key, Margin, Modifiers, Panel, Popup, Response, RichText, ScrollArea, Ui,
};
use mads_core::broker::Command;
use mads_core::settings::{Draft, Edit, Settings, StoredText};
use mads_core::source::Address;
use mads_core::text::{counted, list};

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{focus, format, icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{
    BrokerIntent, Control, Intent, PaneCommand, Rejected, SettingsIntent,
};
use crate::gui::model::preferences::FileMemory;
use crate::gui::model::settings::SettingsModel;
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
    /// The forms and the text share it.
    search: String,
    finder: find::Finder,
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
    rejected: &'a [Rejected],
    /// What is being searched for, in lower case.
    searched: &'a str,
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
                Some(Address::Publisher(_)) => "A plain publisher has no settings.",
                Some(_) => "The settings appear here once the broker has answered.",
                None => "There are no settings here. Open a settings file, or connect to a broker.",
            };
            return widgets::empty(ui, icons::SLIDERS_HORIZONTAL, sentence);
        }
        let searched = self.search.trim().to_lowercase();
        let inputs = Inputs {
            rejected: &model.rejected,
            searched: &searched,
            draft,
            section: &model.section,
            live_topics,
            is_editable,
            command,
        };
        if self.asked_for != model.section {
            self.asked_for.clone_from(&model.section);
            self.mode = Mode::Forms;
            self.form_wants_focus |= focus::is_by_keyboard(ui.ctx());
        }
        if command.is_some_and(|it| !matches!(it, PaneCommand::Enter(_))) {
            self.mode = Mode::Forms;
        }
        // Text that is not TOML has no forms.
        if draft.settings().is_err() {
            self.mode = Mode::Text;
        }
        self.header_ui(ui, inputs, model, broker, intents);
        self.problems_ui(ui, inputs, intents);
        if is_editable {
            consequences_ui(ui, draft, broker, intents);
        }
        match draft.settings().ok().filter(|_| self.mode == Mode::Forms) {
            Some(settings) => self.forms_ui(ui, inputs, settings, intents),
            None => {
                let field = |ui: &mut Ui| {
                    (
                        search_ui(ui, &mut self.search, 220.0),
                        self.search.trim().to_lowercase(),
                    )
                };
                if let Some(line) = self.finder.ui(ui, draft, field) {
                    self.go_to(line);
                }
                self.text.ui(ui, inputs, intents);
            }
        }
    }

    fn header_ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        model: &SettingsModel,
        broker: &BrokerModel,
        intents: &mut Vec<Intent>,
    ) {
        let (before, settings) = (self.mode, inputs.draft.settings().ok());
        ui.horizontal(|ui| {
            ui.add_enabled_ui(settings.is_some(), |ui| {
                widgets::choice(
                    ui,
                    &mut self.mode,
                    &[(Mode::Forms, "Forms"), (Mode::Text, "File text")],
                );
            });
            widgets::right_aligned(ui, |ui| {
                if inputs.is_editable {
                    saving_ui(ui, model, broker, intents);
                } else {
                    ui.weak("Read-only: these are another broker's settings");
                }
            });
        });
        // The text opens at the section that was on show, or at what was found in it.
        if (before, self.mode) == (Mode::Forms, Mode::Text)
            && let Some(line) =
                settings.and_then(|it| it.line_of(&[sections::selected(inputs, it)?]))
        {
            let found = self.finder.first_from(inputs.draft, inputs.searched, line);
            self.go_to(found.unwrap_or(line));
        }
    }

    fn problems_ui(&mut self, ui: &mut Ui, inputs: Inputs<'_>, intents: &mut Vec<Intent>) {
        let settings = inputs.draft.settings().ok();
        let rejected = Vec::from_iter(
            inputs
                .rejected
                .iter()
                .filter_map(|it| Some(it.finding(settings?))),
        );
        let findings = rejected.iter().chain(inputs.draft.findings()).collect();
        if let Some(finding) = self.problems.ui(ui, findings, inputs.is_editable, intents) {
            match finding.path.first().filter(|_| self.mode == Mode::Forms) {
                Some(section) => intents.push(SettingsIntent::OpenSection(section.clone()).into()),
                None => self.go_to(finding.line),
            }
        }
    }

    fn forms_ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        settings: &Settings,
        intents: &mut Vec<Intent>,
    ) {
        let frame = Frame::new().inner_margin(Margin {
            right: 10,
            ..Margin::ZERO
        });
        let list = Panel::left("sections")
            .frame(frame)
            .default_size(150.0)
            .size_range(120.0..=300.0);
        let mut has_added = false;
        list.show(ui, |ui| {
            has_added = inputs.is_editable
                && self.sections.add_ui(
                    ui,
                    settings,
                    inputs.command == Some(PaneCommand::NewAgent),
                    intents,
                );
            search_ui(ui, &mut self.search, f32::INFINITY)
                .on_hover_text("Finds sections by their name, keys or values (Ctrl+F)");
            self.sections.ui(ui, inputs, settings, intents);
        });
        if let Some(section) = sections::selected(inputs, settings) {
            // The form takes the focus only if no other control, such as the search, has it.
            let takes_focus = focus::is_free(ui.ctx())
                && std::mem::take(&mut self.form_wants_focus)
                && ui.memory(|memory| memory.focused().is_none());
            let frame = Frame::new().inner_margin(Margin {
                left: 12,
                ..Margin::ZERO
            });
            frame.show(ui, |ui| {
                self.form
                    .ui(ui, inputs, settings, section, takes_focus, intents)
            });
        }
        if has_added {
            self.search.clear();
            self.form_wants_focus = true;
        }
    }

    fn go_to(&mut self, line: usize) {
        self.finder.line = line;
        self.text.go_to(line);
    }
}

fn search_ui(ui: &mut Ui, text: &mut String, width: f32) -> Response {
    let field = widgets::text_field(ui, text, "Search the settings", "Search", width);
    if focus::is_free(ui.ctx())
        && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F))
    {
        field.request_focus();
    }
    field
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
    let can_save = (draft.is_unsaved()
        || !model.rejected.is_empty()
        || lists::has_pending_item(ui)
        || broker.status.file_problem.is_some())
        && draft.settings().is_ok()
        && !draft.has_conflict();
    if widgets::primary_button(ui, can_save, icons::FLOPPY_DISK, "Save")
        .on_hover_text("Shows what changes, and then saves. The broker serves the file at once.")
        .clicked()
    {
        intents.push(SettingsIntent::Save.into());
    }
    if widgets::button_if(
        ui,
        draft.is_unsaved() || !model.rejected.is_empty(),
        "",
        "Revert",
    )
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
        _ if !model.rejected.is_empty() => ("An entry is rejected", colours.error),
        (true, _) => ("Edited, not saved", colours.warning),
        (false, _) if broker.is_stale() => ("As last read", colours.weak),
        (false, true) => ("Saved and being served", colours.good),
        (false, false) => ("Saved, not being served", colours.weak),
    };
    widgets::cell(ui, RichText::new(text).color(colour));
    if let Some(FileMemory { path, .. }) = broker.file() {
        widgets::cell(ui, RichText::new(format::file_name(path)).weak())
            .on_hover_text(path.display().to_string());
    }
}

/// They are at the bottom, so that the forms stay in place.
fn consequences_ui(ui: &mut Ui, draft: &Draft, broker: &BrokerModel, intents: &mut Vec<Intent>) {
    let mut notices = Vec::new();
    let mut notice = |tone: Tone, text: &str, buttons: Vec<(&'static str, Intent)>| {
        notices.push((tone, text.to_owned(), buttons))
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
            "Agents read their settings only when they start. These still use the old settings: {names}."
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
    if notices.is_empty() {
        return;
    }
    let frame = Frame::new().inner_margin(Margin::symmetric(0, 4));
    Panel::bottom("consequences")
        .frame(frame)
        .resizable(false)
        .show_separator_line(false)
        .show(ui, |ui| {
            for (tone, text, buttons) in notices {
                widgets::notice(ui, tone, &text, |ui| {
                    intents.extend(widgets::notice_buttons(ui, buttons))
                });
            }
        });
}
