//! The forms of the dialogs that are about plots, signals and alarms.

mod alarm;
mod dialogs;
mod formula;
mod note;
mod offers;
mod signal;

pub use alarm::AlarmForm;
pub use dialogs::{condition_ui, report_form_ui};
pub use note::note_ui;
pub use signal::SignalForm;
