//! A command that runs beside a monitor.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::{Event, Events, Plan, RecordError, Target};

/// By then its libraries are loaded, for a probe to find.
const LOADING: Duration = Duration::from_millis(50);

pub struct Launched(Child);

impl Launched {
    /// With `output`, both its streams go there.
    pub fn start(
        words: &[OsString],
        output: Option<&File>,
        variables: &[(&str, String)],
    ) -> Result<Self, RecordError> {
        let program = words.first().cloned().unwrap_or_default();
        let spawn = || {
            let mut command = Command::new(&program);
            command.args(words.iter().skip(1)).envs(variables.iter().cloned());
            if let Some(output) = output {
                command
                    .stdin(Stdio::null())
                    .stdout(output.try_clone()?)
                    .stderr(output.try_clone()?);
            }
            command.spawn()
        };
        spawn().map(Self).map_err(|cause| RecordError::Spawn {
            program: program.to_string_lossy().into_owned(),
            cause,
        })
    }

    /// Starts the plan's command, if it has one, and makes that process its target.
    pub fn for_plan(plan: &mut Plan, output: Option<&File>) -> Result<Option<Self>, RecordError> {
        let Target::Command { words, .. } = &plan.target else { return Ok(None) };
        let launched = Self::start(words, output, &[])?;
        plan.target = Target::Process(launched.0.id());
        std::thread::sleep(LOADING);
        Ok(Some(launched))
    }

    pub fn signal(&self, signal: Signal) {
        // It fails only if the command is already gone.
        let _ = kill_process(Pid::from_child(&self.0), signal);
    }

    /// An interrupt goes to the command, and a second one gives up waiting. Also says whether there was any.
    pub fn wait(
        mut self,
        events: &Events,
        mut interrupted: bool,
    ) -> io::Result<(Option<ExitStatus>, bool)> {
        loop {
            if let Some(status) = self.0.try_wait()? {
                return Ok((Some(status), interrupted));
            }
            if let Some(Event::Interrupt { pass_on }) = events.wait(Duration::from_secs(1)) {
                pass_on.into_iter().for_each(|signal| self.signal(signal));
                if std::mem::replace(&mut interrupted, true) {
                    return Ok((None, true));
                }
            }
        }
    }
}
