//! The frame, grid and labels of a plot, and the way from values to the screen.

use eframe::egui::epaint::TextShape;
use eframe::egui::{Align2, Color32, Painter, Pos2, Rect, Response, Sense, TextStyle, Ui, pos2};
use egui_plot::{GridMark, PlotBounds};
use mads_core::text::excerpt;

use super::axes::{Axis, LABEL_HEIGHT, LABEL_WIDTH};
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::layout::{Plot, View};

/// Positions are clamped to this many frame widths or heights, so that they fit in an `f32`.
const FAR_OUTSIDE: f64 = 1000.0;

/// The room for the labels beside the frame.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Margins {
    pub left: f32,
    pub right: f32,
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub frame: Rect,
    pub response: Response,
    /// It paints inside the frame only.
    pub painter: Painter,
}

impl Margins {
    pub fn max(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            right: self.right.max(other.right),
        }
    }
}

/// How many labels fit along the X and the Y axis of a chart that fills the `ui`.
pub fn labels_that_fit(ui: &Ui) -> [f32; 2] {
    [
        (ui.available_width() - 50.0) / LABEL_WIDTH,
        (ui.available_height() - 20.0) / LABEL_HEIGHT,
    ]
}

/// The left axis as the plot wants it.
pub fn value_axis(ui: &Ui, plot: &Plot, values: impl Iterator<Item = f64>) -> Axis {
    let [_, labels] = labels_that_fit(ui);
    let fixed = plot
        .range
        .and_then(|range| Axis::fixed(range, plot.is_log, labels));
    let axis = fixed.unwrap_or_else(|| Axis::fitting(values, plot.is_log, labels));
    Axis {
        title: title_or(plot, &shared_unit(plot)),
        ..axis
    }
}

pub fn title_or(plot: &Plot, usual: &str) -> String {
    excerpt(
        if plot.label.is_empty() {
            usual
        } else {
            &plot.label
        },
        80,
    )
}

/// It is empty unless all that is on the left axis has the same.
pub fn shared_unit(plot: &Plot) -> String {
    let on_left = plot
        .traces
        .iter()
        .skip(usize::from(plot.view == View::Xy))
        .filter(|it| !it.style.is_hidden && !it.style.is_on_right_axis);
    let mut units = Vec::from_iter(on_left.map(|it| &it.calibration.unit));
    units.dedup();
    if let [only] = units[..] {
        only.clone()
    } else {
        String::new()
    }
}

impl Chart {
    /// Fills the `ui`. All gestures are left to the caller, since plots share their span.
    pub fn show(ui: &mut Ui, x: Axis, y: Axis, margins: Margins) -> Self {
        // All marks get the same step size, so that their grid lines are equally strong.
        let grid = |axis: &Axis| -> Vec<GridMark> {
            let step_size = axis.high - axis.low;
            axis.marks
                .iter()
                .map(|&(value, _)| GridMark { value, step_size })
                .collect()
        };
        let label = |axis: &Axis, mark: GridMark| {
            let found = axis
                .marks
                .iter()
                .find(|(position, _)| *position == mark.value);
            found.map(|(_, label)| label.clone()).unwrap_or_default()
        };
        let shown = egui_plot::Plot::new("chart")
            .width((ui.available_width() - margins.right).max(80.0))
            .height(ui.available_height().max(60.0))
            .y_axis_min_width(margins.left.max(y.width()))
            .grid_color(palette(ui.visuals()).line)
            .grid_spacing(4.0..=30.0)
            .x_grid_spacer(|_| grid(&x))
            .y_grid_spacer(|_| grid(&y))
            .x_axis_formatter(|mark, _| label(&x, mark))
            .y_axis_formatter(|mark, _| label(&y, mark))
            .show_x(false)
            .show_y(false)
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .allow_axis_zoom_drag(false)
            .allow_double_click_reset(false)
            .show(ui, |plot| {
                plot.set_plot_bounds(PlotBounds::from_min_max([x.low, y.low], [x.high, y.high]))
            });
        let frame = *shown.transform.frame();
        if !y.title.is_empty() {
            let colour = palette(ui.visuals()).weak;
            let title = ui.painter().layout_no_wrap(
                y.title.clone(),
                TextStyle::Small.resolve(ui.style()),
                colour,
            );
            let foot = pos2(
                ui.max_rect().left(),
                frame.center().y + title.size().x / 2.0,
            );
            ui.painter()
                .add(TextShape::new(foot, title, colour).with_angle(-std::f32::consts::FRAC_PI_2));
        }
        Self {
            x,
            y,
            frame,
            response: shown.response,
            painter: ui.painter().with_clip_rect(frame.shrink(1.0)),
        }
    }

    /// One whose axes fit these paths.
    pub fn around(ui: &mut Ui, plot: &Plot, paths: &[Vec<[f64; 2]>]) -> Self {
        let values = |axis: usize| paths.iter().flatten().map(move |point| point[axis]);
        let x = Axis::fitting(values(0), false, labels_that_fit(ui)[0]);
        Self::show(ui, x, value_axis(ui, plot, values(1)), Margins::default())
    }

    pub fn screen_x(&self, value: f64) -> f32 {
        self.frame.left()
            + self.frame.width() * self.x.share(value).clamp(-FAR_OUTSIDE, FAR_OUTSIDE) as f32
    }

    pub fn screen_y(&self, axis: &Axis, value: f64) -> f32 {
        self.frame.bottom()
            - self.frame.height() * axis.share(value).clamp(-FAR_OUTSIDE, FAR_OUTSIDE) as f32
    }

    pub fn screen(&self, axis: &Axis, [x, y]: [f64; 2]) -> Pos2 {
        pos2(self.screen_x(x), self.screen_y(axis, y))
    }

    /// The values on the X and the left axis.
    pub fn values_at(&self, position: Pos2) -> [f64; 2] {
        let share = (position - self.frame.left_bottom()) / self.frame.size();
        [
            self.x.value(share.x.into()),
            self.y.value((-share.y).into()),
        ]
    }

    pub fn label_right_axis(&self, ui: &Ui, axis: &Axis, colour: Color32) {
        for (position, label) in &axis.marks {
            let share = ((position - axis.low) / (axis.high - axis.low)) as f32;
            let at = pos2(
                self.frame.right(),
                self.frame.bottom() - share * self.frame.height(),
            );
            ui.painter().hline(at.x..=at.x + 3.0, at.y, (1.0, colour));
            let font = TextStyle::Body.resolve(ui.style());
            ui.painter().text(
                pos2(at.x + 6.0, at.y),
                Align2::LEFT_CENTER,
                label,
                font,
                colour,
            );
        }
    }

    /// Small text on a ground that hides what is under it. It is moved to stay inside the frame.
    pub fn tag(&self, ui: &Ui, at: Pos2, anchor: Align2, text: impl ToString, colour: Color32) {
        let galley = self.painter.layout_no_wrap(
            text.to_string(),
            TextStyle::Small.resolve(ui.style()),
            colour,
        );
        let size = galley.size() + [8.0, 3.0].into();
        let inside = self.frame.shrink(2.0);
        let corner = anchor
            .anchor_size(at, size)
            .min
            .min(inside.max - size)
            .max(inside.min);
        let ground = palette(ui.visuals()).well.gamma_multiply(0.88);
        self.painter
            .rect_filled(Rect::from_min_size(corner, size), 3, ground);
        self.painter
            .galley(corner + [4.0, 1.5].into(), galley, colour);
    }

    /// What the pointer is at. `number` tells several apart.
    pub fn pointer_tag(&self, ui: &Ui, number: usize, at: Pos2, text: &str) {
        self.tag(
            ui,
            at + [6.0, -6.0].into(),
            Align2::LEFT_BOTTOM,
            text,
            palette(ui.visuals()).text,
        );
        self.speak(ui, ("pointer", number), format!("At the pointer: {text}"));
    }

    /// Gives screen readers what is only painted.
    pub fn speak(&self, ui: &Ui, id: (&str, usize), words: String) {
        let corner = Rect::from_min_size(self.frame.min, [1.0; 2].into());
        widgets::spoken_as(
            ui.interact(corner, ui.scope_id().with(id), Sense::hover()),
            words,
        );
    }

    /// A remark in the top right corner, which screen readers get too. A small chart leaves out
    /// what follows a ` · `.
    pub fn caption(&self, ui: &Ui, text: &str) {
        let fits = 6.2 * text.chars().count() as f32 <= self.frame.width();
        let shown = text
            .split_once(" · ")
            .filter(|_| !fits)
            .map_or(text, |(gist, _)| gist);
        self.tag(
            ui,
            self.frame.right_top(),
            Align2::RIGHT_TOP,
            shown,
            palette(ui.visuals()).weak,
        );
        self.response.clone().accessible_name(text);
    }
}
