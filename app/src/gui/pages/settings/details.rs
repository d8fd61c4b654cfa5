//! The form of what is selected: a section, a topic or a line.

use std::sync::Arc;

use eframe::egui::{Label, RichText, ScrollArea, Ui};
use mads_core::Value;
use mads_core::settings::{Agent, Edit, Removal, Route};
use mads_core::store::Inspected;
use mads_core::text::excerpt;

use super::editor::{Form, fixes_ui, rename_topic_ui};
use super::inputs::Inputs;
use super::selection::{Action, Line, Selection};
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{focus, icons, theme, widgets};
use crate::gui::model::intent::{Intent, MessageIntent, Selected};

const MAX_LISTED: usize = 30;

const GUIDE: [(&str, &str); 5] = [
    (
        "Add",
        "Use the button at the top left. It takes one name after another.",
    ),
    (
        "Join",
        "Drag from an agent or a topic to the agent that is to receive it.",
    ),
    (
        "Change",
        "Click an agent for its settings. Double-click a name to change it.",
    ),
    (
        "Delete",
        "Click a line or an agent, and press Delete. Undo brings it back.",
    ),
    ("Save", "The file changes only when you save."),
];

#[derive(Default)]
pub struct Details {
    /// The form of a section is to take the focus, unless another control has it.
    pub wants_focus: bool,
    form: Form,
    new_name: String,
    /// The chosen line's route, and the line and the revisions that it was found for.
    route: Option<Route>,
    route_of: Option<(Line, [u64; 2])>,
    /// The message that was last shown, and its text.
    preview: Option<(Arc<Inspected>, String)>,
}

impl Details {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        actions: &mut Vec<Action>,
        intents: &mut Vec<Intent>,
    ) {
        let Ok(settings) = inputs.draft.settings() else {
            widgets::hint(
                ui,
                "The graph and the forms come back once the text is corrected.",
            );
            return;
        };
        let takes_focus = focus::is_free(ui.ctx())
            && std::mem::take(&mut self.wants_focus)
            && ui.memory(|memory| memory.focused().is_none());
        if let Some(section) = inputs.selection.section()
            && settings
                .get(&[section])
                .is_some_and(|it| matches!(it, Value::Object(_)))
        {
            return self
                .form
                .ui(ui, inputs, settings, section, takes_focus, intents);
        }
        ScrollArea::vertical()
            .auto_shrink(false)
            .follow_focus(ui, |ui| match inputs.selection {
                Selection::Topic(name) => self.topic_ui(ui, inputs, name, actions, intents),
                Selection::Line(line) => match self.route(inputs, line) {
                    Some(route) => line_ui(ui, inputs, line, route, intents),
                    None => guide_ui(ui, inputs),
                },
                _ => guide_ui(ui, inputs),
            });
    }

    fn route(&mut self, inputs: Inputs<'_>, line: &Line) -> Option<&Route> {
        let revisions = [
            inputs.draft.revision(),
            inputs.session.sources.live_topics.revision,
        ];
        let wanted = Some((line.clone(), revisions));
        if self.route_of != wanted {
            self.route_of = wanted;
            self.route = line.route(inputs.draft);
        }
        self.route.as_ref()
    }

    fn topic_ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        topic: &str,
        actions: &mut Vec<Action>,
        intents: &mut Vec<Intent>,
    ) {
        let agents = &inputs.draft.routing().agents;
        let publishers = Vec::from_iter(
            agents
                .iter()
                .filter(|it| it.publishes.as_deref() == Some(topic)),
        );
        let receives =
            |agent: &&Agent| agent.receives(topic.as_bytes()) || agent.subscribes_to(topic);
        let receivers = Vec::from_iter(agents.iter().filter(receives));
        let rename = |ui: &mut Ui| {
            if !inputs.is_editable || publishers.is_empty() {
                return;
            }
            let button = widgets::icon_button(ui, icons::PENCIL_SIMPLE, "Rename this topic");
            if let Some(new_name) = rename_topic_ui(&button, topic, &mut self.new_name, intents) {
                actions.push(Action::Select(Selection::Topic(new_name)));
            }
        };
        widgets::sides(ui, rename, |ui| {
            widgets::cell(ui, RichText::new(excerpt(topic, 80)).heading())
        });
        ui.label(
            RichText::new("A topic: the name under which messages travel.")
                .small()
                .weak(),
        );

        widgets::section(ui, "Published by");
        if publishers.is_empty() {
            widgets::hint(
                ui,
                "No agent in this file. Drag an agent onto the topic to make it the publisher.",
            );
        }
        lines_ui(ui, topic, &publishers, true, actions);
        widgets::section(ui, "Received by");
        if receivers.is_empty() {
            widgets::hint(
                ui,
                "No agent in this file. Drag the topic onto the agent that is to receive it.",
            );
        }
        lines_ui(ui, topic, &receivers, false, actions);
        widgets::section(ui, "Latest message");
        self.message_ui(ui, inputs, topic, intents);
    }

    fn message_ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        topic: &str,
        intents: &mut Vec<Intent>,
    ) {
        let sources = &inputs.session.sources;
        let peeked = inputs
            .session
            .message
            .selected()
            .filter(|it| it.topic.as_bytes() == topic.as_bytes());
        let Some(source) = peeked
            .map(|it| &it.source)
            .or(sources.first().map(|it| &it.id))
        else {
            return;
        };
        if widgets::button(ui, icons::CHART_LINE, "Read and plot its messages").clicked() {
            intents.push(MessageIntent::Select(Selected::new(source, &topic.into())).into());
        }
        match peeked.map(|it| it.inspected(sources)) {
            Some(Some(message)) => {
                self.preview
                    .take_if(|(shown, _)| !Arc::ptr_eq(shown, message));
                let (_, text) =
                    self.preview
                        .get_or_insert_with(|| match &message.decoded.payload {
                            Ok(payload) => (message.clone(), excerpt(&payload.to_string(), 600)),
                            Err(error) => (message.clone(), error.to_string()),
                        });
                ui.add(Label::new(RichText::new(text.as_str()).monospace().size(12.0)).wrap());
            }
            Some(None) => {
                widgets::hint(ui, "Waiting for a message.");
            }
            // Another page has chosen another topic since.
            None => {}
        }
    }
}

/// A row for each agent, which selects the line between it and the topic.
fn lines_ui(
    ui: &mut Ui,
    topic: &str,
    agents: &[&Agent],
    is_publishing: bool,
    actions: &mut Vec<Action>,
) {
    for agent in agents.iter().take(MAX_LISTED) {
        let name = excerpt(&agent.name, 30);
        let label = if is_publishing || !agent.receives_everything() {
            name.clone()
        } else {
            format!("{name} (takes everything)")
        };
        let role = if is_publishing {
            "Publisher"
        } else {
            "Receiver"
        };
        if widgets::list_item(ui, label)
            .accessible_name(format!("{role} {name}"))
            .clicked()
        {
            actions.push(Action::Select(Selection::Line(Line {
                topic: topic.to_owned(),
                agent: agent.name.clone(),
                is_publishing,
            })));
        }
    }
    if agents.len() > MAX_LISTED {
        ui.weak(format!("and {} more", agents.len() - MAX_LISTED));
    }
}

fn line_ui(ui: &mut Ui, inputs: Inputs<'_>, line: &Line, route: &Route, intents: &mut Vec<Intent>) {
    let [from, to] = line.ends();
    ui.add(Label::new(RichText::new(format!("{from} → {to}")).heading()).wrap());
    if route.is_accidental {
        widgets::statement(ui, Tone::Warning, &route.reason);
    } else {
        ui.add(Label::new(&route.reason).wrap());
    }
    if !inputs.is_editable {
        return;
    }
    ui.add_space(6.0);
    match &route.removal {
        Removal::Plain(fix) => {
            if widgets::button(ui, icons::TRASH, "Delete the line").clicked() {
                intents.push(Edit::Fix(fix.clone()).into());
            }
        }
        Removal::Shared { obstacle, offers } => {
            widgets::hint(ui, obstacle);
            widgets::section(ui, "What would end it");
            fixes_ui(ui, offers.iter(), intents);
        }
    }
}

fn guide_ui(ui: &mut Ui, inputs: Inputs<'_>) {
    ui.heading("Your network");
    widgets::hint(
        ui,
        "A box is an agent: a program. It publishes on a topic, and the lines show who receives that.",
    );
    if !inputs.is_editable {
        widgets::hint(
            ui,
            "Click an agent for its settings, or a topic for its messages.",
        );
        return;
    }
    for (verb, how) in GUIDE {
        ui.add_space(4.0);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            widgets::spoken_as(
                ui.label(RichText::new(verb).font(theme::bold(13.0))),
                format!("To {}:", verb.to_lowercase()),
            );
            widgets::hint(ui, how);
        });
    }
}
