//! The broker with no window.

fn main() -> std::process::ExitCode {
    mads_studio::headless::main()
}
