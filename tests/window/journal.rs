//! The journal on the Broker page.

use crate::support::{Site, publish, receive};
use crate::user::{User, other_broker};

fn turns_it_on_and_off(site: &Site, user: &mut User) {
    let (publisher, subscriber) = site.link("oven");
    user.goes_to("Broker").sees("With a journal");
    user.clicks("Keep a journal").sees("It has no messages yet");
    assert!(site.read().contains("journal_mib = 1024"));
    publish(&publisher, "oven", r#"{"c":60}"#);
    assert_eq!(receive(&subscriber), r#"{"c":60}"#);
    user.sees("Reaches back to").sees("of 1,024 MiB");
    user.clicks("Keep a journal").sees("With a journal");
    assert!(site.read().contains("journal_mib = 0"));
    user.clicks("Keep a journal").sees("Reaches back to");
    user.clicks("1 gap").sees("was not running");
}

#[test]
fn one_switch_turns_on_the_journal_of_the_window_s_broker() {
    let site = Site::new("");
    turns_it_on_and_off(&site, &mut User::hosting(&site));
}

#[test]
fn one_switch_turns_on_the_journal_of_a_broker_elsewhere() {
    let mut site = Site::new("");
    site.open_to_editors();
    let _broker = site.start_program(&[]);
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    turns_it_on_and_off(&site, user.signs_in());
}

#[test]
fn a_journal_that_cannot_be_kept_says_why() {
    let mut site = Site::new("journal_mib = 64\n");
    site.open_to_editors();
    let _broker = other_broker(&site);
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    user.signs_in()
        .goes_to("Broker")
        .sees("It has stopped. The broker has no state folder.");
}
