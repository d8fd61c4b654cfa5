//! Several dashboards, the full screen, and readouts.

use eframe::egui::{Key, Modifiers};

use crate::support::publish;
use crate::user::{User, watching};

#[test]
fn one_dashboard_has_no_tabs_and_several_come_back_with_their_names() {
    let (site, mut user, _publisher) = watching([r#"{"a":1,"b":2}"#]);
    user.clicks("Plot /a: 1").sees("t:/a is 1");
    assert!(!user.can_see("Dashboard Main"));
    user.clicks("Layout")
        .clicks("New tab")
        .sees("Nothing is plotted yet")
        .clicks("Plot /b: 2")
        .clicks("Rename or close this dashboard")
        .enters("Name of the dashboard", "Oven")
        .presses(Key::Escape)
        .clicks("Dashboard Main")
        .sees("t:/a is 1")
        .sees_no("t:/b is")
        .presses_with(Modifiers::COMMAND, Key::PageDown)
        .sees("t:/b is 2");
    drop(user);

    let mut user = User::hosting(&site);
    user.sees("t:/b is no value")
        .clicks("Options of the plot of t:/b")
        .clicks("Move to Main")
        .sees("Nothing is plotted yet")
        .clicks("Dashboard Main")
        .sees("t:/a is")
        .sees("t:/b is")
        .clicks("Rename or close this dashboard")
        .clicks("Close")
        .clicks("Close it")
        .sees_no("Dashboard Oven")
        .sees("Nothing is plotted yet");
}

#[test]
fn a_saved_layout_has_every_tab() {
    let (site, mut user, _publisher) = watching([r#"{"a":1,"b":2}"#]);
    let path = site.folder.path().join("saved.json");
    user.clicks("Plot /a: 1")
        .clicks("Layout")
        .clicks("New tab")
        .clicks("Plot /b: 2")
        .clicks("Layout")
        .clicks("Save the layout")
        .chooses(&path)
        .sees("Wrote ");

    let (_site, mut other, _publisher) = watching([r#"{"a":3,"b":4}"#]);
    other
        .drops(&path)
        .sees("t:/b is 4")
        .clicks("Dashboard Main")
        .sees("t:/a is 3");
}

#[test]
fn the_full_screen_takes_no_edit() {
    let (site, mut user, _publisher) = watching([r#"{"a":1}"#]);
    let path = site.folder.path().join("empty.json");
    std::fs::write(&path, r#"{"version":2,"plots":[]}"#).unwrap();
    user.clicks("Plot /a: 1")
        .presses(Key::F11)
        .sees("Leave the full screen")
        .sees(" in the network");
    for hidden in ["Plots page", "Topic t", "Layout", "Options of the plot"] {
        assert!(!user.can_see(hidden), "{hidden}");
    }
    let plot = user.place_of("Time plot of t:/a").center();
    user.right_clicks_at(plot)
        .presses_with(Modifiers::COMMAND, Key::Z)
        .clicks("Hide t:/a")
        .drops(&path)
        .sees("Leave the full screen to open a layout");
    assert!(user.can_see("t:/a is 1") && !user.can_see("Remove this plot"));
    user.clicks("Freeze")
        .sees("Follow")
        .presses(Key::Escape)
        .sees("Plots page")
        .sees("t:/a is 1");
}

#[test]
fn a_hidden_tab_keeps_its_data() {
    let (_site, mut user, publisher) = watching([r#"{"a":1}"#]);
    user.clicks("Plot /a: 1")
        .clicks("Statistics")
        .clicks("Time span")
        .clicks("10 min")
        .clicks("Layout")
        .clicks("New tab");
    publish(&publisher, "t", r#"{"a":9}"#);
    publish(&publisher, "t", r#"{"a":2}"#);
    user.sees("No. 3 ")
        .clicks("Dashboard Main")
        .sees("Max of t:/a is 9")
        .sees("Min of t:/a is 1");
}

#[test]
fn a_readout_has_fixed_decimals_and_names_the_limit_or_the_state_that_colours_it() {
    let (site, mut user, publisher) = watching([r#"{"r":{"v":5}}"#]);
    user.right_clicks("Plot /r/v")
        .clicks("As a readout")
        .clicks("Options of the plot of t:/r/v")
        .enters("Decimals", "2")
        .enters("Warning below", "2,5")
        .enters("Error above", "100")
        .enters("Error states", "jammed, lost")
        .presses(Key::Escape)
        .sees("Readout of t:/r/v: 5.00")
        .waits("a fresh value", |user| {
            publish(&publisher, "t", r#"{"r":{"v":5}}"#);
            user.can_see("within limits")
        })
        .sees_no("within limits")
        .sees(" s ago");
    publish(&publisher, "t", r#"{"r":{"v":1.239}}"#);
    user.sees("Readout of t:/r/v: 1.24").sees("below 2.5");
    drop(user);

    let mut user = User::hosting(&site);
    let publisher = site.publisher("");
    publish(&publisher, "t", r#"{"r":{"v":101}}"#);
    user.sees("Readout of t:/r/v: 101.00").sees("above 100");
    publish(&publisher, "t", r#"{"r":{"v":"jammed"}}"#);
    user.sees("Readout of t:/r/v: jammed").sees(" error");
}

#[test]
fn a_state_that_is_sent_only_when_it_changes_stays_good() {
    let (_site, mut user, _publisher) = watching([r#"{"door":"shut"}"#]);
    user.right_clicks("Plot /door")
        .clicks("As a readout")
        .clicks("Options of the plot of t:/door")
        .enters("Good states", "Shut")
        .sees(" good, ")
        .sees(" s ago");
}
