//! The form for a new formula, or for a signal that has a name.

use eframe::egui::Ui;
use mads_core::series::{Calibration, Field};
use mads_core::signal::{Body, Definition, Signal, Signals};

use super::formula::{Vocabulary, formula_ui};
use crate::gui::kit::widgets;
use crate::gui::model::intent::{Intent, PlotsIntent, SignalsIntent};
use crate::gui::model::layout::{Change, Conditions, Target, Trace};
use crate::gui::model::plots::PlotsInputs;
use crate::gui::pages::plots::menus::conditions_ui;
use crate::gui::pages::plots::previews::preview_ui;

pub struct SignalForm {
    /// The signal that it changes.
    old: Option<(String, Definition)>,
    name: String,
    /// A formula, or a field.
    text: String,
    /// Of a field.
    conditions: Conditions,
    unit: String,
    previewed: Option<Signal>,
}

impl SignalForm {
    pub fn new(name: Option<&String>, signals: &Signals) -> Self {
        let old = name.and_then(|name| Some((name.clone(), signals.signals.get(name)?.clone())));
        let text = old.as_ref().map(|(_, it)| match &it.body {
            Body::Field(field, _) => field.to_string(),
            Body::Formula(text) => text.clone(),
        });
        let (name, unit) = old
            .as_ref()
            .map(|(name, it)| (name.clone(), it.calibration.unit.clone()))
            .unwrap_or_default();
        let conditions = match old.as_ref().map(|(_, it)| &it.body) {
            Some(Body::Field(field, _)) => field.conditions.clone(),
            _ => Conditions::new(),
        };
        Self {
            old,
            conditions,
            name,
            text: text.unwrap_or_default(),
            unit,
            previewed: None,
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, inputs: PlotsInputs<'_>, intents: &mut Vec<Intent>) {
        let vocabulary = Vocabulary::of(inputs);
        ui.heading(
            self.old
                .as_ref()
                .map_or("New formula".to_owned(), |(name, _)| {
                    format!("Change {name}")
                }),
        );
        let (body, mut was_entered) = self.body_ui(ui, &vocabulary);
        let usual_name = vocabulary.all.free_name("formula");
        ui.horizontal(|ui| {
            for (label, text, hint, width) in [
                ("Name", &mut self.name, usual_name.as_str(), 200.0),
                ("Unit", &mut self.unit, "none", 90.0),
            ] {
                ui.weak(label);
                was_entered |= widgets::entered(&widgets::text_field(
                    ui,
                    text,
                    &format!("{label} of the signal"),
                    hint,
                    width,
                ));
            }
        });
        let name = Some(self.name.trim().to_owned())
            .filter(|it| !it.is_empty())
            .unwrap_or(usual_name);
        let result = body.map(|body| self.result(&name, body, &vocabulary));
        let signal = result
            .as_ref()
            .and_then(|it| it.as_ref().ok()?.resolve(&name, &vocabulary.home).ok());
        preview_ui(ui, signal.as_ref(), inputs.sources);
        if signal != self.previewed {
            self.previewed.clone_from(&signal);
            intents.push(SignalsIntent::Preview(signal.clone()).into());
        }
        widgets::dialog_buttons(ui, |ui| {
            let button = widgets::primary_button(
                ui,
                signal.is_some(),
                "",
                if self.old.is_some() {
                    "Apply"
                } else {
                    "Plot it"
                },
            );
            match &result {
                Some(Ok(signals)) if button.clicked() || was_entered => {
                    self.finish(&name, signals, inputs, intents)
                }
                _ => {}
            }
        });
        if let Some(Err(cause)) = &result {
            widgets::error_text(ui, cause);
        }
    }

    fn body_ui(&mut self, ui: &mut Ui, vocabulary: &Vocabulary<'_>) -> (Option<Body>, bool) {
        let Some((
            _,
            Definition {
                body: Body::Field(field, source),
                ..
            },
        )) = &self.old
        else {
            let (compiled, was_entered) = formula_ui(
                ui,
                "Formula",
                "such as sqrt(x^2 + y^2)",
                &mut self.text,
                vocabulary,
            );
            return (
                compiled.map(|_| Body::Formula(self.text.trim().to_owned())),
                was_entered,
            );
        };
        let response = widgets::text_field(
            ui,
            &mut self.text,
            "Field of the signal",
            "TOPIC:/pointer",
            f32::INFINITY,
        );
        let typed = if self.text == field.to_string() {
            Ok((**field).clone())
        } else {
            self.text.parse()
        };
        widgets::hint(
            ui,
            typed.as_ref().err().map_or(
                "To change its time, its scale or its colour, click its name in a plot.".to_owned(),
                ToString::to_string,
            ),
        );
        ui.horizontal_wrapped(|ui| {
            ui.weak("Where");
            conditions_ui(ui, &mut self.conditions);
        });
        let moved = |Field { topic, pointer, .. }| {
            Body::Field(
                Box::new(Field {
                    topic,
                    pointer,
                    conditions: self.conditions.clone(),
                    ..(**field).clone()
                }),
                source.clone(),
            )
        };
        (typed.ok().map(moved), widgets::entered(&response))
    }

    /// All the signals as they would be.
    fn result(
        &self,
        name: &str,
        body: Body,
        vocabulary: &Vocabulary<'_>,
    ) -> Result<Signals, String> {
        Signals::check_name(name)?;
        let mut signals = vocabulary.with(&[&self.text], |_| {});
        let (old_name, old) = self
            .old
            .clone()
            .unwrap_or_else(|| (name.to_owned(), body.clone().into()));
        if signals.signals.contains_key(name) && (self.old.is_none() || old_name != name) {
            return Err(format!("another signal has the name {name}"));
        }
        signals.signals.insert(
            old_name.clone(),
            Definition {
                body,
                calibration: Calibration {
                    unit: self.unit.trim().to_owned(),
                    ..old.calibration
                },
                ..old
            },
        );
        if old_name != name {
            signals.rename(&old_name, name);
        }
        signals
            .resolve(name, &vocabulary.home)
            .map_err(|error| error.cause)?;
        Ok(signals)
    }

    fn finish(
        &self,
        name: &str,
        signals: &Signals,
        inputs: PlotsInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        intents.push(SignalsIntent::Edit(inputs.signals.edits_to(signals)).into());
        intents.extend(match &self.old {
            Some((old, _)) => {
                (old != name).then(|| PlotsIntent::Rename(old.clone(), name.to_owned()).into())
            }
            None => Trace::of_signal(name, &inputs.home(), signals)
                .map(|it| Change::Add(it.into(), Target::New).into()),
        });
    }
}
