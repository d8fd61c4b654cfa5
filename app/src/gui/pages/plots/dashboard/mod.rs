//! The Plots pane: the layout's plots as tiles, over one shared span of time.

mod absence;
mod actions;
mod arrays;
mod axes;
mod bars;
mod chart;
mod conditions;
mod controls;
mod digits;
mod distribution;
mod exports;
mod gestures;
mod grid;
mod heat;
mod lanes;
mod legend;
mod line;
mod marks;
mod overlays;
mod pictures;
mod plot_form;
mod previews;
mod readout;
mod scene;
mod shortcuts;
mod snap;
mod spectrum;
mod strokes;
mod time;
mod trace_form;

use std::collections::HashMap;

use chart::Margins;
pub use conditions::conditions_ui;
use eframe::egui::{Align, Layout, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder};
use grid::Grid;
use mads_core::text::{self, excerpt};
pub use previews::{overview_ui, preview_ui};
use scene::{PlotLine, Scene};

use super::drag::drop_zone;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::intent::{Intent, Medium, PaneCommand, Report};
use crate::gui::model::layout::{Change, Plot, PlotId, Target, Timeline, View};
use crate::gui::model::plots::{Figures, Part, PlotsInputs, Plotted};

const FRAME_SECONDS: f32 = 1.0 / 30.0;

#[derive(Default)]
pub struct PlotsView {
    shared: Shared,
    /// Where each timeline ended in the last frame.
    timelines: Vec<(Timeline, f64)>,
    plot_count: usize,
    caches: HashMap<PlotId, (arrays::Cache, pictures::Cache)>,
}

/// What keeps the plots aligned. Each frame draws with the values found in the previous frame.
#[derive(Default)]
struct Shared {
    margins: Margins,
    needed_margins: Margins,
    hover: Option<(Timeline, f64)>,
    next_hover: Option<(Timeline, f64)>,
    drag: Option<gestures::Drag>,
    pointed: Option<Pointed>,
}

/// Where a time plot's menu was opened.
#[derive(Clone, Copy)]
struct Pointed {
    /// Its index in the scene.
    line: usize,
    time: f64,
    level: Option<f64>,
}

/// What every part of a tile is drawn from.
#[derive(Clone, Copy)]
struct Tile<'a> {
    inputs: PlotsInputs<'a>,
    plotted: Plotted<'a>,
    plot: &'a Plot,
    scene: &'a Scene<'a>,
    medium: Medium,
}

impl PlotsView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: PlotsInputs<'_>,
        command: Option<PaneCommand>,
        intents: &mut Vec<Intent>,
    ) {
        let (layout, pane) = (inputs.model.layout(), ui.max_rect());
        controls::controls_ui(ui, inputs, command, &self.timelines, intents);
        let strip = Rect::from_x_y_ranges(pane.x_range(), pane.top()..=ui.cursor().top() - 2.0);
        bars::bars_ui(ui, inputs, &self.timelines, intents);
        self.begin_frame(ui);
        self.caches.retain(|id, _| layout.plot(*id).is_some());
        if layout.plots.is_empty() {
            let area = ui.available_rect_before_wrap();
            let sentence = "Nothing is plotted yet. Double-click a topic, or click any number in \
                            its message, or drag one here.";
            widgets::empty(ui, icons::CHART_LINE, sentence);
            return drop_zone(ui, area, Target::New, "Drop here to plot it", intents);
        }
        ScrollArea::vertical()
            .auto_shrink(false)
            .follow_focus(ui, |ui| {
                self.tiles_ui(ui, inputs, layout.enlarged, Medium::Screen, intents)
            });
        drop_zone(ui, strip, Target::New, "Drop here for a new plot", intents);
    }

    /// Margins settle in the second frame.
    pub(super) fn report_ui(&mut self, ui: &mut Ui, inputs: PlotsInputs<'_>, report: &Report) {
        if !report.title.is_empty() {
            ui.label(RichText::new(text::printable(&report.title)).font(theme::bold(18.0)));
        }
        if let Some(caption) = bars::caption(inputs, &self.timelines) {
            widgets::hint(ui, caption);
        }
        self.begin_frame(ui);
        self.tiles_ui(
            ui,
            inputs,
            report.plot.or(inputs.model.layout().enlarged),
            report.medium,
            &mut Vec::new(),
        );
    }

    fn begin_frame(&mut self, ui: &Ui) {
        let shared = &mut self.shared;
        let (margins, hover) = (
            std::mem::take(&mut shared.needed_margins),
            shared.next_hover.take(),
        );
        if (margins, &hover) != (shared.margins, &shared.hover) {
            ui.ctx().request_repaint_after_secs(FRAME_SECONDS / 2.0);
        }
        (shared.margins, shared.hover) = (margins, hover);
        self.timelines.clear();
    }

    fn tiles_ui(
        &mut self,
        ui: &mut Ui,
        inputs: PlotsInputs<'_>,
        only: Option<PlotId>,
        medium: Medium,
        intents: &mut Vec<Intent>,
    ) {
        let plotted = inputs.plotted();
        let grid = Grid::allocate(ui, plotted.layout, only, medium);
        // A plot that is added must not be missed below the others.
        if std::mem::replace(&mut self.plot_count, plotted.layout.plots.len()) + 1
            == self.plot_count
            && let Some((_, last)) = grid.rows.iter().flatten().last()
        {
            ui.scroll_to_rect(*last, None);
        }
        for &(plot, rect) in grid
            .rows
            .iter()
            .flatten()
            .filter(|(_, rect)| ui.is_rect_visible(*rect))
            .collect::<Vec<_>>()
        {
            let scene = Scene::of(ui, plotted, plot, rect.width(), self.shared.hover.as_ref());
            let mut ui = ui.new_child(UiBuilder::new().max_rect(rect).id_salt(plot.id));
            ui.shrink_clip_rect(rect.expand(2.0));
            self.tile_ui(
                &mut ui,
                Tile {
                    inputs,
                    plotted,
                    plot,
                    scene: &scene,
                    medium,
                },
                intents,
            );
            drop_zone(&ui, rect, Target::Plot(plot.id), "", intents);
        }
        intents.extend(grid.resize_ui(ui).map(Intent::from));
    }

    fn tile_ui(&mut self, ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
        let Tile { plot, scene, .. } = tile;
        let ground = ui.interact(ui.max_rect(), ui.scope_id().with("ground"), Sense::hover());
        let is_right_clicked = ui.rect_contains_pointer(ground.rect)
            && ui.input(|input| input.pointer.secondary_clicked());
        self.shared.pointed.take_if(|_| is_right_clicked);
        ui.spacing_mut().item_spacing.y = 2.0;
        if !plot.title.is_empty() {
            widgets::cell(
                ui,
                RichText::new(excerpt(&plot.title, 200)).font(theme::bold(13.5)),
            );
        }
        ui.horizontal_top(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                header_ui(ui, tile, intents)
            })
        });
        let (arrays, picture) = self.caches.entry(plot.id).or_default();
        match plot.view {
            View::Time => time::time_ui(ui, tile, &mut self.shared, intents),
            View::Xy => distribution::xy_ui(ui, tile),
            View::Spectrum => spectrum::spectrum_ui(ui, tile, intents),
            View::Spectrogram => {
                pictures::spectrogram_ui(ui, tile, picture, &mut self.shared, intents)
            }
            View::Histogram => distribution::histogram_ui(ui, tile),
            View::Readout => readout::readout_ui(ui, tile),
            View::Curve => arrays::curve_ui(ui, tile, arrays),
            View::HeatMap => heat::heat_ui(ui, tile, arrays),
            View::Camera => pictures::camera_ui(ui, tile, picture),
        }
        actions::menu_ui(
            &ground,
            is_right_clicked,
            tile,
            self.shared.pointed,
            intents,
        );
        if self
            .timelines
            .iter()
            .all(|(known, _)| *known != scene.timeline)
        {
            self.timelines
                .push((scene.timeline.clone(), *scene.span.end()));
        }
        if scene.is_scrolling {
            let per_pixel = scene.seconds() / f64::from(ui.max_rect().width());
            // A value that goes stale must say so, however slowly the plot moves.
            ui.ctx()
                .request_repaint_after_secs((per_pixel as f32).clamp(FRAME_SECONDS, 2.0));
        }
    }
}

/// Drawn from the right.
fn header_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
    if tile.medium == Medium::Screen {
        plot_form::button_ui(ui, tile, intents);
        if let Some(wider) = tile.plotted.compared(tile.plot) {
            let button = ui
                .small_button("Compare runs")
                .on_hover_text("Adds these fields from every open run");
            intents.extend(button.clicked().then(|| Change::Replace(wider).into()));
        }
    }
    ui.vertical(|ui| legend::legend_ui(ui, tile, intents));
}

impl<'a> Tile<'a> {
    /// The intent that changes this plot.
    fn edit(&self, change: impl FnOnce(&mut Plot)) -> Intent {
        let mut plot = self.plot.clone();
        change(&mut plot);
        Change::Replace(plot).into()
    }

    /// What has been worked out for this plot, and the line of each of its parts.
    fn analysis(&self) -> Option<(Vec<&'a PlotLine<'a>>, &'a Figures)> {
        let (analysis, _) = self.inputs.model.analyses.get(self.plot.id)?;
        let line = |part: &Part| {
            self.scene
                .lines
                .iter()
                .find(|it| (it.trace, it.sender) == (part.trace, &*part.sender))
        };
        Some((
            analysis.parts().iter().map(line).collect::<Option<_>>()?,
            &analysis.figures,
        ))
    }

    /// What a caption must add about that analysis.
    fn remark(&self) -> &'static str {
        match self.inputs.model.analyses.get(self.plot.id) {
            Some((_, true)) => ", being worked out again",
            _ if self.scene.lines.iter().any(|it| it.is_partial) => ", with samples missing",
            _ if !self.plot.view.has_time_axis()
                && self
                    .plotted
                    .layout
                    .time
                    .between_cursors(&self.scene.timeline)
                    .is_some() =>
            {
                ", between the cursors"
            }
            _ => "",
        }
    }
}
