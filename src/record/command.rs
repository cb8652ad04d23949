//! The measured command's life: started, interrupted, waited for.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use super::RecordError;
use super::events::{Event, Events};
use crate::linux::sys::inherited;
use crate::model::{EntityKey, Observations, mask_secrets, metric};

/// A child's exit wakes the wait, so this only bounds a missed signal.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub struct Running<'e> {
    child: Child,
    events: &'e Events,
    interrupts: u32,
}

#[derive(Clone, Copy)]
pub struct Ended {
    pub pid: u32,
    /// `None` if the user gave up waiting for it.
    pub status: Option<ExitStatus>,
    pub was_interrupted: bool,
}

impl<'e> Running<'e> {
    /// `prepare` sets the command's streams and variables.
    pub fn spawn(
        words: &[OsString],
        events: &'e Events,
        prepare: impl FnOnce(&mut Command) -> io::Result<()>,
    ) -> Result<Self, RecordError> {
        let program = words.first().cloned().unwrap_or_default();
        let mut command = Command::new(&program);
        command.args(words.iter().skip(1));
        inherited::hand_on(&mut command);
        let child = prepare(&mut command).and_then(|()| command.spawn()).map_err(|cause| {
            RecordError::Spawn { program: mask_secrets(&program.to_string_lossy()), cause }
        })?;
        events.pass_on_to(Pid::from_child(&child));
        Ok(Self { child, events, interrupts: 0 })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Does not reap it.
    pub fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.child)), options), Ok(None))
    }

    /// Takes in an event that someone else has waited for.
    pub fn handle(&mut self, event: Event) {
        if event == Event::Interrupt {
            self.interrupts += 1;
        }
    }

    /// Does what Ctrl-C would.
    pub fn interrupt(&mut self) {
        // It fails only if the command is already gone.
        let _ = kill_process(Pid::from_child(&self.child), Signal::INT);
        self.handle(Event::Interrupt);
    }

    pub fn kill(&mut self) {
        // It fails only if the command is already gone.
        let _ = kill_process(Pid::from_child(&self.child), Signal::KILL);
    }

    /// After one interrupt the command may still print its results. A second gives up on it.
    pub fn is_over(&self) -> bool {
        self.interrupts > 1 || self.has_exited()
    }

    pub fn wait(&mut self) {
        while !self.is_over() {
            if let Some(event) = self.events.wait(LONGEST_WAIT) {
                self.handle(event);
            }
        }
    }

    /// Waits for it, and reaps it.
    pub fn finish(mut self) -> Ended {
        self.wait();
        self.events.stop_passing_on();
        // A signal to the whole group may have ended the command before xio heard of it.
        while let Some(event) = self.events.wait(Duration::ZERO) {
            self.handle(event);
        }
        let status = self.child.try_wait().ok().flatten();
        Ended { pid: self.pid(), status, was_interrupted: self.interrupts > 0 }
    }
}

impl Ended {
    pub fn is_success(&self) -> bool {
        !self.was_interrupted && self.status.is_some_and(|status| status.success())
    }

    pub fn write(&self, facts: &mut Observations) {
        let run = EntityKey::experiment();
        match self.status {
            Some(status) => {
                facts.number(&run, metric::EXIT_STATUS, status.code().map(f64::from));
                facts.number(&run, metric::EXIT_SIGNAL, status.signal().map(f64::from));
            }
            None => facts.number(&run, metric::LEFT_RUNNING, f64::from(self.pid)),
        }
        if self.was_interrupted {
            facts.flag(&run, metric::INTERRUPTED, true);
        }
    }
}
