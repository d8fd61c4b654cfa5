//! What says which line is which: a plot's legend, the key of the runs, and the table of figures.

mod entry;
mod names;
mod runs;
mod table;

use eframe::egui::{ScrollArea, Ui, vec2};
use entry::{Entry, ROW_HEIGHT};
pub use runs::runs_key_ui;
pub use table::{Table, TableView};

use crate::gui::model::intent::{Intent, Medium};
use crate::gui::model::layout::Plot;
use crate::gui::model::plots::Plotted;
use crate::gui::pages::plots::scene::TileInputs;

/// On the screen, a longer legend scrolls.
const MAX_ROWS: f32 = 6.0;

/// About the height that a plot's legend needs at that width. It does not depend on the values, so
/// the plots keep their places while those change.
pub fn wanted_height(plotted: Plotted<'_>, plot: &Plot, width: f32, medium: Medium) -> f32 {
    let value_width = if medium == Medium::Screen && plot.features.shows_values {
        70.0
    } else {
        0.0
    };
    let mut rows: f32 = 0.0;
    let mut left = 0.0;
    for (index, trace) in plot.traces.iter().enumerate() {
        let is_repeated =
            trace.is_simulated() && plot.traces[..index].iter().any(|it| it.is_like(trace));
        let senders = plotted.lines(trace).count().max(1);
        let chars = match (is_repeated, senders) {
            (true, _) if medium != Medium::Screen => continue,
            (true, _) => 0,
            _ if trace.is_simulated() => 18,
            (_, 1) => trace.title().chars().count(),
            _ => trace.title().chars().count() + 10,
        };
        let entry = 45.0 + 6.6 * chars as f32 + value_width;
        for _ in 0..senders {
            if entry > left {
                rows += 1.0;
                left = width;
            }
            left -= entry;
        }
    }
    if medium == Medium::Screen {
        rows = rows.min(MAX_ROWS);
    }
    rows.max(1.0) * ROW_HEIGHT
}

/// On the screen it takes no more than `room`.
pub fn legend_ui(ui: &mut Ui, tile: TileInputs<'_>, room: f32, intents: &mut Vec<Intent>) {
    ui.spacing_mut().interact_size = vec2(0.0, ROW_HEIGHT);
    ui.spacing_mut().item_spacing = vec2(4.0, 0.0);
    if tile.medium != Medium::Screen {
        return entries_ui(ui, tile, intents);
    }
    let height = (room / ROW_HEIGHT).floor().clamp(1.0, MAX_ROWS) * ROW_HEIGHT;
    ScrollArea::vertical()
        .id_salt("legend")
        .max_height(height)
        .min_scrolled_height(height)
        .auto_shrink([false, true])
        .show(ui, |ui| entries_ui(ui, tile, intents));
}

fn entries_ui(ui: &mut Ui, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
    let width = ui.available_width();
    ui.horizontal_wrapped(|ui| {
        let mut is_first = true;
        for group in groups(ui, tile, width) {
            let group_width: f32 = group.iter().map(|it| it.width + 4.0).sum();
            for (index, entry) in group.iter().enumerate() {
                // The runs of one result stay in one row, if a row has room for them.
                let needed = if index == 0 { group_width } else { entry.width };
                if !is_first && ui.available_size_before_wrap().x < needed {
                    ui.end_row();
                }
                is_first = false;
                ui.horizontal(|ui| entry.ui(ui, intents));
                entry.states_ui(ui);
            }
        }
    });
}

/// Each line, followed by the same result of other runs.
fn groups<'a>(ui: &Ui, tile: TileInputs<'a>, width: f32) -> Vec<Vec<Entry<'a>>> {
    let mut groups: Vec<Vec<Entry<'a>>> = Vec::new();
    for line in &tile.scene.lines {
        let mut earlier = groups.iter_mut();
        match earlier.find(|it| it[0].line.is_same_result(line, tile.plot)) {
            // A picture has no values, and its key says all else.
            Some(_) if tile.medium != Medium::Screen => {}
            Some(group) => group.push(Entry::of_further_run(ui, tile, line, width)),
            None => groups.push(vec![Entry::of(ui, tile, line, width)]),
        }
    }
    groups
}
