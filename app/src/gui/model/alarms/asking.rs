//! Asks a broker once for each state of something, with one job at a time.

use crate::gui::model::effects::Effects;

const RETRY_SECONDS: f64 = 2.0;

/// `T` changes whenever the answer would.
pub(super) struct Asking<T> {
    asked: Option<T>,
    is_awaited: bool,
    retry_at: f64,
}

impl<T: PartialEq> Asking<T> {
    /// Returns whether a job is to ask now.
    pub(super) fn begin(&mut self, state: T, effects: &Effects) -> bool {
        let is_answered = self.asked.as_ref() == Some(&state);
        if self.is_awaited || is_answered {
            return false;
        }
        let wait = self.retry_at - effects.uptime;
        if wait > 0.0 {
            effects.context.request_repaint_after_secs(wait as f32);
            return false;
        }
        self.asked = Some(state);
        self.is_awaited = true;
        true
    }

    pub(super) fn end(&mut self, has_failed: bool, effects: &Effects) {
        self.is_awaited = false;
        if has_failed {
            self.asked = None;
            self.retry_at = effects.uptime + RETRY_SECONDS;
        }
    }

    /// Has it asked again, whatever the state.
    pub(super) fn forget(&mut self) {
        self.asked = None;
    }
}

impl<T> Default for Asking<T> {
    fn default() -> Self {
        Self {
            asked: None,
            is_awaited: false,
            retry_at: 0.0,
        }
    }
}
