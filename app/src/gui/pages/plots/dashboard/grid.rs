//! Where each plot is, and the gaps between them, by which they are resized.

use eframe::egui::{CursorIcon, Rect, Sense, Ui, pos2, vec2};

use super::legend;
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::intent::Medium;
use crate::gui::model::layout::{Change, Plot, PlotId, PlotLayout};

/// An even share of the height is no less than this. If that does not fit, the pane scrolls.
const LEAST_HEIGHT: f32 = 128.0;

const LEAST_SHARE: f32 = 0.4;

const GAP: f32 = 8.0;

pub struct Grid<'a> {
    pub rows: Vec<Vec<(&'a Plot, Rect)>>,
}

fn size_of(plot: &Plot) -> [f32; 2] {
    plot.size.unwrap_or([1.0; 2])
}

impl<'a> Grid<'a> {
    /// A row is as high as its first plot asks. The last row's plots share the whole width.
    pub fn allocate(
        ui: &mut Ui,
        layout: &'a PlotLayout,
        only: Option<PlotId>,
        medium: Medium,
    ) -> Self {
        let shown = Vec::from_iter(
            layout
                .plots
                .iter()
                .filter(|plot| only.is_none_or(|id| id == plot.id)),
        );
        let rows = Vec::from_iter(shown.chunks(layout.columns));
        let shares: f32 = rows.iter().map(|row| size_of(row[0])[1]).sum();
        let tallest_legend = shown
            .iter()
            .map(|plot| legend::table_height(layout, plot))
            .fold(0.0, f32::max);
        let least = if medium == Medium::Screen {
            LEAST_HEIGHT + tallest_legend + GAP
        } else {
            0.0
        };
        let unit = ((ui.available_height() + GAP - 0.5) / shares).max(least);
        let (whole, _) = ui.allocate_exact_size(
            vec2(ui.available_width(), (unit * shares - GAP).max(0.0)),
            Sense::hover(),
        );
        let mut top = whole.top();
        let place = |row: &[&'a Plot]| {
            let (height, mut left) = (unit * size_of(row[0])[1], whole.left());
            let unit = (whole.width() + GAP) / row.iter().map(|it| size_of(it)[0]).sum::<f32>();
            let tile = |&plot: &&'a Plot| {
                let rect = Rect::from_min_size(
                    pos2(left, top),
                    vec2(unit * size_of(plot)[0] - GAP, height - GAP),
                );
                left = rect.right() + GAP;
                (plot, rect)
            };
            let tiles = row.iter().map(tile).collect();
            top += height;
            tiles
        };
        Self {
            rows: rows.into_iter().map(place).collect(),
        }
    }

    pub fn resize_ui(&self, ui: &Ui) -> Option<Change> {
        let beside = self.rows.iter().flat_map(|row| row.windows(2)).map(|pair| {
            (
                0,
                [pair[0], pair[1]],
                Rect::from_min_max(pair[0].1.right_top(), pair[1].1.left_bottom()),
            )
        });
        let below = self.rows.windows(2).map(|rows| {
            (
                1,
                [rows[0][0], rows[1][0]],
                Rect::from_x_y_ranges(
                    ui.min_rect().x_range(),
                    rows[0][0].1.bottom()..=rows[1][0].1.top(),
                ),
            )
        });
        let mut change = None;
        for (axis, [(first, rect), (second, _)], gap) in beside.chain(below) {
            let handle = ui.interact(
                gap,
                ui.scope_id().with((axis, first.id)),
                Sense::CLICK | Sense::DRAG,
            );
            let handle = widgets::spoken_as(
                handle.on_hover_and_drag_cursor(
                    [CursorIcon::ResizeColumn, CursorIcon::ResizeRow][axis],
                ),
                "Resize the plots",
            );
            if handle.hovered() || handle.dragged() {
                ui.painter()
                    .rect_filled(gap.shrink(3.0), 1, palette(ui.visuals()).accent);
            }
            let (mut a, mut b) = (size_of(first), size_of(second));
            let both = a[axis] + b[axis];
            let wanted = if handle.double_clicked() {
                both / 2.0
            } else {
                a[axis] * (1.0 + handle.drag_delta()[axis] / (rect.size()[axis] + GAP))
            };
            if wanted != a[axis] {
                a[axis] = wanted
                    .min(both - LEAST_SHARE)
                    .max(LEAST_SHARE.min(both / 2.0));
                b[axis] = both - a[axis];
                change = Some(Change::Resize(vec![(first.id, a), (second.id, b)]));
            }
        }
        change
    }
}
