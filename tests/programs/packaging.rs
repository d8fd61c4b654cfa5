//! What the packages and a desktop rely on.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const INSPECT: &str = env!("CARGO_BIN_EXE_mads-inspect");

fn write_manuals(share: &Path) -> Output {
    let mut command = Command::new(INSPECT);
    command.arg("--write-manuals").arg(share).output().unwrap()
}

#[test]
fn every_command_gets_a_man_page_and_completions() {
    let share = tempfile::tempdir().unwrap();
    assert!(write_manuals(share.path()).status.success());
    let read = |file: &str| fs::read_to_string(share.path().join(file)).unwrap();
    let page: String = read("man/man1/mads-inspect-echo.1");
    assert!(
        page.contains(r"\-\-topic") && page.contains(r"\-\-timeout"),
        "{page}"
    );
    for script in [
        "bash-completion/completions/mads-inspect",
        "zsh/site-functions/_mads-inspect",
        "fish/vendor_completions.d/mads-inspect.fish",
    ] {
        assert!(read(script).contains("keypair"), "{script}");
    }
}

#[test]
fn manuals_that_cannot_be_written_are_an_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output: Output = write_manuals(file.path());
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the manuals in"));
}

#[cfg(all(target_os = "linux", feature = "gui"))]
mod double_click {
    use std::os::unix::fs::symlink;
    use std::path::PathBuf;

    use super::*;

    /// Starts the window on a display that is not there, with `echo` standing in for `dialog`.
    /// Returns the dialog's arguments.
    fn fail_to_start(home: &Path, dialog: &str, args: &[&str]) -> String {
        let programs = tempfile::tempdir().unwrap();
        symlink("/bin/echo", programs.path().join(dialog)).unwrap();
        let output: Output = Command::new(env!("CARGO_BIN_EXE_mads-studio"))
            .args(args)
            .env_clear()
            .env("HOME", home)
            .env("PATH", programs.path())
            .env("WAYLAND_DISPLAY", programs.path().join("no-such-socket"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn a_failure_to_start_is_shown_and_logged() {
        for dialog in ["zenity", "kdialog", "xmessage"] {
            let folder = tempfile::tempdir().unwrap();
            let home: PathBuf = folder.path().join("Niccolò Rossi");
            let shown: String = fail_to_start(&home, dialog, &[]);
            let log: PathBuf = home.join(".local/state/madsstudio/mads-studio.log");
            assert!(shown.contains("mads-broker is the same broker"), "{shown}");
            assert!(shown.contains(log.to_str().unwrap()), "{shown}");
            assert!(
                fs::read_to_string(log)
                    .unwrap()
                    .contains("cannot open a window")
            );
        }
    }

    #[test]
    fn the_demo_keeps_no_log() {
        let home = tempfile::tempdir().unwrap();
        let shown: String = fail_to_start(home.path(), "zenity", &["--demo"]);
        assert!(shown.contains("cannot open a window"), "{shown}");
        assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
    }
}
