//! The size of the window at its start.

use eframe::egui::{Context, Vec2, ViewportBuilder, ViewportCommand, vec2};

const FIRST: [f32; 2] = [1360.0, 840.0];
const SMALLEST: [f32; 2] = [860.0, 520.0];
/// For the title bar and a task bar, whose sizes no system tells.
const BARS: Vec2 = vec2(20.0, 90.0);

pub fn sized(viewport: ViewportBuilder, remembered: Option<[f32; 2]>) -> ViewportBuilder {
    viewport
        .with_inner_size(Vec2::from(remembered.unwrap_or(FIRST)).max(SMALLEST.into()))
        .with_clamp_size_to_monitor_size(true)
        .with_min_inner_size(SMALLEST)
}

/// Shrinks a window that is too large for its screen. Returns whether the screen is known yet.
pub fn fit_to_screen(context: &Context) -> bool {
    let window = context.input(|input| input.viewport().clone());
    let Some(screen) = window.monitor_size else {
        return false;
    };
    let size = context.viewport_rect().size();
    let fitting = size.min(screen - BARS);
    if fitting != size && window.maximized != Some(true) {
        context.send_viewport_cmd(ViewportCommand::InnerSize(fitting));
        context.send_viewport_cmd(ViewportCommand::OuterPosition(
            ((screen - fitting) * vec2(0.5, 0.2)).to_pos2(),
        ));
    }
    true
}
