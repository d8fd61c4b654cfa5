//! The rail, two pages side by side, the drawer, the tree and the manual.

use eframe::egui::{Key, Modifiers, PointerButton, vec2};

use crate::support::{Site, publish};
use crate::user::{User, watching};

const PLOTS: &str = "Nothing is plotted yet";
const TESTER: &str = "Topic to test";
const AGENTS: &str = "Filter the agents";

#[test]
fn a_page_stays_beside_the_others_also_after_a_restart() {
    let site = Site::new("[oven]\n");
    let mut user = User::hosting(&site);
    user.clicks("Plots page").sees(PLOTS);
    user.clicks("Split").clicks("Tester at the right");
    assert!(user.place_of(PLOTS).right() < user.place_of(TESTER).left());
    user.clicks("Agents page")
        .sees(AGENTS)
        .sees(TESTER)
        .sees_no(PLOTS);
    let divider = user.place_of("Divider between the pages").center();
    user.drags_with(PointerButton::Primary, divider, divider + vec2(150.0, 0.0));
    drop(user);

    let mut user = User::hosting(&site);
    let moved = user
        .sees(TESTER)
        .place_of("Divider between the pages")
        .center();
    assert!(
        (moved.x - divider.x - 150.0).abs() < 1.0,
        "{moved} {divider}"
    );
    user.clicks("Split").clicks("One page").sees_no(TESTER);
    user.right_clicks("Agents page")
        .clicks("Open it at the right")
        .sees(AGENTS);
}

#[test]
fn the_panes_that_an_earlier_release_stored_become_a_pair() {
    let site = Site::new("");
    let stored = r#"{"version": 1, "layout": {"row": [
        [1, {"tabs": ["topics", "plots"], "active": 1}], [1, {"tabs": ["tester"], "active": 0}]]}}"#;
    std::fs::write(site.folder.path().join("studio.json"), stored).unwrap();
    User::hosting(&site)
        .clicks("Plots page")
        .sees(PLOTS)
        .sees(TESTER);
}

#[test]
fn each_digit_leads_to_its_place() {
    let site = Site::new("[oven]\n");
    let mut user = User::hosting(&site);
    for (digit, sight) in [
        (Key::Num1, PLOTS),
        (Key::Num2, "Filter the log"),
        (Key::Num3, "Section oven"),
        (Key::Num4, TESTER),
        (Key::Num5, "oven agent"),
        (Key::Num8, AGENTS),
        (Key::Num6, "Turn on encryption"),
        (Key::Num7, "Test the connection"),
    ] {
        assert!(!user.can_see(sight) || digit == Key::Num1, "{sight}");
        user.presses_with(Modifiers::COMMAND, digit).sees(sight);
    }
}

#[test]
fn the_count_opens_and_closes_one_drawer_under_any_page() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.clicks("Tester page")
        .clicks("No problems in the network");
    user.sees("Test the connection")
        .sees("Acknowledge all")
        .sees(TESTER);
    user.clicks("Plots page")
        .sees(PLOTS)
        .sees("Acknowledge all");
    user.clicks("No problems in the network")
        .sees_no("Acknowledge all");
}

#[test]
fn one_filter_finds_topics_and_signals_in_one_tree() {
    let (_site, mut user, publisher) = watching([r#"{"force":2}"#]);
    publish(&publisher, "oven", "{}");
    user.clicks("Plot /force: 2").clicks("Change t:/force");
    user.enters("Name of the line", "oven_load")
        .presses(Key::Escape);
    let rows = [
        "Source This broker",
        "Topic oven",
        "Topic t",
        "Plot the signal oven_load",
    ];
    assert!(rows.map(|row| user.place_of(row).top()).is_sorted());
    user.clicks("Fold This broker").sees_no("Topic oven");
    user.clicks("Fold the signals").sees_no("Plot the signal");
    user.types("Filter topics", "oven").sees("Topic oven");
    user.sees("Plot the signal oven_load").sees_no("Topic t");
}

#[test]
fn a_narrow_page_shows_the_column_that_the_last_click_needs() {
    let (_site, mut user, _publisher) = watching([r#"{"v":1}"#]);
    user.window.set_size([1024.0, 700.0].into());
    user.clicks("Split").clicks("Tester at the right");
    user.clicks("Topics tab")
        .sees_no("Plot /v")
        .clicks("Topic t");
    user.clicks("Plot /v: 1")
        .sees("t:/v is 1")
        .sees_no("Source This broker");
}

#[test]
fn the_manual_opens_at_the_topic_of_the_page_and_its_links_lead_on() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    user.clicks("Tester page")
        .presses(Key::F1)
        .window
        .run_steps(5);
    let top = user.place_of("Manual").top();
    let heading = user.place_of("The tester").top();
    assert!((top - 5.0..top + 400.0).contains(&heading), "{heading}");
    user.clicks("Chapter The window").sees("First steps");
    user.clicks("a number in its message")
        .sees("From a payload to a plot");
    user.clicks("Close the help").sees_no("Chapter");
}
