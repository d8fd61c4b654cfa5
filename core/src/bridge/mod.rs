//! Relays messages between two networks, each of them MADS or AMQP.

mod crossing;
mod drops;
mod guard;
mod loops;
mod relay;

use crossing::Crossing;
use guard::Guard;
use loops::Hop;
use relay::Relay;

use crate::signal::Predicate;
use crate::source::{Feed, JoinOptions, Outlet, Request, Source, SourceError};
use crate::wire::Format;
use crate::{Cancel, amqp};

/// What to relay, and between where.
#[derive(Clone, Debug)]
pub struct Bridge {
    /// The side whose syntax `topics` are in.
    pub source: Source,
    /// The other side.
    pub destination: Source,
    /// Whether messages go back too. Payloads are then marked, so that none goes round.
    pub is_two_way: bool,
    /// Subscriptions that choose the messages; all if there are none. MADS's commands, settings
    /// and reports of agents cross only if one of these is exactly their topic.
    pub topics: Vec<String>,
    /// What the last frame of a message from a network as `source` is, if it is not from MADS.
    pub format: Option<Format>,
    /// Only the messages for which this holds cross, in either direction.
    pub predicate: Option<Predicate>,
    /// The mark, in a payload's `mads_relay_path`.
    pub id: String,
    /// How much waits, in each direction, while the far side is down. Past it the oldest go.
    pub buffer_bytes: usize,
}

/// Why a bridge did not start, or has stopped.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum BridgeError {
    /// It has ended with this many messages that the far side has not taken.
    #[error("the bridge has ended, and {} did not cross", crate::text::counted(*.0, "message"))]
    Undelivered(usize),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("both sides are the same, so messages would go round for ever")]
    SameSides,
    #[error(
        "this bridge would close a loop of {0} bridges, so messages would go round for ever: use \
         one bridge with --both, or give each its own topics"
    )]
    Loop(usize),
}

impl Bridge {
    /// Relays everything one way, with a buffer of 256 MiB. Its id follows from the two sides.
    pub fn new(source: Source, destination: Source) -> Self {
        let mut sides = [source.to_string(), destination.to_string()];
        sides.sort();
        Self {
            source,
            destination,
            is_two_way: false,
            topics: Vec::new(),
            format: None,
            predicate: None,
            id: format!(
                "bridge-{:08x}",
                crc32fast::hash((crate::host::name() + &sides.concat()).as_bytes())
            ),
            buffer_bytes: 256 << 20,
        }
    }

    /// Relays until it is cancelled through the options, or a source ends. Both sides must answer
    /// at the start. Returns how many messages went there and back; all else is told to
    /// `report`.
    pub fn run(
        &self,
        options: &JoinOptions,
        report: &(dyn Fn(&str) + Sync),
    ) -> Result<[u64; 2], BridgeError> {
        self.check_sides(options)?;
        let options = JoinOptions {
            cancel: options.cancel.child(),
            ..options.clone()
        };
        let run_id = format!("bridge-{:08x}", fastrand::u32(..));
        let there = self.relay(&run_id, false, &options, report)?;
        let back = self
            .is_two_way
            .then(|| self.relay(&run_id, true, &options, report))
            .transpose()?;
        [&there]
            .into_iter()
            .chain(&back)
            .try_for_each(Relay::check_for_loop)?;
        let run = |relay: Relay<'_>, cancel: &Cancel| {
            let count = relay.run();
            cancel.cancel();
            count
        };
        std::thread::scope(|scope| {
            let back = back.map(|back| scope.spawn(|| run(back, &options.cancel)));
            let there = run(there, &options.cancel);
            let joined = back.map(|back| {
                back.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            Ok([there?, joined.unwrap_or(Ok(0))?])
        })
    }

    /// Refuses equal sides. One broker under two names passes here, but the guard detects it.
    fn check_sides(&self, options: &JoinOptions) -> Result<(), BridgeError> {
        let are_the_same = match (&self.source, &self.destination) {
            (Source::Recording(recording), _) => {
                return Err(SourceError::NotANetwork(recording.to_string()).into());
            }
            (Source::Exchange(a), Source::Exchange(b)) => {
                amqp::are_the_same(a, b, options.timeout, &options.cancel)
                    .map_err(SourceError::from)?
            }
            (a, b) => a == b,
        };
        if are_the_same {
            Err(BridgeError::SameSides)
        } else {
            Ok(())
        }
    }

    fn relay<'a>(
        &'a self,
        run_id: &str,
        is_back: bool,
        options: &'a JoinOptions,
        report: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Relay<'a>, SourceError> {
        let (from, to) = if is_back {
            (&self.destination, &self.source)
        } else {
            (&self.source, &self.destination)
        };
        let mut request = Request {
            join: options.clone(),
            predicate: self.predicate.clone(),
            ..Request::default()
        };
        if !is_back && matches!(from, Source::Network(_)) {
            request.format = self.format;
        }
        request.consumer.keeps_properties = true;
        // A subscription of one syntax cannot be given to a side of the other.
        if from.syntax() == self.source.syntax() {
            request.topics.clone_from(&self.topics);
        }
        let outlet = Outlet::open(to, options)?;
        let feed = Feed::open(from, &request)?;
        let hop = Hop::new(run_id, is_back, self.source.syntax(), &self.topics);
        let guard = Guard::start(hop, [from, to], options, options.cancel.clone())?;
        let crossing = Crossing::new(self, is_back);
        Ok(Relay::new(
            self,
            [from, to],
            (feed, outlet),
            (crossing, guard),
            options,
            report,
        ))
    }
}
