use std::fs;

use super::*;
use crate::plan::{Order, ProcessState, ProcessStatus, Runner};
use crate::testing::until;

struct Project(tempfile::TempDir);

impl Project {
    /// Its plan has one process, `a`.
    fn new(command: &str, keys: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let text = format!("[a]\ncommand = '''{command}'''\n{keys}");
        fs::write(project.path("plan"), text).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn open(&self, setup: fn(PathBuf) -> Setup) -> Runner {
        let setup = Some(setup(self.path("plan")));
        Runner::start(setup, self.path("state"), Box::new(|_, _| {})).unwrap()
    }

    /// Those of the ids in the file `ids` that run.
    fn alive(&self) -> Vec<u32> {
        let mut table = Table::new().unwrap();
        let ids = fs::read_to_string(self.path("ids")).unwrap_or_default();
        let ids = ids.lines().map(|it| it.parse().unwrap());
        ids.filter(|&pid| table.look_up(pid).is_some()).collect()
    }
}

fn status(runner: &Runner) -> ProcessStatus {
    runner.processes().remove(0)
}

#[track_caller]
fn wait_for_line(runner: &Runner, text: &str) {
    until(|| {
        let output = runner.output(&["a".into()], 0);
        output.lines.iter().any(|it| it.text == text)
    });
}

fn send(runner: &Runner, line: &str) {
    let order = Order::Input {
        process: "a".into(),
        line: line.into(),
    };
    runner.obey(order).unwrap();
}

#[test]
fn input_output_and_the_exit_code_outlive_a_change_of_owner() {
    for (keys, kind) in [("", "pipe"), ("tty = true", "terminal")] {
        let project = Project::new(
            "echo $$ > ids; test -t 1 && echo terminal || echo pipe; \
             read a; echo got $a; read b; printf \"last $b\"; exit 3",
            keys,
        );
        let first = project.open(Setup::Run);
        wait_for_line(&first, kind);
        send(&first, "one");
        wait_for_line(&first, "got one");
        first.hand_over();

        let second = project.open(Setup::Offer);
        wait_for_line(&second, "got one");
        until(|| status(&second).pid == Some(project.alive()[0]));
        send(&second, "two");
        until(|| status(&second).state == ProcessState::Failed);
        let crash = status(&second).crash.unwrap();
        assert_eq!(crash.exit_code, Some(3));
        assert_eq!(crash.last_lines.last().unwrap(), "last two");
    }
}

#[test]
fn a_process_may_print_while_it_has_no_owner() {
    let project = Project::new(
        "echo up; until test -e go; do sleep 0.05; done; echo alone; touch done; sleep 600",
        "",
    );
    let first = project.open(Setup::Run);
    wait_for_line(&first, "up");
    first.hand_over();
    fs::write(project.path("go"), "").unwrap();
    until(|| project.path("done").exists());
    let second = project.open(Setup::Run);
    wait_for_line(&second, "alone");
    assert_eq!(status(&second).restarts, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_end_reaches_children_that_have_left_the_session_or_ignore_the_request() {
    let project = Project::new(
        "setsid sleep 600 & echo $! >> ids; \
         (trap '' TERM; sh -c 'echo $$ >> ids; exec sleep 600') & wait",
        "",
    );
    let runner = project.open(Setup::Run);
    until(|| project.alive().len() == 2);
    drop(runner);
    assert_eq!(project.alive(), [0; 0]);
}

#[test]
fn a_process_that_ends_leaves_no_children() {
    let project = Project::new("sleep 600 & echo $! >> ids; echo done", "");
    let runner = project.open(Setup::Run);
    wait_for_line(&runner, "Stopped");
    assert_eq!(project.alive(), [0; 0]);
}

#[test]
fn children_that_end_with_their_command_are_reported() {
    for keys in ["", "tty = true"] {
        for (command, has_children) in [("sleep 600 &", true), ("true", false)] {
            let project = Project::new(command, keys);
            let runner = project.open(Setup::Run);
            wait_for_line(&runner, "Stopped");
            drop(runner);
            let runner = project.open(Setup::Offer);
            wait_for_line(&runner, "Stopped");
            let lines = runner.output(&["a".into()], 0).lines;
            let is_reported = lines.iter().any(|it| it.text.contains("in the background"));
            assert_eq!(is_reported, has_children, "{command} {keys}");
        }
    }
}

#[test]
fn a_port_may_open_after_its_launcher_has_ended() {
    let bind = |port| std::net::TcpListener::bind(("127.0.0.1", port)).unwrap();
    let port = bind(0).local_addr().unwrap().port();
    let keys = format!("ready = 'port:{port}'\n[b]\ncommand = 'touch ran'\nafter = 'a'");
    let project = Project::new("true", &keys);
    let runner = project.open(Setup::Run);
    wait_for_line(&runner, "Stopped");
    assert!(!project.path("ran").exists());
    let _server = bind(port);
    until(|| project.path("ran").exists());
}

#[test]
fn an_id_that_another_process_has_by_now_is_left_alone() {
    let project = Project::new("echo $$ >> ids; sleep 600", "");
    let first = project.open(Setup::Run);
    until(|| project.alive().len() == 1);
    first.hand_over();
    let folder = project.path("state");
    let true_record = Record::load(&folder).unwrap();
    let mut record = true_record.clone();
    record.handed_over_at = None;
    record.processes[0].mark.as_mut().unwrap().leader.started += 1;
    record.store(&folder).unwrap();

    let second = project.open(Setup::Run);
    until(|| project.alive().len() == 2);
    drop(second);
    assert_eq!(project.alive().len(), 1);
    true_record.store(&folder).unwrap();
    drop(project.open(Setup::Offer));
    assert_eq!(project.alive(), [0; 0]);
}

#[test]
fn a_port_makes_it_ready_and_a_python_environment_comes_first() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let keys = format!("ready = 'port:{}'", listener.local_addr().unwrap().port());
    let project = Project::new("echo ${PATH%%:*}; sleep 600", &keys);
    fs::create_dir_all(project.path(".venv/bin")).unwrap();
    let runner = project.open(Setup::Run);
    wait_for_line(&runner, project.path(".venv/bin").to_str().unwrap());
    until(|| status(&runner).state == ProcessState::Running);
}

#[test]
fn a_missing_folder_is_a_failure_that_names_it() {
    let project = Project::new("true", "workdir = 'absent'");
    let runner = project.open(Setup::Run);
    until(|| status(&runner).state == ProcessState::Failed);
    assert!(status(&runner).crash.unwrap().last_lines[0].contains("absent"));
}
