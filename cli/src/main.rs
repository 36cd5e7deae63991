//! The `flopsheet` command.

fn main() -> std::process::ExitCode {
    flopsheet_cli::main()
}
