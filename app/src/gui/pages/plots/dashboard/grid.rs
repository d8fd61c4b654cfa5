//! Where each plot is, which plots share a time axis, and the gaps by which they are resized.

use eframe::egui::{CursorIcon, Rangef, Rect, Sense, Ui, Vec2, vec2};

use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::intent::Medium;
use crate::gui::model::layout::{Change, Plot, Timeline};
use crate::gui::model::plots::Plotted;
use crate::gui::pages::plots::chart::AXIS_HEIGHT;
use crate::gui::pages::plots::legend;
use crate::gui::pages::plots::stack::LABELS_HEIGHT;
use crate::gui::pages::plots::tiles::{Height, tile_for};

/// With an even share of the height, a plot has this much under its legend, and no less than the
/// legend has. If that does not fit, the page scrolls.
const LEAST_PLOT_HEIGHT: f32 = 64.0;

/// However small its share, a tile has room for one row of its legend, and two labels on each axis.
const LEAST_SIZE: Vec2 = vec2(170.0, 66.0);

/// A page that is narrower than this for each column has fewer.
const LEAST_COLUMN_WIDTH: f32 = 195.0;

const TITLE_HEIGHT: f32 = 19.0;

/// The buttons beside a legend are a little higher than its row.
const HEADER_GAP: f32 = 6.0;

const LEAST_SHARE: f32 = 0.4;

const GAP: f32 = 8.0;

pub struct Grid<'a> {
    rows: Vec<Vec<Cell<'a>>>,
    /// Each from its top.
    stacks: Vec<Vec<&'a Plot>>,
    pub height: f32,
}

pub struct Cell<'a> {
    pub plot: &'a Plot,
    pub rect: Rect,
    height: Height,
    /// The timeline and the present of its time axis, if it has one.
    time_axis: Option<(Timeline, f64)>,
    /// Its index among the stacks.
    stack: usize,
}

/// The space between two tiles.
struct Gap<'a> {
    /// 0 between two plots of a row, and 1 between two rows.
    direction: usize,
    sides: [&'a Cell<'a>; 2],
    area: Rect,
}

fn size_of(plot: &Plot) -> [f32; 2] {
    plot.size.unwrap_or([1.0; 2])
}

/// Whether none of its tiles has a use for more height.
fn is_fixed(row: &[Cell<'_>]) -> bool {
    row.iter().all(|it| matches!(it.height, Height::Fixed(_)))
}

impl<'a> Grid<'a> {
    /// A row is as high as its first plot asks. The last row's plots share the whole width.
    pub fn allocate(ui: &mut Ui, plotted: Plotted<'_>, plots: &[&'a Plot], medium: Medium) -> Self {
        let room = ui.available_rect_before_wrap();
        let fitting = ((room.width() + GAP) / LEAST_COLUMN_WIDTH) as usize;
        let mut grid = Self {
            rows: Vec::new(),
            stacks: Vec::new(),
            height: 0.0,
        };
        for row in plots.chunks(plotted.layout.columns.min(fitting).max(1)) {
            grid.add_row(plotted, row, room.x_range());
        }
        let heights = grid.row_heights(plotted, ui.available_height(), medium);
        let mut top = room.top();
        for (row, height) in grid.rows.iter_mut().zip(heights) {
            for cell in row {
                cell.rect = Rect::from_x_y_ranges(cell.rect.x_range(), top..=top + height);
            }
            top += height + GAP;
        }
        grid.height = (top - GAP - room.top()).max(0.0);
        ui.allocate_exact_size(vec2(room.width(), grid.height), Sense::hover());
        grid
    }

    pub fn cells(&self) -> impl Iterator<Item = &Cell<'a>> {
        self.rows.iter().flatten()
    }

    pub fn stack_of(&self, cell: &Cell<'_>) -> &[&'a Plot] {
        &self.stacks[cell.stack]
    }

    pub fn resize_ui(&self, ui: &Ui) -> Option<Change> {
        let beside = self
            .rows
            .iter()
            .flat_map(|row| row.windows(2))
            .map(|pair| Gap {
                direction: 0,
                sides: [&pair[0], &pair[1]],
                area: Rect::from_min_max(pair[0].rect.right_top(), pair[1].rect.left_bottom()),
            });
        let pairs = self.rows.windows(2);
        let flexible = pairs.filter(|rows| !is_fixed(&rows[0]) && !is_fixed(&rows[1]));
        let below = flexible.map(|rows| Gap {
            direction: 1,
            sides: [&rows[0][0], &rows[1][0]],
            area: Rect::from_x_y_ranges(
                ui.min_rect().x_range(),
                rows[0][0].rect.bottom()..=rows[1][0].rect.top(),
            ),
        });
        let mut change = None;
        for gap in beside.chain(below) {
            change = gap.ui(ui).or(change);
        }
        change
    }

    /// A plot joins the stack of the one above it, if both have the same width and the same time.
    fn add_row(&mut self, plotted: Plotted<'_>, plots: &[&'a Plot], across: Rangef) {
        let mut row = Vec::new();
        let mut left = across.min;
        for (&plot, width) in plots.iter().zip(widths(plots, across.span())) {
            let rect = Rect::from_x_y_ranges(left..=left + width, 0.0..=0.0);
            left += width + GAP;
            let time_axis = plot
                .features
                .has_time_axis
                .then(|| plotted.timeline_of(plot));
            let mut above = self.rows.last().into_iter().flatten();
            let joined = above.find(|it| {
                time_axis.is_some()
                    && it.time_axis == time_axis
                    && (it.rect.left() - rect.left()).abs() < 0.5
                    && (it.rect.width() - width).abs() < 0.5
            });
            let stack = joined.map_or(self.stacks.len(), |it| it.stack);
            if stack == self.stacks.len() {
                self.stacks.push(Vec::new());
            }
            self.stacks[stack].push(plot);
            row.push(Cell {
                plot,
                rect,
                height: tile_for(&plot.view).map_or(Height::Usual, |it| it.height(plot, width)),
                time_axis,
                stack,
            });
        }
        self.rows.push(row);
    }

    /// The labels under a plot come on top of its share, so the plots of a stack are equally high.
    fn row_heights(&self, plotted: Plotted<'_>, room: f32, medium: Medium) -> Vec<f32> {
        let axis_height = |row: &Vec<Cell<'_>>| {
            let is_lowest = |cell: &Cell<'_>| {
                self.stack_of(cell)
                    .last()
                    .is_some_and(|it| it.id == cell.plot.id)
            };
            if row.iter().any(is_lowest) && !is_fixed(row) {
                AXIS_HEIGHT
            } else {
                0.0
            }
        };
        let share = |row: &Vec<Cell<'_>>| {
            if is_fixed(row) {
                0.0
            } else {
                size_of(row[0].plot)[1]
            }
        };
        let least = |row: &Vec<Cell<'_>>| {
            let heights = row.iter().map(|cell| {
                let legend =
                    legend::wanted_height(plotted, cell.plot, cell.rect.width() - 26.0, medium);
                let title = if cell.plot.title.is_empty() {
                    0.0
                } else {
                    TITLE_HEIGHT
                };
                if let Height::AtLeast(height) | Height::Fixed(height) = cell.height {
                    let own_title = if cell.plot.features.is_panel {
                        0.0
                    } else {
                        title
                    };
                    return own_title + legend + HEADER_GAP + height;
                }
                let even = legend + (legend + LABELS_HEIGHT + 1.0).max(LEAST_PLOT_HEIGHT);
                // A picture's legend cannot scroll.
                let shrinks_by = if medium == Medium::Screen {
                    share(row).min(1.0)
                } else {
                    1.0
                };
                title + (even * shrinks_by).max(LEAST_SIZE.y)
            });
            heights.fold(0.0, f32::max)
        };
        let leasts = Vec::from_iter(self.rows.iter().map(least));
        let fixed: f32 = self.rows.iter().map(|row| axis_height(row) + GAP).sum();
        let shares = Vec::from_iter(self.rows.iter().map(share));
        let heights = divide(room + GAP - fixed - 0.5, &shares, &leasts);
        let rows = self.rows.iter().zip(heights);
        rows.map(|(row, height)| height + axis_height(row))
            .collect()
    }
}

fn widths(plots: &[&Plot], room: f32) -> Vec<f32> {
    let count = plots.len() as f32;
    let room = room - GAP * (count - 1.0);
    let shares = Vec::from_iter(plots.iter().map(|it| size_of(it)[0]));
    divide(
        room,
        &shares,
        &vec![LEAST_SIZE.x.min(room / count); plots.len()],
    )
}

/// Divides a length by shares. Parts that would be less than their least get that, and the others
/// share the rest.
fn divide(length: f32, shares: &[f32], leasts: &[f32]) -> Vec<f32> {
    let parts = || shares.iter().zip(leasts);
    let mut unit = length / shares.iter().sum::<f32>();
    for _ in shares {
        let (small, free): (Vec<_>, Vec<_>) =
            parts().partition(|&(share, least)| unit * share < *least);
        if small.is_empty() || free.is_empty() {
            break;
        }
        let taken: f32 = small.iter().map(|(_, least)| **least).sum();
        unit = (length - taken) / free.iter().map(|(share, _)| **share).sum::<f32>();
    }
    parts()
        .map(|(share, least)| (unit * share).max(*least))
        .collect()
}

impl Gap<'_> {
    fn ui(&self, ui: &Ui) -> Option<Change> {
        let direction = self.direction;
        let [first, second] = self.sides;
        let id = ui.scope_id().with((direction, first.plot.id));
        let cursor = [CursorIcon::ResizeColumn, CursorIcon::ResizeRow][direction];
        let handle = ui.interact(self.area, id, Sense::CLICK | Sense::DRAG);
        let handle =
            widgets::spoken_as(handle.on_hover_and_drag_cursor(cursor), "Resize the plots");
        if handle.hovered() || handle.dragged() {
            ui.painter()
                .rect_filled(self.area.shrink(3.0), 1, palette(ui.visuals()).accent);
        }
        let mut a = size_of(first.plot);
        let mut b = size_of(second.plot);
        let both = a[direction] + b[direction];
        let wanted = if handle.double_clicked() {
            both / 2.0
        } else {
            a[direction] * (1.0 + handle.drag_delta()[direction] / first.rect.size()[direction])
        };
        if wanted == a[direction] {
            return None;
        }
        a[direction] = wanted
            .min(both - LEAST_SHARE)
            .max(LEAST_SHARE.min(both / 2.0));
        b[direction] = both - a[direction];
        Some(Change::Resize(vec![
            (first.plot.id, a),
            (second.plot.id, b),
        ]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_that_needs_more_than_its_share_takes_it_from_the_others() {
        let divided = |length| divide(length, &[1.0, 1.0, 2.0], &[150.0, 50.0, 50.0]);
        assert_eq!(divided(800.0), [200.0, 200.0, 400.0]);
        assert_eq!(divided(450.0), [150.0, 100.0, 200.0]);
        assert_eq!(divided(100.0), [150.0, 50.0, 50.0]);
    }
}
