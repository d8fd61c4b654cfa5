//! The small forms that ask for a new name.

use eframe::egui::{Response, RichText};
use mads_core::settings::{Edit, SectionKind, Settings};

use crate::gui::kit::{focus, widgets};
use crate::gui::model::intent::Intent;

/// What a name is wanted for.
#[derive(Clone, Copy)]
pub enum Named<'a> {
    Agent(&'a Settings),
    Topic,
}

pub struct NameForm<'a> {
    pub named: Named<'a>,
    pub note: &'a str,
    /// The label of the button that confirms.
    pub verb: &'a str,
}

impl NameForm<'_> {
    /// Shows the form under `button`, and gives the name once it is confirmed.
    pub fn ui(&self, button: &Response, name: &mut String) -> Option<String> {
        let shown = widgets::form_popup(button).show(|ui| {
            ui.set_max_width(280.0);
            let label = match self.named {
                Named::Agent(_) => "Name of the agent",
                Named::Topic => "Name of the topic",
            };
            let field = widgets::text_field(ui, name, label, "Name, such as oven", 250.0);
            focus::start_in(&field, button.clicked());
            let problem = self.named.problem(name.trim());
            if let Some(problem) = problem {
                ui.label(
                    RichText::new(problem)
                        .small()
                        .color(ui.visuals().error_fg_color),
                );
            }
            if !self.note.is_empty() {
                widgets::hint(ui, self.note);
            }
            let is_usable = problem.is_none() && !name.trim().is_empty();
            let is_confirmed = widgets::primary_button(ui, is_usable, "", self.verb).clicked()
                || (is_usable && widgets::entered(&field));
            is_confirmed.then(|| {
                ui.close();
                std::mem::take(name).trim().to_owned()
            })
        });
        shown?.inner
    }
}

/// The form under `button` that renames a topic. Returns the new name, once it is confirmed.
pub fn rename_topic_ui(
    button: &Response,
    topic: &str,
    typed: &mut String,
    intents: &mut Vec<Intent>,
) -> Option<String> {
    let form = NameForm {
        named: Named::Topic,
        note: "Every agent that publishes it or asks for it is changed too.",
        verb: "Rename the topic",
    };
    let new_name = form.ui(button, typed)?;
    intents.push(
        Edit::RenameTopic {
            name: topic.to_owned(),
            new_name: new_name.clone(),
        }
        .into(),
    );
    Some(new_name)
}

impl Named<'_> {
    pub fn problem(self, name: &str) -> Option<&'static str> {
        match self {
            Self::Agent(settings) => (settings.get(&[name]).is_some()
                || settings.kind_of(name) != SectionKind::Agent)
                .then_some("That name is taken."),
            Self::Topic => name
                .contains(['+', '#'])
                .then_some("A topic's name cannot have + or #."),
        }
    }
}
