//! The size of the window at its start.

use eframe::egui::{Context, Vec2, ViewportBuilder, ViewportCommand, vec2};

pub const FIRST: [f32; 2] = [1360.0, 840.0];
const SMALLEST: [f32; 2] = [860.0, 520.0];
/// For the title bar and a task bar, whose sizes no system tells.
const BARS: Vec2 = vec2(20.0, 90.0);

pub fn sized(viewport: ViewportBuilder, remembered: Option<[f32; 2]>) -> ViewportBuilder {
    viewport
        .with_inner_size(Vec2::from(remembered.unwrap_or(FIRST)).max(SMALLEST.into()))
        .with_clamp_size_to_monitor_size(true)
        .with_min_inner_size(SMALLEST)
}

/// What is still to be done with a window that has just opened.
pub struct Placing {
    is_to_be_maximised: bool,
    is_done: bool,
}

impl Placing {
    pub fn new(is_to_be_maximised: bool) -> Self {
        Self {
            is_to_be_maximised,
            is_done: false,
        }
    }

    /// Call this in each frame.
    pub fn proceed(&mut self, context: &Context) {
        if self.is_done {
            return;
        }
        self.is_done = if self.is_to_be_maximised {
            maximise(context)
        } else {
            fit_to_screen(context)
        };
    }
}

/// A window is hidden until it has been painted, and X11 does not maximise a hidden one. Returns
/// whether it is on show yet.
fn maximise(context: &Context) -> bool {
    let is_on_show = context.cumulative_frame_nr() > 1;
    if is_on_show {
        context.send_viewport_cmd(ViewportCommand::Maximized(true));
    } else {
        context.request_repaint();
    }
    is_on_show
}

/// Shrinks a window that is too large for its screen. Returns whether the screen is known yet.
fn fit_to_screen(context: &Context) -> bool {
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

#[cfg(test)]
mod tests {
    use eframe::egui::{RawInput, ViewportId};

    use super::*;

    #[test]
    fn a_window_is_maximised_once_and_only_after_it_has_been_painted() {
        let context = Context::default();
        let mut placing = Placing::new(true);
        let asked = [(); 5].map(|()| {
            let mut output = context.run_ui(RawInput::default(), |ui| placing.proceed(ui.ctx()));
            output.textures_delta.clear();
            let commands = &output.viewport_output[&ViewportId::ROOT].commands;
            commands.contains(&ViewportCommand::Maximized(true))
        });
        assert_eq!(asked, [false, false, true, false, false]);
    }
}
