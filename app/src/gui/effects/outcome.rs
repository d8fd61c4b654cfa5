//! What jobs report. Only a job has an `Outbox`, so no view can make one up.

use crossbeam_channel::Sender;
use derive_more::From;
use mads_core::Waker;

use crate::gui::features::alarms::AlarmsOutcome;
use crate::gui::features::broker::BrokerOutcome;
use crate::gui::features::message::MessageOutcome;
use crate::gui::features::network::NetworkOutcome;
use crate::gui::features::plots::PlotsOutcome;
use crate::gui::features::problems::ProblemsOutcome;
use crate::gui::features::publish::PublishOutcome;
use crate::gui::features::recording::RecordingOutcome;
use crate::gui::features::security::SecurityOutcome;
use crate::gui::features::settings::SettingsOutcome;
use crate::gui::features::signals::SignalsOutcome;
use crate::gui::features::sources::RoomsOutcome;
use crate::gui::intent::Intent;
use crate::gui::kit::theme::Tone;
use crate::gui::session::SessionOutcome;

/// It changes whenever a session begins or ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SessionId(pub(super) u64);

#[derive(From)]
pub enum Outcome {
    /// The next step, which is judged like any other intent.
    Request(Intent),
    /// A signal has told the program to end.
    Signalled,
    Session(SessionOutcome),
    Rooms(RoomsOutcome),
    Alarms(AlarmsOutcome),
    Broker(BrokerOutcome),
    Message(MessageOutcome),
    Network(NetworkOutcome),
    Plots(PlotsOutcome),
    Problems(ProblemsOutcome),
    Publish(PublishOutcome),
    Recording(RecordingOutcome),
    Security(SecurityOutcome),
    Settings(SettingsOutcome),
    Signals(SignalsOutcome),
}

/// How a job reaches the window. What it sends names the session that started it.
#[derive(Clone)]
pub struct Outbox {
    pub(super) session: SessionId,
    pub(super) sender: Sender<(SessionId, Outcome)>,
    pub(super) waker: Waker,
}

impl Outcome {
    /// Whether it still matters after the session that it names has ended.
    pub(super) fn outlives_its_session(&self) -> bool {
        match self {
            Self::Request(intent) => intent.outlives_its_session(),
            other => matches!(other, Self::Signalled | Self::Session(_) | Self::Rooms(_)),
        }
    }
}

impl Outbox {
    pub fn send(&self, outcome: impl Into<Outcome>) {
        // With the window gone, there is nobody to tell.
        let _ = self.sender.send((self.session, outcome.into()));
        self.waker.wake();
    }

    pub fn request(&self, intent: impl Into<Intent>) {
        self.send(intent.into());
    }

    pub fn notify(&self, tone: Tone, text: impl ToString) {
        self.send(Intent::notify(tone, text));
    }

    /// Says that the job has ended, with any warnings after that.
    pub fn done(&self, text: String, warnings: &[String]) {
        match warnings {
            [] => self.notify(Tone::Good, text),
            _ => self.notify(Tone::Warning, format!("{text} {}", warnings.join(" "))),
        }
    }
}
