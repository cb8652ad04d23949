//! `xio completions` and `xio man`.

use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Failure, Status, print};

#[derive(Args)]
#[command(after_help = "\
Examples:
  xio completions bash > ~/.local/share/bash-completion/completions/xio
  xio completions zsh > ~/.zfunc/_xio
  xio completions fish > ~/.config/fish/completions/xio.fish")]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  xio man diagnose | man -l -
  xio man -o ~/.local/share/man/man1")]
pub struct Man {
    /// The command whose page is wanted [default: xio's own]
    command: Vec<String>,
    /// Write every page to this folder
    #[arg(long, short, value_name = "DIR", conflicts_with = "command")]
    output: Option<PathBuf>,
}

pub fn completions(arguments: &Completions) -> Result<Status, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "xio", &mut script);
    print(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
}

pub fn man(arguments: &Man) -> Result<Status, Failure> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let cannot = |error| {
        Failure::usage(format!("cannot write the manual: {error}"), "choose another --output")
    };
    if let Some(folder) = &arguments.output {
        std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command, folder))
            .map_err(cannot)?;
        return Ok(Status::Done);
    }
    let wanted = arguments.command.iter().try_fold(&command, |command, name| {
        command.find_subcommand(name).ok_or_else(|| {
            Failure::usage(format!("no command is called `{name}`"), "`xio --help` lists them")
        })
    })?;
    let mut page = Vec::new();
    clap_mangen::Man::new(wanted.clone()).render(&mut page).map_err(cannot)?;
    print(&String::from_utf8_lossy(&page)).map(|()| Status::Done)
}
