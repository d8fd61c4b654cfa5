//! The queue from the engine to the keeper. The engine's side never waits.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_channel::{Receiver, Sender};

/// Fresh memory is slow to fill, so the keeper returns a few buffers.
const SPARE_BUFFERS: usize = 4;

/// What has reached the engine in a short time.
#[derive(Debug, Default)]
pub(crate) struct Burst {
    /// Whole messages, as they are on the wire.
    pub bytes: Vec<u8>,
    pub(super) arrivals: Vec<Arrival>,
    /// When messages were left out.
    pub(super) missed: Option<RangeInclusive<f64>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    /// Where its messages end in the burst.
    pub end: usize,
    pub time: f64,
    pub uptime: f64,
}

#[derive(Debug)]
pub(super) enum Input {
    Burst(Burst),
    MaxBytes(u64),
}

/// The engine's end.
#[derive(Clone, Debug)]
pub(crate) struct Intake {
    pub(super) inputs: Sender<Input>,
    spares: Receiver<Vec<u8>>,
    waiting_bytes: Arc<AtomicUsize>,
}

/// The keeper's end.
pub(super) struct Inputs {
    pub receiver: Receiver<Input>,
    spares: Sender<Vec<u8>>,
    waiting_bytes: Arc<AtomicUsize>,
}

impl Burst {
    /// One of this size is handed over at once.
    pub(crate) const FULL_BYTES: usize = 1 << 20;

    pub(crate) fn is_empty(&self) -> bool {
        self.arrivals.is_empty() && self.missed.is_none()
    }

    /// The bytes that were added since the last call arrived at that time.
    pub(crate) fn stamp(&mut self, time: f64, uptime: f64) {
        let end = self.bytes.len();
        if end > self.arrivals.last().map_or(0, |it| it.end) {
            self.arrivals.push(Arrival { end, time, uptime });
        }
    }

    pub(crate) fn miss(&mut self, time: f64) {
        let earlier = self.missed.take().unwrap_or(time..=time);
        self.missed = Some(earlier.start().min(time)..=earlier.end().max(time));
    }
}

impl Intake {
    pub(super) fn new() -> (Self, Inputs) {
        let (inputs, receiver) = crossbeam_channel::unbounded();
        let (returned, spares) = crossbeam_channel::bounded(SPARE_BUFFERS);
        let waiting_bytes = Arc::<AtomicUsize>::default();
        let keepers_end = Inputs {
            receiver,
            spares: returned,
            waiting_bytes: waiting_bytes.clone(),
        };
        let intake = Self {
            inputs,
            spares,
            waiting_bytes,
        };
        (intake, keepers_end)
    }

    /// The sender keeps this within a bound.
    pub(crate) fn waiting_bytes(&self) -> usize {
        self.waiting_bytes.load(Relaxed)
    }

    /// Leaves an empty burst in its place.
    pub(crate) fn send(&self, burst: &mut Burst) {
        let sent = std::mem::take(burst);
        if sent.bytes.len() >= Burst::FULL_BYTES {
            let fresh = |_| Vec::with_capacity(2 * Burst::FULL_BYTES);
            burst.bytes = self.spares.try_recv().unwrap_or_else(fresh);
        }
        self.waiting_bytes.fetch_add(sent.bytes.len(), Relaxed);
        let _fails_only_at_a_stop = self.inputs.send(Input::Burst(sent));
    }
}

impl Inputs {
    pub(super) fn waiting_bytes(&self) -> usize {
        self.waiting_bytes.load(Relaxed)
    }

    /// The keeper is done with a burst.
    pub(super) fn release(&self, mut bytes: Vec<u8>) {
        self.waiting_bytes.fetch_sub(bytes.len(), Relaxed);
        if (Burst::FULL_BYTES..=4 * Burst::FULL_BYTES).contains(&bytes.capacity()) {
            bytes.clear();
            let _there_are_enough = self.spares.try_send(bytes);
        }
    }
}
