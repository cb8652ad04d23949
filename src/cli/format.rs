//! `xio rules fmt`.

use std::path::PathBuf;

use clap::Args;

use super::{Status, print};
use crate::editor::format::Reformatted;
use crate::pipeline::Error;
use crate::report::printable;

#[derive(Args)]
#[command(after_help = "Examples:\n  xio rules fmt rules/\n  xio rules fmt --check rules/")]
pub struct Arguments {
    /// .asl files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing, name the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let mut files = Reformatted::all(&arguments.paths)?;
    files.retain(|file| file.differs);
    for file in &files {
        let name = printable(&file.name);
        if arguments.check {
            print(&format!("{name} is not formatted.\n"))?;
        } else {
            file.save()?;
            print(&format!("Formatted {name}.\n"))?;
        }
    }
    Ok(if arguments.check && !files.is_empty() { Status::GateFailed } else { Status::Done })
}
