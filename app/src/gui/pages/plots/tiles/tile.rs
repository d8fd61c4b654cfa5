//! What each kind of plot implements.

use eframe::egui::Ui;

use super::rows;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Plot, ViewKind};
use crate::gui::pages::plots::axes::Axis;
use crate::gui::pages::plots::chart::AXIS_HEIGHT;
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

/// The least that a chart with a caption of its own can be read at, in points.
pub const CAPTIONED_HEIGHT: f32 = 100.0;

pub const CAPTION_HEIGHT: f32 = 18.0;

/// Raises the top of an axis, so that the caption there does not hide a peak.
pub fn leave_room_for_caption(y: &mut Axis, ui: &Ui) {
    let frame = (ui.available_height() - AXIS_HEIGHT).max(2.0 * CAPTION_HEIGHT);
    y.high += y.span() * f64::from(CAPTION_HEIGHT / frame);
}

/// What a kind of plot needs under its title and its legend, in points.
#[derive(Clone, Copy, PartialEq)]
pub enum Height {
    /// Whatever suits a chart.
    Usual,
    AtLeast(f32),
    /// It has no use for more.
    Fixed(f32),
}

/// One plot on the screen. It holds only what can be made again, such as a texture. What is to be
/// stored goes in the plot's `options`.
pub trait Tile {
    /// What the model, the legend and the menus must know of it.
    fn kind(&self) -> ViewKind;

    fn height(&self, _plot: &Plot, _width: f32) -> Height {
        Height::Usual
    }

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
