//! Alarms and notes.

use eframe::egui::Key;

use crate::support::{Site, publish, receive};
use crate::user::{User, other_broker, watching};

#[test]
fn an_overload_is_caught_unplotted_and_unwatched_and_stays_until_it_is_acknowledged() {
    let (site, mut user, publisher) = watching([r#"{"force":10}"#]);
    user.clicks("Plot /force: 10")
        .clicks("Options of the plot of t:/force")
        .enters("Thresholds", "100")
        .presses(Key::Escape);
    let frame = user.place_of("Time plot");
    user.right_clicks_at(frame.center())
        .clicks("Above 100")
        .sees("now watches for: force > 100");
    let agent = site.subscriber("alarms");
    user.clicks("Edit")
        .enters("Seconds after", "0.2")
        .types("Topic for its changes", "alarms")
        .clicks("Watch for it");
    user.clicks("Options of the plot of force")
        .clicks("Remove this plot")
        .sees("Nothing is plotted");

    // The window draws nothing meanwhile.
    for force in [11, 12, 250, 13] {
        publish(&publisher, "t", &format!(r#"{{"force":{force}}}"#));
    }
    assert!(receive(&agent).contains(r#""alarm":"force_high","state":"raised""#));
    user.sees("Alarm force_high: force > 100")
        .sees("1 problem in the network");
    assert_eq!(
        user.window.state_mut().take_alerts(),
        ["Alarm force_high: force > 100"]
    );
    user.clicks("Undo in the plots")
        .sees("Alarm on the plot: force_high");
    user.closes()
        .sees("This window watches 1 alarm")
        .sees("The broker's alarms go on meanwhile")
        .clicks("Cancel");
    drop(user);

    let mut user = User::hosting(&site);
    user.clicks("Details")
        .clicks("Open its recording")
        .sees("These plots are of force-high-");
    user.clicks("Statistics")
        .sees("Min of force is 11")
        .sees("Max of force is 250");
    assert!(user.window.state_mut().take_alerts().is_empty());
    user.clicks("Acknowledge")
        .sees("No problems in the network")
        .goes_to("Alarms")
        .sees("force_high, for ");
}

#[test]
fn an_alarm_in_the_window_says_when_it_cannot_see_and_a_silence_raises_one() {
    let mut site = Site::new("");
    site.open_to_editors();
    // With no state folder, it runs no alarm.
    let _broker = other_broker(&site);
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    user.signs_in();
    let publisher = site.publisher("");
    publish(&publisher, "t", r#"{"level":1}"#);
    let topics = format!("Topics to watch on {}", site.uri());
    user.clicks("Topic t")
        .clicks("Plot /level: 1")
        .goes_to("Alarms")
        .clicks("Alarm…")
        .clicks("When a signal is silent");
    user.types("Condition", "level")
        .sees("needs for, the seconds")
        .enters("Seconds that it must last", "0.3")
        .clicks("Watch for it");
    user.sees("alarm is raised")
        .sees("alarm runs in this window")
        .goes_to("Sources")
        .enters(&topics, "other");
    user.sees("Blind: the topic \"t\" is not among the topics to watch");
    user.enters(&topics, "t").sees("was blind from");
    user.clicks("Dismiss what the alarms have missed")
        .sees_no("was blind");
    user.clicks("Pause").sees("Blind: the broker is paused");
}

#[test]
fn a_note_on_a_network_is_a_marker_event_that_a_recording_keeps() {
    let (site, mut user, _publisher) = watching([r#"{"v":1}"#]);
    let logger = site.subscriber("agent_event");
    let path = site.folder.path().join("a.bag");
    user.clicks("Plot /v: 1")
        .clicks("Record")
        .chooses(&path)
        .sees("Stop recording");
    user.clicks("Add a note, at cursor A or now")
        .enters("Text of the note", "new tool")
        .sees("Note on the plot: new tool");
    let event = receive(&logger);
    assert!(
        event.contains(r#""event":"marker""#) && event.contains("new tool"),
        "{event}"
    );
    user.sees("No problems in the network")
        .goes_to("Agents")
        .sees_no("Agent studio");
    user.clicks("Stop recording").sees("Recorded");
    assert_eq!(
        mads_core::recording::Survey::of(&path, &Default::default())
            .unwrap()
            .notes()[0]
            .text,
        "new tool"
    );
}
