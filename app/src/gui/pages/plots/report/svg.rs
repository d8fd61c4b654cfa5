//! A drawing as SVG. Its lines stay lines, and its text stays text.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use eframe::egui::epaint::{ColorMode, TextShape};
use eframe::egui::{Color32, FontFamily, Pos2, Rect, Shape, Stroke, TextureFilter};

use super::Drawing;
use crate::gui::kit::format;

pub fn document(drawing: &Drawing) -> io::Result<String> {
    let [width, height] = drawing.size;
    let whole = Rect::from_min_size(
        Pos2::ZERO,
        drawing.size.map(|side| side as f32 / drawing.scale).into(),
    );
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {} {}\" stroke-linejoin=\"round\" \
         xml:space=\"preserve\">\n<rect {} {}/>\n",
        whole.width(),
        whole.height(),
        place(whole),
        paint("fill", drawing.ground)
    );
    for (number, group) in drawing
        .shapes
        .chunk_by(|a, b| a.clip_rect == b.clip_rect)
        .enumerate()
    {
        svg += &format!(
            "<clipPath id=\"c{number}\"><rect {}/></clipPath>\n<g clip-path=\"url(#c{number})\">\n",
            place(group[0].clip_rect.intersect(whole))
        );
        group
            .iter()
            .try_for_each(|clipped| add(&mut svg, &clipped.shape, drawing))?;
        svg += "</g>\n";
    }
    Ok(svg + "</svg>\n")
}

fn add(svg: &mut String, shape: &Shape, drawing: &Drawing) -> io::Result<()> {
    let points = |points: &[Pos2]| {
        Vec::from_iter(points.iter().map(|it| format!("{:.2},{:.2}", it.x, it.y))).join(" ")
    };
    let element = match shape {
        Shape::Vec(shapes) => return shapes.iter().try_for_each(|it| add(svg, it, drawing)),
        Shape::Rect(it) if it.rect.is_positive() => format!(
            "<rect {} rx=\"{}\" {}/>",
            place(it.rect),
            it.corner_radius.nw,
            style(it.fill, it.stroke)
        ),
        Shape::Circle(it) => format!(
            "<circle cx=\"{:.2}\" cy=\"{:.2}\" r=\"{}\" {}/>",
            it.center.x,
            it.center.y,
            it.radius,
            style(it.fill, it.stroke)
        ),
        Shape::LineSegment {
            points: ends,
            stroke,
        } => format!(
            "<polyline points=\"{}\" {}/>",
            points(ends),
            style(Color32::TRANSPARENT, *stroke)
        ),
        Shape::Path(it) if let ColorMode::Solid(colour) = it.stroke.color => {
            format!(
                "<{} points=\"{}\" {}/>",
                if it.closed { "polygon" } else { "polyline" },
                points(&it.points),
                style(it.fill, Stroke::new(it.stroke.width, colour))
            )
        }
        Shape::Text(it) => text(it),
        Shape::Mesh(it)
            if !it.is_empty()
                && let Some((picture, options)) = drawing.textures.get(&it.texture_id) =>
        {
            let rendering = if options.magnification == TextureFilter::Nearest {
                " image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\""
            } else {
                ""
            };
            let data = BASE64_STANDARD.encode(super::png(picture)?);
            format!(
                "<image {} preserveAspectRatio=\"none\"{rendering} \
                 xlink:href=\"data:image/png;base64,{data}\"/>",
                place(it.calc_bounds())
            )
        }
        _ => return Ok(()),
    };
    *svg += &(element + "\n");
    Ok(())
}

/// The icons are left out, since no other font has them.
fn text(shape: &TextShape) -> String {
    let Some(style) = shape.galley.job.sections.first().map(|it| &it.format) else {
        return String::new();
    };
    let colour = shape
        .override_text_color
        .or(Some(style.color).filter(|it| *it != Color32::PLACEHOLDER))
        .unwrap_or(shape.fallback_color);
    let font = match style.font_id.family {
        FontFamily::Monospace => "font-family=\"Hack, DejaVu Sans Mono, monospace\"",
        FontFamily::Proportional => "font-family=\"Inter, Arial, Liberation Sans, sans-serif\"",
        FontFamily::Name(_) => {
            "font-family=\"Inter, Arial, Liberation Sans, sans-serif\" font-weight=\"600\""
        }
    };
    let rows = shape.galley.rows.iter().filter_map(|row| {
        let start = row.pos + row.glyphs.first()?.pos.to_vec2();
        let words = String::from_iter(
            row.glyphs
                .iter()
                .map(|it| it.chr)
                .filter(|it| !('\u{e000}'..='\u{f8ff}').contains(it)),
        );
        Some(format!(
            "<text transform=\"translate({:.2} {:.2}) rotate({})\" x=\"{:.2}\" y=\"{:.2}\" \
             textLength=\"{:.2}\" lengthAdjust=\"spacingAndGlyphs\" {font} font-size=\"{}\" \
             {}>{}</text>",
            shape.pos.x,
            shape.pos.y,
            shape.angle.to_degrees().round(),
            start.x,
            start.y,
            row.size.x,
            style.font_id.size,
            paint("fill", colour),
            format::in_markup(&words)
        ))
    });
    rows.collect()
}

fn place(rect: Rect) -> String {
    format!(
        "x=\"{:.2}\" y=\"{:.2}\" width=\"{:.2}\" height=\"{:.2}\"",
        rect.left(),
        rect.top(),
        rect.width().max(0.0),
        rect.height().max(0.0)
    )
}

fn style(fill: Color32, stroke: Stroke) -> String {
    format!(
        "{} {} stroke-width=\"{}\"",
        paint("fill", fill),
        paint("stroke", stroke.color),
        stroke.width
    )
}

fn paint(part: &str, colour: Color32) -> String {
    match colour.to_srgba_unmultiplied() {
        [.., 0] => format!("{part}=\"none\""),
        [red, green, blue, alpha] => format!(
            "{part}=\"#{red:02x}{green:02x}{blue:02x}\" {part}-opacity=\"{:.2}\"",
            f32::from(alpha) / 255.0
        ),
    }
}
