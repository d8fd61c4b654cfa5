//! The selected topic, and the one of its messages that is on show.

mod locate;
mod preview;
mod search;

use std::sync::Arc;

use locate::{Located, Locator};
use mads_core::store::{Inspected, Probe, Which};
pub use preview::Preview;
pub use search::Search;

use crate::gui::kit::picture::Decoded;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Outcome;
use crate::gui::model::effects::{Claims, Effects};
use crate::gui::model::intent::{MessageIntent, Pane, PlaybackIntent, Selected, SourcesIntent};
use crate::gui::model::layout::{Change, Choice, Target};
use crate::gui::model::sources::{OpenSource, Sources};

pub enum MessageOutcome {
    /// The picture in the selected blob, or why there is none.
    Previewed(Result<Decoded, String>),
    Found(search::Findings),
}

impl Outcome for MessageOutcome {}

#[derive(Default)]
pub struct MessageModel {
    pub selected: Option<Selected>,
    locator: Option<Locator>,
    search: Option<Search>,
    pub preview: Preview,
    claim: Claims<Probe>,
}

impl Selected {
    /// Its message, once that is decoded.
    pub fn inspected<'a>(&self, sources: &'a Sources) -> Option<&'a Arc<Inspected>> {
        sources.history.inspected(&self.probe(sources))
    }

    fn probe(&self, sources: &Sources) -> Probe {
        let playback = sources.get(&self.source).and_then(OpenSource::playback);
        let moment = playback.map(|it| it.position).or(self.moment);
        let present = moment.map_or(Which::Latest, Which::At);
        let which = self
            .held
            .map(Which::Number)
            .or(self.found)
            .or(self.latest_hit)
            .unwrap_or(present);
        Probe::new(self.source.clone(), self.topic.clone(), which)
    }
}

impl MessageModel {
    pub fn selected(&self) -> Option<&Selected> {
        self.selected.as_ref()
    }

    /// The filter on the selected topic, and what it has found.
    pub fn search(&self) -> Option<&Search> {
        self.search.as_ref()
    }

    /// The place among its hits of the one that is on show.
    pub fn shown_hit(&self) -> Option<usize> {
        let selected = self.selected.as_ref()?;
        let which = selected.found.or(selected.latest_hit)?;
        self.search.as_ref()?.place_of(which)
    }

    pub fn update(&mut self, intent: MessageIntent, effects: &mut Effects) {
        match intent {
            MessageIntent::Select(selected) => {
                self.selected = Some(selected);
                self.locator = None;
                effects.show(Pane::Message);
            }
            MessageIntent::Peek(selected) => {
                self.selected = Some(selected);
                self.locator = None;
            }
            MessageIntent::ShowFound(sought) => {
                self.selected = Some(Selected {
                    found: Some(Which::At(sought.arrival)),
                    ..Selected::new(&sought.source, &sought.field.topic)
                });
                self.locator = Some(Locator::new(*sought));
                self.search = None;
                effects.show(Pane::Message);
            }
            MessageIntent::ForgetFound => {
                self.locator = None;
                if let Some(selected) = &mut self.selected {
                    selected.found = None;
                }
            }
            MessageIntent::Filter(text) => {
                self.locator = None;
                self.search = None;
                if let Some(selected) = &mut self.selected
                    && !text.trim().is_empty()
                {
                    selected.held = None;
                    selected.found = None;
                    self.search = Some(Search::new(selected, &text));
                }
            }
            MessageIntent::ShowHit(which) => {
                let Some(selected) = &mut self.selected else {
                    return;
                };
                selected.found = Some(which);
                if let Which::Exactly(time, _) = which {
                    let seek = PlaybackIntent::Seek(time);
                    effects.request(SourcesIntent::Playback(selected.source.clone(), seek));
                }
            }
            MessageIntent::ShowLatest(source) => {
                if let Some(selected) = self.selected.as_mut().filter(|it| it.source == source) {
                    selected.held = None;
                }
            }
        }
    }

    pub fn take_in(&mut self, outcome: MessageOutcome, effects: &Effects) {
        match (outcome, &mut self.search) {
            (MessageOutcome::Previewed(decoded), _) => self.preview.show(decoded, &effects.context),
            (MessageOutcome::Found(findings), Some(search)) => search.take_in(findings, effects),
            (MessageOutcome::Found(_), None) => {}
        }
    }

    /// `moment` is where the plots have been stopped.
    pub fn refresh(&mut self, sources: &Sources, moment: Option<f64>, effects: &mut Effects) {
        self.selected
            .take_if(|selected| sources.get(&selected.source).is_none());
        if let Some(selected) = &mut self.selected {
            selected.moment = moment;
        }
        self.locate(sources, effects);
        self.follow_search(sources, effects);
        let mut probes = Vec::from_iter(self.selected.as_ref().map(|it| it.probe(sources)));
        probes.extend(self.locator.iter().flat_map(|it| it.probes(sources)));
        self.claim
            .keep(probes, |probe| effects.store.inspect(probe));
        let shown = self
            .selected
            .as_ref()
            .and_then(|selected| selected.inspected(sources));
        self.preview.follow(shown, effects);
        if let Some((selected, shown)) = self.selected.as_mut().zip(shown)
            && std::mem::take(&mut selected.is_to_be_plotted)
        {
            match Choice::of_payload(&selected.source, shown) {
                Ok(choices) => {
                    for choice in choices {
                        effects.request(Change::Add(choice, Target::Fitting));
                    }
                }
                Err(reason) => effects.notify(Tone::Info, reason),
            }
        }
    }

    fn follow_search(&mut self, sources: &Sources, effects: &mut Effects) {
        let Some(selected) = &mut self.selected else {
            self.search = None;
            return;
        };
        self.search.take_if(|it| !it.is_of(selected));
        selected.latest_hit = None;
        if let Some(search) = &mut self.search {
            search.refresh(sources, effects);
            let playback = sources.get(&selected.source).and_then(OpenSource::playback);
            let moment = playback.map(|it| it.position).or(selected.moment);
            let place = search.place_at(moment.unwrap_or(f64::INFINITY));
            selected.latest_hit = place.map(|it| search.hits[it].which);
        }
    }

    fn locate(&mut self, sources: &Sources, effects: &mut Effects) {
        let (Some(locator), Some(selected)) = (&mut self.locator, &mut self.selected) else {
            self.locator = None;
            return;
        };
        match locator.locate(sources) {
            Located::Number(number) => selected.found = Some(Which::Number(number)),
            Located::Nowhere
                if sources
                    .get(&selected.source)
                    .is_some_and(OpenSource::is_live) =>
            {
                let text = "The message of that sample is not at hand. The nearest one is shown.";
                effects.notify(Tone::Info, text);
            }
            // That part of a recording may still be on its way.
            Located::Nowhere | Located::NotYet => return,
        }
        self.locator = None;
    }
}
