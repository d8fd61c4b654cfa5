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
        Self(command.stdin(Stdio::null()).spawn().unwrap())
    }

    pub fn lines(&mut self) -> impl Iterator<Item = String> + use<> {
        BufReader::new(self.0.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap)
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
    } = Command::new(program).args(args).output().unwrap();
    (
        status.code().unwrap(),
        String::from_utf8(stdout).unwrap(),
        String::from_utf8(stderr).unwrap(),
    )
}
