//! Pictures of the main views. `UPDATE_SNAPSHOTS=1 scripts/test` makes them anew.
//!
//! They are drawn by Mesa's software renderer, so they are compared on Linux only.

use egui_kittest::{SnapshotOptions, image_snapshot_options};

use crate::support::{Site, write_bag};
use crate::user::User;

const AGENTS: &str = "[oven]\nperiod = 100\n[oven2]\n[door]\n\
                      [plot]\nsub_topic = ['oven', 'dor']\ngain = 2.5\n[logger]\nsub_topic = ['door']\n";

/// Against the samples' own clock, so that the labels are the same in every time zone.
const LAYOUT: &str = r#"{"version": 1, "seconds": 10, "shows_statistics": true, "plots": [
    {"thresholds": [1.5], "traces": [
        {"source": "s", "topic": "rig", "pointer": "/force", "timing": {"stamp": "/t", "unit": "s"}},
        {"source": "s", "topic": "rig", "pointer": "/state", "timing": {"stamp": "/t", "unit": "s"}}]},
    {"view": "spectrum", "traces": [
        {"source": "s", "topic": "rig", "pointer": "/force", "timing": {"stamp": "/t", "unit": "s"}}]}]}"#;

/// The rail and the page. The bars above and below them differ in each run.
#[track_caller]
fn check(user: &mut User, name: &str) {
    user.does([eframe::egui::Event::PointerGone]);
    user.window.run_steps(20);
    let corner = user.place_of("Plots page").min;
    let window = user.window.render().unwrap();
    let x = corner.x as u32;
    let y = corner.y as u32;
    let pane = image::imageops::crop_imm(&window, x, y, window.width() - x, 585).to_image();
    let options = SnapshotOptions::new().output_path("../tests/window/pictures");
    image_snapshot_options(&pane, name, &options);
}

fn at_the_smallest_size(mut user: User, theme: &str) -> User {
    user.window.set_size([1024.0, 700.0].into());
    user.clicks("Menu").clicks(theme);
    user
}

#[test]
fn settings_tester_and_routing() {
    let site = Site::new(AGENTS);
    let mut user = at_the_smallest_size(User::hosting(&site), "Light theme");
    user.goes_to("Settings").clicks("Section plot");
    check(user.sees("Saved, in use"), "settings");
    user.goes_to("Tester").types("Topic to test", "oven2");
    check(user.sees("plot receives it"), "tester");
    user.goes_to("Routing").types("Test a topic", "oven2");
    check(user.sees("oven2 goes to plot"), "routing");
}

#[test]
fn plots() {
    let folder = tempfile::tempdir().unwrap();
    let [bag, layout] = ["run.bag", "plots.json"].map(|name| folder.path().join(name));
    let sample = |n: u32| {
        let t = f64::from(n) / 100.0;
        let force = (std::f64::consts::TAU * 2.0 * t).sin() + if n == 700 { 2.0 } else { 0.0 };
        let state = if t < 4.0 { "idle" } else { "cutting" };
        let json = format!(r#"{{"t":{t},"force":{force:.6},"state":"{state}"}}"#);
        (1_750_000_000.0 + t, "rig", json)
    };
    write_bag(&bag, (0..=1000).map(sample));
    std::fs::write(&layout, LAYOUT).unwrap();
    let mut user = User::start(&[bag.to_str().unwrap()], None);
    user.sees("Topic rig");
    let mut user = at_the_smallest_size(user, "Dark theme");
    user.clicks("Layout")
        .clicks("Open a layout")
        .chooses(&layout);
    user.sees("Max of rig:/force is 2").sees("Peak at 2");
    user.sees("rig:/state is cutting");
    check(&mut user, "plots");
}
