//! Lays out a chart, and paints its ground, its grid and the labels of its axes.

use eframe::egui::epaint::TextShape;
use eframe::egui::text::LayoutJob;
use eframe::egui::{Align2, Color32, Pos2, Rect, Sense, StrokeKind, TextStyle, Ui, pos2};

use super::Chart;
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::axes::{Axis, Ruler, Tick, label_width};

/// The room for the labels under the frame.
pub const AXIS_HEIGHT: f32 = 17.0;

/// Between the frame and the labels beside it.
const LABEL_GAP: f32 = 5.0;

const TITLE_WIDTH: f32 = 16.0;

/// Two labels fit beside a frame that is this high.
const LEAST_HEIGHT: f32 = 26.0;

const LEAST_WIDTH: f32 = 30.0;

/// The room for the labels beside the frame.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Margins {
    pub left: f32,
    pub right: f32,
}

/// What a chart has around its frame, besides its left axis.
#[derive(Default)]
pub struct Surround {
    /// The least, so that it lines up with others or leaves room for something else.
    pub margins: Margins,
    /// With the colour of its labels.
    pub right_axis: Option<(Axis, Color32)>,
    /// A chart further down has the labels of its X axis.
    pub shares_x_labels: bool,
    /// One of the axes is widened, so that a unit is as long on both.
    pub has_equal_scales: bool,
}

impl Margins {
    pub fn max(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            right: self.right.max(other.right),
        }
    }
}

impl Chart {
    /// Fills the `ui`. All gestures are left to the caller, since plots share their span.
    pub fn show(ui: &mut Ui, mut x: Axis, mut y: Axis, surround: Surround) -> Self {
        let area = ui.available_rect_before_wrap();
        let below = if surround.shares_x_labels {
            0.0
        } else {
            AXIS_HEIGHT
        };
        let height = (area.height() - below).max(LEAST_HEIGHT);
        if surround.has_equal_scales {
            // The width depends on this axis's labels, so X is made exact once those are known.
            let width = (area.width() - margin_for(&[])).max(LEAST_WIDTH);
            y.resize(y.span().max(x.span() * f64::from(height / width)));
        }
        let y_ticks = Ruler::upright(height).ticks(&y);
        let (right, right_colour) = surround.right_axis.unzip();
        let right_ticks = right
            .as_ref()
            .map(|axis| Ruler::upright(height).ticks(axis));
        let title_width = if y.title.is_empty() { 0.0 } else { TITLE_WIDTH };
        let needed_margins = Margins {
            left: title_width + margin_for(&y_ticks),
            right: right_ticks.as_deref().map_or(0.0, margin_for),
        };
        let margins = needed_margins.max(surround.margins);
        let width = (area.width() - margins.left - margins.right).max(LEAST_WIDTH);
        let frame = Rect::from_min_size(
            pos2(area.left() + margins.left, area.top()),
            [width, height].into(),
        );
        if surround.has_equal_scales {
            x.resize(y.span() * f64::from(width / height));
        }
        let overhang = [margins.left, area.right() - frame.right()];
        let x_ticks = Ruler::level(width, overhang).ticks(&x);

        paint_ground(ui, frame, &x_ticks, &y_ticks);
        let text = palette(ui.visuals()).text;
        paint_upright_labels(
            ui,
            frame.left_bottom(),
            Align2::RIGHT_CENTER,
            &y_ticks,
            text,
        );
        if let Some((ticks, colour)) = right_ticks.zip(right_colour) {
            paint_upright_labels(
                ui,
                frame.right_bottom(),
                Align2::LEFT_CENTER,
                &ticks,
                colour,
            );
        }
        if !surround.shares_x_labels {
            paint_level_labels(ui, frame.left_bottom(), &x_ticks);
        }
        paint_title(ui, &y.title, frame.with_min_x(area.left()));
        ui.advance_cursor_after_rect(area);
        Self {
            x,
            y,
            right,
            x_ticks,
            needed_margins,
            frame,
            response: ui.interact(frame, ui.scope_id().with("chart"), Sense::click_and_drag()),
            painter: ui.painter().with_clip_rect(frame.shrink(1.0)),
        }
    }

    /// Where [`Self::bare`] will be.
    pub fn bare_frame(ui: &Ui) -> Rect {
        let area = ui.available_rect_before_wrap();
        Rect::from_min_size(
            area.min,
            area.size().max([LEAST_WIDTH, LEAST_HEIGHT].into()),
        )
    }

    /// One with no labels, equal scales and 0 in its middle. `height` is the span of Y.
    pub fn bare(ui: &mut Ui, height: f64) -> Self {
        let frame = Self::bare_frame(ui);
        let width = height * f64::from(frame.aspect_ratio());
        let axis = |span: f64| Axis::fixed([-span / 2.0, span / 2.0], false);
        paint_ground(ui, frame, &[], &[]);
        ui.advance_cursor_after_rect(frame);
        Self {
            x: axis(width).unwrap_or_else(Axis::blank),
            y: axis(height).unwrap_or_else(Axis::blank),
            right: None,
            x_ticks: Vec::new(),
            needed_margins: Margins::default(),
            frame,
            response: ui.interact(frame, ui.scope_id().with("chart"), Sense::click_and_drag()),
            painter: ui.painter().with_clip_rect(frame.shrink(1.0)),
        }
    }
}

/// Short labels all get the same, so that the frame stays still as they change.
pub(super) fn margin_for(ticks: &[Tick]) -> f32 {
    let widths = ticks.iter().map(|it| label_width(&it.label));
    widths.fold(label_width("-0.0"), f32::max) + LABEL_GAP
}

/// `origin` is the low end of the axis.
pub fn paint_level_labels(ui: &Ui, origin: Pos2, ticks: &[Tick]) {
    let colours = palette(ui.visuals());
    let font = TextStyle::Small.resolve(ui.style());
    for tick in ticks.iter().filter(|it| !it.label.is_empty()) {
        let mark = origin.y..=origin.y + 3.0;
        ui.painter()
            .vline(origin.x + tick.at, mark, (1.0, colours.weak));
        let at = pos2(origin.x + tick.label_at, origin.y + 3.0);
        ui.painter().text(
            at,
            Align2::CENTER_TOP,
            &tick.label,
            font.clone(),
            colours.text,
        );
    }
}

/// The `anchor` says on which side of the axis they are.
pub(super) fn paint_upright_labels(
    ui: &Ui,
    origin: Pos2,
    anchor: Align2,
    ticks: &[Tick],
    colour: Color32,
) {
    let outwards = -anchor.x().to_sign();
    let font = TextStyle::Small.resolve(ui.style());
    for tick in ticks.iter().filter(|it| !it.label.is_empty()) {
        let y = origin.y - tick.at;
        let mark = [pos2(origin.x, y), pos2(origin.x + outwards * 3.0, y)];
        ui.painter()
            .line_segment(mark, (1.0, palette(ui.visuals()).weak));
        let at = pos2(origin.x + outwards * LABEL_GAP, origin.y - tick.label_at);
        ui.painter()
            .text(at, anchor, &tick.label, font.clone(), colour);
    }
}

fn paint_ground(ui: &Ui, frame: Rect, x_ticks: &[Tick], y_ticks: &[Tick]) {
    let colours = palette(ui.visuals());
    let painter = ui.painter();
    painter.rect(
        frame,
        2,
        colours.well,
        (1.0, colours.line),
        StrokeKind::Inside,
    );
    let grid = (1.0, colours.well.lerp_to_gamma(colours.line, 0.6));
    let inside = frame.shrink(1.0);
    for tick in x_ticks {
        painter.vline(frame.left() + tick.at, inside.y_range(), grid);
    }
    for tick in y_ticks {
        painter.hline(inside.x_range(), frame.bottom() - tick.at, grid);
    }
}

/// Upright, along the left edge of the `area`.
fn paint_title(ui: &Ui, title: &str, area: Rect) {
    if title.is_empty() {
        return;
    }
    let colour = palette(ui.visuals()).weak;
    let font = TextStyle::Small.resolve(ui.style());
    let mut job = LayoutJob::simple(title.to_owned(), font, colour, area.height());
    job.wrap.max_rows = 1;
    job.wrap.break_anywhere = true;
    let galley = ui.painter().layout_job(job);
    let foot = pos2(area.left(), area.center().y + galley.size().x / 2.0);
    ui.painter()
        .add(TextShape::new(foot, galley, colour).with_angle(-std::f32::consts::FRAC_PI_2));
}
