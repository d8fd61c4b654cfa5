//! The times in which a recording's source gave it nothing, or only a part.

use mads_core::bag::Note;
use mads_core::settings::Addresses;
use mads_core::source::Link;
use mads_core::text::counted;

use crate::gui::model::broker::BrokerModel;
use crate::gui::model::sources::OpenSource;
use crate::units;

const LOST: &str = "the connection was lost";

/// Past this many, outages are only counted.
const MAX_NOTED: usize = 500;

#[derive(Default)]
pub struct Outages {
    count: usize,
    /// Of those that have ended.
    seconds: f64,
    latest: Option<Outage>,
    route: Option<Route>,
}

struct Outage {
    cause: &'static str,
    from: f64,
    /// There is none while it lasts.
    to: Option<f64>,
}

/// The way by which messages come. A change of it has cost a moment, even if no frame saw that.
#[derive(PartialEq)]
enum Route {
    Own {
        addresses: Option<Addresses>,
        is_encrypted: bool,
    },
    Guest {
        outages: u64,
    },
}

impl Outages {
    /// Gives a note for each beginning and each end.
    pub fn follow(&mut self, source: &OpenSource, broker: &BrokerModel, now: f64) -> Vec<Note> {
        let earlier = self.route.replace(Route::of(source, broker));
        let has_changed = earlier.is_some() && earlier != self.route;
        let cause = cause(source, broker);
        let mut notes = Vec::new();
        if !self.is_present() && (cause.is_some() || has_changed) {
            let cause = cause.unwrap_or(LOST);
            self.count += 1;
            self.latest = Some(Outage {
                cause,
                from: now,
                to: None,
            });
            notes.push(format!("Messages are missing from here: {cause}"));
        }
        if cause.is_none()
            && let Some(outage) = &mut self.latest
            && outage.to.is_none()
        {
            outage.to = Some(now);
            self.seconds += now - outage.from;
            notes.push("The recording goes on".to_owned());
        }
        if self.count > MAX_NOTED {
            notes.clear();
        }
        Vec::from_iter(notes.into_iter().map(|text| Note::new(now, text)))
    }

    /// What the recording lacks by now, as the end of a sentence about it.
    pub fn describe(&self, now: f64) -> Option<String> {
        let Outage { cause, from, to } = self.latest.as_ref()?;
        let clock = |time: f64| units::local_time(time, "%H:%M:%S");
        let span = match to {
            None => format!("since {}", clock(*from)),
            Some(to) if clock(*to) == clock(*from) => format!("at {}", clock(*from)),
            Some(to) => format!("from {} to {}", clock(*from), clock(*to)),
        };
        if self.count == 1 {
            return Some(format!("lacks what was sent {span}: {cause}."));
        }
        let seconds = self.seconds + to.map_or(now - from, |_| 0.0);
        Some(format!(
            "has {}, of {seconds:.0} s in all. The latest is {span}: {cause}.",
            counted(self.count, "gap")
        ))
    }

    pub fn is_present(&self) -> bool {
        self.latest.as_ref().is_some_and(|it| it.to.is_none())
    }
}

impl Route {
    fn of(source: &OpenSource, broker: &BrokerModel) -> Self {
        if source.is_own() {
            Self::Own {
                addresses: broker.status.bound.clone(),
                is_encrypted: broker.status.encrypted,
            }
        } else {
            Self::Guest {
                outages: source.outages,
            }
        }
    }
}

fn cause(source: &OpenSource, broker: &BrokerModel) -> Option<&'static str> {
    if source.is_own() {
        return (!broker.status.state.is_up()).then_some("the broker was not running");
    }
    match source.link {
        Link::Down(_) | Link::Failed(_) => Some(LOST),
        Link::Up { is_full: true, .. } => Some("the server's queue was full"),
        _ => None,
    }
}
