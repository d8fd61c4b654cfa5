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
use mads_core::text::{counted, list};

use crate::gui::action::{Action, Cue};
use crate::gui::focus::FollowFocus as _;
use crate::gui::state::{Edit, Editor, Hosted, Session};
use crate::gui::theme::{Tone, palette};
use crate::gui::{focus, format, icons, widgets};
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

impl SettingsView {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let editor: &Editor = &session.editor;
        if session.hosted().is_none() && editor.text().is_empty() {
            return widgets::empty(
                ui,
                icons::SLIDERS_HORIZONTAL,
                if session.attached().is_some() {
                    "The settings appear here once the broker has answered."
                } else {
                    "There are no settings here. Open a settings file, or connect to a broker."
                },
            );
        }
        if std::mem::replace(&mut self.asked_for, session.section.clone()) != session.section {
            (self.mode, self.form_wants_focus) = (Mode::Forms, focus::is_by_keyboard(ui.ctx()));
        }
        if session.cue == Some(Cue::NewAgent) {
            self.mode = Mode::Forms;
        }
        // Text that is not TOML has no forms.
        if editor.settings().is_err() {
            self.mode = Mode::Text;
        }
        ui.horizontal(|ui| {
            ui.add_enabled_ui(editor.settings().is_ok(), |ui| {
                widgets::choice(
                    ui,
                    &mut self.mode,
                    &[(Mode::Forms, "Forms"), (Mode::Text, "File text")],
                );
            });
            widgets::right_aligned(ui, |ui| match session.hosted() {
                Some(hosted) => saving_ui(ui, editor, hosted, actions),
                None => drop(ui.weak("Read-only: these are another broker's settings")),
            });
        });
        if let Some(hosted) = session.hosted() {
            consequences_ui(ui, editor, hosted, actions);
        }
        let is_editable: bool = session.hosted().is_some();
        if let Some(finding) = self
            .problems
            .ui(ui, editor.findings(), is_editable, actions)
        {
            match finding.path.first().filter(|_| self.mode == Mode::Forms) {
                Some(section) => actions.push(Action::OpenSection(section.clone())),
                None => self.text.go_to(finding.line),
            }
        }
        let Some(settings) = editor.settings().ok().filter(|_| self.mode == Mode::Forms) else {
            return self.text.ui(ui, editor, is_editable, actions);
        };
        let frame = Frame::new().inner_margin(Margin {
            right: 10,
            ..Margin::ZERO
        });
        let list = Panel::left("sections")
            .frame(frame)
            .default_size(150.0)
            .size_range(120.0..=300.0);
        list.show(ui, |ui| self.sections.ui(ui, session, settings, actions));
        if let Some(section) = sections::selected(session, settings) {
            let frame = Frame::new().inner_margin(Margin {
                left: 12,
                ..Margin::ZERO
            });
            // It takes the focus from no other control, such as the list or its search.
            if focus::is_free(ui.ctx())
                && std::mem::take(&mut self.form_wants_focus)
                && ui.memory(|memory| memory.focused().is_none())
            {
                focus::give_to_next(ui);
            }
            frame.show(ui, |ui| {
                self.form.ui(ui, session, settings, section, actions)
            });
        }
    }
}

fn versions_ui(ui: &mut Ui, hosted: &Hosted, actions: &mut Vec<Action>) {
    let button = widgets::icon_button(ui, icons::CLOCK_COUNTER_CLOCKWISE, "Earlier versions");
    Popup::menu(&button).show(|ui| {
        ui.set_width(280.0);
        widgets::hint(
            ui,
            if hosted.versions.is_empty() {
                "None yet. Each save here keeps the version that it replaces."
            } else {
                "Load a version as the draft. Nothing changes until you save it."
            },
        );
        ScrollArea::vertical()
            .max_height(300.0)
            .follow_focus(ui, |ui| {
                for (number, version) in (1..).zip(&hosted.versions) {
                    let label: String =
                        units::local_time(version.time, "Before the save of %b %d, %H:%M:%S");
                    if ui
                        .button(label)
                        .accessible_name(format!(
                            "Restore the version of {} ago",
                            counted(number, "save")
                        ))
                        .clicked()
                    {
                        actions.push(Action::Edit(Edit::Replace(version.text.clone())));
                    }
                }
            });
    });
}

/// Drawn from the right.
fn saving_ui(ui: &mut Ui, editor: &Editor, hosted: &Hosted, actions: &mut Vec<Action>) {
    let can_save: bool = (editor.is_unsaved()
        || lists::has_pending_item(ui)
        || hosted.status.file_problem.is_some())
        && editor.settings().is_ok()
        && !editor.has_conflict();
    if widgets::primary_button(ui, can_save, icons::FLOPPY_DISK, "Save")
        .on_hover_text("Shows what changes, and then saves. The broker serves the file at once.")
        .clicked()
    {
        actions.push(Action::Save(None));
    }
    if widgets::button_if(ui, editor.is_unsaved(), "", "Revert")
        .on_hover_text("Go back to the saved file")
        .clicked()
    {
        actions.push(Action::Edit(Edit::Revert));
    }
    versions_ui(ui, hosted, actions);
    let steps = [
        (
            editor.can_redo(),
            icons::ARROW_U_UP_RIGHT,
            "Redo",
            Edit::Redo,
        ),
        (
            editor.can_undo(),
            icons::ARROW_U_UP_LEFT,
            "Undo",
            Edit::Undo,
        ),
    ];
    for (is_possible, icon, name, edit) in steps {
        if widgets::icon_button_if(ui, is_possible, icon, name).clicked() {
            actions.push(Action::Edit(edit));
        }
    }
    let is_served: bool = hosted.status.state.is_up()
        && hosted
            .status
            .served
            .as_ref()
            .is_some_and(|served| served.text() == editor.saved());
    let colours = palette(ui.visuals());
    let (text, colour) = match (editor.is_unsaved(), is_served) {
        (true, _) => ("Edited, not saved", colours.warning),
        (false, true) => ("Saved and being served", colours.good),
        (false, false) => ("Saved, not being served", colours.weak),
    };
    widgets::cell(ui, RichText::new(text).color(colour));
    widgets::cell(
        ui,
        RichText::new(format::file_name(&hosted.memory.path)).weak(),
    )
    .on_hover_text(hosted.memory.path.display().to_string());
}

fn consequences_ui(ui: &mut Ui, editor: &Editor, hosted: &Hosted, actions: &mut Vec<Action>) {
    let mut notice = |tone: Tone, text: &str, buttons: Vec<(&str, Action)>| {
        widgets::notice(ui, tone, text, |ui| {
            actions.extend(widgets::notice_buttons(ui, buttons));
        });
    };
    if editor.has_conflict() {
        let buttons = vec![
            ("Load the file", Action::Edit(Edit::Revert)),
            ("Keep my edits", Action::Edit(Edit::KeepMine)),
        ];
        notice(
            Tone::Warning,
            "Something else has changed the file while you were editing. Saving your edits would \
             replace that change.",
            buttons,
        );
    }
    if hosted.status.needs_relaunch {
        let buttons = vec![("Relaunch to apply", Action::Broker(Command::Relaunch))];
        notice(
            Tone::Info,
            "The broker's own settings have changed. It reads them only when it starts.",
            buttons,
        );
    }
    let outdated: Vec<&str> = Vec::from_iter(hosted.agents_with_older_settings());
    if !outdated.is_empty() {
        let names: String = list(outdated, 8);
        let text: String = format!(
            "Agents read their settings only when they start. Still on older ones: {names}."
        );
        notice(
            Tone::Info,
            &text,
            vec![("Restart all agents", Action::Control("restart"))],
        );
    }
}
