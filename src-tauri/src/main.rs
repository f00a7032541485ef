//! The `tipwright` binary: a thin command line and a thin window over the service.

mod cli;
mod signal;
mod window;

fn main() -> std::process::ExitCode {
    cli::main()
}
