//! The figures beside each topic's name.

use eframe::egui::{Grid, RichText, Ui, vec2};
use mads_core::simulation::MANAGEMENT_EXCHANGE;
use mads_core::store::{SourceId, TopicHistory};
use mads_core::text::{self, excerpt};
use mads_core::topic::{AGENT_EVENT, CONTROL, METADATA, Topic};

use super::nodes::{Figures, Order};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, theme, widgets};
use crate::gui::model::sources::{OpenSource, Sources};
use crate::units;

const SPARKLINE_STEPS: usize = 30;

#[derive(Clone, Copy)]
pub struct Column {
    pub title: &'static str,
    pub width: f32,
    pub order: Option<Order>,
    is_sparkline: bool,
}

/// A topic, and the time at which it is judged.
pub struct Subject<'a> {
    history: &'a TopicHistory,
    /// It is used only when something happens, or goes by a simulation's pace.
    is_occasional: bool,
    now: f64,
    /// For a recording, the times that are loaded. Its rates are means over those.
    loaded: Option<[f64; 2]>,
}

impl Column {
    pub const GAP: f32 = 6.0;

    /// `room` is what the names leave. A narrow pane drops the last ones. In a recording, a topic's
    /// count says more than its age.
    pub fn fitting(mut room: f32, is_live: bool) -> Vec<Self> {
        let column = |title: &'static str, width: f32, order: Option<Order>| Self {
            title,
            width,
            order,
            is_sparkline: false,
        };
        let [age, count] = [
            column("Age", 42.0, Some(Order::Age)),
            column("Count", 62.0, Some(Order::Messages)),
        ];
        let all = [
            Some(column("Rate", 52.0, Some(Order::Rate))),
            Some(if is_live { age } else { count }),
            Some(Self {
                is_sparkline: true,
                ..column("Activity", 50.0, None)
            }),
            Some(column("Bandwidth", 72.0, Some(Order::Bandwidth))),
            Some(column("Size", 54.0, Some(Order::Size))),
            Some(column("Format", 58.0, None)),
            is_live.then_some(count),
        ];

        let fits = |column: &Self| {
            room -= column.width + Self::GAP;
            room >= 0.0
        };
        all.into_iter().flatten().take_while(fits).collect()
    }

    pub fn cell_ui(&self, ui: &mut Ui, figures: &Figures, subject: Option<&Subject<'_>>, now: f64) {
        let text = match self.order {
            Some(Order::Rate) => {
                ui.label(format::rate(figures.rate));
                return;
            }
            Some(Order::Age)
                if figures.topics == 0 || subject.is_some_and(|it| it.loaded.is_some()) =>
            {
                return;
            }
            Some(Order::Age) => {
                widgets::age(ui, figures.last_at, now);
                return;
            }
            Some(Order::Bandwidth) => format::bandwidth(figures.bandwidth),
            Some(Order::Size) => units::bytes(figures.size as f64),
            Some(_) => text::count(figures.messages),
            None if self.is_sparkline
                && let Some(subject) = subject =>
            {
                widgets::sparkline(
                    ui,
                    vec2(46.0, 14.0),
                    &subject.activity(),
                    palette(ui.visuals()).accent,
                );
                return;
            }
            None => subject.map_or("", Subject::format).to_owned(),
        };
        ui.weak(text);
    }
}

impl<'a> Subject<'a> {
    pub fn of(sources: &'a Sources, source: &SourceId, topic: &Topic) -> Option<Self> {
        let playback = sources.get(source).and_then(OpenSource::playback);
        Some(Self {
            history: sources.history.source(source)?.topic(topic)?,
            is_occasional: sources.get(source).is_some_and(|it| {
                it.bound().is_some_and(|bound| {
                    bound.exchange.is_run || bound.exchange.name == MANAGEMENT_EXCHANGE
                })
            }) || [AGENT_EVENT, CONTROL, METADATA, "info"]
                .iter()
                .any(|name| name.as_bytes() == topic.as_bytes()),
            now: sources.history.counted_until(sources.now),
            loaded: playback
                .and_then(|it| it.loaded.as_ref())
                .map(|span| [*span.start(), *span.end()]),
        })
    }

    pub fn figures(&self) -> Figures {
        let (size, _) = self.history.latest();
        let (rate, bandwidth): (f64, f64) = match self.loaded {
            Some([from, to]) => {
                let seconds: f64 = (to - from).max(1.0);
                (
                    self.history.total() as f64 / seconds,
                    self.history.bytes() as f64 / seconds,
                )
            }
            None => self.history.rates(self.now),
        };
        Figures {
            topics: 1,
            messages: self.history.total(),
            rate,
            bandwidth,
            size,
            last_at: self.history.last_at(),
        }
    }

    pub fn is_stale(&self) -> bool {
        self.loaded.is_none() && !self.is_occasional && self.history.is_stale(self.now)
    }

    /// All the figures, also those that the pane is too narrow for.
    pub fn details_ui(&self, ui: &mut Ui, name: &str) {
        let figures = self.figures();
        ui.label(RichText::new(excerpt(name, 200)).font(theme::bold(13.0)));
        let silence = if self.is_stale() {
            ", and silent for longer than usual"
        } else {
            ""
        };
        let lines = [
            (
                "Rate",
                format!(
                    "{}, {}",
                    format::rate(figures.rate),
                    format::bandwidth(figures.bandwidth)
                ),
            ),
            ("Messages", text::count(figures.messages)),
            (
                "Latest",
                format!("{} of {}", units::bytes(figures.size as f64), self.format()),
            ),
            (
                "Last seen",
                units::local_time(figures.last_at, "%H:%M:%S") + silence,
            ),
        ];
        Grid::new("details")
            .min_row_height(0.0)
            .spacing([10.0, 2.0])
            .show(ui, |ui| {
                for (title, text) in lines {
                    ui.weak(title);
                    ui.label(text);
                    ui.end_row();
                }
            });
        ui.label(
            RichText::new("Click to read it. Double-click to plot it.")
                .small()
                .weak(),
        );
    }

    fn format(&self) -> &'static str {
        format::payload_format(self.history.latest().1)
    }

    /// The last half minute, or all that is loaded of a recording.
    fn activity(&self) -> Vec<f64> {
        let Some([from, to]) = self.loaded else {
            return self.history.activity(self.now).collect();
        };
        let until = |step: usize| {
            self.history
                .count_until(from + (to - from) * step as f64 / SPARKLINE_STEPS as f64)
        };
        (0..SPARKLINE_STEPS)
            .map(|step| until(step + 1) - until(step))
            .collect()
    }
}
