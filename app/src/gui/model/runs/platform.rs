//! Which runs of one platform are to be opened. A run is announced only once, so one that began
//! while nobody listened is found by its exchange.

use std::collections::BTreeSet;

use mads_core::simulation::RUN_PREFIX;
use mads_core::source::Link;

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::SourcesIntent;
use crate::gui::model::preferences::RunChoices;
use crate::gui::model::recording::Recorders;
use crate::gui::model::sources::{OpenSource, Sources};

/// With this many sources open, a new run takes the place of one that has ended and is kept.
const MAX_SOURCES: usize = 24;

/// Exchanges that may be left over from dead runs must leave room for the others.
const MAX_SOURCES_FOR_A_GUESS: usize = MAX_SOURCES / 2;

/// Past this many, the exchanges that the server no longer lists are forgotten.
const MAX_TRIED: usize = 10_000;

/// A source that announces runs.
pub(super) struct Platform {
    pub choices: RunChoices,
    /// The time of the latest `Start` that has been dealt with.
    announced_until: f64,
    /// The exchanges of the runs that are older than our listening, once those are known.
    earlier: Option<BTreeSet<String>>,
    /// The exchanges that have been open. One that the user closes stays closed.
    tried: BTreeSet<String>,
    /// Those that were opened with no fresh `Start`, and so may be gone.
    found: BTreeSet<String>,
    has_told_of_no_room: bool,
    has_told_of_no_list: bool,
}

struct Wanted {
    exchange: String,
    clue: Clue,
}

/// Why a run is thought to go on, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    JustAnnounced,
    /// Queues are bound to its exchange, or it was being recorded when the window closed.
    Active,
    Guess,
}

impl Platform {
    pub(super) fn new(choices: RunChoices) -> Self {
        Self {
            choices,
            announced_until: 0.0,
            earlier: None,
            tried: BTreeSet::new(),
            found: BTreeSet::new(),
            has_told_of_no_room: false,
            has_told_of_no_list: false,
        }
    }

    pub(super) fn open_runs(
        &mut self,
        source: &OpenSource,
        sources: &Sources,
        recorders: &Recorders,
        effects: &mut Effects,
    ) {
        self.note_earlier(source, effects);
        self.follow_open_runs(source, sources, effects);
        let mut wanted = self.take_announced(source, sources);
        wanted.extend(self.unannounced(source, sources));
        if !self.choices.opens && self.choices.keeps_in.is_none() {
            return;
        }
        wanted.sort_by_key(|it| it.clue);
        let mut spare =
            runs_of(source, sources).filter(|it| it.has_ended() && recorders.is_saved(&it.id));
        let mut open = sources.iter().len();
        for Wanted { exchange, clue } in wanted {
            let is_open = sources.run_named(source, &exchange).is_some();
            match clue {
                // It still lacks its `Start`.
                Clue::JustAnnounced if is_open => {}
                Clue::Active | Clue::Guess if self.tried.contains(&exchange) => continue,
                Clue::Guess if open >= MAX_SOURCES_FOR_A_GUESS => return,
                _ if open < MAX_SOURCES => open += 1,
                _ => match spare.next() {
                    Some(oldest) => effects.request(SourcesIntent::Close(oldest.id.clone())),
                    None => return self.tell_of_no_room(clue, effects),
                },
            }
            self.has_told_of_no_room = false;
            self.tried.insert(exchange.clone());
            if clue != Clue::JustAnnounced {
                self.found.insert(exchange.clone());
            }
            effects.request(SourcesIntent::OpenRun(source.id.clone(), exchange));
        }
    }

    /// The runs to join again after a restart.
    pub(super) fn unfinished(&self, source: &OpenSource, sources: &Sources) -> BTreeSet<String> {
        if self.choices.keeps_in.is_none() {
            return BTreeSet::new();
        }
        let open = runs_of(source, sources).filter(|it| !it.has_ended());
        let names = open.filter_map(|it| Some(&it.bound()?.exchange.name));
        let waiting = self.choices.unfinished.difference(&self.tried);
        names.chain(waiting).cloned().collect()
    }

    fn note_earlier(&mut self, source: &OpenSource, effects: &mut Effects) {
        match source.survey() {
            Some(Err(cause)) if self.choices.keeps_in.is_some() && !self.has_told_of_no_list => {
                self.has_told_of_no_list = true;
                let text = format!(
                    "A run that began while this window was not connected cannot be found, and is \
                     not recorded: {cause}."
                );
                effects.notify(Tone::Warning, text);
            }
            Some(Ok(_)) if self.earlier.is_none() => {
                self.earlier = Some(listed_runs(source).map(str::to_owned).collect());
            }
            // A platform makes its exchange with its first run, whose `Start` is then missed.
            None if source.is_absent() => self.earlier = Some(BTreeSet::new()),
            _ => {}
        }
    }

    fn follow_open_runs(&mut self, source: &OpenSource, sources: &Sources, effects: &mut Effects) {
        if self.tried.len() > MAX_TRIED {
            let listed = BTreeSet::from_iter(listed_runs(source));
            self.tried.retain(|it| listed.contains(it.as_str()));
            self.found.retain(|it| listed.contains(it.as_str()));
        }
        for run in runs_of(source, sources) {
            let Some(exchange) = run.bound().map(|it| &it.exchange.name) else {
                continue;
            };
            self.tried.insert(exchange.clone());
            if run.is_absent() && sources.run_of(run).is_none() && self.found.remove(exchange) {
                effects.request(SourcesIntent::Close(run.id.clone()));
            }
        }
    }

    fn take_announced(&mut self, source: &OpenSource, sources: &Sources) -> Vec<Wanted> {
        let mut wanted = Vec::new();
        let known_until = self.announced_until;
        for start in sources
            .simulations(source)
            .into_iter()
            .flat_map(|it| it.announcements())
        {
            self.announced_until = start.message.received_at();
            if self.announced_until > known_until {
                wanted.push(Wanted {
                    exchange: start.exchange.clone(),
                    clue: Clue::JustAnnounced,
                });
            }
        }
        wanted
    }

    /// Those that are new, and all that may go on if each run is to be recorded. The newest first.
    fn unannounced(&self, source: &OpenSource, sources: &Sources) -> Vec<Wanted> {
        if matches!(source.link, Link::Connecting | Link::Failed(_)) {
            return Vec::new();
        }
        let keeps = self.choices.keeps_in.is_some();
        let is_new = |name: &str| self.earlier.as_ref().is_some_and(|it| !it.contains(name));
        let mut names = Vec::from_iter(listed_runs(source).filter(|name| keeps || is_new(name)));
        if keeps {
            let heard = sources
                .simulations(source)
                .into_iter()
                .flat_map(|it| it.announcements());
            names.extend(heard.map(|it| it.exchange.as_str()));
            names.extend(self.choices.unfinished.iter().map(String::as_str));
        }
        let topology = source.survey().and_then(|it| it.as_ref().ok());
        let wanted = |name: &str| {
            let clue = match topology.map(|it| it.queues_of(name)) {
                _ if self.choices.unfinished.contains(name) => Clue::Active,
                Some(Ok(queues)) if !queues.is_empty() => Clue::Active,
                Some(Err(_)) => return None,
                Some(Ok(_)) | None => Clue::Guess,
            };
            Some(Wanted {
                exchange: name.to_owned(),
                clue,
            })
        };
        names.retain(|&name| !self.tried.contains(name));
        names.into_iter().rev().filter_map(wanted).collect()
    }

    fn tell_of_no_room(&mut self, clue: Clue, effects: &mut Effects) {
        if !self.has_told_of_no_room || clue == Clue::JustAnnounced {
            self.has_told_of_no_room = true;
            let text = format!(
                "{MAX_SOURCES} sources are open, so new runs are not opened or recorded. Close some."
            );
            effects.notify(Tone::Warning, text);
        }
    }
}

/// The exchanges on its server that are named as those of runs, the oldest first.
pub fn listed_runs(platform: &OpenSource) -> impl Iterator<Item = &str> {
    let topology = platform.survey().and_then(|it| it.as_ref().ok());
    let exchanges = topology.into_iter().flat_map(|it| it.topic_exchanges());
    exchanges.filter(|name| name.starts_with(RUN_PREFIX))
}

pub(super) fn runs_of<'a>(
    platform: &'a OpenSource,
    sources: &'a Sources,
) -> impl Iterator<Item = &'a OpenSource> {
    sources
        .iter()
        .filter(move |it| it.is_run() && it.shares_server_with(platform))
}
