//! A broker that runs a plan.

use std::path::Path;

use mads_core::admin::{Client, Login};
use mads_core::broker::{Broker, Command};
use mads_core::health::{AgentState, Instruction};
use mads_core::plan::{Order, ProcessState, Setup};
use mads_core::source::JoinOptions;
use serde_json::Value;

use crate::options;
use crate::support::agents::PASSWORD;
use crate::support::programs::{BROKER, INSPECT, Running, run};
use crate::support::{Site, until};

fn write_plan(site: &Site, tables: &str) -> std::path::PathBuf {
    let path = site.folder.path().join("director.toml");
    let broker = "broker.command = 'mads broker --no-discovery'\n";
    std::fs::write(&path, format!("{broker}{tables}")).unwrap();
    path
}

fn start_program(site: &Site, plan: &Path) -> Running {
    let state = format!("--state={}", site.folder.path().join("state").display());
    let broker = Running::start_quietly(BROKER, &[&state, "--plan", plan.to_str().unwrap()]);
    site.wait_until_served("[agents]");
    broker
}

fn start(site: &Site, plan: &Path) -> Broker {
    let mut options = options(site);
    options.plan = Some(Setup::Run(plan.to_owned()));
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    broker
}

fn first_process(site: &Site) -> Value {
    let (_, output, _) = run(INSPECT, &["status", "--json", &site.uri()]);
    serde_json::from_str::<Value>(&output).unwrap()["processes"][0].take()
}

#[test]
fn a_killed_broker_finds_its_process_again_and_commands_reach_it() {
    let site = Site::new("");
    site.use_ipc();
    let plan = write_plan(&site, "a.command = 'echo I am $$; sleep 600'");
    let first = start_program(&site, &plan);
    let inspect = |verb: &str, name: &str| run(INSPECT, &[verb, &site.uri(), name]);
    let says_its_id = || {
        let expected = format!("] I am {}\n", first_process(&site)["pid"]);
        inspect("log", "--process=a").1.contains(&expected)
    };
    until("its output", says_its_id);
    let pid = first_process(&site)["pid"].take();
    drop(first);

    let _second = start_program(&site, &plan);
    until("its earlier output", says_its_id);
    assert_eq!(first_process(&site)["pid"], pid);
    assert_eq!(inspect("restart", "a").1, "a is running.\n");
    until("its new output", says_its_id);
    assert_ne!(first_process(&site)["pid"], pid);
    assert_eq!(inspect("stop", "a").1, "a is stopped.\n");
    let (code, _, refusal) = inspect("start", "touch x");
    assert!(code == 1 && refusal.contains("no process \"touch x\""));
}

#[test]
fn a_process_is_joined_to_its_agent_and_its_failure_is_one_problem() {
    let site = Site::new("[scale]\npub_topic = 'force'\n");
    let plan = write_plan(&site, "a.command = 'read why; echo $why; exit 3 # comment'");
    let broker = start(&site, &plan);
    until("its start", || broker.status().processes[0].pid.is_some());
    write_plan(&site, "a.command = 'weigh -n scale'");
    until("the reload", || {
        broker.status().processes[0].has_older_command
    });
    let agent = site.agent("scale", &[]);
    until("the agent", || {
        broker.status().processes[0].agent.as_deref() == Some("scale")
    });

    let input = Order::Input {
        process: "a".into(),
        line: "no such port".into(),
    };
    broker.command(Command::Plan(input)).unwrap();
    drop(agent);
    until("the loss", || {
        let status = broker.status();
        status.processes[0].state == ProcessState::Failed && status.agent_names().is_empty()
    });
    let status = broker.status();
    let of_scale = status.problems.iter();
    let of_scale = of_scale.filter(|it| it.agent.as_deref() == Some("scale"));
    let errors = of_scale.filter(|it| it.severity == mads_core::Severity::Error);
    assert_eq!(
        Vec::from_iter(errors.map(|it| (&*it.code, &*it.evidence))),
        [(
            "process-failed",
            "Exit code 3. Its last lines: no such port"
        )]
    );
}

#[test]
fn an_administrator_elsewhere_starts_and_stops_and_can_type_nothing() {
    let mut site = Site::new("");
    site.open_to_editors();
    let broker = start(&site, &write_plan(&site, "a.command = 'sh'"));
    let login = Login {
        password: Some(PASSWORD.to_owned().into()),
        editor: None,
    };
    let mut client = Client::new(site.uri().parse().unwrap(), &JoinOptions::default(), login);
    let input = Order::Input {
        process: "a".into(),
        line: "touch x".into(),
    };
    let refusal = client.command(Command::Plan(input)).unwrap_err();
    assert!(refusal.to_string().contains("only from its own computer"));
    assert!(client.command(Command::HandOver).is_err());
    client.command(Command::Plan(Order::StopAll)).unwrap();
    until("its end", || !broker.status().processes[0].is_active());
}

#[test]
fn the_settings_file_is_never_run_as_a_plan() {
    let site = Site::new("");
    let status = start(&site, &site.path()).status();
    let problem = status.problems.iter().find(|it| it.code == "plan").unwrap();
    assert!(problem.evidence.contains("administrators can edit"));
}

#[test]
fn a_command_to_an_agent_goes_to_its_process_and_is_no_loss() {
    let site = Site::new("[scale]\npub_topic = 'force'\n");
    let broker = start(
        &site,
        &write_plan(&site, "a.command = 'cat; weigh -n scale'"),
    );
    until("its start", || broker.status().processes[0].pid.is_some());
    let agent = site.agent("scale", &[]);
    until("the agent", || broker.status().processes[0].agent.is_some());
    let stop = Command::Tell(Instruction::Shutdown, vec!["scale@localhost".into()]);
    broker.command(stop).unwrap();
    drop(agent);
    until("both ends", || {
        let status = broker.status();
        !status.processes[0].is_active() && status.agent_names().is_empty()
    });
    assert_eq!(broker.status().agents[0].state, AgentState::Stopped);
}

/// With the usual state folder, under the site's.
fn start_as_user(site: &Site, plan: &Path) -> Running {
    let mut command = std::process::Command::new(BROKER);
    command.env("HOME", site.folder.path());
    command.env("XDG_CONFIG_HOME", site.folder.path());
    command.stdout(std::process::Stdio::null());
    let broker = Running::spawn(command.arg("-d").arg("--plan").arg(plan));
    site.wait_until_served("[agents]");
    broker
}

fn id_of_first_process(site: &Site) -> String {
    let ids = site.folder.path().join("id");
    let read = || std::fs::read_to_string(&ids).unwrap_or_default();
    until("its start", || read().ends_with('\n'));
    let id = read().trim().to_owned();
    std::fs::remove_file(ids).unwrap();
    id
}

fn is_alive(id: &str) -> bool {
    let (_, state, _) = run("ps", &["-o", "stat=", "-p", id]);
    !state.trim().is_empty() && !state.contains('Z')
}

#[test]
fn a_plan_that_names_other_settings_ends_what_its_killed_broker_has_left() {
    let site = Site::new("");
    site.use_ipc();
    let plan = write_plan(&site, "a.command = 'echo $$ > id; sleep 600'");
    let first = start_as_user(&site, &plan);
    let earlier = id_of_first_process(&site);
    drop(first);

    std::fs::copy(site.path(), site.folder.path().join("b.ini")).unwrap();
    let text = std::fs::read_to_string(&plan).unwrap();
    std::fs::write(&plan, text.replace("mads broker", "mads broker -s b.ini")).unwrap();
    let _second = start_as_user(&site, &plan);
    assert!(is_alive(&id_of_first_process(&site)));
    assert!(!is_alive(&earlier));
    run(INSPECT, &["stop", &site.uri(), "a"]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_end_that_no_broker_saw_is_logged_with_its_code_and_its_last_lines() {
    let site = Site::new("");
    site.use_ipc();
    let plan = write_plan(
        &site,
        "a.command = 'echo $PPID > id; until test -e go -o ! -e id; do sleep 0.05; done; echo lastwords; exit 9'",
    );
    let first = start_program(&site, &plan);
    let leader = id_of_first_process(&site);
    drop(first);
    std::fs::write(site.folder.path().join("go"), "").unwrap();
    until("its end", || !is_alive(&leader));

    let _second = start_program(&site, &plan);
    let expected = "a ended while no broker ran, with exit code 9. Its last lines: lastwords";
    until("the report", || {
        run(INSPECT, &["log", &site.uri()]).1.contains(expected)
    });
}

#[test]
fn a_second_interrupt_kills_the_processes_unless_it_comes_with_the_first() {
    let site = Site::new("");
    site.use_ipc();
    let plan = write_plan(
        &site,
        "a.command = 'trap \"\" TERM; echo $$ > id; sleep 600'",
    );
    let mut command = std::process::Command::new(BROKER);
    command.arg("--state").arg(site.folder.path().join("state"));
    command.arg("-d").arg("--plan").arg(plan);
    let mut broker = Running::spawn(command.stdout(std::process::Stdio::piped()));
    let process = id_of_first_process(&site);
    until("its status", || first_process(&site)["state"] == "running");
    let id = broker.0.id().to_string();
    let twice = format!("kill -INT {id}; kill -TERM {id}");
    run("sh", &["-c", &twice]);
    let mut lines = broker.lines();
    assert!(lines.any(|it| it.starts_with("Stopping 1 process")));
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(is_alive(&process));
    run("kill", &["-INT", &id]);
    assert_eq!(broker.0.wait().unwrap().code(), Some(130));
    assert!(!is_alive(&process));
}

#[test]
fn a_missing_section_is_the_one_problem_of_its_process() {
    let site = Site::new("");
    let broker = start(&site, &write_plan(&site, "a.command = 'false -n absent'"));
    let has = |code: &str| broker.status().problems.iter().any(|it| it.code == code);
    until("the failure", || has("process-failed"));
    site.served_to("absent").unwrap();
    until("the cause", || has("missing-section"));
    assert!(!has("process-failed"));
}
