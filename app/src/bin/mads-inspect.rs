//! Looks into a MADS network from the command line.

fn main() -> std::process::ExitCode {
    mads_studio::inspect::main()
}
