//! The small forms that ask for a new name.

use eframe::egui::{Response, RichText, SetOpenCommand, Ui};
use mads_core::settings::{SectionKind, Settings};

use crate::gui::kit::{focus, widgets};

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
    /// Opens it without a click.
    pub is_asked: bool,
}

impl NameForm<'_> {
    /// Shows the form under `button`, and gives the name once it is confirmed.
    pub fn ui(
        &self,
        button: &Response,
        name: &mut String,
        more: impl FnOnce(&mut Ui),
    ) -> Option<String> {
        let mut form = widgets::form_popup(button);
        if self.is_asked {
            form = form.open_memory(SetOpenCommand::Bool(true));
        }
        let shown = form.show(|ui| {
            ui.set_max_width(280.0);
            let label = match self.named {
                Named::Agent(_) => "Name of the agent",
                Named::Topic => "Name of the topic",
            };
            let field = widgets::text_field(ui, name, label, "Name, such as oven", 250.0);
            focus::start_in(&field, button.clicked() || self.is_asked);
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
            more(ui);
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

impl Named<'_> {
    fn problem(self, name: &str) -> Option<&'static str> {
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
