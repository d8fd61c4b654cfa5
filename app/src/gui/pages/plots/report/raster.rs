//! Fills a drawing's triangles as a graphics card would, so that a picture needs none and has any
//! size.

use eframe::egui::epaint::{Primitive, Vertex};
use eframe::egui::{Color32, ColorImage, Pos2, Rect, TextureFilter, TextureOptions, Vec2, pos2};

use super::Drawing;

pub fn image(drawing: Drawing) -> ColorImage {
    let mut image = ColorImage::filled(drawing.size, drawing.ground);
    let whole = Rect::from_min_size(Pos2::ZERO, drawing.size.map(|side| side as f32).into());
    for clipped in drawing.context.tessellate(drawing.shapes, drawing.scale) {
        if let Primitive::Mesh(mesh) = &clipped.primitive
            && let Some(texture) = drawing.textures.get(&mesh.texture_id)
        {
            for corners in mesh.triangles() {
                let corners = corners
                    .map(|index| mesh.vertices[index as usize])
                    .map(|it| Vertex {
                        pos: it.pos * drawing.scale,
                        ..it
                    });
                fill(
                    &mut image,
                    (clipped.clip_rect * drawing.scale).intersect(whole),
                    corners,
                    texture,
                );
            }
        }
    }
    image
}

fn fill(
    image: &mut ColorImage,
    clip: Rect,
    corners: [Vertex; 3],
    texture: &(ColorImage, TextureOptions),
) {
    let [a, b, c] = corners.map(|it| [f64::from(it.pos.x), f64::from(it.pos.y)]);
    let side = |from: [f64; 2], to: [f64; 2], [x, y]: [f64; 2]| {
        (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])
    };
    let area = side(a, b, c);
    let bounds = Rect::from_points(&corners.map(|it| it.pos))
        .expand(0.5)
        .intersect(clip);
    for y in bounds.top().round() as usize..bounds.bottom().round() as usize {
        for x in bounds.left().round() as usize..bounds.right().round() as usize {
            // A little off its centre, a pixel is never on an edge that two triangles share.
            let centre = [x as f64 + 0.500_13, y as f64 + 0.500_071];
            let weights = [side(b, c, centre), side(c, a, centre), side(a, b, centre)]
                .map(|it| (it / area) as f32);
            if weights.iter().all(|it| (0.0..=1.0).contains(it)) {
                let mix = |of: &dyn Fn(&Vertex) -> f32| {
                    corners
                        .iter()
                        .zip(weights)
                        .map(|(it, weight)| of(it) * weight)
                        .sum::<f32>()
                };
                let texel = sample(texture, pos2(mix(&|it| it.uv.x), mix(&|it| it.uv.y)));
                let [red, green, blue, alpha] = [0, 1, 2, 3].map(|channel| {
                    (mix(&|it| it.color[channel].into()) * f32::from(texel[channel]) / 255.0)
                        .round() as u8
                });
                image[(x, y)] =
                    image[(x, y)].blend(Color32::from_rgba_premultiplied(red, green, blue, alpha));
            }
        }
    }
}

fn sample((texture, options): &(ColorImage, TextureOptions), uv: Pos2) -> Color32 {
    let at = uv.to_vec2() * Vec2::from(texture.size.map(|side| side as f32));
    let texel = |x: f32, y: f32| {
        texture[(
            (x as usize).min(texture.width() - 1),
            (y as usize).min(texture.height() - 1),
        )]
    };
    if options.magnification == TextureFilter::Nearest || uv == Pos2::ZERO {
        return texel(at.x, at.y);
    }
    let corner = (at - Vec2::splat(0.5)).floor();
    let rest = at - Vec2::splat(0.5) - (at - Vec2::splat(0.5)).floor();
    let row = |y: f32| texel(corner.x, y).lerp_to_gamma(texel(corner.x + 1.0, y), rest.x);
    row(corner.y).lerp_to_gamma(row(corner.y + 1.0), rest.y)
}
