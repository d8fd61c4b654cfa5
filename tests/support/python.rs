//! Python, with the packages that the offered agent needs.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::programs::{Running, run};

/// `MADS_TEST_PYTHON` names another interpreter, which must have pyzmq, cramjam and ruff.
pub static PYTHON: LazyLock<String> = LazyLock::new(|| {
    std::env::var("MADS_TEST_PYTHON").unwrap_or_else(|_| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/python-tools");
        let (code, path, errors) = run(script, &[]);
        assert_eq!(code, 0, "{errors}");
        path.trim().to_owned()
    })
});

impl Running {
    /// What it prints goes to a file beside it, which ends in `.log`.
    pub fn python(script: &Path) -> Self {
        let log = std::fs::File::create(script.with_extension("log")).unwrap();
        let mut command = Command::new(&*PYTHON);
        command
            .args(["-u", "-X", "utf8", "-W", "error"])
            .arg(script);
        command.stdout(log.try_clone().unwrap());
        Self::spawn(command.stderr(Stdio::from(log)))
    }

    /// Does what Ctrl+C does, and gives the exit code.
    pub fn interrupt(&mut self) -> Option<i32> {
        run("kill", &["-INT", &self.0.id().to_string()]);
        super::until("its end", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}
