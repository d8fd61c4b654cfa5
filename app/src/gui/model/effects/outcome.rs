//! What jobs report. Only a job has an `Outbox`, so no view can make one up.

use std::any::Any;

use crossbeam_channel::Sender;
use mads_core::Waker;

use crate::gui::kit::theme::Tone;
use crate::gui::model::intent::Intent;

/// It changes whenever a session begins or ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SessionId(pub(super) u64);

/// What a job reports. Each model has a type of its own for that.
pub trait Outcome: Any + Send {
    /// Whether it still matters after the session that it came from has ended.
    fn outlives_its_session(&self) -> bool {
        false
    }
}

/// An outcome on its way to the model that knows its type.
pub struct Envelope {
    session: SessionId,
    outcome: Option<Box<dyn Outcome>>,
}

/// How a job reaches the window. What it sends names the session that started it.
#[derive(Clone)]
pub struct Outbox {
    pub(super) session: SessionId,
    pub(super) sender: Sender<Envelope>,
    pub(super) waker: Waker,
}

/// The next step, which is judged like any other intent.
impl Outcome for Intent {
    fn outlives_its_session(&self) -> bool {
        matches!(self, Self::Shell(_) | Self::Files(_) | Self::Session(_))
    }
}

impl Envelope {
    /// The outcome, if it is of that type.
    pub fn take<T: Outcome>(&mut self) -> Option<T> {
        let outcome: Box<dyn Any> = self.outcome.take_if(|it| (&**it as &dyn Any).is::<T>())?;
        outcome.downcast().ok().map(|it| *it)
    }

    /// Whether it is to be taken in during that session.
    pub fn is_for(&self, session: SessionId) -> bool {
        self.session == session || self.outcome.iter().any(|it| it.outlives_its_session())
    }
}

impl Outbox {
    pub fn send(&self, outcome: impl Outcome) {
        // With the window gone, there is nobody to tell.
        let _ = self.sender.send(Envelope {
            session: self.session,
            outcome: Some(Box::new(outcome)),
        });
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
