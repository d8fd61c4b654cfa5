use eframe::egui::{Shape, epaint::ClippedShape};

use crate::support::{Site, publish};
use crate::user::User;

/// How many points the plotted lines have on screen.
fn points_drawn(user: &User) -> usize {
    let is_in_plot =
        |shape: &&ClippedShape| shape.clip_rect.left() > 480.0 && shape.clip_rect.height() > 300.0;
    let points = |shape: &ClippedShape| match &shape.shape {
        Shape::Path(path) if path.stroke.width == 1.3 => path.points.len(),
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
    user.clicks("Topic oven")
        .clicks("Plot /air/a~1b: 21.5")
        .sees("oven:/air/a~1b is 21.500");
    user.waits("the line", |user| points_drawn(user) >= 2);
    let before = points_drawn(&user);
    send(22.25);
    user.sees("oven:/air/a~1b is 22.250")
        .waits("a longer line", |user| points_drawn(user) > before);
    user.clicks("Remove oven:/air/a~1b")
        .sees("Nothing is plotted yet");
}

#[test]
fn a_long_array_is_folded_and_plots_as_a_batch() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    publish(
        &publisher,
        "wave",
        &format!(r#"{{"w":{:?},"end":7}}"#, Vec::from_iter(0..100_000)),
    );
    user.clicks("Topic wave")
        .sees("Plot /end")
        .sees("Unfold /w")
        .clicks("Plot /w/*: 100,000 items")
        .sees("wave:/w/* is 99999");
    user.clicks("Text").sees("This is the first 256 KiB");
}

#[test]
fn an_undecodable_message_is_shown_as_bytes_and_the_stream_goes_on() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    publisher
        .send_multipart([&b"a\xff"[..], b"\x05\xff\xfe"], 0)
        .unwrap();
    user.clicks("Topic a\\xff")
        .sees("Shown as bytes: not Snappy data")
        .sees("05 ff fe");
    publisher
        .send_multipart([&b"a\xff"[..], br#"{"v":NaN,"u":18446744073709551615}"#], 0)
        .unwrap();
    user.sees("Plot /v").sees("18446744073709551615");
}
