//! The built programs.

use std::io::{BufRead as _, BufReader};
use std::process::{Child, Command, Output, Stdio};

pub const BROKER: &str = env!("CARGO_BIN_EXE_mads-broker");
pub const INSPECT: &str = env!("CARGO_BIN_EXE_mads-inspect");

/// A program that is ended with the test.
pub struct Running(pub Child);

impl Running {
    pub fn start(program: &str, args: &[&str]) -> Self {
        Self::spawn(Command::new(program).args(args).stdout(Stdio::piped()))
    }

    /// For a program whose output nobody reads, which a full pipe would stop.
    pub fn start_quietly(program: &str, args: &[&str]) -> Self {
        Self::spawn(Command::new(program).args(args).stdout(Stdio::null()))
    }

    pub fn spawn(command: &mut Command) -> Self {
        keep_state_private(command);
        Self(command.stdin(Stdio::null()).spawn().unwrap())
    }

    /// The most memory that it has had. Only Linux tells.
    pub fn peak_mib(&self) -> Option<usize> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).ok()?;
        let line = status.lines().find_map(|it| it.strip_prefix("VmHWM:"))?;
        Some(line.trim_end_matches("kB").trim().parse::<usize>().unwrap() / 1024)
    }

    pub fn lines(&mut self) -> impl Iterator<Item = String> + use<> {
        BufReader::new(self.0.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap)
    }
}

#[cfg(unix)]
impl Running {
    /// Such as `-STOP`.
    pub fn signal(&self, signal: &str) {
        assert_eq!(run("kill", &[signal, &self.0.id().to_string()]).0, 0);
    }
}

impl super::Site {
    /// Runs `mads-broker` on the site's file, and returns once it answers.
    pub fn start_program(&self, flags: &[&str]) -> Running {
        let path = self.path();
        let usual = ["--no-discovery", "-s", path.to_str().unwrap()];
        let broker = Running::start_quietly(BROKER, &[&usual, flags].concat());
        self.wait_until_served("[agents]");
        broker
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The exit code, the output and the errors.
pub fn run(program: &str, args: &[&str]) -> (i32, String, String) {
    let Output {
        status,
        stdout,
        stderr,
    } = keep_state_private(Command::new(program).args(args))
        .output()
        .unwrap();
    (
        status.code().unwrap(),
        String::from_utf8(stdout).unwrap(),
        String::from_utf8(stderr).unwrap(),
    )
}

/// Unless the test has chosen, a broker gets a new state folder, and none of the real user's.
fn keep_state_private(command: &mut Command) -> &mut Command {
    let is_state = |arg: &std::ffi::OsStr| arg.to_string_lossy().starts_with("--state");
    let has_chosen = command.get_args().any(is_state)
        || command
            .get_envs()
            .any(|(name, _)| name == "XDG_CONFIG_HOME");
    if command.get_program() == BROKER && !has_chosen {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        command.arg("--state").arg(folder.keep());
    }
    command
}
