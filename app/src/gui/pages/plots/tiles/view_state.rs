//! What gestures change in a tile, such as a camera.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::gui::model::intent::Intent;
use crate::gui::pages::plots::scene::TileInputs;

/// It is stored in one of the plot's options, for layouts and report pictures. The tile holds it
/// too, so that it still moves while the layout is locked.
#[derive(Default)]
pub struct ViewState<T> {
    shown: T,
    stored: T,
}

impl<T: Copy + Default + PartialEq + Serialize + DeserializeOwned> ViewState<T> {
    pub fn get(&mut self, tile: TileInputs<'_>, option: &str) -> T {
        let stored = tile.plot.option(option);
        if stored != self.stored {
            self.stored = stored;
            self.shown = stored;
        }
        self.shown
    }

    pub fn set(&mut self, tile: TileInputs<'_>, option: &str, wanted: T) -> Option<Intent> {
        if wanted == self.shown {
            return None;
        }
        self.shown = wanted;
        Some(tile.edit(|plot| plot.set_option(option, wanted)))
    }
}
