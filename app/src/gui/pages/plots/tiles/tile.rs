//! What each kind of plot implements.

use eframe::egui::Ui;

use super::rows;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Plot, ViewKind};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

/// One plot on the screen. It holds only what can be made again, such as a texture. What is to be
/// stored goes in the plot's `options`.
pub trait Tile {
    /// What the model, the legend and the menus must know of it.
    fn kind(&self) -> ViewKind;

    /// Fills what the title and the legend have left. One with a time axis gets its chart from the
    /// `stacks`.
    fn ui(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        stacks: &mut Stacks,
        intents: &mut Vec<Intent>,
    );

    /// Its own rows in the plot's form.
    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        rows::axis_row(ui, plot);
        rows::thresholds_row(ui, plot);
    }
}
