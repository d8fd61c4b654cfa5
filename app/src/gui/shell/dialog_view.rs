//! The dialogs that cover the window.

use std::path::Path;

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Context, Frame, Id, Label, Modal, RichText, ScrollArea, TextEdit, Ui};
use mads_core::file::IfExists;
use mads_core::settings::review::DiffLine;

use super::commands;
use super::connect::{ConnectForm, ConnectInputs};
use super::drawer::webhook_form_ui;
use super::forms::Forms;
use super::manual::ManualView;
use super::palette::Palette;
use super::python_agent::python_agent_ui;
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::intent::{
    Contents, Dialog, Intent, NotesIntent, Page, Purpose, Question, SessionIntent, ShellIntent,
    SignalsIntent,
};
use crate::gui::model::session::Session;

const WIDTH: f32 = 490.0;

const DIFF_WIDTH: f32 = 680.0;
const CODE_WIDTH: f32 = 740.0;
const MANUAL_WIDTH: f32 = 960.0;

#[derive(Default)]
pub struct DialogView {
    /// The start screen has the same form.
    pub connect: ConnectForm,
    path: String,
    is_asking_for_path: bool,
    webhook: String,
    palette: Palette,
    forms: Forms,
    manual: Option<ManualView>,
}

impl DialogView {
    /// A new file is offered in the folder of the last path, under its own name.
    fn suggest_path(&mut self, dialog: Option<&Dialog>) {
        if let Some(Dialog::TypePath(purpose)) = dialog
            && let Some(name) = purpose.suggested_name()
            && !self.is_asking_for_path
            && !self.path.is_empty()
        {
            self.path = Path::new(&self.path)
                .with_file_name(name)
                .display()
                .to_string();
        }
        self.is_asking_for_path = matches!(dialog, Some(Dialog::TypePath(_)));
    }

    pub fn ui(
        &mut self,
        context: &Context,
        dialog: Option<&Dialog>,
        session: Option<&Session>,
        page: Option<Page>,
        connect: ConnectInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        if dialog != Some(&Dialog::Commands) {
            self.palette = Palette::default();
        }
        if dialog != Some(&Dialog::Help) {
            self.manual = None;
        }
        if dialog != Some(&Dialog::Webhook) {
            self.webhook.clear();
        }
        self.suggest_path(dialog);
        self.forms.follow(dialog, intents);
        let Some(dialog) = dialog else { return };
        let frame = Frame::popup(&context.global_style())
            .inner_margin(20)
            .corner_radius(10);
        let mut chosen = Vec::new();
        let mut answer = None;
        let modal = Modal::new(Id::unique("dialog"))
            .frame(frame)
            .show(context, |ui| {
                let has_diff =
                    matches!(dialog, Dialog::Question(question) if !question.diff.is_empty());
                ui.set_width(match dialog {
                    Dialog::Help => MANUAL_WIDTH.min(context.content_rect().width() - 90.0),
                    Dialog::PythonAgent(_) => CODE_WIDTH.min(context.content_rect().width() - 90.0),
                    _ if has_diff => DIFF_WIDTH,
                    _ => WIDTH,
                });
                ui.spacing_mut().item_spacing.y = 10.0;
                match dialog {
                    // The focus must not pass from one question's button to that of the next.
                    Dialog::Question(question) => {
                        answer = ui
                            .push_id(&question.title, |ui| question_ui(ui, question))
                            .inner
                    }
                    Dialog::TypePath(purpose) => path_ui(ui, purpose, &mut self.path, &mut chosen),
                    Dialog::Commands => self.palette.ui(ui, session, &mut chosen),
                    Dialog::Help => {
                        let manual = self
                            .manual
                            .get_or_insert_with(|| ManualView::about(page, session));
                        manual.ui(ui);
                        ui.horizontal(|ui| {
                            widgets::right_aligned(ui, |ui| {
                                if widgets::primary_button(ui, true, "", "Close the help").clicked()
                                {
                                    ui.close();
                                }
                                if ui.button("Commands and shortcuts…").clicked() {
                                    chosen.push(ShellIntent::Open(Dialog::Commands).into());
                                }
                            })
                        });
                    }
                    Dialog::Connect => {
                        ui.heading("Connect to a network");
                        self.connect.ui(ui, connect, &mut chosen);
                        widgets::dialog_buttons(ui, |_| {});
                    }
                    Dialog::PythonAgent(name) if let Some(session) = session => {
                        python_agent_ui(ui, name, session, &mut chosen)
                    }
                    Dialog::Webhook
                        if let Some(alarms) = session.and_then(|it| it.broker.alarms()) =>
                    {
                        webhook_form_ui(ui, &mut self.webhook, alarms.webhook.is_set, &mut chosen)
                    }
                    _ => match session {
                        Some(session) => {
                            self.forms
                                .ui(ui, dialog, session.plots_inputs(), &mut chosen)
                        }
                        None => ui.close(),
                    },
                }
            });
        let stays_open = |intent: &Intent| {
            matches!(
                intent,
                Intent::Session(SessionIntent::Forget(_) | SessionIntent::ListExchanges(_))
                    | Intent::Signals(SignalsIntent::Preview(_))
                    | Intent::Notes(NotesIntent::Remove(..))
            )
        };
        if let Some(index) = answer {
            intents.push(ShellIntent::Answer(index).into());
        } else if modal.should_close() || !chosen.iter().all(stays_open) {
            intents.push(ShellIntent::CloseDialog.into());
        }
        intents.append(&mut chosen);
    }
}

/// Returns the answer that was chosen.
fn question_ui(ui: &mut Ui, question: &Question) -> Option<usize> {
    let mut chosen = None;
    ui.heading(&question.title);
    if !question.diff.is_empty() {
        diff_ui(ui, &question.diff);
        // The keys that opened it also say yes.
        if ui.input_mut(|input| input.consume_shortcut(&commands::SAVE)) {
            chosen = question.answers.len().checked_sub(1);
        }
    }
    ScrollArea::vertical()
        .max_height(if question.diff.is_empty() {
            320.0
        } else {
            160.0
        })
        .show(ui, |ui| {
            for paragraph in &question.paragraphs {
                ui.add(Label::new(paragraph).wrap());
            }
        });
    widgets::dialog_buttons(ui, |ui| {
        for (index, answer) in question.answers.iter().enumerate().rev() {
            let is_likeliest = index + 1 == question.answers.len();
            let button = if is_likeliest {
                widgets::primary_button(ui, true, "", answer.label)
            } else {
                ui.button(answer.label)
            };
            // Enter says yes to a save. Other questions take a deliberate answer.
            if !question.diff.is_empty() && ui.memory(|memory| memory.focused().is_none()) {
                button.request_focus();
            }
            if button.clicked() {
                chosen = Some(index);
            }
        }
    });
    chosen
}

fn diff_ui(ui: &mut Ui, lines: &[DiffLine]) {
    const LINE_HEIGHT: f32 = 18.0;
    let colours = palette(ui.visuals());
    Frame::new()
        .fill(colours.well)
        .stroke((1.0, colours.line))
        .corner_radius(6)
        .inner_margin(8)
        .show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.spacing_mut().interact_size.y = LINE_HEIGHT;
            let area = ScrollArea::both()
                .id_salt("diff")
                .auto_shrink([false, true])
                .max_height(240.0)
                .min_scrolled_height(240.0);
            area.show_rows(ui, LINE_HEIGHT, lines.len(), |ui, range| {
                for DiffLine { number, mark, text } in &lines[range] {
                    let colour = match mark {
                        '+' => colours.good,
                        '-' => colours.error,
                        _ => colours.weak,
                    };
                    let number = number.map(|number| number.to_string()).unwrap_or_default();
                    let line = RichText::new(format!("{number:>4} {mark} {text}"))
                        .monospace()
                        .color(colour);
                    ui.horizontal(|ui| ui.add(Label::new(line).extend()));
                }
            });
        });
}

fn path_ui(ui: &mut Ui, purpose: &Purpose, path: &mut String, chosen: &mut Vec<Intent>) {
    let (title, verb) = match purpose {
        Purpose::Open => ("Open a settings file", "Open"),
        Purpose::OpenRecording => ("Open a recording", "Open"),
        Purpose::OpenFolder => ("Open a folder as one recording", "Open"),
        Purpose::OpenLayout => ("Open a layout of plots", "Open"),
        Purpose::Record(..) => ("Record to a new file", "Start recording"),
        Purpose::Create => ("Create a settings file", "Create"),
        Purpose::Write(..)
        | Purpose::Cut(..)
        | Purpose::Report(..)
        | Purpose::Export(..)
        | Purpose::ExportRun(..) => ("Save as a new file", "Write the file"),
        Purpose::UseSignals => ("Choose a file of signals", "Use this file"),
        Purpose::KeepTrials => ("Choose a folder for the trials", "Use this folder"),
        Purpose::KeepRuns(_) => ("Choose a folder for the runs", "Use this folder"),
        Purpose::KeyFolder => ("Choose the key folder", "Use this folder"),
        Purpose::Setting(_) => ("Choose a path", "Use this path"),
    };
    ui.heading(title);
    let hint = match purpose {
        _ if let Some(name) = purpose.suggested_name() => {
            format!("Type or paste the path, such as ~/{name}")
        }
        Purpose::Create | Purpose::Open => {
            "Type or paste the path, such as ~/lab/mads.ini".to_owned()
        }
        _ => "Type or paste the path".to_owned(),
    };
    let field = widgets::text_field(ui, path, "Path", &hint, f32::INFINITY);
    let was_entered = widgets::entered(&field);
    if ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
        // The last path is there to be changed, or typed over.
        let mut editing = TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
        editing.cursor.set_char_range(Some(CCursorRange::two(
            CCursor::new(0),
            CCursor::new(path.chars().count()),
        )));
        editing.store(ui.ctx(), field.id);
    }
    widgets::dialog_buttons(ui, |ui| {
        let is_typed = !path.trim().is_empty();
        if widgets::primary_button(ui, is_typed, "", verb).clicked() || (is_typed && was_entered) {
            let mut path = widgets::typed_path(path);
            if let (
                Purpose::Export(name, _)
                | Purpose::ExportRun(name, _)
                | Purpose::Cut(name, ..)
                | Purpose::Report(name, _)
                | Purpose::Write(name, Contents::Keys(..)),
                None,
            ) = (purpose, path.extension())
            {
                path.set_extension(Path::new(name).extension().unwrap_or_default());
            }
            chosen.push(purpose.clone().intent(path, IfExists::Refuse));
        }
        if matches!(purpose, Purpose::Open)
            && widgets::button_if(ui, is_typed, "", "Create").clicked()
        {
            chosen.push(SessionIntent::CreateFile(widgets::typed_path(path)).into());
        }
    });
}
