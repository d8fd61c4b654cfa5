//! The doctor's checks of the file, the network and this computer.

mod view;

use mads_core::health::{Check, Examination};
pub use view::doctor_ui;

use crate::gui::effects::Effects;
use crate::gui::features::broker::BrokerModel;
use crate::gui::features::sources::{OpenSource, Sources};
use crate::gui::shell::Pane;

#[derive(Clone, Debug, PartialEq)]
pub enum ProblemsIntent {
    Examine,
}

pub enum ProblemsOutcome {
    Examined(Vec<Check>),
}

pub struct ProblemsModel {
    /// The options from the command line, which apply to every examination.
    usual: Examination,
    is_examining: bool,
    /// What was found last, and when.
    checks: Option<(f64, Vec<Check>)>,
}

impl ProblemsModel {
    pub fn new(usual: Examination) -> Self {
        Self {
            usual,
            is_examining: false,
            checks: None,
        }
    }

    pub fn update(
        &mut self,
        ProblemsIntent::Examine: ProblemsIntent,
        broker: &BrokerModel,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        effects.show(Pane::Doctor);
        if std::mem::replace(&mut self.is_examining, true) {
            return;
        }
        let mut examination = self.usual.clone();
        if let Some(file) = broker.file() {
            examination.prefix = file.prefix();
            examination.settings_path = Some(file.path.clone());
            examination.listen_for_rooms &= !broker.is_demo;
            examination.keys = file.client_keys();
        } else if let Some(bound) = sources.first().and_then(OpenSource::bound) {
            examination.exchange = Some(bound.exchange.clone());
        } else if let Some(attached) = sources.first().and_then(OpenSource::attached) {
            examination.address = Some(attached.address.clone());
            examination.keys = attached
                .saved
                .keys
                .clone()
                .map(|it| (it.folder(), it.own, it.broker));
        }
        effects.spawn(move |outbox, _| outbox.send(ProblemsOutcome::Examined(examination.run())));
    }

    pub fn take_in(
        &mut self,
        ProblemsOutcome::Examined(checks): ProblemsOutcome,
        effects: &Effects,
    ) {
        self.is_examining = false;
        self.checks = Some((effects.now, checks));
    }
}
