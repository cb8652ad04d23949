//! `xio doctor`.

use std::path::PathBuf;

use clap::Args;

use super::Status;
use super::measuring::EventOptions;
use super::values::Listing;
use crate::pipeline::Error;

const EXAMPLES: &str = "\
Examples:
  xio doctor
  sudo xio doctor --format json
  sudo xio doctor --self-test --disk /data/large.file";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Judge a copy of another machine's /proc and /sys, which lie in this folder
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
    /// Make known traffic for about 20 s, and compare each counter with it; exits 1 if one disagrees
    #[arg(long, conflicts_with = "root")]
    self_test: bool,
    /// For the self-test, a large file or a device to read directly; it is never written
    #[arg(long, value_name = "PATH", requires = "self_test")]
    disk: Option<PathBuf>,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Listing,
    #[command(flatten)]
    events: EventOptions,
}

#[cfg(live)]
pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    use crate::live::recording::examine;
    use crate::report::{pages::DOCTOR, pretty};

    if arguments.self_test {
        return self_test(arguments);
    }
    let examination = examine(&arguments.root, &arguments.events.hardware_events())?;
    super::print(&match arguments.format {
        Listing::Text => DOCTOR.render(&examination)?,
        Listing::Json => pretty(&examination),
    })?;
    Ok(Status::Done)
}

#[cfg(live)]
fn self_test(arguments: &Arguments) -> Result<Status, Error> {
    use crate::report::{pages::SELF_TEST, pretty};

    let events = arguments.events.hardware_events();
    let show_progress = |load: &str| super::tell(&format!("Counting {load}"));
    let test = crate::live::self_test::run(&events, arguments.disk.as_deref(), show_progress)?;
    super::print(&match arguments.format {
        Listing::Text => SELF_TEST.render(&test)?,
        Listing::Json => pretty(&test),
    })?;
    Ok(if test.has_disagreement() { Status::GateFailed } else { Status::Done })
}

#[cfg(not(live))]
pub fn run(_: &Arguments) -> Result<Status, Error> {
    Err(super::measuring::unavailable("record there, and diagnose the file here"))
}
