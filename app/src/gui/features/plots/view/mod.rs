//! The Plots pane: the layout's plots as tiles, over one shared span of time.

mod arrays;
mod axes;
mod chart;
mod colours;
mod controls;
mod derived;
mod gestures;
mod heat;
mod legend;
mod line;
mod overlays;
mod plot_form;
mod readout;
mod scene;
mod strokes;
mod time;
mod trace_form;

use std::collections::HashMap;

use chart::Margins;
use eframe::egui::{
    DragAndDrop, Label, Rect, Response, ScrollArea, Sense, StrokeKind, Ui, UiBuilder, vec2,
};
use mads_core::text;
use scene::Scene;

use super::{Change, Choice, Plotted, Target, Timeline, View};
use crate::gui::features::plots::layout::{Plot, PlotId};
use crate::gui::intent::Intent;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::shell::{FileIntent, PaneCommand};

const MIN_TILE_HEIGHT: f32 = 128.0;
const GAP: f32 = 8.0;
const FRAME_SECONDS: f32 = 1.0 / 30.0;
/// A menu takes a few frames to fade, and must not be in the picture.
const SECONDS_BEFORE_A_PICTURE: f64 = 0.25;

#[derive(Default)]
pub struct PlotsView {
    shared: Shared,
    colours: colours::Colours,
    /// Where each timeline ended in the last frame.
    timelines: Vec<(Timeline, f64)>,
    arrays: HashMap<PlotId, arrays::Cache>,
    /// The plot to take a picture of, or none for all, and when.
    picture: Option<(Option<PlotId>, f64)>,
}

/// What keeps the plots aligned. Each frame draws with the values found in the previous frame.
#[derive(Default)]
struct Shared {
    margins: Margins,
    needed_margins: Margins,
    hover: Option<(Timeline, f64)>,
    next_hover: Option<(Timeline, f64)>,
    drag: Option<gestures::Drag>,
}

/// What can be dropped on a plot.
pub enum Dragged {
    Choice(Choice),
    Trace(PlotId, usize, String),
}

/// What every part of a tile is drawn from.
#[derive(Clone, Copy)]
struct Tile<'a> {
    plotted: Plotted<'a>,
    plot: &'a Plot,
    scene: &'a Scene,
    /// A picture is about to be taken, so the pointer leaves no mark.
    is_posing: bool,
}

impl PlotsView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        plotted: Plotted<'_>,
        command: Option<PaneCommand>,
        intents: &mut Vec<Intent>,
    ) {
        let layout = plotted.layout;
        let pane = ui.max_rect();
        if controls::controls_ui(ui, plotted, command, &self.timelines, intents) {
            self.ask_for_picture(ui, None);
        }
        let shared = &mut self.shared;
        let (margins, hover) = (
            std::mem::take(&mut shared.needed_margins),
            shared.next_hover.take().filter(|_| self.picture.is_none()),
        );
        if (margins, &hover) != (shared.margins, &shared.hover) {
            ui.ctx().request_repaint_after_secs(FRAME_SECONDS / 2.0);
        }
        (shared.margins, shared.hover) = (margins, hover);
        self.timelines.clear();
        self.arrays
            .retain(|id, _| layout.plots.iter().any(|plot| plot.id == *id));

        let area = ui.available_rect_before_wrap();
        if layout.plots.is_empty() {
            let sentence = "Nothing is plotted yet. Double-click a topic, or click any number in \
                            its message, or drag one here.";
            widgets::empty(ui, icons::CHART_LINE, sentence);
            return drop_zone(ui, area, Target::New, "Drop here to plot it", intents);
        }
        ScrollArea::vertical()
            .auto_shrink(false)
            .follow_focus(ui, |ui| self.tiles_ui(ui, plotted, intents));
        self.take_picture(ui, None, area, intents);
        let strip = Rect::from_x_y_ranges(pane.x_range(), pane.top()..=area.top() - 2.0);
        drop_zone(ui, strip, Target::New, "Drop here for a new plot", intents);
    }

    fn tiles_ui(&mut self, ui: &mut Ui, plotted: Plotted<'_>, intents: &mut Vec<Intent>) {
        let layout = plotted.layout;
        let is_shown = |plot: &Plot| layout.enlarged.is_none_or(|id| id == plot.id);
        let count = layout.plots.iter().filter(|plot| is_shown(plot)).count();
        let columns = layout.columns.min(count);
        let rows = count.div_ceil(columns);
        let tallest_legend: f32 = layout
            .plots
            .iter()
            .filter(|plot| is_shown(plot))
            .map(|plot| legend::table_height(layout, plot))
            .fold(0.0, f32::max);
        let height = ((ui.available_height() + GAP) / rows as f32 - GAP - 0.5)
            .max(MIN_TILE_HEIGHT + tallest_legend);
        let whole = vec2(ui.available_width(), (height + GAP) * rows as f32 - GAP);
        let (whole, _) = ui.allocate_exact_size(whole, Sense::hover());

        let coloured = layout.plots.iter().zip(self.colours.assign(&layout.plots));
        for (place, (plot, colours)) in coloured.filter(|(plot, _)| is_shown(plot)).enumerate() {
            // The last row's plots share the whole width.
            let (row, column) = (place / columns, place % columns);
            let width = (whole.width() + GAP) / columns.min(count - row * columns) as f32 - GAP;
            let corner =
                whole.min + vec2(column as f32 * (width + GAP), row as f32 * (height + GAP));
            let rect = Rect::from_min_size(corner, vec2(width, height));
            if ui.is_rect_visible(rect) {
                let scene = Scene::of(
                    ui,
                    plotted,
                    plot,
                    colours,
                    width,
                    self.shared.hover.as_ref(),
                );
                let mut ui = ui.new_child(UiBuilder::new().max_rect(rect).id_salt(plot.id));
                ui.shrink_clip_rect(rect.expand(2.0));
                self.tile_ui(
                    &mut ui,
                    Tile {
                        plotted,
                        plot,
                        scene: &scene,
                        is_posing: self.picture.is_some(),
                    },
                    intents,
                );
                self.take_picture(&ui, Some(plot.id), rect, intents);
                drop_zone(&ui, rect, Target::Plot(plot.id), "", intents);
            }
        }
    }

    fn tile_ui(&mut self, ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
        let Tile { plot, scene, .. } = tile;
        ui.spacing_mut().item_spacing.y = 2.0;
        let header = ui.horizontal_top(|ui| {
            ui.with_layout(
                eframe::egui::Layout::right_to_left(eframe::egui::Align::Min),
                |ui| {
                    let wants_picture = plot_form::button_ui(ui, tile, intents);
                    if let Some(wider) = tile.plotted.compared(plot).filter(|_| !tile.is_posing) {
                        let button = ui
                            .small_button("Compare runs")
                            .on_hover_text("Adds these fields from every open run");
                        intents.extend(button.clicked().then(|| Change::Replace(wider).into()));
                    }
                    ui.vertical(|ui| legend::legend_ui(ui, tile, intents));
                    wants_picture
                },
            )
        });
        if header.inner.inner {
            self.ask_for_picture(ui, Some(plot.id));
        }
        match plot.view {
            View::Time => time::time_ui(ui, tile, &mut self.shared, intents),
            View::Xy => derived::xy_ui(ui, tile),
            View::Spectrum => derived::spectrum_ui(ui, tile),
            View::Histogram => derived::histogram_ui(ui, tile),
            View::Readout => readout::readout_ui(ui, tile),
            View::Curve => arrays::curve_ui(ui, tile, self.arrays.entry(plot.id).or_default()),
            View::HeatMap => heat::heat_ui(ui, tile, self.arrays.entry(plot.id).or_default()),
        }
        if self
            .timelines
            .iter()
            .all(|(known, _)| *known != scene.timeline)
        {
            self.timelines
                .push((scene.timeline.clone(), *scene.span.end()));
        }
        if plot.view == View::Time && scene.is_scrolling {
            let per_pixel = scene.seconds() / f64::from(ui.max_rect().width());
            ui.ctx()
                .request_repaint_after_secs(FRAME_SECONDS.max(per_pixel as f32));
        }
    }

    fn ask_for_picture(&mut self, ui: &Ui, plot: Option<PlotId>) {
        self.picture = Some((
            plot,
            ui.input(|input| input.time) + SECONDS_BEFORE_A_PICTURE,
        ));
    }

    fn take_picture(
        &mut self,
        ui: &Ui,
        plot: Option<PlotId>,
        rect: Rect,
        intents: &mut Vec<Intent>,
    ) {
        if let Some((_, due)) = self.picture.filter(|(wanted, _)| *wanted == plot) {
            ui.ctx().request_repaint();
            if ui.input(|input| input.time) >= due {
                self.picture = None;
                intents.push(
                    FileIntent::Screenshot(rect.expand(2.0).intersect(ui.clip_rect())).into(),
                );
            }
        }
    }
}

impl Tile<'_> {
    /// The intent that changes this plot.
    fn edit(&self, change: impl FnOnce(&mut Plot)) -> Intent {
        let mut plot = self.plot.clone();
        change(&mut plot);
        Change::Replace(plot).into()
    }
}

/// Makes something draggable to a plot.
pub fn drag_source(response: &Response, what: impl FnOnce() -> Option<Dragged>) {
    if response.drag_started()
        && let Some(what) = what()
    {
        DragAndDrop::set_payload(&response.ctx, what);
    }
}

/// The name of what is being dragged, at the pointer.
pub fn dragged_ui(ui: &Ui) {
    let Some(dragged) = DragAndDrop::payload::<Dragged>(ui.ctx()) else {
        return;
    };
    let name = match &*dragged {
        Dragged::Choice(choice) => {
            text::list(choice.traces.iter().map(|trace| trace.field.to_string()), 3)
        }
        Dragged::Trace(.., name) => name.clone(),
    };
    let (id, pointer) = (
        ui.scope_id().with("dragged"),
        eframe::egui::PopupAnchor::Pointer,
    );
    eframe::egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), id, pointer)
        .gap(14.0)
        .show(|ui| ui.add(Label::new(widgets::with_icon(icons::CHART_LINE, &name)).extend()));
}

fn drop_zone(ui: &Ui, rect: Rect, target: Target, invitation: &str, intents: &mut Vec<Intent>) {
    let Some(dragged) = DragAndDrop::payload::<Dragged>(ui.ctx()) else {
        return;
    };
    let (colours, is_under_pointer) = (palette(ui.visuals()), ui.rect_contains_pointer(rect));
    if !invitation.is_empty() {
        ui.painter()
            .rect_filled(rect, 6, colours.tint(colours.accent));
        let font = eframe::egui::TextStyle::Body.resolve(ui.style());
        ui.painter().text(
            rect.center(),
            eframe::egui::Align2::CENTER_CENTER,
            invitation,
            font,
            colours.text,
        );
        widgets::spoken_as(
            ui.interact(rect, ui.scope_id().with("invitation"), Sense::hover()),
            invitation,
        );
    }
    if is_under_pointer {
        let fill = colours.accent.gamma_multiply(0.08);
        ui.painter()
            .rect(rect, 6, fill, (2.0, colours.accent), StrokeKind::Inside);
    }
    if is_under_pointer && ui.input(|input| input.pointer.any_released()) {
        DragAndDrop::clear_payload(ui.ctx());
        intents.push(Intent::from(match &*dragged {
            Dragged::Choice(choice) => Change::Add(choice.clone(), target),
            Dragged::Trace(plot, index, _) => Change::Move(*plot, *index, target),
        }));
    }
}
