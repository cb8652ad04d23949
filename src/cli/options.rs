//! The options that several commands share: which rules to use, and which inputs to read.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use indexmap::IndexSet;

use super::prometheus::PrometheusOptions;
use super::terminal::show_reading_progress;
use super::values::{Moment, moment};
use crate::pipeline::config::Config;
use crate::pipeline::{BuiltIns, Error, Formats, Inputs, Rules, RulesBuilder};

/// Each option names it. A heading for the whole struct would take in the options after it too.
const HEADING: &str = "Rules";

#[derive(Args)]
pub struct RuleOptions {
    /// Add rules from an .asl or .yaml file, or a folder of them; repeatable
    #[arg(long, value_name = "PATH", help_heading = HEADING)]
    rules: Vec<PathBuf>,
    /// Drop the built-in properties, but keep their vocabulary
    #[arg(long, help_heading = HEADING)]
    no_builtin_rules: bool,
    /// Replace a rule's advice (RULE.j2) or a report's layout with the files here
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    templates: Option<PathBuf>,
    /// Take settings from this file [default: xio.yaml, if there is one]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    pub config: Option<PathBuf>,
    /// Ignore xio.yaml
    #[arg(long, conflicts_with = "config", help_heading = HEADING)]
    no_config: bool,
}

impl RuleOptions {
    pub fn config(&self) -> Result<Config, Error> {
        if self.no_config { Ok(Config::default()) } else { Config::load(self.config.as_deref()) }
    }

    /// The configuration's rules, with those of the flags.
    pub fn builder(&self, config: &Config) -> RulesBuilder {
        let mut builder = self.rules.iter().fold(config.rules_builder(), RulesBuilder::path);
        if self.no_builtin_rules {
            builder = builder.built_ins(BuiltIns::VocabularyOnly);
        }
        if let Some(folder) = &self.templates {
            builder = builder.templates(folder);
        }
        builder
    }
}

/// For the commands that judge nothing, and need rule files only for their readers.
#[derive(Args)]
pub struct ReaderOptions {
    /// Keep a command's output that this file's readers read, as with those of xio.yaml; repeatable
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
}

impl ReaderOptions {
    pub fn formats(&self) -> Result<Formats, Error> {
        let builder =
            self.rules.iter().fold(Config::load(None)?.rules_builder(), RulesBuilder::path);
        if builder.has_files() { Ok(builder.build()?.formats()) } else { Ok(Formats::default()) }
    }
}

#[derive(Args)]
pub struct InputOptions {
    /// Recordings, other tools' output, folders of them, or - for standard input
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// A fact that no file holds, or a rule's constant: rated_iops=460k, nvme0n1.pci=3b:00.0
    #[arg(long, value_name = "[ENTITY.]NAME=VALUE")]
    set: Vec<String>,
    /// An earlier run to judge this one against: a file or a folder; repeatable
    #[arg(long, value_name = "INPUT")]
    baseline: Vec<PathBuf>,
    /// Judge the run from this time on; with --prometheus, a date or how long ago
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Moment>,
    /// Judge the run up to this time
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Moment>,
    #[command(flatten)]
    pub prometheus: PrometheusOptions,
}

impl InputOptions {
    pub fn baselines(&self, config: &Config) -> Vec<PathBuf> {
        [&config.baseline[..], &self.baseline].concat()
    }

    pub fn read(&self, config: &Config, rules: &Rules) -> Result<Inputs, Error> {
        self.read_without(config, rules.formats(), &[])
    }

    /// `reports` are this run's own outputs, which a folder of inputs may hold.
    pub fn read_without(
        &self,
        config: &Config,
        formats: Formats,
        reports: &[&Path],
    ) -> Result<Inputs, Error> {
        let mut inputs = config.inputs(&self.set, formats)?;
        if io::stderr().is_terminal() {
            inputs.report_progress(show_reading_progress);
        }
        match &self.prometheus.url {
            Some(url) => self.prometheus.add_to(&mut inputs, url, self.from, self.to)?,
            None => inputs.select(time_in_run(self.from)?, time_in_run(self.to)?),
        }
        // A folder of inputs may hold the baseline too.
        let baselines = self.baselines(config);
        for baseline in &baselines {
            inputs.exclude(baseline);
        }
        for report in reports {
            inputs.exclude_report(report);
        }
        self.add_paths_to(&mut inputs)?;
        for baseline in &baselines {
            inputs.add_baseline(baseline)?;
        }
        Ok(inputs)
    }

    /// Adds each path once, in order. The path `-` stands for standard input.
    fn add_paths_to(&self, inputs: &mut Inputs) -> Result<(), Error> {
        let distinct: IndexSet<PathBuf> = self.paths.iter().cloned().collect();
        let paths = Vec::from_iter(distinct);
        let Some(dash) = paths.iter().position(|path| path.as_os_str() == "-") else {
            return inputs.add_paths(&paths);
        };
        inputs.add_paths(&paths[..dash])?;
        inputs.add_stream("standard input", io::stdin().lock())?;
        inputs.add_paths(&paths[dash + 1..])
    }
}

fn time_in_run(moment: Option<Moment>) -> Result<Option<Duration>, Error> {
    match moment {
        None => Ok(None),
        Some(Moment::Offset(time)) => Ok(Some(time)),
        Some(Moment::Date(_)) => Err(Error::usage(
            "--from and --to take a date only with --prometheus",
            "give a time from the start of the run, such as 30s",
        )),
    }
}
