//! The form that adds agents, one name after another.

use eframe::egui::{Button, Label, RichText, SetOpenCommand, Ui, vec2};
use mads_core::settings::{Edit, Settings, Template};

use super::naming::Named;
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::intent::Intent;

/// Narrow enough to leave the graph in view.
const WIDTH: f32 = 146.0;

struct Kind {
    template: Template,
    name: &'static str,
    help: &'static str,
}

const KINDS: [Kind; 4] = [
    Kind {
        template: Template::Source,
        name: "Publisher",
        help: "reads a sensor",
    },
    Kind {
        template: Template::Filter,
        name: "Filter",
        help: "receives and publishes",
    },
    Kind {
        template: Template::Sink,
        name: "Subscriber",
        help: "only receives",
    },
    Kind {
        template: Template::Logger,
        name: "Logger",
        help: "stores all in MongoDB",
    },
];

#[derive(Default)]
pub struct NewAgent {
    name: String,
    kind: usize,
    is_asked_for: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub has_added: bool,
    /// The user has closed it with Enter or with its button.
    pub is_finished: bool,
}

impl NewAgent {
    pub fn open(&mut self) {
        self.is_asked_for = true;
    }

    /// `width` is that of its button. Text that is not TOML has no `settings`.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        settings: Option<&Settings>,
        width: f32,
        intents: &mut Vec<Intent>,
    ) -> Outcome {
        let button =
            Button::new(widgets::with_icon(icons::PLUS, "New agent")).min_size(vec2(width, 0.0));
        let button = ui
            .add_enabled(settings.is_some(), button)
            .accessible_name("New agent");
        let is_asked_for = std::mem::take(&mut self.is_asked_for);
        let Some(settings) = settings else {
            return Outcome::default();
        };
        let mut form = widgets::form_popup(&button);
        if is_asked_for {
            form = form.open_memory(SetOpenCommand::Bool(true));
        }
        let is_opening = is_asked_for || button.clicked();
        let shown = form.show(|ui| self.form_ui(ui, settings, is_opening, intents));
        shown.map(|it| it.inner).unwrap_or_default()
    }

    fn form_ui(
        &mut self,
        ui: &mut Ui,
        settings: &Settings,
        is_opening: bool,
        intents: &mut Vec<Intent>,
    ) -> Outcome {
        ui.set_width(WIDTH);
        let field = widgets::text_field(
            ui,
            &mut self.name,
            "Name of the agent",
            "Name, such as oven",
            WIDTH,
        );
        let name = self.name.trim().to_owned();
        let problem = Named::Agent(settings).problem(&name);
        let remark = match problem {
            Some(problem) => RichText::new(problem).color(ui.visuals().error_fg_color),
            None => RichText::new("Press Enter after each.").weak(),
        };
        ui.add(Label::new(remark.small()).truncate());
        let has_chosen = self.kinds_ui(ui);

        let is_entered = widgets::entered(&field);
        let is_usable = problem.is_none() && !name.is_empty();
        let mut outcome = Outcome {
            has_added: is_entered && is_usable,
            is_finished: is_entered && name.is_empty(),
        };
        ui.horizontal(|ui| {
            let add =
                widgets::primary_button(ui, is_usable, "", "Add").accessible_name("Add the agent");
            outcome.has_added |= add.clicked();
            outcome.is_finished |= ui.button("Done").clicked();
        });
        if outcome.has_added {
            self.name.clear();
            intents.push(Edit::AddAgent(name, KINDS[self.kind].template).into());
        }
        if outcome.is_finished {
            ui.close();
        } else {
            // Arrows and Tab go on among the kinds, so only a click there leads back to the name.
            let was_clicked = has_chosen && !focus::is_by_keyboard(ui.ctx());
            if is_entered {
                field.request_focus();
            }
            focus::start_in(
                &field,
                is_opening || was_clicked || (outcome.has_added && !is_entered),
            );
        }
        outcome
    }

    /// Returns whether one was chosen.
    fn kinds_ui(&mut self, ui: &mut Ui) -> bool {
        let mut has_chosen = false;
        for (index, kind) in KINDS.iter().enumerate() {
            ui.scope(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.spacing_mut().interact_size.y = 16.0;
                has_chosen |= ui.radio_value(&mut self.kind, index, kind.name).clicked();
                ui.horizontal(|ui| {
                    ui.add_space(ui.spacing().icon_width + ui.spacing().icon_spacing);
                    ui.label(RichText::new(kind.help).small().weak());
                });
            });
        }
        has_chosen
    }
}
