//! The `xio` command.

/// Loading the rules is mostly small allocations, which this makes faster.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    xio::main()
}
