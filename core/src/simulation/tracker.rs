//! Follows the runs that a source's messages tell of.

use std::collections::VecDeque;
use std::sync::Arc;

use super::report::{Content, Malformed, Report, is_control};
use super::run::Step;
use super::{Announcement, Failure, Run, START_TOPIC};
use crate::topic::Topic;
use crate::wire::Message;

const MAX_ANNOUNCEMENTS: usize = 200;

/// What one source has said of simulations. A copy is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tracker {
    announcements: Arc<VecDeque<Announcement>>,
    run: Option<Arc<Run>>,
    earlier_runs: u64,
    skipped: Option<Skipped>,
}

/// The messages that could not be used.
#[derive(Clone, Debug, PartialEq)]
pub struct Skipped {
    /// How many.
    pub count: u64,
    /// The topic of the latest.
    pub topic: Topic,
    /// What was wrong with that one.
    pub reason: &'static str,
}

/// Something that has happened in a run.
#[derive(Debug)]
pub(crate) struct Event {
    pub sender: String,
    pub kind: &'static str,
    pub detail: String,
    /// The start of the epoch that the run was in.
    pub simulated_at: Option<f64>,
}

impl Tracker {
    /// The latest runs that were announced, the oldest first.
    pub fn announcements(&self) -> &VecDeque<Announcement> {
        &self.announcements
    }

    /// The run whose own messages these are. Of several, it is the latest.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_deref()
    }

    /// There are none on a source that has nothing to do with simulations, whatever its topics.
    pub fn skipped(&self) -> Option<&Skipped> {
        if !self.is_of_simulations() {
            return None;
        }
        self.skipped.as_ref()
    }

    /// Takes the next message of the source. Returns whether another run takes the last one's
    /// place.
    pub fn add(&mut self, message: &Message) -> bool {
        let before = self.earlier_runs;
        self.add_and_tell(message, &mut drop);
        self.earlier_runs > before
    }

    pub(crate) fn add_and_tell(&mut self, message: &Message, tell: &mut dyn FnMut(Event)) {
        let topic = message.topic();
        let outcome = match topic == START_TOPIC.as_bytes() {
            true => Announcement::read(message).map(|it| self.announce(it)),
            false if self.run.is_some() || is_control(topic) => {
                Report::read(message).and_then(|it| self.follow(topic, it, tell))
            }
            false => return,
        };
        if let Err(reason) = outcome {
            let count = self.skipped.as_ref().map_or(0, |it| it.count) + 1;
            let topic = Topic::from(topic);
            if self.is_of_simulations() {
                let detail = format!("a message on {topic:?}: {reason}");
                tell(Event {
                    sender: "MADS Studio".to_owned(),
                    kind: "skipped",
                    detail,
                    simulated_at: None,
                });
            }
            self.skipped = Some(Skipped {
                count,
                topic,
                reason,
            });
        }
    }

    fn is_of_simulations(&self) -> bool {
        self.run.is_some() || !self.announcements.is_empty()
    }

    fn announce(&mut self, start: Announcement) {
        if let Some(run) = &mut self.run
            && run.exchange.is_none()
            && (start.id.is_some() && start.id == run.id)
        {
            Arc::make_mut(run).follow_plan(&start);
        }
        let known = Arc::make_mut(&mut self.announcements);
        known.retain(|it| it.exchange != start.exchange);
        known.push_back(start);
        known.drain(..known.len().saturating_sub(MAX_ANNOUNCEMENTS));
    }

    fn follow(
        &mut self,
        topic: &[u8],
        report: Report,
        tell: &mut dyn FnMut(Event),
    ) -> Result<(), Malformed> {
        let begins = matches!(
            report.content,
            Content::State {
                is_running: true,
                ..
            }
        );
        if let Some(run) = &self.run {
            let is_other = run.id.is_some() && report.run_id.is_some() && run.id != report.run_id;
            let is_next = if run.has_stopped {
                begins || (is_other && is_control(topic))
            } else {
                begins && is_other && run.exchange.is_none()
            };
            if is_next {
                self.run = None;
                self.earlier_runs += 1;
            } else if is_other {
                return Err("it belongs to another run");
            }
        }
        let run = self.run.get_or_insert_with(|| {
            let mut run = Run::default();
            let fits = |it: &&Announcement| {
                it.id.is_none() || report.run_id.is_none() || it.id == report.run_id
            };
            if let Some(start) = self.announcements.iter().rfind(fits) {
                run.follow_plan(start);
            }
            Arc::new(run)
        });
        apply(Arc::make_mut(run), topic, report, tell)
    }
}

fn apply(
    run: &mut Run,
    topic: &[u8],
    report: Report,
    tell: &mut dyn FnMut(Event),
) -> Result<(), Malformed> {
    let Report {
        at,
        id,
        run_id,
        sender,
        epoch,
        warnings,
        content,
    } = report;
    let name = sender.as_deref().unwrap_or("manager");
    let happened = match content {
        Content::State { is_running, name } => {
            run.name = run.name.take().or(name);
            if is_running {
                told(run.note_epoch(0, None, id.as_ref(), Vec::new(), at), 0)
            } else {
                run.stop(at).then(|| ("run stopped", String::new()))
            }
        }
        Content::Epoch { number, .. } if run.planned_epochs.is_some_and(|last| number > last) => {
            return Err("its EpochNumber is past the run's last");
        }
        Content::Epoch { .. } if run.has_stopped => None,
        Content::Epoch {
            number,
            simulated,
            triggers,
        } => told(
            run.note_epoch(number, simulated, id.as_ref(), triggers, at),
            number,
        ),
        Content::Ready(number) => run
            .note_ready(name, number, id.as_ref(), at)
            .map(|()| None)?,
        Content::Error(description) => {
            let epoch = epoch.or(run.epoch().map(|it| it.number));
            run.failure.get_or_insert_with(|| Failure {
                component: Some(name.to_owned()),
                description: description.clone(),
                epoch,
            });
            Some(("error", description))
        }
        Content::Result => None,
    };
    run.id = run.id.take().or(run_id);
    run.last_at = at;
    if let Some(sender) = &sender {
        run.note_sender(topic, sender);
    }
    let warnings = if sender.is_some() { warnings } else { None };
    if let Some(text) = &warnings {
        run.note_warnings(name, text.clone(), epoch);
    }
    let simulated_at = run.epoch().and_then(|it| Some(it.simulated?[0]));
    for (kind, detail) in happened
        .into_iter()
        .chain(warnings.map(|text| ("warning", text)))
    {
        tell(Event {
            sender: name.to_owned(),
            kind,
            detail,
            simulated_at,
        });
    }
    Ok(())
}

fn told(step: Step, number: u32) -> Option<(&'static str, String)> {
    match step {
        Step::Began if number == 0 => Some(("run started", String::new())),
        Step::Began => Some(("epoch", number.to_string())),
        Step::Repeated => Some(("epoch sent again", number.to_string())),
        Step::Ignored => None,
    }
}
