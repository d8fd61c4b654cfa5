//! The broker's state folder.

use std::path::{Path, PathBuf};

use mads_core::broker::{Broker, Command, StateFolder};
use mads_core::health::AgentState;

use crate::support::{Site, until};
use crate::{logged, options};

fn start_in(folder: &Path, site: &Site) -> Broker {
    let mut options = options(site);
    options.state = Some(StateFolder::at(folder));
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

fn folder_of(site: &Site) -> PathBuf {
    site.folder.path().join("state")
}

fn state_problem(broker: &Broker) -> Option<String> {
    let status = broker.status();
    let problem = status.problems.iter().find(|it| it.code == "state-folder");
    problem.map(|it| it.evidence.clone())
}

/// Lets an agent run, and stops the broker.
fn serve_one(broker: &Broker, site: &Site, name: &str) {
    let _agent = site.agent(name, &[]);
    until("the agent", || {
        let status = broker.status();
        let mut agents = status.agents.iter();
        agents.any(|it| it.name == name && it.state == AgentState::Running)
    });
    broker.command(Command::Stop).unwrap();
}

fn has_heard_of(broker: &Broker, name: &str) -> bool {
    broker.status().history.iter().any(|it| it.agent == name)
}

#[test]
fn the_history_outlives_the_broker_in_a_private_folder() {
    let site = Site::new("[pump]\n");
    let folder = folder_of(&site);
    std::fs::create_dir(&folder).unwrap();
    serve_one(&start_in(&folder, &site), &site, "pump");
    assert!(folder.join("agents.json").is_file());
    let next = start_in(&folder, &site);
    until("the history", || has_heard_of(&next, "pump"));
    assert_eq!(state_problem(&next), None);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt as _;
        let mode = folder.metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o700);
    }
}

#[test]
fn a_named_history_file_is_used_instead() {
    let site = Site::new("[pump]\n");
    let history = site.folder.path().join("history.json");
    let mut options = options(&site);
    options.state = Some(StateFolder::at(folder_of(&site)));
    options.history_path = Some(history.clone());
    serve_one(&Broker::start(options).unwrap(), &site, "pump");
    assert!(history.is_file());
    assert!(!folder_of(&site).join("agents.json").exists());
}

#[test]
fn a_second_broker_leaves_the_folder_to_the_first() {
    let site = Site::new("[pump]\n");
    let other_site = Site::new("[valve]\n");
    let folder = folder_of(&site);
    let first = start_in(&folder, &site);
    let second = start_in(&folder, &other_site);
    assert!(state_problem(&second).unwrap().contains("Another broker"));
    serve_one(&first, &site, "pump");
    serve_one(&second, &other_site, "valve");
    let history = std::fs::read_to_string(folder.join("agents.json")).unwrap();
    assert!(history.contains("pump") && !history.contains("valve"));
    second.command(Command::Start).unwrap();
    assert_eq!(state_problem(&second), None);
}

#[test]
fn a_broker_that_waited_takes_up_the_history_of_the_one_that_it_replaces() {
    let site = Site::new("[pump]\n");
    let mut options = options(&site);
    options.state = Some(StateFolder::at(folder_of(&site)));
    options.starts_stopped = true;
    let waiting = Broker::start(options).unwrap();
    waiting.wait_until_started().unwrap_err();
    let running = start_in(&folder_of(&site), &site);
    assert_eq!(state_problem(&running), None);
    serve_one(&running, &site, "pump");
    waiting.command(Command::Start).unwrap();
    assert!(has_heard_of(&waiting, "pump"));
}

#[test]
fn a_broker_that_cannot_write_there_says_so_and_forwards_until_it_can() {
    let site = Site::new("");
    let obstacle = folder_of(&site);
    std::fs::write(&obstacle, "").unwrap();
    let broker = start_in(&obstacle.join("inner"), &site);
    assert!(state_problem(&broker).unwrap().contains("Cannot write in"));
    logged(&broker, "keeps nothing across a restart");
    let (publisher, subscriber) = site.link("t");
    crate::support::publish(&publisher, "t", "1");
    assert_eq!(crate::support::receive(&subscriber), "1");
    std::fs::remove_file(&obstacle).unwrap();
    until("the problem to go", || state_problem(&broker).is_none());
}

#[test]
fn a_write_that_fails_later_is_a_problem_too() {
    let site = Site::new("[pump]\n");
    let broker = start_in(&folder_of(&site), &site);
    let obstacle = folder_of(&site).join("agents.json");
    std::fs::create_dir(&obstacle).unwrap();
    let _agent = site.agent("pump", &[]);
    until("the problem", || state_problem(&broker).is_some());
    std::fs::remove_dir(obstacle).unwrap();
    until("it to go", || state_problem(&broker).is_none());
}

#[cfg(target_os = "linux")]
#[test]
fn each_section_of_a_file_has_a_folder_and_the_first_is_the_window_s() {
    use crate::support::programs::{BROKER, Running};
    let site = Site::new("");
    let second_keys =
        mads_core::settings::loopback_sections(mads_core::settings::free_ports().unwrap());
    let (_, second_keys) = second_keys.split_once("[broker]").unwrap();
    site.write(&format!("[broker2]{second_keys}"));
    let home = site.folder.path().join("home");
    let link = site.folder.path().join("mads-broker2");
    std::os::unix::fs::symlink(BROKER, &link).unwrap();
    let _brokers = [Path::new(BROKER), &link].map(|program| {
        let mut command = std::process::Command::new(program);
        command.args(["--no-discovery", "-s"]).arg(site.path());
        command.env("XDG_CONFIG_HOME", &home);
        Running::spawn(command.stdout(std::process::Stdio::null()))
    });
    let store = mads_core::settings::DraftStore::new(&home.join("madsstudio"), &site.path());
    let second = format!("{}-broker2", store.folder().display());
    for folder in [store.folder(), Path::new(&second)] {
        until("its folder", || folder.join("broker.lock").is_file());
    }
}
