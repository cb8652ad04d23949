//! The measured command's life: started, interrupted, waited for.

use std::ffi::OsString;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, WaitId, WaitIdOptions, kill_process, waitid};

use super::RecordError;
use super::events::{Event, Events};
use super::output::Output;
use crate::import::linux::procfs::Procfs;

pub struct Running {
    child: Child,
    output: Output,
    interrupts: u32,
}

pub struct Ended {
    /// `None` if the user gave up waiting for it.
    pub status: Option<ExitStatus>,
    /// Its output, if that is in a format that xio reads.
    pub report: Option<String>,
    pub pid: u32,
    /// The I/O of the command and of every child that it reaped.
    pub io: Option<[u64; 6]>,
}

impl Running {
    /// It gets the limit on open files that xio was started with.
    pub fn spawn(
        words: &[OsString],
        mut output: Output,
        open_files: rustix::process::Rlimit,
    ) -> Result<Self, RecordError> {
        let (program, arguments) = words
            .split_first()
            .map_or((OsString::new(), words), |(program, rest)| (program.clone(), rest));
        let failed =
            |cause| RecordError::Spawn { program: program.to_string_lossy().into_owned(), cause };
        let mut command = Command::new(&program);
        super::perf::limit_descriptors(&mut command, open_files);
        output.connect(&mut command);
        let child = command.args(arguments).spawn().map_err(failed)?;
        Ok(Self { child, output, interrupts: 0 })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Does not reap it.
    pub fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.child)), options), Ok(None))
    }

    /// Returns true when there is no more to wait for. After one interrupt the command may still print its results; a second gives up.
    pub fn handle(&mut self, event: Event) -> bool {
        if let Event::Interrupt { pass_on } = event {
            self.interrupts += 1;
            if let Some(signal) = pass_on {
                // It fails only if the command is already gone.
                let _ = kill_process(Pid::from_child(&self.child), signal);
            }
        }
        self.interrupts > 1 || self.has_exited()
    }

    pub fn finish(mut self, events: &Events, proc: &Procfs) -> Ended {
        while !self.handle(Event::ChildChanged) {
            if let Some(event) = events.wait(Duration::from_secs(1)) {
                self.handle(event);
            }
        }
        let pid = self.pid();
        let report = self.output.into_report();
        // Reaping adds the command's counts to ours, and those any user may read.
        let before = proc.io(std::process::id(), None);
        let status = self.child.try_wait().ok().flatten();
        let io = before.zip(proc.io(std::process::id(), None)).filter(|_| status.is_some());
        let io = io.map(|(before, after)| {
            std::array::from_fn(|index| after[index].saturating_sub(before[index]))
        });
        Ended { status, report, pid, io }
    }
}

impl Ended {
    pub fn note(&self) -> Option<String> {
        match self.status {
            Some(status) if status.success() => None,
            Some(status) => Some(format!("The command failed ({status}).")),
            None => Some(format!("The command is still running, as process {}.", self.pid)),
        }
    }
}
