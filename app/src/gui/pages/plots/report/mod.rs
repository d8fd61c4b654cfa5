//! Pictures for reports. The plots are drawn again, off the screen and with no controls.

mod raster;
mod svg;

use std::collections::HashMap;
use std::io::{self, Cursor};

use eframe::egui::epaint::{ClippedShape, ImageData, ImageDelta};
use eframe::egui::{
    CentralPanel, Color32, ColorImage, Context, Frame, RawInput, Rect, TextureId, TextureOptions,
    Theme, Vec2, ViewportId,
};
use mads_core::file::{self, Access};

use super::dashboard::PlotsView;
use crate::gui::kit::theme;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::SaveReport;
use crate::gui::model::intent::{Medium, Report};
use crate::gui::model::plots::PlotsInputs;

/// A larger picture has the same layout, with larger text.
const USUAL_SIZE: Vec2 = Vec2::new(1000.0, 560.0);

/// Plots that do not fit are drawn again with smaller text, up to this many times.
const MAX_ATTEMPTS: usize = 6;

/// What has been drawn, in a form that a job can take.
struct Drawing {
    context: Context,
    shapes: Vec<ClippedShape>,
    textures: HashMap<TextureId, (ColorImage, TextureOptions)>,
    ground: Color32,
    size: [usize; 2],
    /// Pixels to a point.
    scale: f32,
}

/// The name's ending decides the format, if it is that of one.
pub fn save_report(request: SaveReport, inputs: PlotsInputs<'_>, effects: &mut Effects) {
    let SaveReport {
        report,
        path,
        if_exists,
    } = request;
    let medium = match path.extension().map(|it| it.to_ascii_lowercase()) {
        Some(ending) if ending == "svg" => Medium::Vector,
        Some(ending) if ending == "png" => Medium::Bitmap,
        _ => report.medium,
    };
    let drawing = Drawing::of(&Report { medium, ..report }, inputs);
    effects.spawn(move |outbox, _| {
        let bytes = if medium == Medium::Vector {
            svg::document(&drawing).map(String::into_bytes)
        } else {
            png(&raster::image(drawing))
        };
        match bytes.and_then(|bytes| file::write(&path, &bytes, if_exists, Access::Usual)) {
            Ok(()) => outbox.notify(Tone::Good, format!("Wrote {}.", path.display())),
            Err(error) => outbox.notify(
                Tone::Error,
                format!("Cannot write {}: {error}", path.display()),
            ),
        }
    });
}

impl Drawing {
    fn of(report: &Report, inputs: PlotsInputs<'_>) -> Self {
        let context = Context::default();
        theme::install(&context);
        context.set_theme(if report.is_dark {
            Theme::Dark
        } else {
            Theme::Light
        });
        let pixels = Vec2::from(report.size.map(|side| side as f32));
        let mut drawing = Self {
            ground: palette(&context.global_style().visuals).well,
            context,
            shapes: Vec::new(),
            textures: HashMap::new(),
            size: report.size,
            scale: (pixels / USUAL_SIZE).min_elem().max(1.0),
        };
        let mut view = PlotsView::default();
        for _ in 0..MAX_ATTEMPTS {
            // What one frame finds, such as the margins, is used in the next.
            drawing.draw(&mut view, report, inputs);
            let lack = drawing.draw(&mut view, report, inputs);
            if lack <= 0.0 {
                break;
            }
            // With smaller text the legends take fewer rows, so half the way may be enough.
            let height = pixels.y / drawing.scale;
            let share = height / (height + lack + 1.0);
            drawing.scale *= if share < 0.6 { share.sqrt() } else { share };
        }
        drawing.draw(&mut view, report, inputs);
        drawing.draw(&mut view, report, inputs);
        drawing
    }

    /// One frame. Returns how much more height it needs.
    fn draw(&mut self, view: &mut PlotsView, report: &Report, inputs: PlotsInputs<'_>) -> f32 {
        let size = Vec2::from(self.size.map(|side| side as f32)) / self.scale;
        let mut input = RawInput {
            screen_rect: Some(Rect::from_min_size([0.0; 2].into(), size)),
            time: Some(self.context.cumulative_frame_nr() as f64),
            ..RawInput::default()
        };
        let viewport = input.viewports.entry(ViewportId::ROOT).or_default();
        viewport.native_pixels_per_point = Some(self.scale);
        let mut lack = 0.0;
        let mut output = self.context.run_ui(input, |ui| {
            let panel = CentralPanel::default().frame(Frame::new().inner_margin(14));
            lack = panel
                .show(ui, |ui| view.report_ui(ui, inputs, report))
                .inner;
        });
        for (id, deltas) in output.textures_delta.set.drain() {
            for delta in deltas {
                self.update_texture(id, delta);
            }
        }
        output.textures_delta.free.clear();
        self.shapes = output.shapes;
        lack
    }

    fn update_texture(
        &mut self,
        id: TextureId,
        ImageDelta {
            image: ImageData::Color(patch),
            options,
            pos,
        }: ImageDelta,
    ) {
        match pos.zip(self.textures.get_mut(&id)) {
            Some(([left, top], (whole, _))) => {
                for (index, &pixel) in patch.pixels.iter().enumerate() {
                    whole[(left + index % patch.width(), top + index / patch.width())] = pixel;
                }
            }
            None => drop(self.textures.insert(id, ((*patch).clone(), options))),
        }
    }
}

fn png(picture: &ColorImage) -> io::Result<Vec<u8>> {
    let bytes = Vec::from_iter(
        picture
            .pixels
            .iter()
            .flat_map(Color32::to_srgba_unmultiplied),
    );
    let [width, height] = picture.size.map(|side| side as u32);
    let mut out = Cursor::new(Vec::new());
    image::write_buffer_with_format(
        &mut out,
        &bytes,
        width,
        height,
        image::ColorType::Rgba8,
        image::ImageFormat::Png,
    )
    .map_err(io::Error::other)?;
    Ok(out.into_inner())
}
