//! Lists the commands under the job that each does. clap has only one heading for them all.

use clap::Command;

const JOBS: [(&str, &[&str]); 6] = [
    ("Find what limits a run", &["diagnose", "record", "watch"]),
    ("Try a fix", &["prove", "tune", "compare", "predict"]),
    ("Look at the evidence", &["metrics", "explain", "eval"]),
    ("Know the machine", &["doctor", "topology", "calibrate"]),
    ("Write rules", &["rules", "lsp"]),
    ("Share and set up", &["redact", "completions", "man"]),
];

/// A command that this build lacks is left out.
pub fn with_commands_by_job(program: Command) -> Command {
    let heading = *program.get_styles().get_header();
    let literal = *program.get_styles().get_literal();
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n\n");
    for (job, names) in JOBS {
        template += &format!("{heading}{job}:{heading:#}\n");
        for command in names.iter().filter_map(|name| program.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            template += &format!("  {literal}{:<13}{literal:#}{about}\n", command.get_name());
        }
        template += "\n";
    }
    template += &format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    program.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_has_a_job() {
        for name in super::super::Cli::command().get_subcommands().map(clap::Command::get_name) {
            assert!(super::JOBS.iter().any(|(_, names)| names.contains(&name)), "{name}");
        }
    }
}
