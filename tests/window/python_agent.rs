use eframe::egui::{Key, Modifiers};
use mads_core::settings::DraftStore;

use crate::support::Site;
use crate::user::User;

fn asks_for_agent(user: &mut User, name: &str) {
    user.presses_with(Modifiers::COMMAND, Key::K)
        .types("Command", &format!("python {name}"))
        .clicks(&format!("Get a Python agent for {name}"))
        .sees(&format!("A Python agent for {name}"));
}

#[cfg(unix)]
#[test]
fn the_saved_agent_runs_and_stops() {
    let site = Site::new("[scale]\n");
    let script = site.folder.path().join("scale_agent.py");
    let mut user = User::hosting(&site);
    asks_for_agent(&mut user, "scale");
    user.sees("pip install pyzmq cramjam")
        .sees(&format!("BROKER = \"{}\"", site.uri()))
        .clicks("Copy")
        .sees("Copied");
    assert!(!user.can_see("not saved yet"));
    user.clicks("Save…").chooses(&script).sees("Wrote ");
    let mut agent = crate::support::programs::Running::python(&script);
    assert!(crate::support::receive(&site.subscriber("scale")).contains("\"value\""));
    user.goes_to("Agents").sees("running");
    assert_eq!(agent.interrupt(), Some(0));
    user.sees("stopped");
}

#[test]
fn unsaved_edits_of_the_section_are_pointed_out() {
    let site = Site::new("[sensor]\n[sensor_2]\n[plot]\nsub_topic = ['sensor']\n");
    let mut user = User::hosting(&site);
    user.goes_to("Tester").clicks("Subscribe plot to sensor/#");
    asks_for_agent(&mut user, "plot");
    user.sees("This section has unsaved edits")
        .sees("def handle(");
}

#[test]
fn a_section_that_is_only_in_the_draft_is_pointed_out() {
    let site = Site::new("");
    let preferences = site.folder.path().join("preferences");
    let edits = (site.read(), site.read() + "[scale]\n");
    let store = DraftStore::new(&preferences, &site.path());
    store.set_draft(Some(edits)).unwrap();
    let mut user = User::start(&["-s", site.path().to_str().unwrap()], Some(&preferences));
    user.sees("are back on");
    asks_for_agent(&mut user, "scale");
    user.sees("This section is not saved yet");
}
