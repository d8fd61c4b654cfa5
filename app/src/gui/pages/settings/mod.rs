//! The mads.ini page: its sections, its graph or its text, and the form of what is selected.

mod details;
mod editor;
mod inputs;
mod routing;
mod saving;
mod selection;

use details::Details;
use editor::{Finder, NewAgent, Problems, SectionList, TextView};
use eframe::egui::{Frame, Key, Margin, Modifiers, Panel, Response, Ui};
use inputs::{Inputs, OverlapPlace};
use mads_core::source::Address;
use routing::GraphView;
use selection::{Action, Selection};

use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::intent::{Intent, MessageIntent, Pane, PaneCommand, Selected};
use crate::gui::model::session::Session;
use crate::gui::model::settings::Place;
use crate::gui::parts::page::{PageInputs, PageView};

/// A page that is narrower has its header in two rows.
const ONE_ROW_HEADER: f32 = 860.0;

/// With less height than this, the card of an overlap would leave too little of the graph.
const HEIGHT_FOR_CARD: f32 = 440.0;

const SECTIONS_WIDTH: f32 = 156.0;

/// What is in the centre.
#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    /// Only on a narrow page, which has no column for them.
    Sections,
    #[default]
    Graph,
    Text,
}

#[derive(Default)]
pub struct SettingsPage {
    mode: Mode,
    selection: Selection,
    /// The sections, the graph, the form and the text share it.
    search: String,
    /// The number of the model's last request that was followed.
    followed: u64,
    new_agent: NewAgent,
    sections: SectionList,
    graph: GraphView,
    text: TextView,
    finder: Finder,
    details: Details,
    problems: Problems,
}

impl PageView for SettingsPage {
    fn label(&self, session: &Session) -> Option<(&'static str, &'static str)> {
        if session.has_pane(Pane::Settings) {
            Some((icons::FLOW_ARROW, "mads.ini"))
        } else {
            Some((icons::FLOW_ARROW, "Routing"))
        }
    }

    fn reveal(&mut self, pane: Pane) {
        if pane == Pane::Routing {
            self.mode = Mode::Graph;
        }
    }

    fn ui(&mut self, ui: &mut Ui, page: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let session = page.session;
        self.follow_model(ui, page);
        let selection = self.selection.clone();
        let searched = self.search.trim().to_lowercase();
        let inputs = Inputs::new(session, &selection, &searched);
        let mut actions = Vec::new();
        if session.has_pane(Pane::Settings)
            && (inputs.is_editable || !inputs.draft.text().is_empty())
        {
            self.editor_ui(ui, page, inputs, &mut actions, intents);
        } else {
            widgets::centre_panel(ui, |ui| {
                if session.has_pane(Pane::Settings) {
                    widgets::hint(ui, why_no_settings(session));
                }
                page.begin_pane(ui, Pane::Settings);
                page.begin_pane(ui, Pane::Routing);
                self.graph.ui(ui, inputs, None, &mut actions, intents);
            });
        }
        for action in actions {
            self.act(action, session, intents);
            ui.ctx().request_repaint();
        }
    }
}

impl SettingsPage {
    fn follow_model(&mut self, ui: &Ui, page: PageInputs<'_>) {
        let model = &page.session.settings;
        if page.command == Some(PaneCommand::NewAgent) {
            self.new_agent.open();
        }
        if self.followed != model.sought.number {
            self.followed = model.sought.number;
            match &model.sought.place {
                Some(Place::Section(name)) => {
                    self.select(Selection::Section(name.clone()), page.session);
                    self.details.wants_focus |= focus::is_by_keyboard(ui.ctx());
                }
                Some(Place::Line(line)) => self.show_line(*line),
                None => {}
            }
        }
        // Text that is not TOML has no graph.
        if let Err(error) = model.draft.settings()
            && self.mode != Mode::Text
        {
            self.show_line(error.line);
        }
    }

    fn act(&mut self, action: Action, session: &Session, intents: &mut Vec<Intent>) {
        match action {
            Action::Select(selection) => {
                // The topic's form shows its latest message.
                if let Selection::Topic(name) = &selection
                    && let Some(source) = self.graph.source(&session.sources)
                {
                    let topic = Selected::new(&source.id, &name.as_str().into());
                    intents.push(MessageIntent::Peek(topic).into());
                }
                self.select(selection, session);
            }
            Action::NewAgent => self.new_agent.open(),
            Action::Locate {
                section: Some(name),
                ..
            } if self.mode != Mode::Text => {
                self.select(Selection::Section(name), session);
            }
            Action::Locate { line, .. } => self.show_line(line),
        }
    }

    fn select(&mut self, selection: Selection, session: &Session) {
        self.selection = selection;
        if self.mode == Mode::Text {
            self.show_selection_in_text(session);
        }
    }

    /// The text opens at the chosen section, or at what was found in it.
    fn show_selection_in_text(&mut self, session: &Session) {
        let draft = &session.settings.draft;
        let section = self.selection.agent();
        let start = section.and_then(|name| draft.settings().ok()?.line_of(&[name]));
        let word = self.search.trim().to_lowercase();
        if let Some(line) = self
            .finder
            .first_from(draft, &word, start.unwrap_or(1))
            .or(start)
        {
            self.show_line(line);
        }
    }

    fn show_line(&mut self, line: usize) {
        self.mode = Mode::Text;
        self.finder.line = line;
        self.text.go_to(line);
    }

    fn editor_ui(
        &mut self,
        ui: &mut Ui,
        page: PageInputs<'_>,
        inputs: Inputs<'_>,
        actions: &mut Vec<Action>,
        intents: &mut Vec<Intent>,
    ) {
        let room = ui.available_size();
        let is_narrow = room.x < widgets::NARROW_PAGE;
        if !is_narrow && self.mode == Mode::Sections {
            self.mode = Mode::Graph;
        }
        // A narrow page has the form below, and only while something is selected.
        let has_form_below = is_narrow && *inputs.selection != Selection::Nothing;
        let form_height = room.y * 0.4;
        let height = if has_form_below {
            room.y - form_height
        } else {
            room.y
        };
        let overlaps_in = match self.mode {
            Mode::Graph if height >= HEIGHT_FOR_CARD => OverlapPlace::Card,
            Mode::Text if height >= HEIGHT_FOR_CARD && !is_narrow => OverlapPlace::List,
            _ => OverlapPlace::Form,
        };
        let inputs = Inputs {
            overlaps_in,
            ..inputs
        };
        let frame = Frame::new().inner_margin(Margin::symmetric(10, 8));
        let header = Panel::top("header").frame(frame).resizable(false);
        let search = header
            .show(ui, |ui| {
                page.begin_pane(ui, Pane::Settings);
                self.header_ui(ui, inputs, room.x, intents)
            })
            .inner;
        self.sections.search(inputs, actions);
        self.problems.ui(ui, inputs, actions, intents);
        saving::consequences_ui(ui, inputs, intents);
        if !is_narrow {
            widgets::left_panel(ui, "sections", SECTIONS_WIDTH, |ui| {
                self.sections.ui(ui, inputs, actions)
            });
            let width = (room.x * 0.3).clamp(280.0, 400.0);
            widgets::right_panel(ui, "details", width, |ui| {
                self.details.ui(ui, inputs, actions, intents)
            });
        } else if has_form_below {
            widgets::bottom_panel(ui, "details below", form_height, |ui| {
                self.details.ui(ui, inputs, actions, intents)
            });
        }
        widgets::centre_panel(ui, |ui| match self.mode {
            Mode::Sections => self.sections.ui(ui, inputs, actions),
            Mode::Graph => {
                page.begin_pane(ui, Pane::Routing);
                let found = self.sections.found();
                self.graph.ui(ui, inputs, Some(found), actions, intents);
            }
            Mode::Text => {
                let word = self.search.trim().to_lowercase();
                if let Some(line) = self.finder.ui(ui, inputs.draft, &search, &word) {
                    self.show_line(line);
                }
                self.text.ui(ui, inputs, intents);
            }
        });
    }

    /// Returns the field of the search.
    fn header_ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        width: f32,
        intents: &mut Vec<Intent>,
    ) -> Response {
        let is_narrow = width < widgets::NARROW_PAGE;
        let row = ui.horizontal(|ui| {
            if inputs.is_editable {
                let width = if is_narrow {
                    0.0
                } else {
                    SECTIONS_WIDTH - 20.0
                };
                let outcome = self
                    .new_agent
                    .ui(ui, inputs.draft.settings().ok(), width, intents);
                if outcome.has_added {
                    self.search.clear();
                }
                self.details.wants_focus |= outcome.is_finished;
                ui.add_space(if is_narrow { 0.0 } else { 12.0 });
            }
            self.modes_ui(ui, inputs, is_narrow);
            let search = search_ui(ui, &mut self.search, ui.available_width().min(130.0));
            if width >= ONE_ROW_HEADER {
                saving::buttons_ui(ui, inputs, intents);
            }
            search
        });
        if width < ONE_ROW_HEADER {
            ui.horizontal(|ui| saving::buttons_ui(ui, inputs, intents));
        }
        row.inner
    }

    fn modes_ui(&mut self, ui: &mut Ui, inputs: Inputs<'_>, is_narrow: bool) {
        let all = [
            (Mode::Sections, "Sections"),
            (Mode::Graph, "Graph"),
            (Mode::Text, "File text"),
        ];
        let offered = if is_narrow { &all[..] } else { &all[1..] };
        let before = self.mode;
        ui.add_enabled_ui(inputs.draft.settings().is_ok(), |ui| {
            widgets::choice(ui, &mut self.mode, offered)
        });
        if self.mode == Mode::Text && before != Mode::Text {
            self.show_selection_in_text(inputs.session);
        }
    }
}

fn search_ui(ui: &mut Ui, text: &mut String, width: f32) -> Response {
    let field = widgets::text_field(ui, text, "Search the settings", "Search", width);
    if focus::is_free(ui.ctx())
        && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F))
    {
        field.request_focus();
    }
    field.on_hover_text("Finds sections by their name, keys or values (Ctrl+F)")
}

fn why_no_settings(session: &Session) -> &'static str {
    match session.broker.address {
        Some(Address::Publisher(_)) => "A plain publisher has no settings.",
        Some(_) => "The settings appear here once the broker has answered.",
        None => "There are no settings here. Open a settings file, or connect to a broker.",
    }
}
