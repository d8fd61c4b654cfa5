//! The preview of a blob that is a picture.

use std::sync::Arc;

use eframe::egui::{Context, TextureHandle, TextureOptions};
use mads_core::store::Inspected;

use super::MessageOutcome;
use crate::gui::kit::picture::{Decoded, decode};
use crate::gui::model::effects::Effects;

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

impl Preview {
    /// One picture is decoded at a time, so a fast camera costs no more than a slow one.
    pub fn follow(&mut self, shown: Option<&Arc<Inspected>>, effects: &mut Effects) {
        if self.is_being_made {
            return;
        }
        let Some(shown) = shown
            .filter(|shown| shown.decoded.blob_bytes.is_some())
            .cloned()
        else {
            *self = Self::default();
            return;
        };
        match self.of.replace(shown.clone()) {
            Some(earlier) if Arc::ptr_eq(&earlier, &shown) => return,
            Some(earlier) if earlier.message.topic() != shown.message.topic() => {
                self.picture = None
            }
            _ => {}
        }
        self.is_being_made = true;
        effects.spawn(move |outbox, _| outbox.send(MessageOutcome::Previewed(decode(&shown))));
    }

    pub fn show(&mut self, decoded: Result<Decoded, String>, context: &Context) {
        self.is_being_made = false;
        self.picture = Some(decoded.map(|(image, size)| Picture {
            texture: context.load_texture("preview", image, TextureOptions::LINEAR),
            size,
        }));
    }
}
