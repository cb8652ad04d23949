//! The `xio` command.

fn main() -> std::process::ExitCode {
    xio::main()
}
