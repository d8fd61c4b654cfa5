//! What is being typed in the dialogs that are about a session.

use eframe::egui::Ui;

use crate::gui::model::intent::{Dialog, Intent, Report, SignalsIntent};
use crate::gui::model::plots::PlotsInputs;
use crate::gui::pages::plots::{AlarmForm, SignalForm, condition_ui, note_ui, report_form_ui};

#[derive(Default)]
pub struct Forms {
    of: Option<Dialog>,
    signal: Option<SignalForm>,
    alarm: Option<AlarmForm>,
    note: String,
    /// These two are as they were left.
    report: Report,
    condition: String,
}

impl Forms {
    /// Each dialog begins with a fresh form.
    pub fn follow(&mut self, dialog: Option<&Dialog>, intents: &mut Vec<Intent>) {
        if self.of.as_ref() != dialog {
            intents.extend(
                self.signal
                    .take()
                    .map(|_| SignalsIntent::Preview(None).into()),
            );
            self.of = dialog.cloned();
            self.alarm = None;
            self.note = String::new();
        }
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        dialog: &Dialog,
        inputs: PlotsInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        match dialog {
            Dialog::Signal(name) => self
                .signal
                .get_or_insert_with(|| SignalForm::new(name.as_ref(), inputs.signals))
                .ui(ui, inputs, intents),
            Dialog::Alarm(name) => self
                .alarm
                .get_or_insert_with(|| AlarmForm::new(name.as_ref(), inputs.signals))
                .ui(ui, inputs, intents),
            Dialog::Note(id, time) if let Some(source) = inputs.sources.get(id) => {
                note_ui(ui, source, *time, &mut self.note, intents)
            }
            Dialog::Report(plot) => {
                self.report.plot = *plot;
                report_form_ui(ui, &mut self.report, intents);
            }
            Dialog::Condition(plot) => {
                condition_ui(ui, inputs, *plot, &mut self.condition, intents)
            }
            _ => ui.close(),
        }
    }
}
