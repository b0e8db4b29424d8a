//! The `cartwheel` command.

fn main() -> std::process::ExitCode {
    cartwheel::run_command()
}
