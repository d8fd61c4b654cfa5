//! The span of time that the plots share.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use mads_core::store::SourceId;
use serde::{Deserialize, Serialize};

/// From a millisecond, in which an `f64` time still has thousands of steps, to ten years.
const SPAN_LIMITS: RangeInclusive<f64> = 1e-3..=3.2e8;

/// A clock that plots are drawn against. Those of one clock share their axis and their cursors.
#[derive(Clone, Debug, PartialEq)]
pub enum Timeline {
    Live,
    /// It ends where the recording's playback is.
    Recording(SourceId),
    /// Times from payloads that are far from their arrival. It ends at the newest of them.
    Stamps(SourceId),
    /// The time of simulations, which all runs share.
    Simulated,
    /// For a plot of sources on different clocks: the seconds since each one's origin.
    Overlay,
}

impl Timeline {
    /// Whether its times come from the payloads, and say nothing of their arrival.
    pub fn is_of_stamps(&self) -> bool {
        matches!(self, Self::Stamps(_) | Self::Simulated)
    }
}

/// Where a dragged cursor comes to rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Snap {
    Anywhere,
    #[default]
    Samples,
    /// Where a line crosses the middle of its range, or a state changes.
    Edges,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TimeView {
    seconds: f64,
    /// A separate span for timelines of stamps, because simulated time can advance by hours.
    #[serde(skip_serializing_if = "Option::is_none")]
    stamp_seconds: Option<f64>,
    /// That span follows the simulated lines, so that they are seen whole.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fits_runs: bool,
    /// The span follows what there is, such as a whole recording.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_whole: bool,
    /// For overlays: how many seconds after its start a source's time is 0.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub origins: BTreeMap<SourceId, f64>,
    /// The span of overlays, and whether the user has chosen that.
    #[serde(skip)]
    overlay_seconds: (f64, bool),
    #[serde(skip)]
    pub snap: Snap,
    /// Where each frozen timeline ends. A timeline that is not listed follows the present.
    #[serde(skip)]
    frozen: Vec<(Timeline, f64)>,
    #[serde(skip)]
    pub cursors: Option<(Timeline, [f64; 2])>,
}

impl Default for TimeView {
    fn default() -> Self {
        Self {
            seconds: 10.0,
            stamp_seconds: None,
            fits_runs: false,
            is_whole: false,
            origins: BTreeMap::new(),
            overlay_seconds: (10.0, false),
            snap: Snap::default(),
            frozen: Vec::new(),
            cursors: None,
        }
    }
}

impl TimeView {
    pub fn is_frozen(&self) -> bool {
        !self.frozen.is_empty()
    }

    pub fn frozen_at(&self, timeline: &Timeline) -> Option<f64> {
        self.frozen
            .iter()
            .find_map(|(frozen, end)| (frozen == timeline).then_some(*end))
    }

    /// What is in view of a timeline whose present is `edge`.
    pub fn span(&self, timeline: &Timeline, edge: f64) -> RangeInclusive<f64> {
        let end = self.frozen_at(timeline).unwrap_or(edge);
        end - self.seconds(timeline)..=end
    }

    pub fn cursors_on(&self, timeline: &Timeline) -> Option<[f64; 2]> {
        self.cursors
            .as_ref()
            .and_then(|(on, cursors)| (on == timeline).then_some(*cursors))
    }

    pub fn freeze(&mut self, timeline: &Timeline, end: f64) {
        self.frozen.retain(|(frozen, _)| frozen != timeline);
        self.frozen.push((timeline.clone(), end));
    }

    /// Freezing a recording's timeline is a request to seek. This removes and returns the requests.
    pub fn take_seeks(&mut self) -> Vec<(SourceId, f64)> {
        let mut seeks: Vec<(SourceId, f64)> = Vec::new();
        self.frozen.retain(|(timeline, end)| match timeline {
            Timeline::Recording(source) => {
                seeks.push((source.clone(), *end));
                false
            }
            _ => true,
        });
        seeks
    }

    /// Takes another's freeze and cursors, and keeps its own span.
    pub fn take_moment_of(&mut self, other: &Self) {
        self.frozen.clone_from(&other.frozen);
        self.cursors.clone_from(&other.cursors);
    }

    /// Overlays count from their own starts, so they share no moment with other plots. This drops
    /// one that has come from a tab of the other kind, and would be shown but not used.
    pub fn drop_moment_foreign_to(&mut self, shown: &[Timeline]) {
        let is_overlay = |timeline: &Timeline| *timeline == Timeline::Overlay;
        let fits = |timeline: &Timeline| {
            shown.is_empty()
                || shown
                    .iter()
                    .any(|it| is_overlay(it) == is_overlay(timeline))
        };
        self.cursors.take_if(|(timeline, _)| !fits(timeline));
        // A recording's entry is a request to seek.
        self.frozen
            .retain(|(timeline, _)| fits(timeline) || matches!(timeline, Timeline::Recording(_)));
    }

    pub fn follow(&mut self) {
        self.frozen = Vec::new();
        self.cursors = None;
    }

    /// Between the cursors if those are apart, and otherwise what is in view.
    pub fn measured(&self, timeline: &Timeline, edge: f64) -> RangeInclusive<f64> {
        self.between_cursors(timeline)
            .unwrap_or_else(|| self.span(timeline, edge))
    }

    pub fn between_cursors(&self, timeline: &Timeline) -> Option<RangeInclusive<f64>> {
        self.cursors_on(timeline)
            .filter(|[a, b]| a != b)
            .map(|[a, b]| a.min(b)..=a.max(b))
    }

    pub fn seconds(&self, timeline: &Timeline) -> f64 {
        let own = match timeline {
            Timeline::Stamps(_) | Timeline::Simulated => self.stamp_seconds,
            Timeline::Overlay => Some(self.overlay_seconds.0),
            Timeline::Live | Timeline::Recording(_) => None,
        };
        own.unwrap_or(self.seconds)
            .clamp(*SPAN_LIMITS.start(), *SPAN_LIMITS.end())
    }

    pub fn set_seconds(&mut self, timeline: &Timeline, seconds: f64) {
        self.set_whole(timeline, false);
        self.resize(timeline, seconds);
    }

    /// Whether the span is to follow all that the timeline has.
    pub fn shows_whole(&self, timeline: &Timeline) -> bool {
        match timeline {
            Timeline::Overlay => !self.overlay_seconds.1,
            _ if timeline.is_of_stamps() && self.stamp_seconds.is_some() => self.fits_runs,
            _ => self.is_whole,
        }
    }

    pub fn set_whole(&mut self, timeline: &Timeline, is_whole: bool) {
        self.frozen
            .retain(|(frozen, _)| !is_whole || frozen != timeline);
        match timeline {
            Timeline::Overlay => self.overlay_seconds.1 = !is_whole,
            _ if timeline.is_of_stamps() && self.stamp_seconds.is_some() => {
                self.fits_runs = is_whole
            }
            _ => self.is_whole = is_whole,
        }
    }

    /// Changes the span, and leaves whether it follows all that there is.
    pub fn resize(&mut self, timeline: &Timeline, seconds: f64) {
        let own = match timeline {
            Timeline::Stamps(_) | Timeline::Simulated => self.stamp_seconds.as_mut(),
            Timeline::Overlay => Some(&mut self.overlay_seconds.0),
            Timeline::Live | Timeline::Recording(_) => None,
        };
        if !seconds.is_nan() {
            *own.unwrap_or(&mut self.seconds) =
                seconds.clamp(*SPAN_LIMITS.start(), *SPAN_LIMITS.end());
        }
    }

    /// Puts both cursors at that time, in the middle of the view.
    pub fn mark(&mut self, timeline: &Timeline, time: f64) {
        self.freeze(timeline, time + self.seconds(timeline) / 2.0);
        self.cursors = Some((timeline.clone(), [time; 2]));
    }

    /// Puts the cursors at that time, and moves the view only if that may not show it.
    pub fn mark_simulated(&mut self, time: f64) {
        let timeline = Timeline::Simulated;
        if !self.fits_runs || self.is_frozen() {
            self.freeze(&timeline, time + self.seconds(&timeline) / 2.0);
        }
        self.cursors = Some((timeline, [time; 2]));
    }

    pub(super) fn expect_simulated_time(&mut self) {
        if self.stamp_seconds.is_none() {
            self.stamp_seconds = Some(86_400.0);
            self.fits_runs = true;
        }
    }
}
