//! A terminal's colours, as ones that can be read in the theme.

use eframe::egui::Color32;
use mads_core::plan::Style;

use crate::gui::kit::theme::Palette;

const FIRST_OF_CUBE: u8 = 16;
const FIRST_GREY: u8 = 232;

pub fn colour_of(style: Style, colours: &Palette) -> Color32 {
    let [blue, _, _, magenta, cyan, _] = colours.series;
    match style.colour.map(nearest_of_eight) {
        Some(0) => colours.weak,
        Some(1) => colours.error,
        Some(2) => colours.good,
        Some(3) => colours.warning,
        Some(4) => blue,
        Some(5) => magenta,
        Some(6) => cyan,
        _ => colours.text,
    }
}

/// The bits of the first eight are red, green and blue.
fn nearest_of_eight(colour: u8) -> u8 {
    match colour {
        ..FIRST_OF_CUBE => colour % 8,
        FIRST_GREY.. => 0,
        _ => {
            let place = colour - FIRST_OF_CUBE;
            let levels = [place / 36, place / 6 % 6, place % 6];
            let brightest = levels.into_iter().max().unwrap_or(0);
            let [red, green, blue] = levels.map(|level| u8::from(2 * level > brightest));
            red | green << 1 | blue << 2
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_colour_keeps_its_hue() {
        let red_yellow_blue_and_grey = [9, 196, 214, 21, 240];
        assert_eq!(
            red_yellow_blue_and_grey.map(nearest_of_eight),
            [1, 1, 3, 4, 0]
        );
    }
}
