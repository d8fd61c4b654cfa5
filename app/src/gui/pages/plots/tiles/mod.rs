//! The kinds of plot. Each is a folder that implements [`Tile`], and has a line in [`all`].

mod array;
pub mod camera;
pub mod controls;
pub mod curve;
mod cycles;
mod delay;
mod difference;
mod heat_map;
pub mod histogram;
mod pairs;
mod picture;
pub mod readout;
mod rows;
mod space;
pub mod spectrogram;
pub mod spectrum;
mod tile;
mod time;
mod trials;
mod trigger;
mod triggering;
mod view_state;
pub mod xy;

pub use tile::{Height, Tile};

use crate::gui::model::layout::{View, ViewKind};

/// One of each kind, in the order in which they are offered.
fn all() -> Vec<Box<dyn Tile>> {
    vec![
        Box::new(time::TimeTile),
        Box::new(xy::XyTile::default()),
        Box::new(space::SpaceTile::default()),
        Box::new(spectrum::SpectrumTile),
        Box::new(spectrogram::SpectrogramTile::default()),
        Box::new(histogram::HistogramTile),
        Box::new(trigger::TriggerTile),
        Box::new(cycles::CyclesTile::default()),
        Box::new(delay::DelayTile),
        Box::new(difference::DifferenceTile),
        Box::new(readout::ReadoutTile),
        Box::new(curve::CurveTile::default()),
        Box::new(heat_map::HeatMapTile::default()),
        Box::new(camera::CameraTile::default()),
        Box::new(controls::ControlsTile),
        Box::new(trials::TrialsTile::default()),
    ]
}

pub fn view_kinds() -> Vec<ViewKind> {
    all().iter().map(|tile| tile.kind()).collect()
}

/// A new tile of that kind. There is none for a view of a later release.
pub fn tile_for(view: &View) -> Option<Box<dyn Tile>> {
    all().into_iter().find(|tile| tile.kind().view == *view)
}
