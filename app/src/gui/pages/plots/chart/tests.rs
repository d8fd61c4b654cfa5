use eframe::egui::{Context, RawInput, Rect, Shape, UiBuilder, Vec2, pos2, vec2};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::{Chart, Surround};
use crate::gui::kit::theme;
use crate::gui::pages::plots::axes::Axis;

/// The labels of a chart of that size as they are painted: those beside it, and those under it.
fn painted_labels(context: &Context, x: &Axis, y: &Axis, area: Rect) -> [Vec<(String, Rect)>; 2] {
    let mut frame = Rect::NOTHING;
    let mut output = context.run_ui(RawInput::default(), |ui| {
        let mut ui = ui.new_child(UiBuilder::new().max_rect(area));
        frame = Chart::show(&mut ui, x.clone(), y.clone(), Surround::default()).frame;
    });
    output.textures_delta.clear();
    let texts = output.shapes.into_iter().filter_map(|it| match it.shape {
        Shape::Text(text) => Some((text.galley.text().to_owned(), text.visual_bounding_rect())),
        _ => None,
    });
    let (beside, under) = texts.partition(|(_, place)| place.top() < frame.bottom());
    [beside, under]
}

fn of_values() -> impl Strategy<Value = Axis> {
    let linear =
        (-1.0..1.0, -12..12, -6.0..1.0).prop_map(|(digits, power, spread): (f64, _, f64)| {
            let unit = 10_f64.powi(power);
            Axis::fitting(
                [digits * unit, (digits + 10_f64.powf(spread)) * unit],
                false,
            )
        });
    let logarithmic = (-12.0..12.0, -3.0..1.5).prop_map(|(low, decades): (f64, f64)| {
        let high = low + 10_f64.powf(decades);
        Axis::fitting([10_f64.powf(low), 10_f64.powf(high)], true)
    });
    prop_oneof![linear, logarithmic]
}

fn of_times() -> impl Strategy<Value = Axis> {
    let end = prop_oneof![0.0..1e5, 1.7e9..1.8e9];
    (end, -3.0..8.5, any::<bool>()).prop_map(|(end, power, is_simulated): (f64, f64, _)| {
        Axis::of_time(&(end - 10_f64.powf(power)..=end), is_simulated)
    })
}

/// From the smallest that the grid gives a chart, mostly small.
fn sizes() -> impl Strategy<Value = Vec2> {
    (0.0..4.5_f32, 0.0..5.5_f32)
        .prop_map(|(wider, higher): (f32, f32)| vec2(170.0 * wider.exp2(), 43.0 * higher.exp2()))
}

#[test]
fn every_axis_has_two_whole_labels_that_differ_and_keep_apart_at_any_size() {
    let context = Context::default();
    theme::install(&context);
    let mut runner = TestRunner::new(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let charts = (prop_oneof![of_times(), of_values()], of_values(), sizes());
    let check = |(x, y, size): (Axis, Axis, Vec2)| {
        let area = Rect::from_min_size(pos2(50.0, 50.0), size);
        for labels in painted_labels(&context, &x, &y, area) {
            prop_assert!(labels.len() >= 2, "{labels:?}");
            for (_, place) in &labels {
                prop_assert!(area.expand(2.0).contains_rect(*place), "{labels:?}");
            }
            for pair in labels.windows(2) {
                prop_assert!(pair[0].0 != pair[1].0, "{labels:?}");
                prop_assert!(!pair[0].1.shrink(0.5).intersects(pair[1].1), "{labels:?}");
            }
        }
        Ok(())
    };
    runner.run(&charts, check).unwrap();
}
