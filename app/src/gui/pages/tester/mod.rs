//! The Tester pane: which subscriptions match a topic, and why.

mod answers;
mod marks;
mod matrix;
mod names;
mod overlaps;
mod queues;

use eframe::egui::{ComboBox, Frame, Margin, Panel, Popup, RichText, ScrollArea, TextStyle, Ui};
use mads_core::settings::Draft;
use mads_core::store::SourceId;
use mads_core::text::{counted, excerpt};
use mads_core::topic::Syntax;
use names::{Names, Trial};

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{focus, icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::Pane;
use crate::gui::model::intent::{Intent, SettingsIntent};
use crate::gui::model::session::Session;
use crate::gui::model::sources::{OpenSource, Sources};
use crate::gui::parts::chooser::chooser_ui;
use crate::gui::parts::page::{PageInputs, PageView};

const MAX_SUGGESTIONS: usize = 12;

const MAX_VERDICTS: usize = 6;

/// Each syntax with its name, an example, and its rule.
const SYNTAXES: [(Syntax, &str, &str, &str); 3] = [
    (
        Syntax::Mads,
        "MADS",
        "sens, room/+/temp",
        "A subscription catches every topic that begins with it. With + (one level) or # (the \
         rest), it matches by levels between slashes.",
    ),
    (
        Syntax::Prefix,
        "ZeroMQ",
        "sens",
        "A subscription catches every topic that begins with it. There are no wildcards, as for \
         agents before MADS 2.4.1.",
    ),
    (
        Syntax::Amqp,
        "AMQP",
        "room.*.temp, door.#",
        "A pattern matches the whole topic, by words between dots: * is one word, and # any \
         number of them.",
    ),
];

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Topic,
    Subscription,
    Matrix,
}

#[derive(Clone, Copy)]
struct TesterInputs<'a> {
    pub broker: &'a BrokerModel,
    pub draft: &'a Draft,
    pub sources: &'a Sources,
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

    fn ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let Session {
            broker,
            settings,
            sources,
            ..
        } = inputs.session;
        let draft = &settings.draft;
        widgets::centre_panel(ui, |ui| {
            inputs.begin_pane(ui, Pane::Tester);
            self.trial_ui(
                ui,
                TesterInputs {
                    broker,
                    draft,
                    sources,
                },
                intents,
            );
        });
    }
}

impl TesterPage {
    fn trial_ui(&mut self, ui: &mut Ui, inputs: TesterInputs<'_>, intents: &mut Vec<Intent>) {
        let Some(source) = self.source_ui(ui, inputs) else {
            return;
        };
        let has_settings = inputs
            .sources
            .first()
            .is_some_and(|first| first.id == source.id && first.bound().is_none());
        // It asks for text, so a field takes the focus.
        let pass = ui.ctx().cumulative_pass_nr();
        if std::mem::replace(&mut self.shown_in, pass) + 1 < pass && !ui.ctx().text_edit_focused() {
            focus::give_to_next(ui);
        }
        self.inputs_ui(ui);
        if has_settings && inputs.draft.is_unsaved() {
            unsaved_ui(ui, intents);
        }
        if has_settings {
            self.names.refresh(inputs, &self.trial)
        } else {
            self.names.refresh_from_traffic(inputs, source, &self.trial)
        }
        self.verdict_ui(ui);
        ui.add_space(2.0);
        ui.horizontal(|ui| {
            let modes = [
                (Mode::Topic, "Who receives the topic"),
                (Mode::Subscription, "What the subscription catches"),
                (Mode::Matrix, "Whole matrix"),
            ];
            widgets::choice(ui, &mut self.mode, &modes);
        });
        if self.mode == Mode::Matrix {
            if let Some(topic) = matrix::matrix_ui(ui, &self.names) {
                (self.trial.topic, self.mode) = (topic, Mode::Topic);
            }
            return;
        }
        ScrollArea::vertical()
            .auto_shrink(false)
            .follow_focus(ui, |ui| {
                if self.mode == Mode::Topic {
                    self.suggestions_ui(ui);
                    match source.bound() {
Some(bound) => queues::receivers_ui(ui, source, &bound.exchange.name, &self.trial.topic),
None if has_settings && source.is_broker() => answers::receivers_ui(ui, &self.names, &self.trial.topic),
None => _ = widgets::hint(ui, "Who receives a topic is not known for this source. Its topics can still be tested against a subscription."),
}

                } else {
                    answers::catches_ui(
                        ui,
                        &self.names,
                        &self.trial.subscriptions(),
                        has_settings.then(|| inputs.draft.routing()),
                    );
                }
                if has_settings && self.trial.syntax != Syntax::Amqp {
                    overlaps::overlaps_ui(ui, &self.names.overlaps, inputs, intents);
                }
            });
    }

    fn source_ui<'a>(&mut self, ui: &mut Ui, inputs: TesterInputs<'a>) -> Option<&'a OpenSource> {
        let known = self.source.as_ref().and_then(|id| inputs.sources.get(id));
        let offered = Vec::from_iter(inputs.sources.iter());
        let source = chooser_ui(
            ui,
            "Test on",
            &offered,
            known.or(inputs.sources.most_useful())?,
        );
        if self.source.replace(source.id.clone()).as_ref() != Some(&source.id) {
            (self.names, self.trial.syntax) = (Names::default(), source.syntax());
        }
        Some(source)
    }

    fn inputs_ui(&mut self, ui: &mut Ui) {
        let trial = &mut self.trial;
        let (_, name, example, rule) = SYNTAXES
            .into_iter()
            .find(|(syntax, ..)| *syntax == trial.syntax)
            .unwrap_or(SYNTAXES[0]);
        let width = (ui.available_width() - 124.0) / 2.0;
        ui.horizontal_top(|ui| {
            let fields = [
                ("Topic", "sensor_1", &mut trial.topic),
                ("Subscription", example, &mut trial.subscription),
            ];
            for (title, example, text) in fields {
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 2.0;
                    ui.label(RichText::new(title).small().weak());
                    let field = widgets::text_edit(text, &format!("such as {example}"), width)
                        .id_salt(title)
                        .font(TextStyle::Monospace);
                    ui.add(field).accessible_name(format!("{title} to test"));
                });
            }
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                ui.label(RichText::new("Rules of").small().weak());
                let menu = ComboBox::from_id_salt("syntax")
                    .width(100.0)
                    .selected_text(name)
                    .show_ui(ui, |ui| {
                        for (syntax, name, ..) in SYNTAXES {
                            if widgets::option(ui, trial.syntax == syntax, name) {
                                trial.syntax = syntax;
                            }
                        }
                    });
                menu.response.accessible_name("Syntax");
            });
        });
        ui.add(eframe::egui::Label::new(RichText::new(rule).small().weak()).wrap());
    }

    /// Whether the two that are typed match each other.
    fn verdict_ui(&self, ui: &mut Ui) {
        let topic = &self.trial.topic;
        if topic.is_empty() || self.trial.subscription.is_empty() {
            return;
        }
        let subscriptions = self.trial.subscriptions();
        for subscription in subscriptions.iter().take(MAX_VERDICTS) {
            ui.horizontal(|ui| {
                let miss = subscription.miss(topic);
                widgets::tone_icon(
                    ui,
                    if miss.is_some() {
                        Tone::Error
                    } else {
                        Tone::Good
                    },
                );
                if subscriptions.len() > 1 {
                    ui.monospace(excerpt(subscription.text(), 30));
                }
                if let Some(miss) = miss {
                    widgets::cell(ui, format!("No match: {}.", excerpt(&miss.reason, 200)));
                } else {
                    ui.label("They match:");
                    marks::topic_ui(ui, topic, subscription);
                }
            });
        }
        if subscriptions.len() > MAX_VERDICTS {
            ui.weak(format!("… and {} more", subscriptions.len() - MAX_VERDICTS));
        }
    }

    fn suggestions_ui(&mut self, ui: &mut Ui) {
        let typed: &str = &self.trial.topic;
        let known = || {
            self.names
                .topics
                .iter()
                .filter(|topic| topic.is_known)
                .map(|topic| &topic.name)
        };
        let is_complete = known().any(|name| name == typed);
        let fitting: Vec<&String> = known()
            .filter(|name| is_complete || name.contains(typed))
            .collect();
        let mut picked = None;
        let mut chip_ui = |ui: &mut Ui, name: &String| {
            let shown = excerpt(name, 40);
            if ui
                .add(widgets::chip(&shown).selected(name == typed))
                .accessible_name(format!("Test {shown}"))
                .clicked()
            {
                picked = Some(name.clone());
            }
        };
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = [4.0, 4.0].into();
            for name in fitting.iter().take(MAX_SUGGESTIONS) {
                chip_ui(ui, name);
            }
            if fitting.len() > MAX_SUGGESTIONS {
                let all = widgets::button(
                    ui,
                    icons::CARET_DOWN,
                    &format!("All {}", counted(fitting.len(), "topic")),
                );
                Popup::menu(&all).width(320.0).show(|ui| {
                    let area = ScrollArea::vertical()
                        .max_height(300.0)
                        .auto_shrink([false, true]);
                    area.show_rows(
                        ui,
                        ui.spacing().interact_size.y,
                        fitting.len(),
                        |ui, range| {
                            fitting[range].iter().for_each(|name| chip_ui(ui, name));
                        },
                    );
                });
            }
        });
        if let Some(name) = picked {
            self.trial.topic = name;
        }
    }
}

/// Says that the answers are not yet what agents get.
fn unsaved_ui(ui: &mut Ui, intents: &mut Vec<Intent>) {
    let frame = Frame::new().inner_margin(Margin {
        top: 4,
        ..Margin::ZERO
    });
    Panel::bottom("unsaved")
        .frame(frame)
        .resizable(false)
        .show_separator_line(false)
        .show(ui, |ui| {
            widgets::notice(
                ui,
                Tone::Warning,
                "These answers include unsaved edits of the settings.",
                |ui| {
                    intents.extend(widgets::notice_buttons(
                        ui,
                        vec![("Save", SettingsIntent::Save.into())],
                    ));
                },
            );
        });
}
