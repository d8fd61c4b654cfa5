//! The layout's plots as tiles, under their toolbar and over their table of figures.

mod bars;
mod cursor_bar;
mod grid;
mod layout_form;
mod onsets;
mod tabs;
mod toolbar;

use std::collections::HashMap;

use eframe::egui::{Align, Layout, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder};
use grid::{Cell, Grid};
use mads_core::text::{self, excerpt};

use super::drag::drop_zone;
use super::legend::{self, Table, TableView};
use super::menus;
use super::scene::{Scene, TileInputs};
use super::stack::{LABELS_HEIGHT, Stacks};
use super::tiles::{Tile, tile_for};
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::intent::{Intent, Medium, PaneCommand, Report};
use crate::gui::model::layout::{Change, Plot, PlotId, PlotLayout, Target, Timeline};
use crate::gui::model::plots::PlotsInputs;

const FRAME_SECONDS: f32 = 1.0 / 30.0;

/// On the screen, a table that would take more of the height scrolls.
const MOST_FOR_THE_TABLE: f32 = 0.4;

const TABLE_GAP: f32 = 6.0;

#[derive(Default)]
pub struct PlotsView {
    stacks: Stacks,
    /// Where each timeline ended in the last frame.
    timelines: Vec<(Timeline, f64)>,
    /// The name of the dashboard that the last frame drew, and the number of its plots.
    tab: String,
    plot_count: usize,
    tiles: HashMap<PlotId, Box<dyn Tile>>,
    table: TableView,
}

impl PlotsView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: PlotsInputs<'_>,
        command: Option<PaneCommand>,
        intents: &mut Vec<Intent>,
    ) {
        let layout = inputs.model.layout();
        tabs::tabs_ui(ui, inputs.model, intents);
        let page = ui.available_rect_before_wrap();
        toolbar::toolbar_ui(ui, inputs, command, &self.timelines, intents);
        let strip = page.with_max_y(ui.cursor().top() - 2.0);
        bars::bars_ui(ui, inputs, &self.timelines, intents);
        self.timelines.clear();
        let tabs = &inputs.model.shown;
        self.tiles.retain(|id, tile| {
            let plot = tabs.iter().find_map(|it| it.layout.plot(*id));
            plot.is_some_and(|it| it.view == tile.kind().view)
        });
        if self.tab != tabs.name {
            self.tab.clone_from(&tabs.name);
            self.plot_count = layout.plots.len();
        }
        let mut area = ui.available_rect_before_wrap();
        if layout.plots.is_empty() {
            let sentence = "Nothing is plotted yet. Double-click a topic, or click any number in \
                            its message, or drag one here.";
            widgets::empty(ui, icons::CHART_LINE, sentence);
            return drop_zone(ui, area, Target::New, "Drop here to plot it", intents);
        }
        let plots = shown(layout, layout.enlarged);
        let table = self.table.table(ui, inputs.plotted(), &plots);
        let table_area = take_room_for(table.as_ref(), &mut area, MOST_FOR_THE_TABLE);
        ui.scope_builder(UiBuilder::new().max_rect(area), |ui| {
            ScrollArea::vertical()
                .id_salt(&tabs.name)
                .auto_shrink(false)
                .follow_focus(ui, |ui| {
                    self.tiles_ui(ui, inputs, &plots, Medium::Screen, intents)
                })
        });
        if let Some(table) = table {
            let mut ui = ui.new_child(UiBuilder::new().max_rect(table_area).id_salt("figures"));
            ScrollArea::vertical()
                .min_scrolled_height(0.0)
                .auto_shrink(false)
                .show(&mut ui, |ui| table.ui(ui));
        }
        drop_zone(ui, strip, Target::New, "Drop here for a new plot", intents);
    }

    /// Returns how much more height the picture needs, as a picture cannot scroll.
    pub(super) fn report_ui(
        &mut self,
        ui: &mut Ui,
        inputs: PlotsInputs<'_>,
        report: &Report,
    ) -> f32 {
        let plotted = inputs.plotted();
        if !report.title.is_empty() {
            ui.label(RichText::new(text::printable(&report.title)).font(theme::bold(18.0)));
        }
        if let Some(caption) = cursor_bar::caption(plotted, &self.timelines) {
            widgets::hint(ui, caption);
        }
        if plotted.runs().len() > 1 {
            ui.horizontal_wrapped(|ui| legend::runs_key_ui(ui, plotted));
        }
        self.timelines.clear();
        let plots = shown(plotted.layout, report.plot.or(plotted.layout.enlarged));
        let mut area = ui.available_rect_before_wrap();
        let table = self.table.table(ui, plotted, &plots);
        let table_area = take_room_for(table.as_ref(), &mut area, f32::INFINITY);
        if let Some(table) = table {
            table.ui(&mut ui.new_child(UiBuilder::new().max_rect(table_area).id_salt("figures")));
        }
        let room = area.height();
        area.max.y = area.max.y.max(area.min.y);
        let mut ui = ui.new_child(UiBuilder::new().max_rect(area));
        let needed = self.tiles_ui(&mut ui, inputs, &plots, report.medium, &mut Vec::new());
        needed - room
    }

    /// Returns the height that they take.
    fn tiles_ui(
        &mut self,
        ui: &mut Ui,
        inputs: PlotsInputs<'_>,
        plots: &[&Plot],
        medium: Medium,
        intents: &mut Vec<Intent>,
    ) -> f32 {
        let plotted = inputs.plotted();
        let grid = Grid::allocate(ui, plotted, plots, medium);
        // A plot that is added must not be missed below the others.
        let count_before = std::mem::replace(&mut self.plot_count, plotted.layout.plots.len());
        if count_before + 1 == self.plot_count
            && let Some(last) = grid.cells().last()
        {
            ui.scroll_to_rect(last.rect, None);
        }
        for cell in grid.cells() {
            let Cell { plot, rect, .. } = *cell;
            if !ui.is_rect_visible(rect) {
                continue;
            }
            let hover = self.stacks.gestures.hover.as_ref();
            let scene = Scene::of(ui, plotted, plot, rect.width(), hover);
            let tile = TileInputs {
                inputs,
                plotted,
                plot,
                scene: &scene,
                stack: grid.stack_of(cell),
                medium,
            };
            let mut ui = ui.new_child(UiBuilder::new().max_rect(rect).id_salt(plot.id));
            ui.shrink_clip_rect(rect.expand(2.0));
            self.tile_ui(&mut ui, tile, intents);
            self.follow_time(&ui, &scene);
            if !plot.features.is_panel {
                drop_zone(&ui, rect, Target::Plot(plot.id), "", intents);
            }
        }
        self.stacks.pin_hidden_axes(ui);
        if !inputs.model.is_locked {
            intents.extend(grid.resize_ui(ui).map(Intent::from));
        }
        if self.stacks.end_frame(ui) {
            ui.ctx().request_repaint_after_secs(FRAME_SECONDS / 2.0);
        }
        grid.height
    }

    fn tile_ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
        let plot = tile.plot;
        let ground = ui.interact(ui.max_rect(), ui.scope_id().with("ground"), Sense::hover());
        let is_right_clicked = tile.is_editable()
            && ui.rect_contains_pointer(ground.rect)
            && ui.input(|input| input.pointer.secondary_clicked());
        if is_right_clicked {
            self.stacks.gestures.pointed = None;
        }
        ui.spacing_mut().item_spacing.y = 2.0;
        if !plot.title.is_empty() && !plot.features.is_panel {
            title_ui(ui, &plot.title);
        }
        // The legend leaves the larger half to the plot.
        let legend_room = (ui.available_height() - LABELS_HEIGHT) / 2.0;
        ui.horizontal_top(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                if tile.medium == Medium::Screen {
                    buttons_ui(ui, tile, intents);
                }
                ui.vertical(|ui| {
                    if plot.features.is_panel {
                        ui.add_space(3.0);
                        title_ui(ui, panel_title(plot));
                    } else {
                        legend::legend_ui(ui, tile, legend_room, intents);
                    }
                });
            })
        });
        if !self.tiles.contains_key(&plot.id) {
            self.tiles
                .extend(tile_for(&plot.view).map(|it| (plot.id, it)));
        }
        match self.tiles.get_mut(&plot.id) {
            Some(own) => own.ui(ui, tile, &mut self.stacks, intents),
            None => {
                let view = excerpt(&plot.view.to_string(), 40);
                let sentence =
                    format!("This release has no view named {view:?}. The plot is kept as it is.");
                widgets::empty(ui, "", &sentence);
            }
        }
        menus::line_menu_ui(
            &ground,
            is_right_clicked,
            tile,
            self.stacks.gestures.pointed,
            intents,
        );
    }

    fn follow_time(&mut self, ui: &Ui, scene: &Scene<'_>) {
        if !scene.lines.is_empty()
            && self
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

fn shown(layout: &PlotLayout, only: Option<PlotId>) -> Vec<&Plot> {
    let plots = layout.plots.iter();
    plots
        .filter(|plot| only.is_none_or(|id| id == plot.id))
        .collect()
}

/// Takes it off the bottom of the `area`, up to that share of its height.
fn take_room_for(table: Option<&Table>, area: &mut Rect, most: f32) -> Rect {
    let Some(table) = table else {
        return Rect::NOTHING;
    };
    let height = table.height(area.width()).min(most * area.height());
    let room = area.with_min_y(area.bottom() - height);
    area.max.y = room.top() - TABLE_GAP;
    room
}

fn title_ui(ui: &mut Ui, title: &str) {
    widgets::cell(
        ui,
        RichText::new(excerpt(title, 200)).font(theme::bold(13.5)),
    );
}

/// It stands where other plots have their legend.
fn panel_title(plot: &Plot) -> &str {
    match tile_for(&plot.view) {
        Some(own) if plot.title.is_empty() => own.kind().label,
        _ => &plot.title,
    }
}

/// Drawn from the right.
fn buttons_ui(ui: &mut Ui, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
    ui.spacing_mut().item_spacing.x = 2.0;
    if tile.is_editable() {
        let first = tile.scene.lines.first();
        let first = first.map_or_else(|| panel_title(tile.plot), |line| &line.name);
        let help = if tile.plot.features.is_panel {
            "Options"
        } else {
            "View, axis, export"
        };
        let button = widgets::icon_button(ui, icons::DOTS_THREE, help)
            .accessible_name(format!("Options of the plot of {first}"));
        menus::plot_form_ui(&button, tile, intents);
    }
    if tile.plotted.layout.enlarged.is_some() && ui.small_button("Show all").clicked() {
        intents.push(Change::Enlarge(None).into());
    }
}
