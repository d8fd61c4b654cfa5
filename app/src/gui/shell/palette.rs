//! The command palette, which is also the list of shortcuts.

use eframe::egui::{Button, Grid, Key, Modifiers, RichText, ScrollArea, Ui, vec2};
use mads_core::text::excerpt;

use super::commands;
use super::commands::{MenuItem, OTHER_KEYS};
use crate::gui::kit::widgets;
use crate::gui::model::intent::{
    Dialog, Intent, MessageIntent, Pane, PaneCommand, Selected, SettingsIntent, ShellIntent,
};
use crate::gui::model::session::Session;

/// Of each kind: topics and sections.
const MAX_FOUND: usize = 20;

#[derive(Default)]
pub struct Palette {
    typed: String,
    /// The row that Enter takes.
    marked: usize,
}

impl Palette {
    pub fn ui(&mut self, ui: &mut Ui, session: Option<&Session>, chosen: &mut Vec<Intent>) {
        let [down, up, enter] = [Key::ArrowDown, Key::ArrowUp, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let field = widgets::text_field(
            ui,
            &mut self.typed,
            "Command",
            "Type a command, a topic or a section",
            f32::INFINITY,
        );
        field.request_focus();
        let found = self.found(session);
        self.marked = if field.changed() {
            0
        } else {
            (self.marked + usize::from(down))
                .saturating_sub(up.into())
                .min(found.len().saturating_sub(1))
        };
        if found.is_empty() {
            widgets::hint(ui, "Nothing has all these words in its name.");
        }
        ScrollArea::vertical()
            .max_height(300.0)
            .min_scrolled_height(300.0)
            .auto_shrink(false)
            .show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for (index, command) in found.into_iter().enumerate() {
                    let keys = command
                        .keys
                        .map(|keys| ui.ctx().format_shortcut(&keys))
                        .unwrap_or_default();
                    let row = Button::selectable(index == self.marked, &command.label)
                        .shortcut_text(keys)
                        .truncate();
                    let row = ui
                        .add(row.min_size(vec2(ui.available_width(), widgets::ROW_HEIGHT)))
                        .accessible_name(&command.label);
                    if index == self.marked && (down || up || field.changed()) {
                        row.scroll_to_me(None);
                    }
                    if row.clicked() || (enter && index == self.marked) {
                        choose(command.intent, chosen);
                    }
                }
            });
        Grid::new("other keys")
            .min_row_height(0.0)
            .spacing([12.0, 2.0])
            .show(ui, |ui| {
                for (keys, effect) in OTHER_KEYS {
                    ui.label(RichText::new(keys).small());
                    ui.label(RichText::new(effect).small().weak());
                    ui.end_row();
                }
            });
    }

    fn found(&self, session: Option<&Session>) -> Vec<MenuItem> {
        let words: Vec<String> = self
            .typed
            .split_whitespace()
            .map(str::to_lowercase)
            .collect();
        let fits = |label: &str| {
            let label = label.to_lowercase();
            words.iter().all(|word| label.contains(word))
        };
        let mut found: Vec<MenuItem> = commands::all(session)
            .into_iter()
            .filter(|command| fits(&format!("{} {}", command.label, command.keywords)))
            .collect();
        let session = match session {
            Some(session) if !words.is_empty() => session,
            _ => return found,
        };
        let history = &session.sources.history;
        for (verb, is_to_be_plotted) in [("Read", false), ("Plot", true)] {
            let sources = session
                .sources
                .iter()
                .filter_map(|open| Some((&open.id, history.source(&open.id)?)));
            let topics =
                sources.flat_map(|(id, source)| source.topics().map(move |(topic, _)| (id, topic)));
            let fitting = topics.filter_map(|(id, topic)| {
                let label =
                    Some(format!("{verb} the topic {topic}")).filter(|label| fits(label))?;
                Some(MenuItem::new(
                    excerpt(&label, 200),
                    MessageIntent::Select(Selected {
                        is_to_be_plotted,
                        ..Selected::new(id, topic)
                    }),
                ))
            });
            found.extend(fitting.take(MAX_FOUND));
        }
        for row_of in [section_row, python_row] {
            let agents = session.settings.draft.routing().agents.iter();
            let rows = agents.map(|agent| row_of(&agent.name));
            found.extend(rows.filter(|row| fits(&row.label)).take(MAX_FOUND));
        }
        found
    }
}

fn section_row(name: &str) -> MenuItem {
    MenuItem::new(
        format!("Edit the section {}", excerpt(name, 200)),
        SettingsIntent::OpenSection(name.to_owned()),
    )
}

fn python_row(name: &str) -> MenuItem {
    MenuItem::new(
        format!("Get a Python agent for {}", excerpt(name, 200)),
        ShellIntent::Open(Dialog::PythonAgent(name.to_owned())),
    )
}

/// Choosing a topic to read, rather than to plot, also moves the focus to the Message pane.
fn choose(intent: Intent, chosen: &mut Vec<Intent>) {
    let is_read = match &intent {
        Intent::Message(MessageIntent::Select(selected)) => !selected.is_to_be_plotted,
        _ => false,
    };
    chosen.push(intent);
    if is_read {
        chosen.push(ShellIntent::Tell(PaneCommand::Enter(Pane::Message)).into());
    }
}
