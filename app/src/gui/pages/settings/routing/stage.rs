//! Where the nodes are on the screen, and when they may move.
//!
//! An edit leaves every node in its place. The graph is tidied and fitted only once the pointer has
//! left it, and not at all after the user has panned or zoomed.

use eframe::egui::emath::TSTransform;
use eframe::egui::{Rect, Response, Ui, Vec2, vec2};

use super::graph::{Graph, Layout, NOTES_ZOOM};

const MIN_ZOOM: f32 = 0.1;
const MAX_ZOOM: f32 = 2.5;
const MAX_FITTED_ZOOM: f32 = 1.1;

/// A graph that would be smaller than this opens at one corner, at a size that can be read.
const MIN_LEGIBLE_ZOOM: f32 = 0.33;
const CORNER_ZOOM: f32 = 0.9;

/// So does one with more nodes than this, unless their notes could be read.
const MANY_NODES: usize = 100;

/// Around a fitted graph. It has room for the lines that turn back.
const MARGIN: Vec2 = vec2(24.0, 20.0);

/// How long the graph rests, after an edit or the pointer, before it is tidied.
const REST_SECONDS: f64 = 0.6;

/// The time constant of a movement.
const GLIDE_SECONDS: f32 = 0.07;

#[derive(Default)]
pub struct Stage {
    pub layout: Layout,
    /// The layout that the nodes are moving to.
    next_layout: Option<Layout>,
    is_untidy: bool,
    /// From the graph to the canvas, whose corner is the origin.
    view: Option<TSTransform>,
    next_view: Option<TSTransform>,
    /// The user has panned or zoomed.
    is_steered: bool,
    /// The user has asked for the whole graph, however small that makes it.
    shows_all: bool,
    /// The pointer was last seen over the canvas. A finger that is lifted has not left it.
    is_held: bool,
    disturbed_at: f64,
    size: Vec2,
}

impl Stage {
    /// Takes a new graph, and forgets the view.
    pub fn start(&mut self, graph: &Graph, size: Vec2) {
        *self = Self {
            layout: Layout::tidy(graph, size - 2.0 * MARGIN),
            ..Self::default()
        };
    }

    /// Takes the graph that an edit or the traffic has made of `earlier`.
    pub fn follow(&mut self, ui: &Ui, earlier: &Graph, graph: &Graph) {
        let Some(layout) = self.layout.carried_over(earlier, graph) else {
            return self.start(graph, ui.available_size());
        };
        self.layout = layout;
        self.next_layout = None;
        self.is_untidy = true;
        self.disturbed_at = ui.input(|input| input.time);
    }

    /// Tidies the graph and shows all of it, at once.
    pub fn fit(&mut self, graph: &Graph) {
        self.is_steered = false;
        self.shows_all = true;
        self.tidy(graph);
    }

    /// Brings a node into view.
    pub fn reveal(&mut self, node: usize) {
        let Some(view) = self.next_view.or(self.view) else {
            return;
        };
        let rect = self.next_layout.as_ref().unwrap_or(&self.layout).nodes[node];
        let canvas = Rect::ZERO.with_max_x(self.size.x).with_max_y(self.size.y);
        if canvas.contains_rect(view * rect) {
            return;
        }
        let fitted = self.fitted();
        if !self.is_steered && canvas.contains_rect(fitted * rect) {
            self.next_view = Some(fitted);
        } else {
            self.is_steered = true;
            self.next_view = Some(centred(rect, self.size, view.scaling));
        }
    }

    /// Follows the gestures on `canvas` and the time. Returns the way from the graph to the screen.
    pub fn advance(&mut self, ui: &Ui, canvas: &Response, graph: &Graph) -> TSTransform {
        let frame = canvas.rect;
        let now = ui.input(|input| input.time);
        // The height also changes with the problems below, which is no reason for a jump.
        let is_resized = std::mem::replace(&mut self.size, frame.size()).x != frame.width();
        if let Some(pointer) = ui.input(|input| input.pointer.latest_pos()) {
            self.is_held = frame.contains(pointer);
        }
        if self.is_held || ui.input(|input| input.pointer.is_decidedly_dragging()) {
            self.disturbed_at = now;
        }
        let mut view = self.view.unwrap_or_else(|| self.fitted());
        if !self.is_steered && !self.is_held {
            let fitted = self.fitted();
            let rest = REST_SECONDS - (now - self.disturbed_at);
            if is_resized {
                view = fitted;
                self.next_view = None;
            } else if rest <= 0.0 && self.is_untidy {
                self.tidy(graph);
            } else if rest <= 0.0 && view != fitted {
                self.next_view = Some(fitted);
            } else if self.is_untidy || view != fitted {
                ui.ctx().request_repaint_after_secs(rest as f32);
            }
        }
        view = self.glide(ui, view);
        let steered = steer(ui, canvas, view);
        if steered != view {
            self.is_steered = true;
            self.next_view = None;
        }
        self.view = Some(steered);
        TSTransform::from_translation(frame.min.to_vec2()) * steered
    }

    fn tidy(&mut self, graph: &Graph) {
        self.is_untidy = false;
        self.next_layout = Some(Layout::tidy(graph, self.size - 2.0 * MARGIN));
        self.next_view = Some(self.fitted());
    }

    /// One step of the nodes and of the view towards where they are going.
    fn glide(&mut self, ui: &Ui, mut view: TSTransform) -> TSTransform {
        let share = 1.0 - (-ui.input(|input| input.stable_dt) / GLIDE_SECONDS).exp();
        if self.next_layout.is_some() || self.next_view.is_some() {
            ui.ctx().request_repaint();
        }
        if let Some(arrived) = self
            .next_layout
            .take_if(|next| self.layout.approach(next, share))
        {
            self.layout = arrived;
        }
        if let Some(next) = self.next_view {
            view.scaling += (next.scaling - view.scaling) * share;
            view.translation += (next.translation - view.translation) * share;
            if (next.translation - view.translation).length() < 0.5
                && (next.scaling - view.scaling).abs() < 0.002
            {
                view = next;
                self.next_view = None;
            }
        }
        view
    }

    fn fitted(&self) -> TSTransform {
        let layout = self.next_layout.as_ref().unwrap_or(&self.layout);
        let bounds = layout.bounds();
        if !bounds.is_positive() {
            return TSTransform::IDENTITY;
        }
        let zoom = layout.zoom_for(self.size - 2.0 * MARGIN);
        let smallest = if layout.nodes.len() > MANY_NODES {
            NOTES_ZOOM
        } else {
            MIN_LEGIBLE_ZOOM
        };
        if zoom < smallest && !self.shows_all {
            TSTransform::new(MARGIN - bounds.min.to_vec2() * CORNER_ZOOM, CORNER_ZOOM)
        } else {
            // Spare height goes below, where new agents and the overlaps' card appear.
            let mut view = centred(bounds, self.size, zoom.clamp(MIN_ZOOM, MAX_FITTED_ZOOM));
            view.translation.y -= ((view * bounds).top() - 2.0 * MARGIN.y).max(0.0);
            view
        }
    }
}

fn centred(rect: Rect, size: Vec2, zoom: f32) -> TSTransform {
    TSTransform::new(size / 2.0 - rect.center().to_vec2() * zoom, zoom)
}

/// A drag pans, and the wheel zooms around the pointer.
fn steer(ui: &Ui, canvas: &Response, mut view: TSTransform) -> TSTransform {
    view.translation += canvas.drag_delta();
    let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 500.0).exp());
    if factor != 1.0
        && ui.rect_contains_pointer(canvas.rect)
        && let Some(pointer) = ui.input(|input| input.pointer.hover_pos())
    {
        let factor = (view.scaling * factor).clamp(MIN_ZOOM, MAX_ZOOM) / view.scaling;
        view = TSTransform::new((pointer - canvas.rect.min) * (1.0 - factor), factor) * view;
    }
    view
}
