//! The processor time of a frame with a 5,000-line file and 10,000 topics, beside the same frame
//! with 50 lines and 10 topics. It covers layout and tessellation, but not the GPU's part.

#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports by printing"
)]

mod frames;
#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../window/user.rs"]
mod user;

use eframe::egui::Event;
use egui_kittest::kittest::Queryable as _;
use support::{Site, publish};
use user::User;

const FRAMES: usize = 60;

/// A name, what to click to get there, and whether the last of those gets a key in each frame.
const SCENES: [(&str, &[&str], bool); 8] = [
    ("Topics", &[], false),
    ("Forms", &["mads.ini page", "Section stage0002"], false),
    (
        "Forms, typing",
        &["mads.ini page", "Section stage0002", "pub_topic"],
        true,
    ),
    ("File text", &["mads.ini page", "File text"], false),
    (
        "File text, typing",
        &["mads.ini page", "File text", "Settings text"],
        true,
    ),
    (
        "Tester, typing",
        &[
            "Tester page",
            "What the subscription catches",
            "Subscription to test",
        ],
        true,
    ),
    ("Tester's matrix", &["Tester page", "Matrix"], false),
    ("Routing", &["mads.ini page"], false),
];

fn main() {
    println!(
        "{:20}{:>10}{:>10}{:>8}",
        "ms per frame", "small", "large", "ratio"
    );
    for (name, clicks, is_typing) in SCENES {
        let [small, large] = [(50, 10), (5000, 10_000)]
            .map(|(lines, topics)| frame_ms(lines, topics, clicks, is_typing));
        println!("{name:20}{small:10.2}{large:10.2}{:8.1}", large / small);
    }
}

/// The median over some frames.
fn frame_ms(lines: usize, topics: usize, clicks: &[&str], is_typing: bool) -> f64 {
    // Chains of five agents. The file ends in a comment, so typing there leaves it valid.
    let section = |n: usize| {
        let source = if n.is_multiple_of(5) {
            String::new()
        } else {
            format!("'line/{:04}'", n - 1)
        };
        let note = "# One stage of a line, which filters what the stage before it has measured or computed.";
        format!(
            "[stage{n:04}] {note}\nsub_topic = [{source}] {note}\npub_topic = 'line/{n:04}' {note}\nperiod = 100 {note}\n{note}\n"
        )
    };
    let site = Site::new((0..lines / 5).map(section).collect::<String>().trim_end());
    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    (0..topics)
        .rev()
        .for_each(|n| publish(&publisher, &format!("line/{n:04}"), "{\"v\":1}"));
    user.goes_to("Plots").sees("Topic line/0000");
    let (field, clicks) = clicks
        .split_last()
        .filter(|_| is_typing)
        .map_or((None, clicks), |(field, rest)| (Some(field), rest));
    for label in clicks {
        user.clicks(label);
    }
    if let Some(field) = field {
        user.sees(field)
            .window
            .query_all_by_label(field)
            .last()
            .unwrap()
            .focus();
        user.waits("the focus", |user| user.window.ctx.text_edit_focused());
    }

    let (context, draw) = frames::take_over(user);
    let keys = Vec::from_iter(is_typing.then(|| Event::Text("l".into())));
    let ms = frames::median_ms(&context, FRAMES, &keys, draw);
    assert_eq!(
        context.text_edit_focused(),
        is_typing,
        "the keys must reach a field"
    );
    ms
}
