//! The picture in one message.

use eframe::egui::{Align2, Color32, Rect, Sense, TextureOptions, Ui, vec2};
use mads_core::text::excerpt;

use super::picture::Picture;
use super::tile::Tile;
use crate::gui::kit::picture::{self, Decoded};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Figures, Material, Plot, View, ViewKind};
use crate::gui::model::plots::Analysis;
use crate::gui::pages::plots::chart::{WHOLE_TEXTURE, paint_tag};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;
use crate::units;

pub const VIEW: View = View::named("camera");

/// A picture that is further than this from the moment on show, in seconds, says so.
const NEAR_MOMENT: f64 = 2.0;

#[derive(Default)]
pub struct CameraTile {
    picture: Picture<Analysis, ()>,
}

struct Shot {
    arrived_at: f64,
    decoded: Result<Decoded, String>,
}

impl Tile for CameraTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Camera",
            features: Features::of_one_message(),
            analyse: Some(decode),
        }
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, _: &mut Vec<Intent>) {
        let analysis = tile.analysis();
        let shot = analysis.and_then(|it| it.figures::<Option<Shot>>()?.as_ref());
        let (Some(analysis), Some(shot), Some(trace)) = (analysis, shot, tile.plot.traces.first())
        else {
            return widgets::empty(ui, "", "Waiting for a picture.");
        };
        let (image, [width, height]) = match &shot.decoded {
            Ok(decoded) => decoded,
            Err(reason) => {
                return widgets::empty(ui, "", &format!("No picture: {}.", excerpt(reason, 200)));
            }
        };
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let colours = palette(ui.visuals());
        let size = vec2(*width as f32, *height as f32);
        let place = Rect::from_center_size(area.center(), size * (area.size() / size).min_elem());
        let texture = self
            .picture
            .texture(ui, analysis, (), TextureOptions::LINEAR, || image.clone());
        ui.painter().rect_filled(area, 4, colours.well);
        ui.painter()
            .image(texture, place, WHOLE_TEXTURE, Color32::WHITE);

        // A picture that is no longer held, or a camera that has stopped, must not pass for the moment.
        let moment = tile
            .plotted
            .moment_of(trace)
            .unwrap_or(tile.plotted.sources.now);
        let age = moment - shot.arrived_at;
        let mut caption = units::local_time(shot.arrived_at, "%H:%M:%S%.3f");
        let mut colour = colours.text;
        if age.abs() > NEAR_MOMENT {
            let side = if age > 0.0 { "earlier" } else { "later" };
            caption += &format!(", {} {side}", format::age(age.abs()).0);
            colour = colours.warning;
        }
        widgets::spoken_as(
            response,
            format!("Camera picture of {width} by {height} pixels, from {caption}"),
        );
        paint_tag(
            ui,
            area.shrink(2.0),
            area.right_top(),
            Align2::RIGHT_TOP,
            caption,
            colour,
        );
        ui.ctx().request_repaint_after_secs(1.0);
    }

    fn form_rows(&self, _: &mut Ui, _: &mut Plot) {}
}

fn decode(material: &Material<'_>) -> Figures {
    Box::new(material.message.as_ref().map(|it| Shot {
        arrived_at: it.message.received_at(),
        decoded: picture::decode(it),
    }))
}
