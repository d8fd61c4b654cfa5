//! The picture in a message's blob.

use std::io::Cursor;

use eframe::egui::ColorImage;
use image::{DynamicImage, ImageBuffer, ImageReader, Limits};
use mads_core::Value;
use mads_core::store::Inspected;

const MAX_DECODED_BYTES: u64 = 256 << 20;
const MAX_SIDE: u32 = 1024;

/// A picture, and its size before it was scaled down.
pub type Decoded = (ColorImage, [u32; 2]);

pub fn decode(inspected: &Inspected) -> Result<Decoded, String> {
    let bytes = inspected.message.blob().unwrap_or_default();
    let mut image = match image::guess_format(bytes) {
        Ok(format @ (image::ImageFormat::Png | image::ImageFormat::Jpeg)) => {
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            let mut limits = Limits::default();
            limits.max_alloc = Some(MAX_DECODED_BYTES);
            reader.limits(limits);
            reader.decode().map_err(|error| error.to_string())?
        }
        _ => inspected
            .decoded
            .payload
            .as_ref()
            .ok()
            .and_then(|metadata| pixels(metadata, bytes))
            .ok_or("it is not a JPEG, a PNG, or pixels of the given width and height")?,
    };
    let size = [image.width(), image.height()];
    if size.iter().any(|&side| side > MAX_SIDE) {
        image = image.thumbnail(MAX_SIDE, MAX_SIDE);
    }
    let shown = [image.width() as usize, image.height() as usize];
    Ok((
        ColorImage::from_rgba_unmultiplied(shown, &image.into_rgba8()),
        size,
    ))
}

/// Grey, RGB or RGBA, whichever makes the size come out.
fn pixels(metadata: &Value, bytes: &[u8]) -> Option<DynamicImage> {
    let side = |key: &str| {
        u32::try_from(metadata.get(key)?.as_i64()?)
            .ok()
            .filter(|&side| side > 0)
    };
    let width = side("width")?;
    let height = side("height")?;
    let count = (width as usize).checked_mul(height as usize)?;
    match (bytes.len() / count, bytes.len() % count) {
        (1, 0) => {
            ImageBuffer::from_raw(width, height, bytes.to_vec()).map(DynamicImage::ImageLuma8)
        }
        (3, 0) => ImageBuffer::from_raw(width, height, bytes.to_vec()).map(DynamicImage::ImageRgb8),
        (4, 0) => {
            ImageBuffer::from_raw(width, height, bytes.to_vec()).map(DynamicImage::ImageRgba8)
        }
        _ => None,
    }
}
