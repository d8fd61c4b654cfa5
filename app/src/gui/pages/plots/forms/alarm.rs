//! The form of one alarm.

use eframe::egui::{Grid, Ui};
use mads_core::signal::{Capture, Rule, Signals, quoted_name};

use super::formula::{Vocabulary, formula_ui};
use crate::gui::kit::widgets;
use crate::gui::model::intent::Intent;
use crate::gui::model::plots::PlotsInputs;

pub struct AlarmForm {
    /// The alarm that it changes.
    old: Option<String>,
    name: String,
    is_silence: bool,
    /// The condition, or the signal that must not be silent.
    subject: String,
    until: String,
    seconds: f64,
    records: bool,
    capture: Capture,
    topic: String,
}

impl AlarmForm {
    pub fn new(name: Option<&String>, signals: &Signals) -> Self {
        let usual = Rule {
            record: Some(Capture::USUAL),
            ..Rule::default()
        };
        let rule = name
            .and_then(|it| signals.alarms.get(it))
            .cloned()
            .unwrap_or(usual);
        Self {
            old: name.cloned(),
            name: name.cloned().unwrap_or_default(),
            is_silence: rule.silent.is_some(),
            subject: rule
                .when
                .or(rule.silent.as_deref().map(quoted_name))
                .unwrap_or_default(),
            until: rule.until.unwrap_or_default(),
            seconds: rule.seconds,
            records: rule.record.is_some(),
            capture: rule.record.unwrap_or(Capture::USUAL),
            topic: rule.publish.unwrap_or_default(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, inputs: PlotsInputs<'_>, intents: &mut Vec<Intent>) {
        let vocabulary = Vocabulary::of(inputs);
        ui.heading(self.old.as_ref().map_or("New alarm".to_owned(), |name| {
            format!("Change the alarm {name}")
        }));
        ui.horizontal(|ui| {
            widgets::choice(
                ui,
                &mut self.is_silence,
                &[
                    (false, "When a condition holds"),
                    (true, "When a signal is silent"),
                ],
            )
        });
        let hint = if self.is_silence {
            "the name of a signal"
        } else {
            "such as force > 2000"
        };
        let (compiled, _) = formula_ui(ui, "Condition", hint, &mut self.subject, &vocabulary);
        let usual_name = inputs.signals.free_alarm_name("alarm");
        Grid::new("alarm")
            .num_columns(2)
            .show(ui, |ui| self.rows_ui(ui, &usual_name));

        let name = Some(self.name.trim())
            .filter(|it| !it.is_empty())
            .unwrap_or(&usual_name);
        let rule = self.rule();
        let is_taken =
            inputs.signals.alarms.contains_key(name) && self.old.as_deref() != Some(name);
        let checked = if is_taken {
            Err(format!("another alarm has the name {name}"))
        } else {
            Signals::check_name(name).and_then(|()| vocabulary.all.check_rule(&rule))
        };
        let cause = match &checked {
            Err(cause) if compiled.is_some() => cause,
            _ => "",
        };
        widgets::error_text(ui, cause);
        widgets::dialog_buttons(ui, |ui| {
            if widgets::primary_button(ui, checked.is_ok(), "", "Watch for it").clicked() {
                intents.push(vocabulary.edit(&[&self.subject, &self.until], |signals| {
                    signals
                        .alarms
                        .retain(|known, _| Some(known) != self.old.as_ref());
                    signals.alarms.insert(name.to_owned(), rule);
                }));
            }
        });
    }

    fn rows_ui(&mut self, ui: &mut Ui, usual_name: &str) {
        let seconds_ui = |ui: &mut Ui, name: &str, value: &mut f64, after: &str| {
            *value = widgets::typed_value(ui, name, &value.to_string(), "0", 56.0, widgets::number)
                .map_or(*value, Option::unwrap_or_default);
            ui.weak(after);
        };
        widgets::form_row(ui, "For", |ui| {
            seconds_ui(
                ui,
                "Seconds that it must last",
                &mut self.seconds,
                "seconds, before it is raised",
            )
        });
        if !self.is_silence {
            widgets::form_row(ui, "Until", |ui| {
                widgets::text_field(
                    ui,
                    &mut self.until,
                    "Condition that clears it",
                    "the condition no longer holds",
                    380.0,
                )
            });
        }
        widgets::form_row(ui, "Record", |ui| {
            ui.checkbox(&mut self.records, "Every topic, from");
            ui.add_enabled_ui(self.records, |ui| {
                seconds_ui(
                    ui,
                    "Seconds before",
                    &mut self.capture.before,
                    "s before to",
                );
                seconds_ui(ui, "Seconds after", &mut self.capture.after, "s after");
            });
        });
        widgets::form_row(ui, "Publish", |ui| {
            widgets::text_field(
                ui,
                &mut self.topic,
                "Topic for its changes",
                "no topic",
                200.0,
            )
        });
        widgets::form_row(ui, "Name", |ui| {
            widgets::text_field(ui, &mut self.name, "Name of the alarm", usual_name, 200.0)
        });
    }

    fn rule(&self) -> Rule {
        let typed = |text: &str| Some(text.trim().to_owned()).filter(|it| !it.is_empty());
        let mut rule = Rule {
            seconds: self.seconds,
            record: self.records.then_some(self.capture),
            publish: typed(&self.topic),
            ..Rule::default()
        };
        if self.is_silence {
            rule.silent = typed(self.subject.trim().trim_matches('`'));
        } else {
            rule.when = typed(&self.subject);
            rule.until = typed(&self.until);
        }
        rule
    }
}
