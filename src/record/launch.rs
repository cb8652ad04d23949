//! A command that runs beside a monitor.

use std::fs::File;
use std::process::Stdio;
use std::time::Duration;

use super::{Events, Plan, RecordError, Running, Target};

/// By then its libraries are loaded, for a probe to find.
const LOADING_TIME: Duration = Duration::from_millis(50);

impl Plan {
    pub fn listen(&self) -> Result<Events, RecordError> {
        let has_command = matches!(self.target, Target::Command { .. });
        Ok(if has_command { Events::listen_for_command()? } else { Events::listen()? })
    }

    /// Starts the plan's command, if it has one, and makes that process its target. With `output`,
    /// both the command's streams go there.
    pub fn launch<'e>(
        &mut self,
        events: &'e Events,
        output: Option<&File>,
    ) -> Result<Option<Running<'e>>, RecordError> {
        let Target::Command { words, .. } = &self.target else { return Ok(None) };
        let running = Running::spawn(words, events, |command| {
            if let Some(output) = output {
                command
                    .stdin(Stdio::null())
                    .stdout(output.try_clone()?)
                    .stderr(output.try_clone()?);
            }
            Ok(())
        })?;
        self.target = Target::Process(running.pid());
        std::thread::sleep(LOADING_TIME);
        Ok(Some(running))
    }
}
