//! The simulation runs among the sources, and what their servers have.

use std::sync::Arc;

use mads_core::amqp::{AmqpError, Monitor, Survey};
use mads_core::simulation::{Announcement, MANAGEMENT_EXCHANGE, Run, Tracker};
use mads_core::source::Link;
use mads_core::store::SourceId;
use mads_core::text::excerpt;

use super::Sources;
use super::guest::Guest;
use super::source::{Kind, OpenSource};
use crate::gui::model::effects::Effects;

/// A run that is live, or is in an open recording.
#[derive(Clone, Copy)]
pub struct OpenRun<'a> {
    pub source: &'a OpenSource,
    pub run: &'a Run,
    /// The latest time of which anything is known. No component is blamed for our own outage.
    pub now: f64,
}

pub struct RunName {
    own: String,
    /// With a number, if another source has that name.
    pub shown: String,
}

impl OpenRun<'_> {
    pub fn name(&self) -> &str {
        self.source
            .run_name
            .as_ref()
            .map_or(self.run.name(), |it| &it.shown)
    }

    /// What the source lacks of the run.
    pub fn gaps(&self) -> Option<String> {
        if self.source.is_live() && !self.source.has_ended() {
            self.run.gaps()
        } else {
            self.run.gaps_at_the_end()
        }
    }
}

impl OpenSource {
    /// Whether it is the exchange of one run.
    pub fn is_run(&self) -> bool {
        self.bound().is_some_and(|it| it.exchange.is_run)
    }

    /// Whether its server has answered that there is no such exchange.
    pub fn is_absent(&self) -> bool {
        let (Some(bound), Link::Down(reason)) = (self.bound(), &self.link) else {
            return false;
        };
        let absence = AmqpError::NoExchange {
            name: bound.exchange.name.clone(),
            vhost: bound.exchange.vhost.clone(),
        };
        *reason == absence.to_string()
    }

    /// What its server has. There is none until the server has answered.
    pub fn survey(&self) -> Option<&Survey> {
        self.bound()?.survey.as_deref()
    }

    /// Whether both are exchanges in one virtual host, with one login.
    pub fn shares_server_with(&self, other: &Self) -> bool {
        let server = |it: &Self| {
            it.bound()
                .map(|it| (it.exchange.account(), it.exchange.management.clone()))
        };
        server(self).is_some_and(|own| Some(own) == server(other))
    }
}

impl Sources {
    /// Of a recording it is the whole file, whichever part is loaded.
    pub fn simulations<'a>(&'a self, source: &'a OpenSource) -> Option<&'a Tracker> {
        match &source.kind {
            Kind::Recording(playback) => Some(playback.recording.simulations()),
            Kind::Exchange(_) => Some(self.history.source(&source.id)?.simulations()),
            Kind::Own | Kind::Attached(_) => None,
        }
    }

    pub fn run_of<'a>(&'a self, source: &'a OpenSource) -> Option<OpenRun<'a>> {
        let run = self.simulations(source)?.run()?;
        let now = match (source.playback(), &source.link) {
            (Some(playback), _) => *playback.span.end(),
            (None, Link::Up { backlog: 0, .. }) => self.now,
            (None, _) => run.last_at,
        };
        Some(OpenRun { source, run, now })
    }

    pub fn runs(&self) -> impl Iterator<Item = OpenRun<'_>> {
        self.iter().filter_map(|source| self.run_of(source))
    }

    /// What a pane shows at first: the first source, unless that only announces the others.
    pub fn most_useful(&self) -> Option<&OpenSource> {
        self.iter().min_by_key(|it| self.is_management(it))
    }

    /// Whether runs are announced on it.
    pub fn is_management(&self, source: &OpenSource) -> bool {
        source.bound().is_some_and(|it| {
            !it.exchange.is_run
                && (it.exchange.name == MANAGEMENT_EXCHANGE || self.has_start(source))
        })
    }

    /// Whether it holds any message.
    pub fn has_heard(&self, source: &OpenSource) -> bool {
        let held = self.history.source(&source.id);
        held.is_some_and(|it| it.topics().next().is_some())
    }

    fn has_start(&self, source: &OpenSource) -> bool {
        self.simulations(source)
            .is_some_and(|it| !it.announcements().is_empty())
    }

    /// The source of the run with that exchange, on the same server as `management`.
    pub fn run_named(&self, management: &OpenSource, exchange: &str) -> Option<&OpenSource> {
        self.get(
            &management
                .bound()?
                .exchange
                .of_run(exchange)
                .to_string()
                .as_str()
                .into(),
        )
    }

    /// Its history gets its `Start`, which went to the other exchange. That can come after the run
    /// was found and opened.
    pub(super) fn open_run(
        &mut self,
        management: &SourceId,
        exchange: &str,
        effects: &mut Effects,
    ) {
        let Some(management) = self.get(management) else {
            return;
        };
        let announcements = self
            .simulations(management)
            .into_iter()
            .flat_map(Tracker::announcements);
        let start: Option<Announcement> = announcements
            .rev()
            .find(|it| it.exchange == exchange)
            .cloned();
        let Some(guest) = management
            .bound()
            .map(|it| Guest::exchange(it.exchange.of_run(exchange)))
        else {
            return;
        };
        let id = guest.id();
        match self.get(&id) {
            Some(open) if self.has_start(open) => return,
            Some(_) => {}
            None => self.add(guest, effects),
        }
        if let Some((start, place)) = start.zip(self.open.iter().position(|it| it.id == id)) {
            self.open[place]
                .inlet
                .put(&[start.message], &Default::default());
            self.name_run(place, start.name);
        }
    }

    pub(super) fn follow_runs(&mut self, effects: &Effects) {
        for place in 0..self.open.len() {
            let source = &self.open[place];
            let name = self
                .run_of(source)
                .filter(|it| it.run.has_name() || source.run_name.is_none())
                .map(|it| it.run.name());
            if let Some(name) =
                name.filter(|name| source.run_name.as_ref().is_none_or(|it| it.own != *name))
            {
                self.name_run(place, name.to_owned());
            }
            self.follow_server(place, effects);
        }
    }

    fn name_run(&mut self, place: usize, own: String) {
        self.open[place].run_name = None;
        let short = excerpt(&own, 80);
        let is_free = |name: &String| {
            self.iter()
                .filter_map(|it| it.run_name.as_ref())
                .all(|it| it.shown != *name)
        };
        let mut names =
            std::iter::once(short.clone()).chain((2..).map(|number| format!("{short} #{number}")));
        self.open[place].run_name = names.find(is_free).map(|shown| RunName { own, shown });
    }

    /// The API is asked only once the login has worked, and once for all the sources of a server.
    fn follow_server(&mut self, place: usize, effects: &Effects) {
        let source = &self.open[place];
        let Some(bound) = source.bound() else { return };
        let monitor = bound.monitor.clone().or_else(|| {
            let mut siblings = self.iter().filter(|it| it.shares_server_with(source));
            let start = || {
                Monitor::start(&bound.exchange, effects.waker())
                    .ok()
                    .map(Arc::new)
            };
            siblings
                .find_map(|it| it.bound()?.monitor.clone())
                .or_else(|| matches!(source.link, Link::Up { .. }).then(start)?)
        });
        if let Kind::Exchange(bound) = &mut self.open[place].kind {
            bound.survey = monitor.as_ref().and_then(|it| it.latest());
            bound.monitor = monitor;
        }
    }
}

/// Says why the queues are not shown. There is no cause while the server has not answered.
pub fn queues_unknown(cause: Option<&AmqpError>) -> String {
    match cause {
        Some(AmqpError::NoExchange { .. }) => {
            "The server does not have this exchange now, so no queue is bound to it.".to_owned()
        }
        Some(cause) => format!("The server's queues cannot be seen: {cause}."),
        None => "The server has not listed its queues yet.".to_owned(),
    }
}
