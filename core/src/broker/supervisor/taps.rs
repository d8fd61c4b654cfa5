//! The stream that the broker's alarms get from the engine.

use super::Supervisor;
use crate::broker::engine::{Order, OwnTap};

impl Supervisor {
    /// It lasts across relaunches. With none, the alarms subscribe to nothing.
    pub(super) fn set_alarm_tap(&mut self, tap: Option<OwnTap>) {
        if let Some(launched) = &self.launched {
            launched.send(Order::TapForAlarms(tap.clone()));
        }
        self.alarm_tap = tap;
    }

    /// For an engine that may be new.
    pub(super) fn restore_alarm_tap(&mut self) {
        self.set_alarm_tap(self.alarm_tap.clone());
    }
}
