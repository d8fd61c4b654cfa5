//! The picture in a blob.

use std::io::Cursor;
use std::sync::Arc;

use eframe::egui::{ColorImage, TextureHandle, TextureOptions};
use image::{DynamicImage, ImageBuffer, ImageReader, Limits};
use mads_core::Value;
use mads_core::store::Inspected;

use super::State;
use crate::gui::action::Action;

const MAX_DECODED_BYTES: u64 = 256 << 20;
const MAX_SIDE: u32 = 1024;

/// The preview of the message on show, or of a slightly earlier one.
#[derive(Default)]
pub struct Preview {
    /// The message that the latest job was given.
    of: Option<Arc<Inspected>>,
    is_being_made: bool,
    pub picture: Option<Result<Picture, String>>,
}

pub struct Picture {
    pub texture: TextureHandle,
    /// Before it was scaled down.
    pub size: [u32; 2],
}

impl State {
    /// One picture is decoded at a time, so a fast camera costs no more than a slow one.
    pub(super) fn follow_blob(&mut self) {
        let Some(session) = self
            .session
            .as_mut()
            .filter(|session| !session.preview.is_being_made)
        else {
            return;
        };
        let shown = session
            .selected_probe()
            .and_then(|probe| self.store.snapshot().inspected(&probe).cloned());
        match shown.filter(|shown| shown.decoded.blob_bytes.is_some()) {
            Some(shown)
                if session
                    .preview
                    .of
                    .as_ref()
                    .is_some_and(|of| Arc::ptr_eq(of, &shown)) => {}
            Some(shown) => {
                session.preview.picture.take_if(|_| {
                    (session.preview.of.as_ref())
                        .is_some_and(|of| of.message.topic() != shown.message.topic())
                });
                (session.preview.of, session.preview.is_being_made) = (Some(shown.clone()), true);
                self.jobs
                    .run_aside("preview", move || Some(Action::Previewed(decode(&shown))));
            }
            None => session.preview = Preview::default(),
        }
    }

    pub(super) fn show_preview(&mut self, decoded: Result<(ColorImage, [u32; 2]), String>) {
        if let Some(session) = self
            .session
            .as_mut()
            .filter(|session| session.preview.is_being_made)
        {
            session.preview.is_being_made = false;
            session.preview.picture = Some(decoded.map(|(image, size)| {
                Picture {
                    texture: self
                        .context
                        .load_texture("preview", image, TextureOptions::LINEAR),
                    size,
                }
            }));
        }
    }
}

fn decode(inspected: &Inspected) -> Result<(ColorImage, [u32; 2]), String> {
    let bytes: &[u8] = inspected.message.blob().unwrap_or_default();
    let mut image: DynamicImage = match image::guess_format(bytes) {
        Ok(format @ (image::ImageFormat::Png | image::ImageFormat::Jpeg)) => {
            let (mut reader, mut limits) = (
                ImageReader::with_format(Cursor::new(bytes), format),
                Limits::default(),
            );
            limits.max_alloc = Some(MAX_DECODED_BYTES);
            reader.limits(limits);
            reader.decode().map_err(|error| error.to_string())?
        }
        _ => (inspected.decoded.payload.as_ref().ok())
            .and_then(|metadata| pixels(metadata, bytes))
            .ok_or("it is not a JPEG, a PNG, or pixels of the given width and height")?,
    };
    let size: [u32; 2] = [image.width(), image.height()];
    if size.iter().any(|&side| side > MAX_SIDE) {
        image = image.thumbnail(MAX_SIDE, MAX_SIDE);
    }
    let shown: [usize; 2] = [image.width() as usize, image.height() as usize];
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
    let (width, height): (u32, u32) = (side("width")?, side("height")?);
    let count: usize = (width as usize).checked_mul(height as usize)?;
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
