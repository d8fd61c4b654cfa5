//! Trails, frames and skeletons in three dimensions.

mod body;
mod buttons;
mod camera;
mod canvas;
mod captions;
mod grid;

use body::Body;
use camera::{Camera, Up};
use canvas::Canvas;
use captions::{NEEDS_COORDINATES, paint_caption, paint_readings};
use eframe::egui::Ui;
use glam::DVec3;
use grid::Grid;
use mads_core::pose::{Format, Trail};
use mads_core::text::excerpt;

use super::tile::{Height, Tile};
use super::view_state::ViewState;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::{Intent, Medium};
use crate::gui::model::layout::{
    AXES_LENGTH, Features, Figures, Material, Plot, Timeline, View, ViewKind,
};
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};
use crate::gui::pages::plots::stack::Stacks;

const CAMERA: &str = "camera";
const UP: &str = "up";

/// Unless it is chosen, the length of a frame's axes is this share of the grid.
const AXES_SHARE: f64 = 0.13;

/// In points, with its row of buttons.
const LEAST_HEIGHT: f32 = 220.0;

/// How near, in points, the pointer must be to read a point of a trail.
const REACH: f32 = 24.0;

#[derive(Default)]
pub struct SpaceTile {
    camera: ViewState<Camera>,
    grid: Option<Grid>,
}

impl Tile for SpaceTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: View::SPACE,
            label: "3D",
            features: Features {
                shows_poses: true,
                takes_overlays: true,
                ..Features::of_series()
            },
            analyse: Some(trails),
        }
    }

    fn height(&self, _plot: &Plot, _width: f32) -> Height {
        Height::AtLeast(LEAST_HEIGHT)
    }

    fn ui(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        stacks: &mut Stacks,
        intents: &mut Vec<Intent>,
    ) {
        if tile.plot.traces.iter().all(|it| it.pose.is_none()) {
            return widgets::empty(ui, "", NEEDS_COORDINATES);
        }
        let mut camera = self.camera.get(tile, CAMERA);
        if tile.medium == Medium::Screen {
            buttons::buttons_ui(ui, tile, &mut camera, intents);
        }
        let bodies = bodies(ui, tile, stacks);
        let (grid, axes_length) = self.fit(tile.plot, &bodies);
        let up = up_of(tile.plot);
        let area = Chart::bare_frame(ui);
        let projection = camera.projection(up, &grid, area.size());
        let chart = Chart::bare(ui, projection.height);
        let canvas = Canvas { chart, projection };

        let unit = excerpt(tile.shared_unit(0), 12);
        let cell = grid.paint(ui, &canvas, &unit);
        let foot = |mut point: DVec3| {
            point[up.axis()] = grid.low[up.axis()];
            point
        };
        for body in &bodies {
            body.paint_trails(&canvas, tile.medium);
        }
        for body in &bodies {
            body.paint_pose(ui, &canvas, axes_length, foot);
        }
        paint_readings(ui, &canvas.chart, tile, &bodies);
        paint_caption(ui, &canvas.chart, tile, &bodies, cell, &unit);
        point_at(ui, &canvas, tile, &bodies, stacks);

        let camera = camera.moved(ui, &canvas.chart, &canvas.projection, &grid);
        intents.extend(self.camera.set(tile, CAMERA, camera));
        // A trail shortens, and a pose goes stale, with no news.
        if tile.scene.timeline == Timeline::Live && !tile.plotted.layout.time.is_frozen() {
            ui.ctx().request_repaint_after_secs(1.0);
        }
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        let mut up = up_of(plot);
        widgets::form_row(ui, "Up", |ui| {
            widgets::choice(ui, &mut up, &[(Up::Z, "Z is up"), (Up::Y, "Y is up")])
        });
        if up != up_of(plot) {
            plot.set_option(UP, Some(up));
        }
        widgets::form_row(ui, "Frames", |ui| {
            let shown = chosen_axes_length(plot)
                .map(|it| it.to_string())
                .unwrap_or_default();
            let name = "Length of a frame's axes";
            if let Some(typed) =
                widgets::typed_value(ui, name, &shown, "fit", 70.0, widgets::number)
            {
                plot.set_option(AXES_LENGTH, typed);
            }
            ui.weak("is the length of their axes");
        });
    }
}

impl SpaceTile {
    /// Also gives the length of a frame's axes.
    fn fit(&mut self, plot: &Plot, bodies: &[Body<'_>]) -> (Grid, f64) {
        let corners = bodies.iter().flat_map(Body::points).map(|it| [it; 2]);
        let bounds = corners.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [mut low, mut high] = bounds.unwrap_or_default();
        // A frame that only turns has nothing else to give it a size.
        let length = chosen_axes_length(plot).or((low == high).then_some(1.0));
        if let Some(length) = length
            && bodies.iter().any(Body::is_frame)
        {
            low = low.min(high - 2.0 * length).max(low - length);
            high = high.max(low + 2.0 * length);
        }
        self.grid.take_if(|it| !it.suits([low, high]));
        let grid = *self.grid.get_or_insert_with(|| Grid::around([low, high]));
        (grid, length.unwrap_or(AXES_SHARE * grid.size()))
    }
}

/// One for each line.
fn trails(material: &Material<'_>) -> Figures {
    let trails = material.samples.iter().map(|it| match &it.track {
        Some(track) => track.trail(it.span, material.cancel),
        None => Trail::default(),
    });
    Box::new(Vec::from_iter(trails))
}

/// Their poses are those at the pointer over a time plot, or else at cursor A.
fn bodies<'a>(ui: &Ui, tile: TileInputs<'a>, stacks: &Stacks) -> Vec<Body<'a>> {
    let timeline = &tile.scene.timeline;
    let hover = stacks
        .gestures
        .hover
        .as_ref()
        .filter(|it| it.0 == *timeline);
    let cursors = tile.plotted.layout.time.cursors_on(timeline);
    let cursor = hover.map(|it| it.1).or(cursors.map(|[a, _]| a));
    let figures = tile.figures::<Vec<Trail>>();
    let trail_of = |line: &PlotLine<'_>| {
        let (trails, lines) = figures.as_ref()?;
        trails.get(
            lines
                .iter()
                .position(|it| it.trace == line.trace && it.sender == line.sender)?,
        )
    };
    let mut bodies = Vec::new();
    for line in &tile.scene.lines {
        let trace = tile.trace_of(line);
        if let Some(format) = &trace.pose
            && !trace.style.is_hidden
        {
            bodies.push(Body::of(ui, tile, line, format, trail_of(line), cursor));
        }
    }
    bodies
}

/// MADS's skeletons stand along Y.
fn up_of(plot: &Plot) -> Up {
    let has_skeleton = plot
        .traces
        .iter()
        .any(|it| it.pose == Some(Format::Skeleton));
    let usual = if has_skeleton { Up::Y } else { Up::Z };
    plot.option::<Option<Up>>(UP).unwrap_or(usual)
}

fn chosen_axes_length(plot: &Plot) -> Option<f64> {
    let length: Option<f64> = plot.option(AXES_LENGTH);
    length.filter(|it| (1e-30..1e30).contains(it))
}

fn point_at(
    ui: &Ui,
    canvas: &Canvas,
    tile: TileInputs<'_>,
    bodies: &[Body<'_>],
    stacks: &mut Stacks,
) {
    let response = &canvas.chart.response;
    let Some(pointer) = response.hover_pos() else {
        return;
    };
    if response.dragged() {
        return;
    }
    let visited = bodies.iter().flat_map(|body| {
        let points = body.trails.iter().flat_map(|it| &it.points);
        points.map(move |point| (body.line, point))
    });
    let distances = visited.map(|it| (canvas.screen(it.1.position).distance(pointer), it));
    if let Some((distance, (line, point))) = distances.min_by(|a, b| a.0.total_cmp(&b.0))
        && distance <= REACH
    {
        let values = format::position(point.position, tile.unit_of(line));
        let at = canvas.screen(point.position);
        stacks
            .gestures
            .point_at(ui, &canvas.chart, tile, (line, point.time), at, &values);
    }
}
