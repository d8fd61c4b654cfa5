//! How far one run has come, and who it waits for.

mod parts;
mod repeats;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use self::repeats::Repeats;
use super::report::{Malformed, MessageId};
use super::{Announcement, MAX_COMPONENTS};
use crate::topic::Topic;

/// The oldest epochs are forgotten past either of these, which take about 10 MB together.
const MAX_EPOCHS: usize = 20_000;
const MAX_DELAYS: usize = 2_000_000;
/// The pairs of a topic and a sender that are remembered.
const MAX_SENDERS: usize = 5000;
/// The usual time of an epoch is the median of this many.
const RECENT_EPOCHS: usize = 21;
/// An epoch is held up after this many times the usual.
const HOLD_UP_FACTOR: f64 = 10.0;
/// A shorter wait can be the network's, or our own.
const SHORTEST_HOLD_UP: f64 = 0.5;

/// One simulation. A copy shares the finished epochs with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub(super) id: Option<String>,
    pub(super) name: Option<String>,
    /// Its own exchange, if its `Start` is known.
    pub exchange: Option<String>,
    /// How many epochs it is to have, if its `Start` has said so.
    pub planned_epochs: Option<u32>,
    /// The first error, which ends it.
    pub failure: Option<Failure>,
    /// By the name of the sender.
    pub warnings: Arc<BTreeMap<String, Warnings>>,
    /// When its latest message arrived.
    pub last_at: f64,
    pub(super) has_stopped: bool,
    /// Whether its `Start` has named the components.
    has_plan_of_components: bool,
    components: BTreeMap<Arc<str>, Component>,
    /// In order. The last is the current one.
    epochs: VecDeque<Arc<Epoch>>,
    /// The number of the first epoch that was heard of, and how many `epochs` no longer has.
    first_epoch: u32,
    forgotten_epochs: u32,
    repeats: Repeats,
    senders: Arc<BTreeMap<Topic, BTreeSet<String>>>,
    sender_count: usize,
}

/// Whether a run goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    /// Its end has not been heard.
    Running,
    /// The manager has stopped it, and nothing went wrong.
    Finished,
    /// A component has reported an error, or the manager has given up waiting.
    Failed,
}

/// What has ended a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// Who has failed. It is not known if the manager gave up on one that was never heard of.
    pub component: Option<String>,
    /// In its own words, if it had any.
    pub description: String,
    /// The epoch that the run was in.
    pub epoch: Option<u32>,
}

/// The warnings of one sender.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warnings {
    /// How many of its messages had any.
    pub count: u64,
    /// Those of the latest such message.
    pub latest: String,
    /// That message's epoch.
    pub epoch: Option<u32>,
}

/// A process that the manager waits for in each epoch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Component {
    /// Its place in each epoch's delays.
    index: usize,
    ready_in: Option<u32>,
    /// The number of the message that said so.
    ready_message: Option<u64>,
    /// The sum and the number of its delays.
    total: (f64, u32),
    /// Its longest delay, and the number of that epoch.
    pub longest: Option<(f64, u32)>,
    /// In how many epochs it was the last to be ready.
    pub times_last: u32,
}

/// One step of a run. In epoch 0 the components start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Epoch {
    /// Its number.
    pub number: u32,
    /// Its start and end in simulated time.
    pub simulated: Option<[f64; 2]>,
    /// How often the manager has sent it again.
    pub repeats: u32,
    /// When it was first heard of.
    pub heard_at: f64,
    /// Whether that was the manager's message. If not, its beginning was missed.
    is_timed: bool,
    /// How long it took, once the next has begun.
    seconds: Option<f64>,
    /// Seconds until each component was ready, or NaN.
    delays: Vec<f32>,
    last_ready: Option<Arc<str>>,
}

/// What a message of the manager's has done to the epoch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Began,
    Repeated,
    Ignored,
}

impl Run {
    /// Its name, or else its id.
    pub fn name(&self) -> &str {
        self.name
            .as_deref()
            .or(self.id.as_deref())
            .unwrap_or("Unnamed run")
    }

    /// Whether it has said a name, rather than only its id.
    pub fn has_name(&self) -> bool {
        self.name.is_some()
    }

    pub(crate) fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// Whether it goes on.
    pub fn state(&self) -> RunState {
        match (&self.failure, self.has_stopped) {
            (Some(_), _) => RunState::Failed,
            (None, true) => RunState::Finished,
            (None, false) => RunState::Running,
        }
    }

    /// Whether it is known to have done all its epochs. One that has only been stopped has not.
    pub fn is_complete(&self) -> bool {
        let Some(last) = self.epoch() else {
            return false;
        };
        // The manager's last words say nothing of how it went.
        let was_followed =
            self.epochs.len() > 1 || self.components.values().any(|it| it.is_ready_in(last));
        self.state() == RunState::Finished
            && last.number >= self.planned_epochs.unwrap_or(1)
            && was_followed
    }

    /// The current epoch, or the last.
    pub fn epoch(&self) -> Option<&Epoch> {
        self.epochs.back().map(Arc::as_ref)
    }

    /// The latest epochs, the oldest first.
    pub fn epochs(&self) -> impl DoubleEndedIterator<Item = &Epoch> + ExactSizeIterator {
        self.epochs.iter().map(Arc::as_ref)
    }

    /// Those that its `Start` names and those that have been ready, in order of name.
    pub fn components(&self) -> impl ExactSizeIterator<Item = (&str, &Component)> {
        self.components.iter().map(|(name, it)| (&**name, it))
    }

    /// Each topic, with those who have sent on it.
    pub fn senders(&self) -> &Arc<BTreeMap<Topic, BTreeSet<String>>> {
        &self.senders
    }

    /// Whether the run is known to wait for that component. One that was ready before we listened
    /// says so again only if the epoch is repeated.
    pub fn awaits(&self, component: &Component) -> bool {
        let is_open =
            |epoch: &Epoch| (epoch.is_timed || epoch.repeats > 0) && !component.is_ready_in(epoch);
        self.state() == RunState::Running && self.epoch().is_some_and(is_open)
    }

    /// The names of all that it waits for.
    pub fn awaited(&self) -> impl Iterator<Item = &str> {
        self.components()
            .filter(|(_, it)| self.awaits(it))
            .map(|(name, _)| name)
    }

    /// The median time of the latest epochs.
    pub fn usual_seconds(&self) -> Option<f64> {
        let times = self
            .epochs()
            .rev()
            .take(RECENT_EPOCHS + 1)
            .filter(|it| it.number > 0);
        let mut times = Vec::from_iter(times.filter_map(|it| it.seconds));
        times.sort_by(f64::total_cmp);
        times.get(times.len().saturating_sub(1) / 2).copied()
    }

    /// After this long, an epoch counts as held up.
    pub fn hold_up_seconds(&self) -> Option<f64> {
        Some((HOLD_UP_FACTOR * self.usual_seconds()?).max(SHORTEST_HOLD_UP))
    }

    /// Whether the manager has repeated the current epoch, or it has taken ten times the usual.
    pub fn is_held_up(&self, now: f64) -> bool {
        let limit = self.hold_up_seconds();
        let is_late = |epoch: &Epoch| {
            epoch.repeats > 0 || limit.is_some_and(|limit| now - epoch.heard_at >= limit)
        };
        self.state() == RunState::Running && self.epoch().is_some_and(is_late)
    }

    /// At the usual pace. Nothing can be said of a run that is held up.
    pub fn seconds_left(&self, now: f64) -> Option<f64> {
        let epoch = self.epoch()?;
        let usual = self.usual_seconds()?;
        let later = f64::from(self.planned_epochs?.checked_sub(epoch.number)?);
        let goes_on = self.state() == RunState::Running && !self.is_held_up(now);
        goes_on.then(|| later * usual + (usual - (now - epoch.heard_at)).clamp(0.0, usual))
    }

    pub(super) fn follow_plan(&mut self, start: &Announcement) {
        self.name = Some(start.name.clone())
            .filter(|name| Some(name) != start.id.as_ref() && *name != start.exchange)
            .or(self.name.take());
        self.exchange = Some(start.exchange.clone());
        self.planned_epochs = start.planned_epochs;
        self.has_plan_of_components = !start.components.is_empty();
        for name in &start.components {
            // An announcement names no more than there is room for.
            let _ = self.enrol(name);
        }
    }

    pub(super) fn note_sender(&mut self, topic: &[u8], sender: &str) {
        let is_known = self
            .senders
            .get(topic)
            .is_some_and(|names| names.contains(sender));
        if !is_known && self.sender_count < MAX_SENDERS {
            self.sender_count += 1;
            Arc::make_mut(&mut self.senders)
                .entry(topic.into())
                .or_default()
                .insert(sender.to_owned());
        }
    }

    pub(super) fn note_warnings(&mut self, sender: &str, latest: String, epoch: Option<u32>) {
        if self.warnings.len() < MAX_COMPONENTS || self.warnings.contains_key(sender) {
            let known = Arc::make_mut(&mut self.warnings)
                .entry(sender.to_owned())
                .or_default();
            *known = Warnings {
                count: known.count + 1,
                latest,
                epoch,
            };
        }
    }

    fn begin_epoch(&mut self, number: u32, simulated: Option<[f64; 2]>, at: f64) -> Step {
        let place = self.epochs.partition_point(|it| it.number < number);
        let is_current = place + 1 == self.epochs.len();
        match self.epochs.get_mut(place) {
            Some(known) if known.number == number && is_current => {
                let known = Arc::make_mut(known);
                known.simulated = simulated.or(known.simulated);
                // A quick answer can overtake the message that it answers.
                if !known.is_timed && known.repeats == 0 && at - known.heard_at < SHORTEST_HOLD_UP {
                    known.is_timed = true;
                    return Step::Began;
                }
                known.repeats = known.repeats.saturating_add(1);
                return Step::Repeated;
            }
            Some(known) if known.number == number || number == 0 => return Step::Ignored,
            // The run goes on from before a jump, so the jump was false.
            Some(_) => self.epochs.truncate(place),
            None => {}
        }
        self.close_epoch(Some(number), at);
        self.push_epoch(Epoch {
            number,
            simulated,
            heard_at: at,
            is_timed: true,
            ..Epoch::default()
        });
        Step::Began
    }

    /// `next` is the number of the epoch that follows, if any does.
    fn close_epoch(&mut self, next: Option<u32>, at: f64) {
        let Some(epoch) = self
            .epochs
            .back_mut()
            .filter(|it| it.is_timed && it.seconds.is_none())
        else {
            return;
        };
        let is_complete = match next {
            Some(next) => epoch.number.checked_add(1) == Some(next),
            None => self.components.values().all(|it| it.is_ready_in(epoch)),
        };
        if is_complete {
            let epoch = Arc::make_mut(epoch);
            epoch.seconds = Some((at - epoch.heard_at).max(0.0));
            epoch.delays.shrink_to_fit();
            if let Some(last) = epoch
                .last_ready
                .take()
                .and_then(|name| self.components.get_mut(&name))
            {
                last.times_last += 1;
            }
        }
    }

    pub(super) fn note_ready(
        &mut self,
        name: &str,
        number: u32,
        id: Option<&MessageId>,
        at: f64,
    ) -> Result<(), Malformed> {
        let name = self.enrol(name)?;
        // Until the manager is heard, the components tell which epoch it is.
        if self
            .epoch()
            .is_none_or(|it| it.number < number && !it.is_timed && it.repeats == 0)
        {
            self.push_epoch(Epoch {
                number,
                heard_at: at,
                ..Epoch::default()
            });
        }
        let (Some(epoch), Some(component)) =
            (self.epochs.back_mut(), self.components.get_mut(&name))
        else {
            return Ok(());
        };
        if number < epoch.number || component.ready_in.replace(number) == Some(number) {
            return Ok(());
        }
        component.ready_message = id.map(|it| it.number);
        self.repeats.is_answered = true;
        if number == epoch.number && epoch.is_timed {
            let epoch = Arc::make_mut(epoch);
            let index = component.index;
            let delay = (at - epoch.heard_at).max(0.0);
            epoch
                .delays
                .resize(epoch.delays.len().max(index + 1), f32::NAN);
            epoch.delays[index] = delay as f32;
            // The time that a process takes to start says nothing of its pace.
            if number == 0 {
                return Ok(());
            }
            epoch.last_ready = Some(name);
            component.total = (
                component.total.0 + delay,
                component.total.1.saturating_add(1),
            );
            if component.longest.is_none_or(|(longest, _)| delay > longest) {
                component.longest = Some((delay, number));
            }
        }
        Ok(())
    }

    fn enrol(&mut self, name: &str) -> Result<Arc<str>, Malformed> {
        if let Some((known, _)) = self.components.get_key_value(name) {
            return Ok(known.clone());
        }
        let name: Arc<str> = name.into();
        let index: usize = self.components.len();
        if index == MAX_COMPONENTS {
            return Err("the run has 5,000 components already");
        }
        self.components.insert(
            name.clone(),
            Component {
                index,
                ..Component::default()
            },
        );
        Ok(name)
    }

    fn push_epoch(&mut self, epoch: Epoch) {
        if self.epochs.is_empty() {
            self.first_epoch = epoch.number;
            self.forgotten_epochs = 0;
        }
        self.repeats = Repeats::default();
        self.epochs.push_back(Arc::new(epoch));
        let room = MAX_EPOCHS.min(MAX_DELAYS / self.components.len().max(1));
        let excess = self.epochs.len().saturating_sub(room);
        self.epochs.drain(..excess);
        self.forgotten_epochs = self.forgotten_epochs.saturating_add(excess as u32);
    }
}

impl Failure {
    /// Whether that component is known to be the cause.
    pub fn is_of(&self, component: &str) -> bool {
        self.component.as_deref() == Some(component)
    }
}

impl Component {
    /// Whether it has said that it has done that epoch, and none after it.
    pub fn is_ready_in(&self, epoch: &Epoch) -> bool {
        self.ready_in == Some(epoch.number)
    }

    /// The seconds from the beginning of that epoch until it was ready.
    pub fn delay_in(&self, epoch: &Epoch) -> Option<f64> {
        Some(f64::from(*epoch.delays.get(self.index)?)).filter(|delay| !delay.is_nan())
    }

    /// The mean of its delays from epoch 1 on.
    pub fn mean_delay(&self) -> Option<f64> {
        let (sum, count) = self.total;
        (count > 0).then(|| sum / f64::from(count))
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::Finished => "finished",
            Self::Failed => "failed",
        })
    }
}

/// Such as `Running: epoch 30 of 96`, or `Failed in epoch 30: Load2`.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(failure) = &self.failure {
            f.write_str("Failed")?;
            if let Some(epoch) = failure.epoch {
                write!(f, " in epoch {epoch}")?;
            }
            if let Some(component) = &failure.component {
                write!(f, ": {component}")?;
            }
            return Ok(());
        }
        let of_plan = self
            .planned_epochs
            .map(|count| format!(" of {count}"))
            .unwrap_or_default();
        match self.epoch().map(|it| it.number) {
            None if self.has_stopped => f.write_str("Stopped"),
            None => f.write_str("Running"),
            Some(epoch) if !self.has_stopped => write!(f, "Running: epoch {epoch}{of_plan}"),
            Some(epoch) if self.is_complete() => write!(f, "Finished with epoch {epoch}{of_plan}"),
            Some(epoch) if epoch < self.planned_epochs.unwrap_or(1) => {
                write!(f, "Stopped early, in epoch {epoch}{of_plan}")
            }
            Some(epoch) => write!(f, "Stopped in epoch {epoch}{of_plan}"),
        }
    }
}
