//! `xio doctor`.

use std::path::PathBuf;

use clap::Args;

use super::live::EventOptions;
use super::options::Listing;
use super::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  xio doctor
  sudo xio doctor --format json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Judge a copy of another machine's /proc and /sys, which lie in this folder
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Listing,
    #[command(flatten)]
    events: EventOptions,
}

#[cfg(target_os = "linux")]
pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    if !arguments.root.join("proc/cpuinfo").exists() {
        return Err(Failure::usage(
            format!("{} holds no proc/cpuinfo", arguments.root.display()),
            "give the folder that has proc and sys in it",
        ));
    }
    let examination = crate::record::examine(&arguments.root, &arguments.events.tables()?);
    super::print(&match arguments.format {
        Listing::Text => crate::report::pages::DOCTOR.render(&examination)?,
        Listing::Json => crate::report::pretty(&examination),
    })?;
    Ok(Status::Done)
}

#[cfg(not(target_os = "linux"))]
pub fn run(_: &Arguments) -> Result<Status, Failure> {
    Err(Failure::usage("measuring needs Linux", "record there, and diagnose the file here"))
}
