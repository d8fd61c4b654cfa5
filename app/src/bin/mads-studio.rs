//! The broker with a window.

fn main() -> std::process::ExitCode {
    mads_studio::gui::main()
}
