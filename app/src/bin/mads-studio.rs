//! The broker with a window.

// Otherwise Windows would open a console behind the window.
#![windows_subsystem = "windows"]

fn main() -> std::process::ExitCode {
    mads_studio::gui::main()
}
