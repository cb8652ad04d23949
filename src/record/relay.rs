//! The pipe that a command writes to, and a stand-in that empties it if xio is killed. Without one, the command would die of SIGPIPE.

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Child, Command, Stdio};

/// It waits for xio's end of its standard input to close. The pipe comes to it as its standard error.
const STAND_IN: &str =
    "trap '' INT TERM HUP QUIT; read -r _; exec 3<&2 2>/dev/null; cat <&3; exec cat <&3 >&2";

pub struct Relay {
    pub reader: PipeReader,
    pub writer: PipeWriter,
    pub stand_in: StandIn,
}

/// `None` on a machine that has no shell.
pub struct StandIn(Option<Child>);

impl Relay {
    pub fn to(destination: impl Into<Stdio>) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let child = Command::new("/bin/sh")
            .args(["-c", STAND_IN])
            .stdin(Stdio::piped())
            .stdout(destination)
            .stderr(reader.try_clone()?)
            .spawn();
        Ok(Self { reader, writer, stand_in: StandIn(child.ok()) })
    }
}

impl StandIn {
    /// A child that the command left behind may go on writing, so for that it stays.
    pub fn dismiss(self, is_needed: bool) {
        match self.0 {
            // It takes over when xio exits, and not before.
            Some(child) if is_needed => std::mem::forget(child),
            Some(mut child) => drop(child.kill().and_then(|()| child.wait())),
            None => {}
        }
    }
}
