//! The Tester page: who receives a topic, what a subscription catches, and which names overlap.

mod catches;
mod marks;
mod matrix;
mod names;
mod overlaps;
mod queues;
mod receivers;
mod rows;
mod suggestions;
mod trial;

use eframe::egui::{Frame, Margin, Panel, ScrollArea, Ui};
use mads_core::store::SourceId;
use names::{Names, PlainSubscriber, plain_subscribers};
use trial::Trial;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::intent::{Intent, Pane, SettingsIntent};
use crate::gui::model::session::Session;
use crate::gui::model::sources::{OpenSource, Sources};
use crate::gui::parts::chooser::chooser_ui;
use crate::gui::parts::page::{PageInputs, PageView};

const OVERLAPS_WIDTH: f32 = 330.0;
/// Rows are hard to follow when they are wider.
const MAX_LIST_WIDTH: f32 = 800.0;
/// On a narrower page, the overlaps are below the answers.
const TWO_COLUMNS: f32 = 800.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Topic,
    Subscription,
    Matrix,
}

const MODES: [(Mode, &str); 3] = [
    (Mode::Topic, "Who receives the topic"),
    (Mode::Subscription, "What the subscription catches"),
    (Mode::Matrix, "Matrix"),
];

#[derive(Clone, Copy)]
struct TesterInputs<'a> {
    session: &'a Session,
    source: &'a OpenSource,
    /// The session's settings are about that source.
    has_settings: bool,
}

#[derive(Default)]
pub struct TesterPage {
    mode: Mode,
    trial: Trial,
    names: Names,
    /// The source whose topics are tested. Each is a name space of its own.
    source: Option<SourceId>,
    /// The last pass that drew it.
    shown_in: u64,
}

impl PageView for TesterPage {
    fn label(&self, _: &Session) -> Option<(&'static str, &'static str)> {
        Some((icons::FLASK, "Tester"))
    }

    fn ui(&mut self, ui: &mut Ui, page: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let session = page.session;
        let Some(source) = self.chosen_source(&session.sources) else {
            return;
        };
        let is_first = session.sources.first().is_some_and(|it| it.id == source.id);
        let inputs = TesterInputs {
            session,
            source,
            has_settings: is_first && source.bound().is_none(),
        };
        self.refresh(inputs);
        if inputs.has_settings && session.settings.draft.is_unsaved() {
            unsaved_ui(ui, intents);
        }
        let has_side = inputs.has_settings && ui.available_width() >= TWO_COLUMNS;
        if has_side {
            widgets::right_panel(ui, "overlaps", OVERLAPS_WIDTH, |ui| {
                let area = ScrollArea::vertical().auto_shrink(false);
                area.follow_focus(ui, |ui| self.overlaps_ui(ui, session, intents));
            });
        }
        widgets::centre_panel(ui, |ui| {
            self.source_ui(ui, inputs);
            page.begin_pane(ui, Pane::Tester);
            self.trial_ui(ui);
            self.refresh(inputs);
            ui.add_space(2.0);
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                for (mode, label) in MODES {
                    ui.selectable_value(&mut self.mode, mode, label);
                }
            });
            ui.separator();
            if self.mode == Mode::Matrix {
                return self.matrix_ui(ui, inputs);
            }
            let area = ScrollArea::vertical().auto_shrink(false);
            area.follow_focus(ui, |ui| {
                ui.set_max_width(ui.available_width().min(MAX_LIST_WIDTH));
                self.answers_ui(ui, inputs, intents);
                if inputs.has_settings && !has_side {
                    ui.add_space(12.0);
                    self.overlaps_ui(ui, session, intents);
                }
            });
        });
    }
}

impl TesterPage {
    fn chosen_source<'a>(&mut self, sources: &'a Sources) -> Option<&'a OpenSource> {
        let known = self.source.as_ref().and_then(|id| sources.get(id));
        let source = known.or(sources.most_useful())?;
        self.choose(source);
        Some(source)
    }

    fn choose(&mut self, source: &OpenSource) {
        if self.source.as_ref() != Some(&source.id) {
            self.source = Some(source.id.clone());
            self.names = Names::default();
            self.trial.syntax = source.syntax();
        }
    }

    fn refresh(&mut self, inputs: TesterInputs<'_>) {
        let typed = &self.trial.topic;
        if self.source.as_ref() != Some(&inputs.source.id) {
            // Another source was chosen in this frame, and the next one shows it.
            return;
        }
        if inputs.has_settings {
            self.names.refresh(inputs.session, typed);
        } else {
            let sources = &inputs.session.sources;
            self.names
                .refresh_from_traffic(sources, inputs.source, typed);
        }
    }

    fn ask_about(&mut self, topic: Option<String>) {
        if let Some(topic) = topic {
            self.trial.topic = topic;
            self.mode = Mode::Topic;
        }
    }

    fn source_ui(&mut self, ui: &mut Ui, inputs: TesterInputs<'_>) {
        let offered = Vec::from_iter(inputs.session.sources.iter());
        self.choose(chooser_ui(ui, "Test on", &offered, inputs.source));
    }

    fn trial_ui(&mut self, ui: &mut Ui) {
        // The page asks for text, so a field takes the focus when it opens.
        let pass = ui.ctx().cumulative_pass_nr();
        let has_just_opened = self.shown_in + 1 < pass;
        self.shown_in = pass;
        if has_just_opened && !ui.ctx().text_edit_focused() {
            focus::give_to_next(ui);
        }
        let before = self.trial.clone();
        self.trial.ui(ui);
        // While only one field is filled in, typing shows the answers for that one.
        let Trial {
            topic,
            subscription,
            ..
        } = &self.trial;
        if self.mode == Mode::Topic && topic.is_empty() && *subscription != before.subscription {
            self.mode = Mode::Subscription;
        }
        if self.mode == Mode::Subscription && subscription.is_empty() && *topic != before.topic {
            self.mode = Mode::Topic;
        }
    }

    fn answers_ui(&mut self, ui: &mut Ui, inputs: TesterInputs<'_>, intents: &mut Vec<Intent>) {
        let TesterInputs {
            session,
            source,
            has_settings,
        } = inputs;
        let topics = &self.names.topics;
        if self.mode == Mode::Subscription {
            let routing = has_settings.then(|| session.settings.draft.routing());
            let picked = catches::catches_ui(ui, topics, &self.trial.subscriptions(), routing);
            return self.ask_about(picked);
        }
        let topic = &self.trial.topic;
        let picked = suggestions::suggestions_ui(ui, topics, topic);
        if let Some(bound) = source.bound() {
            queues::receivers_ui(ui, source, &bound.exchange.name, topic);
        } else if has_settings && source.is_broker() {
            receivers::receivers_ui(ui, &self.names, topic, &session.broker, intents);
        } else {
            let text = "Who receives a topic is not known for this source. Its topics can still \
                        be tested against a subscription.";
            widgets::hint(ui, text);
        }
        self.ask_about(picked);
    }

    fn matrix_ui(&mut self, ui: &mut Ui, inputs: TesterInputs<'_>) {
        let mut plain = Vec::new();
        if !self.trial.subscription.is_empty() {
            plain.push(PlainSubscriber {
                name: format!("{:?}", self.trial.subscription),
                subscriptions: self.trial.subscriptions(),
            });
        }
        if !inputs.has_settings {
            plain.extend(plain_subscribers(inputs.source));
        }
        let picked = matrix::matrix_ui(ui, &self.names, &plain);
        self.ask_about(picked);
    }

    fn overlaps_ui(&mut self, ui: &mut Ui, session: &Session, intents: &mut Vec<Intent>) {
        let picked = overlaps::overlaps_ui(ui, &self.names.overlaps, session, intents);
        self.ask_about(picked);
    }
}

fn unsaved_ui(ui: &mut Ui, intents: &mut Vec<Intent>) {
    let panel = Panel::bottom("unsaved")
        .frame(Frame::new().inner_margin(Margin::same(8)))
        .resizable(false)
        .show_separator_line(false);
    panel.show(ui, |ui| {
        let text = "These answers include unsaved edits of the settings.";
        widgets::notice(ui, Tone::Warning, text, |ui| {
            let buttons = vec![("Save", SettingsIntent::Save.into())];
            intents.extend(widgets::notice_buttons(ui, buttons));
        });
    });
}
