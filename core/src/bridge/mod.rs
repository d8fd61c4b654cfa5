//! Relays messages between two networks, each of them MADS or AMQP.

mod crossing;
mod relay;

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use crate::source::{Feed, JoinOptions, Outlet, Source, SourceError};
use crate::topic::Subscription;
use crossing::Crossing;
use relay::Relay;

/// What to relay, and between where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bridge {
    /// The side whose syntax `topics` are in.
    pub source: Source,
    /// The other side.
    pub destination: Source,
    /// Whether messages go back too. Payloads are then marked, so that none goes round.
    pub is_two_way: bool,
    /// Subscriptions that choose the messages; all if there are none. `agent_event`, `control` and
    /// `clocksync` cross only if one of these is exactly that.
    pub topics: Vec<String>,
    /// The mark, in a payload's `mads_relay_path`.
    pub id: String,
    /// How much waits, in each direction, while the far side is down. Past it the oldest go.
    pub buffer_bytes: usize,
}

impl Bridge {
    /// Relays everything one way, with a buffer of 256 MiB. Its id follows from the two sides.
    pub fn new(source: Source, destination: Source) -> Self {
        let mut sides: [String; 2] = [source.to_string(), destination.to_string()];
        sides.sort();
        Self {
            source,
            destination,
            is_two_way: false,
            topics: Vec::new(),
            id: format!(
                "bridge-{:08x}",
                crc32fast::hash((crate::host::name() + &sides.concat()).as_bytes())
            ),
            buffer_bytes: 256 << 20,
        }
    }

    /// Relays until `cancelled` is set in the options, or a source ends. Both sides must answer at
    /// the start. Returns how many messages went there and back; all else is told to `report`.
    pub fn run(
        &self,
        options: &JoinOptions,
        report: &(dyn Fn(&str) + Sync),
    ) -> Result<[u64; 2], SourceError> {
        if let Source::Recording(path) = &self.source {
            return Err(SourceError::NotANetwork(path.clone()));
        } else if self.source.is_same_place(&self.destination) {
            return Err(io::Error::other(
                "both sides are the same, so messages would go round for ever",
            )
            .into());
        }
        let there: Relay<'_> = self.relay(false, options, report)?;
        let back: Option<Relay<'_>> = self
            .is_two_way
            .then(|| self.relay(true, options, report))
            .transpose()?;
        let run = |relay: Relay<'_>| {
            let count: Result<u64, SourceError> = relay.run();
            options.cancelled.store(true, Relaxed);
            count
        };
        std::thread::scope(|scope| {
            let back = std::thread::Builder::new()
                .name("bridge".into())
                .spawn_scoped(scope, || back.map_or(Ok(0), run))?;
            let there: Result<u64, SourceError> = run(there);
            Ok([
                there?,
                back.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            ])
        })
    }

    fn relay<'a>(
        &'a self,
        is_back: bool,
        options: &'a JoinOptions,
        report: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Relay<'a>, SourceError> {
        let (from, to) = if is_back {
            (&self.destination, &self.source)
        } else {
            (&self.source, &self.destination)
        };
        // A subscription of one syntax cannot be given to a side of the other.
        let asked: &[String] = if from.syntax() == self.source.syntax() {
            &self.topics
        } else {
            &[]
        };
        let crossing = Crossing {
            from: from.syntax(),
            to: to.syntax(),
            chosen: (self
                .topics
                .iter()
                .map(|text| Subscription::new(self.source.syntax(), text)))
            .collect(),
            id: self.id.clone(),
            marks: self.is_two_way,
            is_back,
        };
        let outlet = Outlet::open(to, options)?;
        Ok(Relay::new(
            Feed::open(from, asked, options)?,
            crossing,
            (to, outlet),
            self.buffer_bytes,
            options,
            report,
        ))
    }
}
