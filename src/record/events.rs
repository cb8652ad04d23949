//! The signals that wake the recorder.

use std::io;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustix::process::Signal;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::iterator::{Handle, SignalsInfo};

#[derive(Clone, Copy)]
pub enum Event {
    ChildChanged,
    /// `pass_on` is set when only xio got the signal. A terminal sends its Ctrl-C to the command too.
    Interrupt {
        pass_on: Option<Signal>,
    },
}

pub struct Events {
    receiver: Receiver<Event>,
    handle: Handle,
}

impl Events {
    pub fn listen() -> io::Result<Self> {
        let mut signals = SignalsInfo::<WithRawSiginfo>::new([SIGCHLD, SIGXFSZ])?;
        // Under nohup, a hang-up stays ignored, for the command too.
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored = status
            .lines()
            .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            if signal != SIGHUP || ignored.unwrap_or(0) >> (signal - 1) & 1 == 0 {
                signals.add_signal(signal)?;
            }
        }
        let (handle, (sender, receiver)) = (signals.handle(), channel());
        std::thread::Builder::new().spawn(move || {
            for info in signals.forever() {
                let event = match info.si_signo {
                    // The write that passed a limit on file size fails, which is enough.
                    SIGXFSZ => continue,
                    SIGCHLD => Event::ChildChanged,
                    number => Event::Interrupt {
                        pass_on: Signal::from_named_raw(number)
                            .filter(|_| info.si_code != libc::SI_KERNEL),
                    },
                };
                if sender.send(event).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { receiver, handle })
    }

    /// `None` once the time has passed.
    pub fn wait(&self, timeout: Duration) -> Option<Event> {
        self.receiver.recv_timeout(timeout).ok()
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        self.handle.close();
    }
}
