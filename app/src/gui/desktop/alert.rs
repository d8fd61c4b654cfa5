//! A failure, in a dialog of the system's: the window may be the very thing that failed.

use std::io::{self, IsTerminal as _};
use std::path::Path;

use mads_core::text::printable;

use crate::folders::NAME;

/// Waits until the user has closed the dialog. A user at a terminal reads the failure there
/// instead.
pub fn show(failure: &str, log: Option<&Path>) {
    if io::stderr().is_terminal() {
        return;
    }
    let mut text: String = format!("{NAME}: {}", printable(failure));
    if let Some(log) = log {
        text += &format!("\n\nThe log is {}", log.display());
    }
    log::logger().flush();
    system_dialog(&text);
}

#[cfg(any(windows, target_os = "macos"))]
fn system_dialog(text: &str) {
    rfd::MessageDialog::new()
        .set_level(rfd::MessageLevel::Error)
        .set_title(NAME)
        .set_description(text)
        .show();
}

/// rfd knows zenity alone, which KDE and plain X11 desktops lack.
#[cfg(not(any(windows, target_os = "macos")))]
fn system_dialog(text: &str) {
    use std::process::{Command, Stdio};

    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        return;
    }
    let programs: [(&str, &[&str]); 3] = [
        (
            "zenity",
            &["--error", "--no-markup", "--title", NAME, "--text"],
        ),
        ("kdialog", &["--title", NAME, "--error"]),
        ("xmessage", &["-center", "-title", NAME]),
    ];
    for (program, flags) in programs {
        let mut command = Command::new(program);
        command.args(flags).arg(text).stderr(Stdio::null());
        if command.status().is_ok() {
            return;
        }
    }
}
