//! A texture that is made again only when what it shows has changed.

use std::sync::Arc;

use eframe::egui::{ColorImage, TextureHandle, TextureId, TextureOptions, Ui};

/// It shows a `T`, in a way that depends on a `Key`.
pub struct Picture<T, Key> {
    made: Option<Made<T, Key>>,
}

struct Made<T, Key> {
    from: Arc<T>,
    key: Key,
    texture: TextureHandle,
}

impl<T, Key> Default for Picture<T, Key> {
    fn default() -> Self {
        Self { made: None }
    }
}

impl<T, Key: PartialEq> Picture<T, Key> {
    pub fn texture(
        &mut self,
        ui: &Ui,
        from: &Arc<T>,
        key: Key,
        options: TextureOptions,
        make: impl FnOnce() -> ColorImage,
    ) -> TextureId {
        self.made
            .take_if(|it| !Arc::ptr_eq(&it.from, from) || it.key != key);
        let made = self.made.get_or_insert_with(|| Made {
            from: from.clone(),
            key,
            texture: ui.ctx().load_texture("plot", make(), options),
        });
        made.texture.id()
    }
}
