//! What is in view of a time plot, while a gesture changes it.

use eframe::egui::{Pos2, Rect, Ui};

use super::{REACH, take_zoom_factor};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Change, TimeView, Timeline};
use crate::gui::pages::plots::axes::Axis;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::TileInputs;

pub struct Viewport<'a> {
    chart: &'a Chart,
    tile: TileInputs<'a>,
    pub time: TimeView,
    /// The ends of the left axis, unless it follows the values.
    pub range: Option<[f64; 2]>,
}

impl<'a> Viewport<'a> {
    pub fn of(chart: &'a Chart, tile: TileInputs<'a>) -> Self {
        Self {
            chart,
            tile,
            time: tile.plotted.layout.time.clone(),
            range: tile.plot.range,
        }
    }

    pub fn push_changes(self, intents: &mut Vec<Intent>) {
        let Self {
            tile, time, range, ..
        } = self;
        if time != tile.plotted.layout.time {
            intents.push(Change::Time(time).into());
        }
        // Zooming stops where the axis would have no room left.
        let has_room = range.is_none_or(|range| Axis::fixed(range, tile.plot.is_log).is_some());
        if range != tile.plot.range && has_room {
            intents.push(tile.edit(|plot| plot.range = range));
        }
    }

    pub fn pan(&mut self) {
        let chart = self.chart;
        let moved = chart.response.drag_delta() / chart.frame.size();
        if moved.x != 0.0 {
            self.end_at(chart.x.value(1.0 - f64::from(moved.x)));
        }
        if self.range.is_some() && moved.y != 0.0 {
            self.range = Some([0.0, 1.0].map(|share| chart.y.value(share + f64::from(moved.y))));
        }
    }

    /// With the wheel, or a pinch.
    pub fn zoom(&mut self, ui: &Ui, pointer: Pos2) {
        let chart = self.chart;
        let timeline = &self.tile.scene.timeline;
        let share = (pointer - chart.frame.left_bottom()) / chart.frame.size();
        let factor = take_zoom_factor(ui);
        if factor != 1.0 {
            self.time
                .set_seconds(timeline, self.time.seconds(timeline) * factor);
            // A plot that follows keeps the present in view. Any other zooms around the pointer.
            if self.stands_still() {
                let after_pointer = f64::from(1.0 - share.x) * self.time.seconds(timeline);
                self.end_at(chart.x.value(share.x.into()) + after_pointer);
            }
        }
        let pinch = f64::from(ui.input(|input| input.zoom_delta()));
        if pinch != 1.0 {
            let fixed = f64::from(-share.y);
            self.range = Some([0.0, 1.0].map(|end| chart.y.value(fixed + (end - fixed) / pinch)));
        }
    }

    /// A flat box zooms only the time, and a narrow box only the values. If the box ends at the
    /// present, the plot keeps following the present.
    pub fn zoom_to(&mut self, area: Rect) {
        let [from, low] = self.chart.values_at(area.left_bottom());
        let [to, high] = self.chart.values_at(area.right_top());
        if area.width() > REACH {
            self.time.set_seconds(&self.tile.scene.timeline, to - from);
            if self.time.is_frozen() || area.right() < self.chart.frame.right() - REACH {
                self.end_at(to);
            }
        }
        if area.height() > 2.0 * REACH {
            self.range = Some([low, high]);
        }
    }

    fn stands_still(&self) -> bool {
        let timeline = &self.tile.scene.timeline;
        let sources = self.tile.plotted.sources;
        let first = self.tile.plot.traces.first();
        let playback = first.and_then(|trace| sources.get(trace.lead_source())?.playback());
        self.time.frozen_at(timeline).is_some()
            || *timeline == Timeline::Overlay
            || playback.is_some_and(|it| !it.is_playing)
    }

    fn end_at(&mut self, end: f64) {
        let scene = self.tile.scene;
        let latest = match scene.timeline {
            Timeline::Live => scene.edge,
            // No limit: stamps may have been later before a restart, and playback has its own limits.
            _ => f64::INFINITY,
        };
        self.time
            .freeze(&scene.timeline, end.min(latest).clamp(-2.5e11, 2.5e11));
    }
}
