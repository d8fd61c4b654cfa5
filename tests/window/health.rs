//! An agent that does not work is not shown as well, and one agent can be restarted.

use crate::support::{Site, is_silent, publish, receive};
use crate::user::{User, with_each_broker};

const LAB: &str = "[scale]\npub_topic = 'force'\n[display]\nperiod = 500\nsub_topic = ['force']\n";

#[test]
fn a_reported_error_shows_on_its_row_in_the_graph_and_in_the_events_until_it_is_dismissed() {
    with_each_broker(LAB, |site, user| {
        let scale = site.agent("scale", &[]);
        let error = r#"{"name":"scale","event":"message","info":{"error":"no /dev/ttyUSB0"}}"#;
        publish(&scale.publisher, "agent_event", error);
        user.goes_to("Agents")
            .sees("1 running (1 with a problem)")
            .clicks("Agent scale: running, error")
            .sees("has reported an error. no /dev/ttyUSB0");
        user.goes_to("Routing").sees("scale agent, running, error");
        user.goes_to("Problems")
            .sees("Since ")
            .clicks("Dismiss the error")
            .sees("No problems in the network");
        user.goes_to("Agents").sees("Earlier error");
    });
}

#[test]
fn a_save_offers_to_restart_only_whom_it_concerns_and_says_who_came_back() {
    with_each_broker(LAB, |site, user| {
        let scale = site.agent("scale", &[]);
        let display = site.agent("display", &["force"]);
        user.goes_to("Agents").sees("2 running");
        user.goes_to("Settings")
            .clicks("Section display")
            .types("period", "250")
            .saves()
            .sees("still use the old settings: display.")
            .clicks("Restart it")
            .sees("Waiting for display to restart");
        assert_eq!(receive(&display.subscriber), r#"{"cmd":"restart"}"#);
        assert!(is_silent(&scale.subscriber));
        user.goes_to("Problems").sees("period 500 → 250");
        drop(display);
        let _back = site.agent("display", &["force"]);
        user.sees("Back with the new values: display.")
            .sees("No problems in the network");
    });
}

#[test]
fn stopping_one_agent_asks_first_and_is_no_loss() {
    let site = Site::new(LAB);
    let mut user = User::hosting(&site);
    let scale = site.agent("scale", &[]);
    user.goes_to("Agents")
        .clicks("Agent scale: running")
        .clicks("Stop agent")
        .sees("Stop this agent?");
    assert!(is_silent(&scale.subscriber));
    user.clicks("Stop it now").sees("Waiting for scale to stop");
    assert_eq!(receive(&scale.subscriber), r#"{"cmd":"shutdown"}"#);
    drop(scale);
    user.sees("Stopped: scale.").sees("Agent scale: stopped");
}

#[test]
fn json_with_no_topic_is_one_row_and_one_problem() {
    let site = Site::new("");
    let mut user = User::hosting(&site);
    let script = site.publisher("");
    for n in 0..50 {
        script.send(&format!(r#"{{"n": {n}}}"#), 0).unwrap();
    }
    user.goes_to("Plots")
        .sees("(no topic)")
        .sees("1 problem in the network");
    assert!(!user.can_see(r#"{"n""#));
    user.goes_to("Problems").sees("sends JSON with no topic");
}
