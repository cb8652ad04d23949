//! Changes fio's options, on its command line and in copies of its job files.

use std::ffi::OsString;
use std::path::Path;

use super::Change;
use super::workspace::Workspace;
use crate::lang::Fix;

/// With these, and no others, an engine reads and writes the file that the job names.
const FILE_ENGINES: [&str; 9] =
    ["sync", "psync", "vsync", "pvsync", "pvsync2", "mmap", "libaio", "io_uring", "posixaio"];
const READ_PATTERNS: [&str; 2] = ["read", "randread"];

pub struct Invocation {
    program: OsString,
    arguments: Vec<Argument>,
}

enum Argument {
    /// `--name=value`, also where it was written as two words.
    Option(Setting),
    JobFile(Vec<String>),
    Other(String),
}

#[derive(Clone)]
struct Setting {
    name: String,
    value: String,
}

impl Setting {
    /// From `name=value`. A name alone turns the option on.
    fn parse(text: &str) -> Self {
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        let value = value.split([';', '#']).next().unwrap_or_default();
        Self { name: name.trim().into(), value: value.trim().into() }
    }
}

impl Invocation {
    /// The error says why its options cannot be changed.
    pub fn of(words: &[OsString]) -> Result<Self, String> {
        let is_fio = |program: &&OsString| Path::new(program).ends_with("fio");
        let program = words.first().filter(is_fio).ok_or("the command is not fio itself")?;
        let rest = words[1..].iter().map(|word| word.to_str().ok_or("an argument is not UTF-8"));
        let mut rest = rest.collect::<Result<Vec<_>, _>>()?.into_iter().peekable();
        let mut arguments = Vec::new();
        while let Some(word) = rest.next() {
            let Some(option) = word.strip_prefix("--") else {
                arguments
                    .push(job_file(word)?.map_or(Argument::Other(word.into()), Argument::JobFile));
                continue;
            };
            let is_value =
                |next: &&str| !next.starts_with('-') && !matches!(job_file(next), Ok(Some(_)));
            arguments.push(match option.split_once('=') {
                Some((name, value)) => {
                    Argument::Option(Setting { name: name.into(), value: value.into() })
                }
                None => match rest.next_if(is_value) {
                    Some(value) => {
                        Argument::Option(Setting { name: option.into(), value: value.into() })
                    }
                    None => Argument::Other(word.into()),
                },
            });
        }
        Ok(Self { program: program.clone(), arguments })
    }

    pub fn change(&mut self, Change { fix, value }: Change) -> Result<(), String> {
        if !self.values("ioengine").iter().all(|engine| FILE_ENGINES.contains(&engine.as_str())) {
            return Err("its engine is not one for plain files".into());
        }
        match fix {
            Fix::FioDepth => self.set("iodepth", &value.to_string()),
            Fix::FioEngine => {
                // Without direct I/O, libaio waits for each request.
                let is_direct = self.values("direct").iter().any(|direct| direct == "1");
                self.set("ioengine", if is_direct { "libaio" } else { "io_uring" });
                self.set("iodepth", &value.to_string());
            }
            Fix::FioJobs if self.only_reads_named_files() => {
                self.set("numjobs", &value.to_string())
            }
            Fix::FioJobs => return Err("more jobs would write more, or make more files".into()),
            _ => {
                self.set("direct", "1");
                self.remove("buffered");
            }
        }
        Ok(())
    }

    /// Without a file's name, each job lays out a file of its own.
    fn only_reads_named_files(&self) -> bool {
        let patterns = [self.values("rw"), self.values("readwrite")].concat();
        let jobs = self
            .settings()
            .filter(|setting| setting.name == "name" || setting.name.starts_with('['));
        let is_one_job = jobs.filter(|job| job.name != "[global]").count() == 1;
        let names = self.values("filename");
        patterns.iter().all(|pattern| READ_PATTERNS.contains(&pattern.as_str()))
            && is_one_job
            && !names.is_empty()
            && names.iter().all(|name| !name.contains('$'))
            && self
                .settings()
                .all(|setting| setting.name != "offset_increment" && !setting.name.ends_with("log"))
    }

    fn settings(&self) -> impl Iterator<Item = Setting> {
        self.arguments.iter().flat_map(|argument| match argument {
            Argument::Option(setting) => vec![setting.clone()],
            Argument::JobFile(lines) => lines.iter().map(|line| Setting::parse(line)).collect(),
            Argument::Other(word) => vec![Setting::parse(word.trim_start_matches('-'))],
        })
    }

    fn values(&self, name: &str) -> Vec<String> {
        self.settings()
            .filter(|setting| setting.name == name)
            .map(|setting| setting.value)
            .collect()
    }

    /// An option ahead of every job is the default of all, so no job may keep its own.
    fn set(&mut self, name: &str, value: &str) {
        self.remove(name);
        let mut has_job_file = false;
        for argument in &mut self.arguments {
            if let Argument::JobFile(lines) = argument {
                lines.splice(..0, ["[global]".into(), format!("{name}={value}")]);
                has_job_file = true;
            }
        }
        if !has_job_file {
            self.arguments
                .insert(0, Argument::Option(Setting { name: name.into(), value: value.into() }));
        }
    }

    fn remove(&mut self, name: &str) {
        self.arguments.retain_mut(|argument| match argument {
            Argument::Option(setting) => setting.name != name,
            Argument::JobFile(lines) => {
                lines.retain(|line| Setting::parse(line).name != name);
                true
            }
            Argument::Other(_) => true,
        });
    }

    pub fn into_words(self, workspace: &Workspace) -> Result<Vec<OsString>, String> {
        let mut words = vec![self.program];
        for argument in self.arguments {
            words.push(match argument {
                Argument::Option(Setting { name, value }) => format!("--{name}={value}").into(),
                Argument::JobFile(lines) => {
                    let copy = workspace.save(&(lines.join("\n") + "\n"));
                    copy.map_err(|error| format!("its job file cannot be copied: {error}"))?.into()
                }
                Argument::Other(word) => word.into(),
            });
        }
        Ok(words)
    }
}

/// The lines of the job file that a word names, if it names one.
fn job_file(word: &str) -> Result<Option<Vec<String>>, String> {
    let Some(text) = crate::input::read_job_file(Path::new(word)) else { return Ok(None) };
    let lines: Vec<String> = text.lines().map(|line| line.trim().into()).collect();
    let is_remark = |line: &&String| line.is_empty() || line.starts_with([';', '#']);
    if !lines.iter().find(|line| !is_remark(line)).is_some_and(|first| first.starts_with('[')) {
        return Ok(None);
    }
    if lines.iter().any(|line| line.starts_with("include ")) {
        return Err("its job file includes another".into());
    }
    Ok(Some(lines))
}
