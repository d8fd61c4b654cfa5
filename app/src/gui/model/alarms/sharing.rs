//! Keeps the window's signals in step with the broker's, and decides who runs which alarm.

use std::collections::{BTreeMap, BTreeSet};

use mads_core::admin::{Contact, Shared, SignalCopies};
use mads_core::broker::{Failure, State};
use mads_core::signal::{Rule, Signals};
use mads_core::text;

use super::asking::Asking;
use super::{AlarmsInputs, AlarmsOutcome, News, Runner};
use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::SignalsIntent;

/// At the start, the broker has this long to say what it runs before the window stands in.
const FIRST_ANSWER_SECONDS: f64 = 3.0;

#[derive(Default)]
pub(super) struct Sharing {
    opened_at: f64,
    asking: Asking<Versions>,
    /// The latest answer, while the broker is in contact.
    shared: Option<Box<Shared>>,
    /// What the broker last had, also in an earlier session. There is none until that is known.
    remembered: Option<Signals>,
    has_looked_up: bool,
    is_agreed: bool,
    pub is_declined: bool,
    /// It changes with `shared` and `remembered`.
    revision: u64,
    /// What the last division was made from.
    divided: Option<Basis>,
}

/// Those of the two files.
#[derive(PartialEq)]
struct Versions {
    started_at: f64,
    brokers: u64,
    own: u64,
}

#[derive(PartialEq)]
struct Basis {
    signals: u64,
    sharing: u64,
    stance: Stance,
}

/// What the broker says about alarms.
#[derive(Clone, Copy, PartialEq)]
enum Stance {
    /// It runs those of its file.
    Runs,
    /// It runs none.
    RunsNone,
    /// It is the window's own, and will run those of the window's file when it starts.
    WillRun,
    /// It is away, or tells this window nothing.
    Unknown,
}

/// Who runs which alarm.
#[derive(Default)]
pub(super) struct Division {
    /// Those of the window's signals that the broker has confirmed.
    pub brokers: BTreeSet<String>,
    /// The rest of them.
    pub own: BTreeSet<String>,
    /// Those of the rest that the broker probably runs, and so announces.
    pub stand_ins: BTreeSet<String>,
    /// How many of those are new or changed, and have yet to reach it.
    pub on_their_way: usize,
    /// Those that the broker runs, and the window's signals lack.
    pub only_brokers: BTreeMap<String, Rule>,
}

impl Division {
    pub(super) fn runner_of(&self, alarm: &str) -> Option<Runner> {
        if self.brokers.contains(alarm) {
            Some(Runner::Broker)
        } else {
            self.own.contains(alarm).then_some(Runner::Window)
        }
    }
}

impl Sharing {
    pub(super) fn new(effects: &Effects) -> Self {
        Self {
            opened_at: effects.uptime,
            ..Self::default()
        }
    }

    pub(super) fn brokers(&self) -> Option<&Signals> {
        Some(&self.shared.as_ref()?.brokers)
    }

    pub(super) fn offer(&self) -> Option<&Signals> {
        self.shared.as_ref()?.offer.as_ref()
    }

    pub(super) fn is_in_step(&self) -> bool {
        self.shared.as_ref().is_some_and(|it| it.is_in_step)
    }

    pub(super) fn fault(&self) -> Option<&str> {
        self.shared.as_ref()?.fault.as_deref()
    }

    /// The user's answer to the offer.
    pub(super) fn answer(&mut self, is_agreed: bool, key: &str, effects: &mut Effects) {
        self.is_agreed = is_agreed;
        self.asking.forget();
        let key = key.to_owned();
        effects.remember(move |preferences| {
            if is_agreed {
                preferences.unshared.remove(&key);
            } else {
                preferences.unshared.insert(key.clone());
            }
        });
    }

    pub(super) fn remember(&mut self, signals: Option<Signals>) {
        self.remembered.get_or_insert(signals.unwrap_or_default());
        self.revision += 1;
    }

    pub(super) fn take_in(&mut self, shared: Result<Box<Shared>, Failure>, effects: &mut Effects) {
        let has_failed = shared.as_ref().map_or(true, |it| it.fault.is_some());
        self.asking.end(has_failed, effects);
        let shared = shared.ok();
        if let Some(shared) = &shared {
            self.remembered = Some(shared.brokers.clone());
            if shared.is_in_step {
                self.follow(shared, effects);
            }
        }
        if shared != self.shared {
            self.shared = shared;
            self.revision += 1;
        }
    }

    pub(super) fn refresh(&mut self, key: &str, inputs: AlarmsInputs<'_>, effects: &mut Effects) {
        self.is_declined = effects.preferences().unshared.contains(key);
        let Some(file) = &inputs.signals.file else {
            self.remembered.get_or_insert_default();
            return;
        };
        let key = key.to_owned();
        let own = file.own.clone();
        if !std::mem::replace(&mut self.has_looked_up, true) {
            return effects.with_files(move |outbox| {
                let news = News::LastShared(SignalCopies::last_shared(&own));
                outbox.send(AlarmsOutcome(key, news));
            });
        }
        let Some(summary) = inputs.broker.alarms() else {
            self.shared = None;
            return self.asking.forget();
        };
        let (Some(network), Some(readings)) = (inputs.network, file.readings()) else {
            return;
        };
        let versions = Versions {
            started_at: inputs.broker.status.started_at,
            brokers: summary.signals_revision,
            own: readings,
        };
        if self.asking.begin(versions, effects) {
            let copies = SignalCopies {
                network: network.clone(),
                own,
                chosen: file.chosen.clone(),
            };
            let is_agreed = self.is_agreed;
            inputs.broker.drive(effects, move |admin, outbox| {
                let shared = copies.share(admin, is_agreed).map(Box::new);
                outbox.send(AlarmsOutcome(key, News::Shared(shared)));
            });
        }
    }

    /// There is none if the last still holds, or if it is too early to tell.
    pub(super) fn new_division(
        &mut self,
        inputs: AlarmsInputs<'_>,
        effects: &Effects,
    ) -> Option<Division> {
        let remembered = self.remembered.as_ref()?;
        let broker = inputs.broker;
        let is_starting = broker.rights.observe && broker.status.state == State::Starting;
        let is_unread = broker.alarms().is_some() && self.shared.is_none();
        let wait = self.opened_at + FIRST_ANSWER_SECONDS - effects.uptime;
        if wait > 0.0 && (broker.contact == Contact::Connecting || is_starting || is_unread) {
            effects.context.request_repaint_after_secs(wait as f32);
            return None;
        }
        let stance = self.stance_of(broker);
        let basis = Some(Basis {
            signals: inputs.signals.revision()?,
            sharing: self.revision,
            stance,
        });
        if basis == self.divided {
            return None;
        }
        let division = divide(
            inputs.signals.signals(),
            &remembered.for_broker(),
            stance,
            self.is_in_step(),
        );
        self.divided = basis;
        Some(division)
    }

    fn stance_of(&self, broker: &BrokerModel) -> Stance {
        let status = &broker.status;
        let is_heard = broker.rights.observe && broker.contact == Contact::Live;
        if broker.alarms().is_some() && self.shared.is_some() {
            Stance::Runs
        } else if is_heard && status.alarms.is_none() && status.state.is_up() {
            Stance::RunsNone
        } else if broker.ends_with_window() && status.state_folder.is_some() {
            Stance::WillRun
        } else {
            Stance::Unknown
        }
    }

    /// The window's file has just been brought into step.
    fn follow(&mut self, shared: &Shared, effects: &mut Effects) {
        if std::mem::take(&mut self.is_agreed) {
            effects.request(SignalsIntent::UseFile(None));
            let text = "The broker has these signals and alarms now, and runs the alarms.";
            effects.notify(Tone::Good, text);
        }
        effects.request(SignalsIntent::Follow {
            signals: Box::new(shared.brokers.clone()),
            renamed: shared.renamed.clone(),
        });
        let renamings = shared
            .renamed
            .iter()
            .map(|(old, new)| format!("{old} is now {new}"));
        if !shared.renamed.is_empty() {
            let text = format!("The broker has other names: {}.", text::list(renamings, 5));
            effects.notify(Tone::Info, text);
        }
        if !shared.overruled.is_empty() {
            let names = text::list(&shared.overruled, 5);
            let text =
                format!("Your change of {names} is undone, because another desk changed it first.");
            effects.notify(Tone::Warning, text);
        }
    }
}

/// `brokers` has the alarms that the broker runs, or last ran.
fn divide(signals: &Signals, brokers: &Signals, stance: Stance, is_in_step: bool) -> Division {
    let runnable = || BTreeSet::from_iter(signals.for_broker().alarms.into_keys());
    let mut division = Division::default();
    match stance {
        Stance::Runs if is_in_step => {
            division.brokers = signals.alarms_shared_with(brokers);
            division.stand_ins = &runnable() - &division.brokers;
            division.on_their_way = division.stand_ins.len();
        }
        Stance::Runs => {
            division.brokers = signals.alarms_shared_with(brokers);
            division.only_brokers = brokers.alarms.clone();
            division
                .only_brokers
                .retain(|name, _| !division.brokers.contains(name));
        }
        Stance::RunsNone => {}
        Stance::WillRun => division.stand_ins = runnable(),
        Stance::Unknown => division.stand_ins = signals.alarms_shared_with(brokers),
    }
    let names = signals.alarms.keys();
    division.own = names
        .filter(|it| !division.brokers.contains(*it))
        .cloned()
        .collect();
    division
}
