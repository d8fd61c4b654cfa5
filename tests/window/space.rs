//! Poses in 3D, paths in XY, and the dashboard of a section for Rerun.

use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Shape, vec2};
use egui_kittest::kittest::{NodeT as _, Queryable as _};
use serde_json::{Value, json};

use crate::measuring::START;
use crate::support::{Site, publish, write_bag};
use crate::user::{User, watching, wheel};

/// A window on a recording that has these payloads on the topic `t`, ten a second.
fn with_recorded(payloads: impl IntoIterator<Item = Value>) -> (tempfile::TempDir, User) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.bag");
    let record = |(n, it): (usize, Value)| (START + n as f64 / 10.0, "t", it.to_string());
    write_bag(&path, payloads.into_iter().enumerate().map(record));
    let mut user = User::start(&[path.to_str().unwrap()], Some(folder.path()));
    user.clicks("Topic t");
    (folder, user)
}

/// The centres of the dots of that radius, which mark the present positions.
fn dots(user: &User, frame: Rect, radius: f32) -> Vec<Pos2> {
    let shapes = user.window.output().shapes.iter();
    let own = shapes.filter(|it| frame.contains_rect(it.clip_rect));
    let dots = own.filter_map(|it| match &it.shape {
        Shape::Circle(dot) if dot.radius == radius && dot.fill.a() > 0 => Some(dot.center),
        _ => None,
    });
    dots.collect()
}

/// From the first dot to the second.
fn between_dots(user: &mut User, plot: &str) -> eframe::egui::Vec2 {
    let frame = user.place_of(plot);
    user.waits("two dots", |user| dots(user, frame, 4.0).len() == 2);
    let dots = dots(user, frame, 4.0);
    dots[1] - dots[0]
}

/// It moves along X, and turns by a degree in each message.
fn cart(n: i32) -> Value {
    let (sine, cosine) = f64::from(n).to_radians().sin_cos();
    json!({"H": [[cosine, -sine, 0, n], [sine, cosine, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]], "n": n})
}

#[test]
fn a_click_on_a_matrix_shows_its_frame_which_follows_the_cursor_and_gives_its_angles() {
    let (folder, mut user) = with_recorded((0..=40).map(cart));
    user.clicks_first("Plot /H:")
        .sees("t:/H: at 40, 2, 3 · roll 0.00°, pitch 0.00°, yaw 40.00°")
        .sees("3D view of 41 positions");
    user.clicks("Roll, pitch, yaw")
        .sees("t_H_yaw is 40")
        .sees("t_H_roll is 0");
    let middle = user.place_of("Time plot").center();
    user.right_clicks_at(middle)
        .clicks("Cursor A")
        .does([Event::PointerGone])
        .sees("t:/H: at 20, 2, 3 · roll 0.00°, pitch 0.00°, yaw 20.00°");

    let path = folder.path().join("report.svg");
    user.clicks("Options of the plot of t:/H")
        .clicks("Save a picture of this plot")
        .clicks("SVG")
        .clicks("Save the picture")
        .chooses(&path)
        .sees("report.svg.");
    let svg = std::fs::read_to_string(path).unwrap();
    assert!(svg.contains("yaw 20.00°") && svg.contains(">Grid of 5<") && !svg.contains(">Top<"));
    assert!(svg.lines().any(|it| it.matches(',').count() == 41));
}

#[test]
fn a_quaternion_in_an_array_is_asked_about_and_one_that_is_no_rotation_says_so() {
    let (_site, mut user, publisher) = watching([r#"{"p":[1,2,3,0.8660254,0,0,0.5]}"#]);
    user.clicks_first("Plot /p:")
        .sees("In which order is the quaternion?")
        .clicks("w is first")
        .sees("t:/p: at 1, 2, 3 · roll 0.00°, pitch 0.00°, yaw 60.00°");
    user.clicks("Change t:/p")
        .clicks("x, y, z, w")
        .sees("t:/p: at 1, 2, 3 · roll 120.00°, pitch 0.00°, yaw 0.00°")
        .clicks("Roll, pitch and yaw")
        .sees("t_p_roll is 120");
    publish(&publisher, "t", r#"{"p":[4,5,6,0,0,0,2]}"#);
    user.sees("at 4, 5, 6 · no rotation: the quaternion's length is 2.000, not 1")
        .sees("1 pose in the span had no rotation")
        .sees("t_p_roll is no value");
}

/// The expected angles are scipy's, for 30°, 40° and 50° in each order.
#[test]
fn three_angles_in_any_order_give_the_same_roll_pitch_and_yaw_in_the_view_and_in_a_plot() {
    for (order, angles) in [
        ("Yaw, pitch, roll", [50.0000, 40.0000, 30.0000]),
        ("X Y′ Z″", [48.4231, -1.4441, 60.4910]),
        ("Z Y′ Z″", [32.7324, 24.4045, 87.2676]),
    ] {
        let (_folder, mut user) = with_recorded([json!({"euler": [30, 40, 50]})]);
        user.clicks("Show /euler in 3D")
            .sees("read as degrees")
            .clicks("Change t:/euler")
            .clicks(order)
            .clicks("Roll, pitch and yaw");
        for (name, angle) in ["roll", "pitch", "yaw"].into_iter().zip(angles) {
            let tenths = (angle * 10.0_f64).trunc() / 10.0;
            user.sees(&format!("{name} {angle:.2}°"))
                .sees(&format!("euler_{name} is {tenths}"));
        }
    }
}

#[test]
fn a_replay_moves_the_pose_and_the_camera_is_there_after_a_restart() {
    let (folder, mut user) = with_recorded((0..=40).map(cart));
    user.clicks_first("Plot /H:").clicks("Top view");
    user.sees("at 40, 2, 3").closes();
    drop(user);

    let path = folder.path().join("a.bag");
    let mut user = User::start(&[path.to_str().unwrap()], Some(folder.path()));
    user.sees("at 40, 2, 3");
    let top = user.window.get_by_label("Top view").accesskit_node();
    assert_eq!(top.toggled(), Some(true.into()));
    user.clicks("Play the recording")
        .sees_no("at 40, 2, 3")
        .sees("at 40, 2, 3");
}

#[test]
fn a_point_never_takes_a_coordinate_from_another_message_or_sender() {
    let (_site, mut user, publisher) = watching([
        r#"{"agent_id":"a","position":{"x":1,"y":1,"z":1}}"#,
        r#"{"agent_id":"b","position":{"x":7,"y":8,"z":9}}"#,
    ]);
    user.clicks("Show /position in 3D")
        .sees("t:/position [a]: at 1, 1, 1")
        .sees("t:/position [b]: at 7, 8, 9");
    publish(
        &publisher,
        "t",
        r#"{"agent_id":"a","position":{"x":2,"y":2}}"#,
    );
    user.sees("t:/position [a]: no pose here");
    publish(
        &publisher,
        "t",
        r#"{"agent_id":"a","position":{"x":3,"y":3,"z":3}}"#,
    );
    user.sees("t:/position [a]: at 3, 3, 3")
        .sees("3D view of 3 positions");
    user.clicks("Freeze");
    publish(
        &publisher,
        "t",
        r#"{"agent_id":"a","position":{"x":4,"y":4,"z":4}}"#,
    );
    user.sees("No. 5 ").sees("[a]: at 3, 3, 3");
    user.clicks("Follow").sees("[a]: at 4, 4, 4");
}

#[test]
fn the_standard_views_have_equal_scales_and_gestures_move_the_camera() {
    let (_folder, mut user) = with_recorded([json!({"pos_a": [0, 0, 0], "pos_b": [4, 2, 1]})]);
    user.clicks("Show /pos_a in 3D").clicks("Show /pos_b in 3D");
    for (view, slope) in [("Top", 0.5), ("Side", 0.5), ("Front", 0.25)] {
        let apart = between_dots(user.clicks(&format!("{view} view")), "3D view");
        assert!(
            apart.x > 50.0 && (-apart.y / apart.x - slope).abs() < 1e-3,
            "{view}: {apart}"
        );
    }
    let fitted = between_dots(&mut user, "3D view");
    let centre = user.place_of("3D view").center();
    user.does([Event::PointerMoved(centre), wheel(-100.0, Modifiers::NONE)]);
    assert!(between_dots(&mut user, "3D view").x < fitted.x);
    user.clicks("Fit");
    assert_eq!(between_dots(&mut user, "3D view"), fitted);

    let pan = vec2(30.0, 20.0);
    let frame = user.place_of("3D view");
    let before = dots(&user, frame, 4.0)[0];
    user.drags_with(PointerButton::Secondary, centre, centre + pan);
    assert!(dots(&user, frame, 4.0)[0].distance(before + pan) < 0.5);
    user.double_clicks("3D view");
    assert_eq!(dots(&user, frame, 4.0)[0], before);
    assert_eq!(between_dots(&mut user, "3D view"), fitted);

    // Half a turn puts the second point on the left.
    let half = vec2(225.0, 0.0);
    user.drags_with(PointerButton::Primary, centre - half, centre + half);
    assert!(between_dots(&mut user, "3D view").x < -50.0);
}

#[test]
fn a_double_click_on_a_topic_shows_its_pose_beside_its_other_numbers() {
    let pose = json!({"x": 1, "y": 2, "theta": 0.5});
    let (_folder, mut user) = with_recorded([json!({"pose": pose, "battery": 80})]);
    user.double_clicks("Topic t")
        .sees("t:/pose: at 1, 2, 0 · roll 0.00°, pitch 0.00°, yaw 28.65° · read as radians")
        .sees("t:/battery is 80")
        .sees_no("t:/pose/x");
}

#[test]
fn a_skeleton_has_the_joints_of_one_message() {
    let joint = |y: i32| json!({"crd": [0, y, 0], "unc": [1, 1, 1, 0, 0, 0], "ncm": 1});
    let whole = json!({"joints": {"HIPL": joint(900), "KNEL": joint(500), "ANKL": joint(0)}});
    let (_site, mut user, publisher) = watching([whole.to_string()]);
    user.double_clicks("Topic t")
        .sees("t:/joints: 3 of 18 joints");
    let partial = json!({"joints": {"NEC_": joint(1400), "HIPL": {"crd": [0, null, 0]}}});
    publish(&publisher, "t", &partial.to_string());
    user.sees("t:/joints: 1 of 18 joints").sees("Grid of 0.2 m");
    user.clicks("Show /joints/NEC_/crd in 3D")
        .sees("t:/joints/NEC_/crd: at 0, 1.4000, 0 m");
}

#[test]
fn an_xy_plot_keeps_senders_apart_and_has_equal_scales_a_zoom_and_times() {
    let message = |sender, x, y| json!({"agent_id": sender, "p": [x, y]});
    let (_folder, mut user) = with_recorded([message("a", 0, 0), message("b", 40, 10)]);
    user.right_clicks("Plot /p:").clicks("As an XY path");
    user.clicks("Options of the plot of t:/p/0 [a]")
        .clicks("Equal scales")
        .presses(Key::Escape);
    let apart = between_dots(&mut user, "X is t:/p/0");
    assert!((-apart.y / apart.x - 0.25).abs() < 1e-3, "{apart}");

    let frame = user.place_of("X is t:/p/0");
    let second = dots(&user, frame, 4.0)[1];
    user.does([Event::PointerMoved(second)])
        .sees("At the pointer: 40, 10 at ")
        .sees(":40.100");
    user.does([wheel(-100.0, Modifiers::NONE)]);
    let zoomed = between_dots(user.sees("zoomed"), "X is t:/p/0");
    assert!(zoomed.x < apart.x && (-zoomed.y / zoomed.x - 0.25).abs() < 1e-3);
    user.double_clicks("X is t:/p/0");
    assert_eq!(between_dots(&mut user, "X is t:/p/0"), apart);
}

#[test]
fn the_tool_of_the_demo_moves() {
    let mut user = User::start(&["--demo"], None);
    user.clicks("Dashboard Tool").sees(" mm · roll ");
    let frame = user.place_of("3D view");
    let reading = |user: &User| {
        let node = user.window.query_by_label_contains(" mm · roll ")?;
        node.accesskit_node().label().or(node.value())
    };
    let first = reading(&user);
    user.waits("another pose", |user| reading(user) != first);
    assert_eq!(dots(&user, frame, 4.0).len(), 1);
}

#[test]
fn a_section_for_rerun_becomes_a_dashboard_before_its_topics_come() {
    let site = Site::new(
        "[viewer]\nsub_topic = 'lab/cart'\nkeypaths = ['/lab/cart/n']\n\
         hmat_keypaths = ['/lab/cart/H']\n",
    );
    let mut user = User::hosting(&site);
    user.goes_to("Settings")
        .clicks("Section viewer")
        .sees("Make its dashboard");
    user.goes_to("Plots")
        .clicks("Make the dashboard of viewer")
        .sees("no pose: nothing has come on lab/cart");
    let flat = r#"{"n":7,"H":[0,-1,0,1,1,0,0,2,0,0,1,3,0,0,0,1]}"#;
    publish(&site.publisher(""), "lab/cart", flat);
    user.sees("lab/cart:/n is 7")
        .sees("at 1, 2, 3 · roll 0.00°, pitch 0.00°, yaw 90.00°");
    user.clicks("Change lab/cart:/H")
        .clicks("Roll, pitch and yaw")
        .sees("cart_H_yaw is 90");
}
