//! Compiles the library that `xio prove` preloads. The binary carries it, since `cargo install`
//! installs no libraries.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const ARCHITECTURES: [&str; 2] = ["x86_64", "aarch64"];

/// For a target that the library is not written for, the file is empty.
pub fn compile(folder: &Path, is_live: bool) -> Result<(), Box<dyn Error>> {
    let library = folder.join("shim.so");
    let is_supported = ARCHITECTURES.contains(&env::var("CARGO_CFG_TARGET_ARCH")?.as_str())
        && env::var("CARGO_CFG_TARGET_ENV")? == "gnu";
    if !is_live || !is_supported {
        return Ok(fs::write(library, "")?);
    }
    // It takes none of the build's own flags: a static xio still needs a shared library.
    let mut compiler = Command::new(env::var("RUSTC")?);
    compiler.args([
        "shim/lib.rs",
        "--edition=2024",
        "--crate-type=cdylib",
        "--crate-name=xio_shim",
    ]);
    compiler.args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols"]);
    compiler.arg("--target").arg(env::var("TARGET")?).arg("-o").arg(library);
    compiler.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    if compiler.status()?.success() { Ok(()) } else { Err("shim/lib.rs did not compile".into()) }
}
