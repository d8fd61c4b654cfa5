use eframe::egui::epaint::ClippedShape;
use eframe::egui::{Event, Key, Modifiers, PointerButton, Shape, vec2};

use crate::support::{Site, publish};
use crate::user::{User, watching, wheel};

/// How many points are marked on the plotted lines.
fn points_drawn(user: &User) -> usize {
    let is_in_plot =
        |shape: &&ClippedShape| shape.clip_rect.left() > 340.0 && shape.clip_rect.height() > 300.0;
    let points = |shape: &ClippedShape| match &shape.shape {
        Shape::Circle(mark) if mark.radius == 2.2 => 1,
        _ => 0,
    };
    user.window
        .output()
        .shapes
        .iter()
        .filter(is_in_plot)
        .map(points)
        .sum()
}

#[test]
fn a_click_on_a_number_plots_its_history_and_what_follows() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    let send = |celsius: f64| {
        publish(
            &publisher,
            "oven",
            &format!(r#"{{"air":{{"a/b":{celsius}}},"state":"on"}}"#),
        )
    };
    send(20.5);
    send(21.5);
    user.goes_to("Plots")
        .clicks("Topic oven")
        .clicks("Plot /air/a~1b: 21.5")
        .sees("oven:/air/a~1b is 21.500");
    user.waits("the line", |user| points_drawn(user) >= 2);
    let before = points_drawn(&user);
    send(22.25);
    user.sees("oven:/air/a~1b is 22.250")
        .waits("a longer line", |user| points_drawn(user) > before);
    user.clicks("Change oven:/air/a~1b")
        .clicks("Remove")
        .sees("Nothing is plotted yet");
}

/// A window with `t:/v` plotted against `/t`: a ramp of 0 to 10 over as many seconds.
pub fn ramp() -> (Site, User, zmq::Socket) {
    let (site, mut user, publisher) =
        watching((0..=10).map(|n| format!(r#"{{"t":{n},"v":{n},"w":{}}}"#, -n)));
    user.clicks("Plot /v: 10")
        .clicks("Change t:/v")
        .clicks("/t")
        .clicks("Align with arrival");
    user.presses(Key::Escape)
        .sees("Time plot of t:/v over 10 s, from -0.80000 to 10.800");
    (site, user, publisher)
}

#[test]
fn values_are_dragged_to_plots_and_between_them() {
    let (_site, mut user, _publisher) = watching([r#"{"a":1,"b":2}"#]);
    user.drags("Plot /a", "Nothing is plotted yet")
        .drags("Plot /b", "Time plot of t:/a");
    user.sees("t:/b is 2").sees_no("Time plot of t:/b");
    user.drags("Change t:/b", "Statistics")
        .sees("Time plot of t:/b");
    user.clicks("Layout")
        .clicks("2 columns")
        .presses(Key::Escape);
    assert_eq!(
        user.place_of("Time plot of t:/a").top(),
        user.place_of("Time plot of t:/b").top()
    );
    user.double_clicks("Plot /a")
        .sees_no("Time plot of t:/a")
        .sees("Time plot of t:/b");
}

#[test]
fn a_frozen_plot_stays_while_data_keeps_coming() {
    let (_site, mut user, publisher) = ramp();
    user.clicks("Freeze");
    publish(&publisher, "t", r#"{"t":11,"v":50}"#);
    user.sees("Plot /v: 50")
        .sees("t:/v is 10")
        .sees("to 10.800");
    user.presses(Key::Space).sees("t:/v is 50");
}

#[test]
fn the_wheel_and_a_box_zoom_while_following_and_a_double_click_resets() {
    let (_site, mut user, _publisher) = ramp();
    let frame = user.place_of("Time plot");
    user.does([
        Event::PointerMoved(frame.center()),
        wheel(250.0 * 2_f32.ln(), Modifiers::NONE),
    ]);
    user.sees("over 5 s").sees("Freeze");
    user.drags_with(
        PointerButton::Secondary,
        frame.center(),
        frame.right_top() + vec2(5.0, -5.0),
    );
    user.sees("over 2.5 s, from 7.5000 to 10.400")
        .sees("Freeze");
    user.drags_with(PointerButton::Primary, frame.center(), frame.right_center())
        .sees("Follow");
    user.double_clicks("Time plot")
        .sees("Freeze")
        .sees("from 7.3000 to 10.200");
}

#[test]
fn a_constant_and_a_single_point_are_in_view_and_zoom_stops_at_its_limits() {
    let (_site, mut user, _publisher) = watching([r#"{"v":42}"#]);
    user.clicks("Plot /v: 42")
        .sees("from 39.900 to 44.100")
        .clicks("Freeze");
    let frame = user.place_of("Time plot");
    for (points, limit) in [(-2000.0, "over 3704 d"), (2000.0, "over 1 ms")] {
        for modifiers in [Modifiers::COMMAND, Modifiers::NONE] {
            user.does([Event::PointerMoved(frame.center())])
                .does(vec![wheel(points, modifiers); 30]);
        }
        user.sees(limit)
            .drags_with(PointerButton::Primary, frame.center(), frame.max);
    }
}

#[test]
fn statistics_are_of_what_is_between_the_cursors_and_follow_the_scale() {
    let (_site, mut user, _publisher) = ramp();
    user.clicks("Statistics")
        .sees("Max of t:/v is 10.0000")
        .sees("Mean of t:/v is 5.0000")
        .sees("RMS of t:/v is 5.9161");
    user.sees("Std of t:/v is 3.1623")
        .clicks("Cursors")
        .sees("A of t:/v is 3.0000")
        .sees("B − A of t:/v is 4.0000");
    let frame = user.place_of("Time plot");
    user.drags_with(
        PointerButton::Primary,
        frame.lerp_inside([1.0 / 3.0, 0.5]),
        frame.lerp_inside([0.12, 0.5]),
    );
    user.sees("A 1.00 s")
        .sees("Δt 5.6667 s  1/Δt 0.17647 Hz")
        .sees("Mean of t:/v is 3.5000");
    user.clicks("Change t:/v")
        .enters("Scale", "3")
        .enters("Offset", "1");
    user.sees("Max of t:/v is 19.000")
        .sees("P-P of t:/v is 15.000");
}

#[test]
fn a_second_axis_a_log_scale_and_thresholds_change_the_range() {
    let (_site, mut user, _publisher) = ramp();
    user.drags("Plot /w", "Time plot")
        .clicks("Change t:/w")
        .clicks("/t")
        .clicks("Align with arrival");
    user.sees("from -11.600")
        .clicks("On the right axis")
        .sees("from -0.80000")
        .presses(Key::Escape);
    user.clicks("Options of the plot of t:/v")
        .enters("Thresholds", "100")
        .sees("to 108");
    user.clicks("Logarithmic")
        .sees("to 144.54")
        .types("Range", "5, x")
        .sees("is not a number");
    user.enters("Range", "1, 1000").sees("from 1 to 1000");
}

#[test]
fn each_view_shows_what_the_points_say() {
    let wave = Vec::from_iter(
        (0..1024).map(|n| (std::f64::consts::TAU * f64::from(n) / 8.0).sin().round()),
    );
    let (_site, mut user, _publisher) =
        watching([format!(r#"{{"fs":400,"w":{wave:?},"p":[3,4]}}"#)]);
    user.clicks("Plot /w: 1,024 items")
        .clicks("Options of the plot of t:/w/*");
    user.clicks("Spectrum")
        .sees("Peak at 50.0 Hz")
        .clicks("Histogram")
        .sees("1,024 points in");
    user.clicks("Readout")
        .sees("Readout of t:/w/*: -1")
        .clicks("Curve")
        .sees("1,024 values against their index");
    user.clicks("Remove this plot")
        .right_clicks("Plot /p:")
        .clicks("As an XY path")
        .sees("X is t:/p/0");
}

#[test]
fn a_layout_comes_back_by_itself_and_from_its_file_before_its_topics_do() {
    let json = r#"{"a.b":1,"a/b":2,"a":{"b":3},"a~1b":4,"a b":5,"":6}"#;
    let sees_all = |user: &mut User| {
        for (pointer, value) in ["/a.b", "/a~1b", "/a/b", "/a~01b", "/a b", "/"]
            .iter()
            .zip(1..)
        {
            user.sees(&format!("t:{pointer} is {value}"));
        }
    };
    let (site, mut user, _publisher) = watching([json]);
    let file = site.folder.path().join("my plots.json");
    user.double_clicks("Topic t")
        .clicks("Layout")
        .clicks("2 columns")
        .clicks("Save the layout");
    sees_all(user.chooses(&file).sees("Wrote"));
    drop(user);

    let mut user = User::hosting(&site);
    user.sees("t:/a.b is no value: nothing has come on t");
    publish(&site.publisher(""), "t", json);
    sees_all(&mut user);
    user.clicks("Layout")
        .clicks("Clear plots")
        .sees("Nothing is plotted yet");
    sees_all(user.clicks("Layout").clicks("Open a layout").chooses(&file));
}

#[test]
fn a_plot_is_saved_as_a_table_and_as_a_picture() {
    let (site, mut user, _publisher) = ramp();
    let [table, picture] = ["a.csv", "a.png"].map(|name| site.folder.path().join(name));
    user.clicks("Time span")
        .clicks("2 s")
        .clicks("Options of the plot of t:/v");
    user.clicks("In view as CSV")
        .chooses(&table)
        .sees("Wrote 3 rows");
    assert_eq!(
        std::fs::read_to_string(&table).unwrap(),
        "series,time,value\nt:/v,8,8\nt:/v,9,9\nt:/v,10,10\n"
    );
    user.clicks("Layout")
        .clicks("All held as CSV")
        .chooses(&table)
        .sees("already exists");
    user.clicks("Options of the plot of t:/v")
        .clicks("Save a picture of this plot")
        .enters("Width", "900")
        .clicks("Save the picture")
        .chooses(&picture)
        .sees("a.png.");
    let picture = image::open(picture).unwrap().into_rgb8();
    let is_line = |x: u32, y: u32| picture[(x, y)][2] > picture[(x, y)][0].saturating_add(80);
    // The ramp runs from the bottom left to the top right.
    let heights = [200, 800].map(|x| (100..900).find(|&y| is_line(x, y)).unwrap());
    assert!(
        picture.dimensions() == (900, 900) && heights[0] > heights[1] + 300,
        "{heights:?}"
    );
}

#[test]
fn an_export_of_a_part_of_a_large_history_says_so() {
    let (site, mut user, publisher) = watching([r#"{"v":[0]}"#]);
    user.goes_to("Sources").enters("History budget", "16");
    user.clicks("Message tab")
        .right_clicks("Plot /v: 1 item")
        .clicks("As samples in a row")
        .sees("t:/v/* is 0");
    let batch = |value: &str| format!(r#"{{"v":[{}]}}"#, vec![value; 100_000].join(","));
    for value in ["1"; 12].into_iter().chain(["2"]) {
        publisher.send_multipart(["t", &batch(value)], 0).unwrap();
    }
    user.sees("t:/v/* is 2")
        .clicks("Layout")
        .clicks("All held as Parquet");
    user.chooses(&site.folder.path().join("a"))
        .sees("Some samples of t:/v/* are missing");
}
