//! Copies the watched messages for the broker's owner, a burst at a time.

use super::ration::Ration;
use crate::stream::{Batch, Inlet};
use crate::topic::Watch;

pub(super) struct Tap {
    pub watch: Watch,
    inlet: Inlet,
    batch: Batch,
    ration: Ration,
    /// Asked at most once in a burst.
    may_pass_over: Option<bool>,
}

impl Tap {
    pub(super) fn new(inlet: Inlet, watch: Watch) -> Self {
        Self {
            watch,
            inlet,
            batch: Batch::default(),
            ration: Ration::for_cores(std::thread::available_parallelism().map_or(1, usize::from)),
            may_pass_over: None,
        }
    }

    pub(super) fn see(&mut self, frames: &[zmq::Message], bytes: usize, arrived_at: f64) {
        let Some(topic) = frames.first().filter(|topic| self.watch.takes(topic)) else {
            return;
        };
        if !self.ration.takes(topic, bytes, arrived_at)
            && *(self.may_pass_over).get_or_insert_with(|| self.inlet.may_pass_over())
        {
            self.batch.pass_over();
        } else {
            self.inlet.collect(&mut self.batch, arrived_at, frames);
        }
    }

    pub(super) fn deliver(&mut self) {
        self.inlet.deliver(&mut self.batch);
        self.may_pass_over = None;
    }
}
