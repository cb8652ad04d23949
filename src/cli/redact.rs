//! `xio redact`.

use std::path::PathBuf;

use clap::Args;

use super::Status;
use super::options::ReaderOptions;
use super::record::{create, save};
use crate::pipeline::Error;
use crate::pipeline::redaction::redact_file;

const EXAMPLES: &str = "\
Examples:
  xio redact run.xio -o shared.xio
  xio metrics shared.xio    see what is left";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A recording
    recording: PathBuf,
    /// The copy to make; it must not exist yet
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    readers: ReaderOptions,
}

pub fn run(Arguments { recording, output, readers }: &Arguments) -> Result<Status, Error> {
    let copy = redact_file(recording, &readers.formats()?)?;
    save(create(output)?, output, &copy)?;
    Ok(Status::Done)
}
