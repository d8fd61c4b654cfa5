//! Plots, searches and exports that go on into the broker's journal.

use std::path::Path;

use eframe::egui::PointerButton;
use mads_core::broker::StateFolder;
use mads_core::journal;
use mads_core::settings::DraftStore;
use mads_core::wire::{self, Message};

use crate::support::{Site, publish, read_bag};
use crate::user::User;

const SETTINGS: &str = "journal_mib = 64\n";
/// The oven sent one message a second, until an hour ago.
const COUNT: u32 = 7200;

fn payload(n: u32) -> String {
    format!(r#"{{"c":{},"n":{n}}}"#, if n == 1000 { 95 } else { 20 })
}

fn write_night(state: &Path) {
    let start = mads_core::now() - 3600.0 - f64::from(COUNT);
    let message = |n: u32| Message::new(start + f64::from(n), &["oven", &payload(n)]);
    journal::import(&state.join("journal"), (0..COUNT).map(message)).unwrap();
}

/// Runs a flow with the window's own broker, and with `mads-broker` over tcp.
fn after_a_night(flow: impl Fn(&Site, &mut User)) {
    let site = Site::new(SETTINGS);
    let store = DraftStore::new(site.folder.path(), &site.path());
    write_night(StateFolder::of_file(&store, "broker").path());
    flow(&site, User::hosting(&site).goes_to("Plots"));

    let mut site = Site::new(SETTINGS);
    site.open_to_editors();
    let state = site.folder.path().join("state");
    write_night(&state);
    let _broker = site.start_program(&["--state", state.to_str().unwrap()]);
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    flow(&site, user.signs_in().goes_to("Plots"));
}

#[test]
fn a_topic_that_died_last_night_is_plotted_measured_and_searched() {
    after_a_night(|_, user| {
        user.clicks("Topic oven").sees("Journal · ");
        user.sees("Plot /n: 7199").clicks("Plot /c: 20");
        user.clicks("Statistics").clicks("Time span").clicks("24 h");
        user.sees("Max of oven:/c is ≈95")
            .sees("Gap: the broker or its journal was not running");
        user.clicks("Change oven:/c").clicks("Maximum");
        user.sees("Plot /c: 95").sees("Plot /n: 1000");
        user.clicks("The message before").sees("Plot /n: 999");
    });
}

#[test]
fn the_cycles_and_the_notes_of_the_night_are_shown() {
    let site = Site::new(SETTINGS);
    let store = DraftStore::new(site.folder.path(), &site.path());
    let start = mads_core::now() - 20_000.0;
    let message = |n: u32| {
        let time = start + f64::from(n);
        let high = if n / 100 == 77 { 12 } else { 10 };
        let force = if n % 100 < 50 { 0 } else { high };
        Message::new(time, &["press", &format!(r#"{{"f":{force}}}"#)])
    };
    let note = r#"{"name":"desk","event":"marker","info":{"note":"New oil"}}"#;
    let note = Message::new(start - 1.0, &["agent_event", note]);
    let journal = StateFolder::of_file(&store, "broker")
        .path()
        .join("journal");
    journal::import(&journal, [note].into_iter().chain((0..15_100).map(message))).unwrap();
    let mut user = User::hosting(&site);
    user.goes_to("Plots")
        .clicks("Topic press")
        .clicks("Plot /f: 10");
    user.clicks("Time span").clicks("24 h").sees("New oil");
    crate::cycles::add(&mut user, "press:/f", "Cycles");
    user.sees("150 cycles. No. 78 stands out");
}

#[test]
fn dragging_back_goes_on_into_the_journal_and_the_message_follows() {
    after_a_night(|_, user| {
        user.clicks("Topic oven").clicks("Plot /c: 20");
        user.clicks("Statistics").clicks("Time span").clicks("1 h");
        for _ in 0..4 {
            let frame = user.place_of("Time plot");
            let [from, to] = [0.2, 0.7].map(|share| frame.lerp_inside([share, 0.5]));
            user.drags_with(PointerButton::Primary, from, to);
        }
        user.sees("Max of oven:/c is 95").sees("Plot /n: 3");
        user.clicks("Follow").sees("Plot /n: 7199");
    });
}

#[test]
fn exports_and_the_filter_have_the_journal_and_the_live_messages_once() {
    after_a_night(|site, user| {
        let live = COUNT..COUNT + 50;
        let publisher = site.publisher("");
        // The window may connect in the middle of these, or after them.
        for n in live.clone() {
            publish(&publisher, "oven", &payload(n));
        }
        user.clicks("Topic oven").clicks("Plot /n: 7249");
        let [table, bag] = ["a.csv", "a.bag"].map(|name| site.folder.path().join(name));
        user.clicks("Layout").clicks("Whole journal as CSV");
        user.chooses(&table).sees(" rows to ");
        let text = std::fs::read_to_string(&table).unwrap();
        let values = text
            .lines()
            .filter_map(|it| it.rsplit(',').next()?.parse::<u32>().ok());
        assert!(values.eq(0..live.end));

        user.clicks("Layout").clicks("Whole journal as Bag");
        user.chooses(&bag)
            .sees("Wrote 7,250 messages")
            .sees("has a gap");
        let number = |message: Message| wire::decode(&message).payload.ok()?.get("n")?.as_point();
        let numbers = read_bag(&bag).into_iter().filter_map(number);
        assert!(numbers.eq((0..live.end).map(f64::from)));

        user.enters("Filter the messages", "`/c` > 90 or `/n` == 7240")
            .sees("2 hits in 7,250");
        user.clicks_first("Hit 1: ").sees("Plot /n: 1000");
    });
}

#[test]
fn a_cleared_plot_stays_empty_until_the_user_looks_back() {
    after_a_night(|site, user| {
        user.clicks("Topic oven").clicks("Plot /c: 20");
        user.clicks("Statistics").clicks("Time span").clicks("24 h");
        user.sees("Max of oven:/c is ≈95");
        user.goes_to("Sources")
            .clicks_first("Clear the history of")
            .clicks("Clear now");
        let publisher = site.publisher("");
        user.waits("only the new values", |user| {
            publish(&publisher, "oven", r#"{"c":30}"#);
            user.can_see("Max of oven:/c is 30")
        });
        user.clicks("Freeze").sees("Max of oven:/c is ≈95");
    });
}
