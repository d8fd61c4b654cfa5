//! The dialogs that cover the window.

use std::path::PathBuf;

use eframe::egui::{Context, Frame, Id, Label, Modal, Ui};

use super::connect::ConnectForm;
use crate::gui::action::{Action, Purpose};
use crate::gui::state::{Dialog, Question, State};
use crate::gui::widgets;

const WIDTH: f32 = 460.0;

pub fn dialog_ui(
    context: &Context,
    state: &State,
    connect: &mut ConnectForm,
    path: &mut String,
    actions: &mut Vec<Action>,
) {
    let Some(dialog) = &state.dialog else { return };
    let frame = Frame::popup(&context.global_style())
        .inner_margin(20)
        .corner_radius(10);
    let mut chosen: Vec<Action> = Vec::new();
    let modal = Modal::new(Id::unique("dialog"))
        .frame(frame)
        .show(context, |ui| {
            ui.set_width(WIDTH);
            ui.spacing_mut().item_spacing.y = 10.0;
            match dialog {
                Dialog::Question(question) => question_ui(ui, question, actions),
                Dialog::TypePath(purpose) => path_ui(ui, purpose, path, &mut chosen),
                Dialog::Connect => {
                    ui.heading("Connect to a network");
                    connect.ui(ui, state, &mut chosen);
                    buttons_ui(ui, |_| {});
                }
            }
        });
    if modal.should_close() || !chosen.is_empty() {
        actions.push(Action::ShowDialog(None));
    }
    actions.append(&mut chosen);
}

/// The buttons from the right, and then Cancel.
fn buttons_ui(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        widgets::right_aligned(ui, |ui| {
            add(ui);
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
    });
}

fn question_ui(ui: &mut Ui, question: &Question, actions: &mut Vec<Action>) {
    ui.heading(&question.title);
    eframe::egui::ScrollArea::vertical()
        .max_height(320.0)
        .show(ui, |ui| {
            for paragraph in &question.paragraphs {
                ui.add(Label::new(paragraph).wrap());
            }
        });
    buttons_ui(ui, |ui| {
        for (index, answer) in question.answers.iter().enumerate().rev() {
            let is_likeliest: bool = index + 1 == question.answers.len();
            let button = if is_likeliest {
                widgets::primary_button(ui, true, "", answer.label)
            } else {
                ui.button(answer.label)
            };
            if button.clicked() {
                actions.push(Action::Answer(index));
            }
        }
    });
}

fn path_ui(ui: &mut Ui, purpose: &Purpose, path: &mut String, chosen: &mut Vec<Action>) {
    let (title, verb): (&str, &str) = match purpose {
        Purpose::Open => ("Open a settings file", "Open"),
        Purpose::Create => ("Create a settings file", "Create"),
        Purpose::SaveAs => ("Save a copy of the settings", "Save the copy"),
        Purpose::KeyFolder => ("Choose the key folder", "Use this folder"),
        Purpose::Setting(_) => ("Choose a path", "Use this path"),
    };
    ui.heading(title);
    let field = widgets::text_field(ui, path, "Path", "Type or paste the path", f32::INFINITY);
    let was_entered: bool = widgets::entered(&field);
    if ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    buttons_ui(ui, |ui| {
        let is_typed: bool = !path.trim().is_empty();
        if widgets::primary_button(ui, is_typed, "", verb).clicked() || (is_typed && was_entered) {
            chosen.push(Action::Picked(purpose.clone(), typed_path(path)));
        }
        if *purpose == Purpose::Open && widgets::button_if(ui, is_typed, "", "Create").clicked() {
            chosen.push(Action::Picked(Purpose::Create, typed_path(path)));
        }
    });
}

/// A path as people type or paste it: perhaps in quotes, perhaps from `~`.
pub(super) fn typed_path(text: &str) -> PathBuf {
    let text: &str = text.trim().trim_matches('"');
    match text.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => text.into(),
    }
}
