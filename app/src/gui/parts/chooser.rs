//! The row in which a pane's source is chosen.

use eframe::egui::Ui;
use mads_core::text::excerpt;

use crate::gui::model::sources::OpenSource;

/// Returns the source to show. `verb` begins each button's spoken name. One source needs no row.
pub fn chooser_ui<'a>(
    ui: &mut Ui,
    verb: &str,
    offered: &[&'a OpenSource],
    mut shown: &'a OpenSource,
) -> &'a OpenSource {
    if offered.len() > 1 {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = [4.0, 2.0].into();
            for &source in offered {
                let name = source.name();
                let button = ui.selectable_label(source.id == shown.id, excerpt(&name, 32));
                if button.accessible_name(format!("{verb} {name}")).clicked() {
                    shown = source;
                }
            }
        });
    }
    shown
}
