//! Running a project from its plan.

use std::path::PathBuf;

use mads_core::broker::{Broker, Options};
use mads_core::plan::Setup;

use crate::support::Site;
use crate::user::User;

const LAB: &str = "[scale]\npub_topic = 'force'\ngain = 1\n";

fn write_plan(site: &Site, tables: &str) -> PathBuf {
    let path = site.folder.path().join("director.toml");
    std::fs::write(&path, format!("broker.command = 'mads broker'\n{tables}")).unwrap();
    path
}

fn running(site: &Site, tables: &str) -> User {
    let plan = write_plan(site, tables);
    let mut user = User::start(&[plan.to_str().unwrap()], Some(site.folder.path()));
    user.clicks("Run them");
    user
}

#[test]
fn nothing_runs_before_it_is_approved_and_an_approval_is_for_that_command_alone() {
    let site = Site::new(LAB);
    let ran = site.folder.path().join("ran");
    let plan = write_plan(&site, "a.command = 'touch ran; sleep 600'");
    let mut user = User::hosting(&site);
    user.clicks("Start the plan")
        .sees("a:  touch ran; sleep 600")
        .clicks("Cancel")
        .goes_to("Agents")
        .sees("Process a: stopped");
    assert!(!ran.exists());
    user.clicks("Start all")
        .clicks("Run them")
        .waits("the command", |_| ran.exists());
    drop(user);

    let mut user = User::start(
        &["--plan", plan.to_str().unwrap()],
        Some(site.folder.path()),
    );
    user.sees("Process a: running");
    write_plan(&site, "a.command = 'echo other; sleep 600'");
    user.clicks("Restart it").sees("a:  echo other; sleep 600");
}

#[test]
fn a_process_and_its_agent_are_one_row_with_output_and_input() {
    let site = Site::new(LAB);
    let mut user = running(
        &site,
        "scale.command = 'echo zeroed; read line; echo \"no $line\"; exit 3'",
    );
    user.clicks("Process scale: starting").sees("  zeroed");
    let agent = site.agent("scale", &[]);
    user.sees_no("Process scale: starting")
        .sees_no("Agent scale:");
    user.enters("Input", "port").sees("no port");
    drop(agent);
    user.sees("Process scale: failed")
        .sees("It has failed with exit code 3")
        .types("Search the output", "PORT")
        .sees_no("  zeroed")
        .types("Search the output", "scale")
        .clicks("Log tab")
        .sees("  zeroed")
        .sees("Error: Process scale has failed");
}

#[test]
fn one_answer_saves_a_setting_and_restarts_its_process() {
    let site = Site::new(LAB);
    let mut user = running(&site, "scale.command = 'grep gain mads.ini; exit 1'");
    user.clicks("Process scale: failed").sees("gain = 1");
    user.clicks("Its settings")
        .enters("gain", "25")
        .clicks("Save")
        .clicks("Save and restart")
        .goes_to("Agents")
        .sees("gain = 25");
}

#[test]
fn a_process_whose_section_goes_is_not_offered_a_restart() {
    let site = Site::new(LAB);
    let mut user = running(&site, "scale.command = 'exit 1'");
    user.clicks("Process scale: failed")
        .clicks("Its settings")
        .clicks("Delete this agent")
        .clicks("Save")
        .sees("Save and serve");
    assert!(!user.can_see("Save and restart"));
}

#[test]
fn a_changed_script_is_offered_a_restart() {
    let site = Site::new(LAB);
    let script = site.folder.path().join("agent.sh");
    std::fs::write(&script, "echo first; exec sleep 600").unwrap();
    let mut user = running(&site, "a.command = 'sh agent.sh'");
    user.clicks("Process a: running").sees("  first");
    std::fs::write(&script, "echo second; exec sleep 600").unwrap();
    user.sees("agent.sh has changed since a started")
        .clicks("Restart it")
        .sees("  second")
        .sees_no("agent.sh has changed")
        .clicks("Stop all")
        .sees("Process a: stopped");
}

#[test]
fn a_start_command_in_a_form_begins_a_plan() {
    let site = Site::new(LAB);
    let mut user = User::hosting(&site);
    user.goes_to("Agents")
        .clicks("Agent scale: not started")
        .clicks("Its settings")
        .enters("Command that starts it", "echo weighing; sleep 600")
        .clicks("Start this agent")
        .goes_to("Agents")
        .sees("  weighing");
    let plan = std::fs::read_to_string(site.folder.path().join("director.toml")).unwrap();
    assert!(plan.contains("[scale]\ncommand = \"echo weighing; sleep 600\"\nafter = \"broker\""));
}

#[test]
fn processes_outlive_a_hand_over_that_the_window_takes_back() {
    let site = Site::new(LAB);
    let mut user = running(&site, "a.command = 'echo once >> runs; echo up; cat'");
    user.clicks("Process a: running").sees("  up");
    // There is no mads-broker beside a test program.
    user.closes()
        .sees("processes end with the broker: a")
        .clicks("Hand over and quit")
        .sees("mads-broker did not take over")
        .goes_to("Agents")
        .clicks("Process a: running")
        .sees("  up")
        .enters("Input", "still here")
        .sees("  still here");
    let runs = std::fs::read_to_string(site.folder.path().join("runs")).unwrap();
    assert_eq!(runs, "once\n");
}

#[test]
fn an_administrator_elsewhere_reads_and_stops_and_has_no_input() {
    let mut site = Site::new(LAB);
    site.open_to_editors();
    let mut options = Options::new(site.path());
    options.discovery = false;
    options.plan = Some(Setup::Run(write_plan(&site, "a.command = 'echo up; cat'")));
    let _broker = Broker::start(options).unwrap();
    let mut user = User::start(&["--attach", &site.uri()], Some(site.folder.path()));
    user.signs_in()
        .goes_to("Agents")
        .clicks("Process a: running")
        .sees("  up")
        .sees_no("Input")
        .clicks("Stop a")
        .sees("Process a: stopped");
}

#[test]
fn restart_runs_the_command_that_was_just_typed() {
    let site = Site::new(LAB);
    let mut user = running(&site, "scale.command = \"echo first\\nsleep 600\"");
    user.clicks("Process scale: starting")
        .sees("echo first\nsleep 600")
        .clicks("Its settings")
        .types("Command that starts it", "touch second; sleep 600")
        .clicks("Restart this agent")
        .waits("the new command", |_| {
            site.folder.path().join("second").exists()
        });
}
