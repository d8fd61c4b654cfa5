//! What every view is made of. It knows nothing of the model.

pub mod focus;
pub mod format;
pub mod icons;
pub mod picture;
pub mod theme;
pub mod widgets;
