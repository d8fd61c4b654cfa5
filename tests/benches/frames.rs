//! The processor time of frames: layout and tessellation, but not the GPU's part.

use std::time::Instant;

use eframe::App as _;
use eframe::egui::{Context, Event, RawInput, Rect, Ui};

use crate::user::User;

/// The median, in milliseconds. Each frame gets the `events`.
pub fn median_ms(
    context: &Context,
    frames: usize,
    events: &[Event],
    mut draw: impl FnMut(&mut Ui),
) -> f64 {
    let time_frame = |_| {
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(
                [0.0, 0.0].into(),
                [1360.0, 900.0].into(),
            )),
            events: events.to_vec(),
            ..RawInput::default()
        };
        let start = Instant::now();
        let mut output = context.run_ui(input, &mut draw);
        output.textures_delta.clear();
        std::hint::black_box(context.tessellate(output.shapes, output.pixels_per_point));
        start.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: Vec<f64> = (0..frames).map(time_frame).collect();
    times.sort_by(f64::total_cmp);
    times[frames / 2]
}

/// The user's window, as a context and what draws in it.
pub fn take_over(user: User) -> (Context, impl FnMut(&mut Ui)) {
    let context = user.window.ctx.clone();
    // The harness builds a tree for screen readers in each frame, which a window does only for one.
    context.disable_accesskit();
    let mut studio = user.window.into_state();
    let mut frame = eframe::Frame::_new_kittest();
    (context, move |ui: &mut Ui| {
        studio.logic(ui.ctx(), &mut frame);
        studio.ui(ui, &mut frame);
    })
}
