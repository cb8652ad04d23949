//! The whole terminal, taken over and given back.

use std::io::{self, Write};

use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

/// The other screen, with no cursor, and with long lines cut off.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE: &str = "\x1b[?7h\x1b[?25h\x1b[?1049l";

#[derive(Clone, Copy)]
pub enum Key {
    Quit,
    Up,
    Down,
}

pub struct Screen {
    /// `None` if standard input is no terminal.
    saved: Option<Termios>,
}

impl Screen {
    pub fn enter() -> Self {
        let saved = termios::tcgetattr(io::stdin()).ok().filter(|saved| {
            let mut keys = saved.clone();
            keys.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
            // Reads do not wait, and no key stops or kills xio while the screen is its own.
            for code in [
                SpecialCodeIndex::VMIN,
                SpecialCodeIndex::VTIME,
                SpecialCodeIndex::VSUSP,
                SpecialCodeIndex::VQUIT,
            ] {
                keys.special_codes[code] = 0;
            }
            termios::tcsetattr(io::stdin(), OptionalActions::Now, &keys).is_ok()
        });
        write(ENTER);
        Self { saved }
    }

    /// Columns and rows.
    pub fn size(&self) -> (usize, usize) {
        let size = termios::tcgetwinsize(io::stdout())
            .ok()
            .filter(|size| size.ws_col > 0 && size.ws_row > 0);
        size.map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()))
    }

    pub fn key(&self) -> Option<Key> {
        let mut bytes = [0; 16];
        let length =
            self.saved.as_ref().and_then(|_| rustix::io::read(io::stdin(), &mut bytes).ok())?;
        match &bytes[..length] {
            [b'q' | b'Q', ..] => Some(Key::Quit),
            [b'k', ..] | [0x1b, _, b'A', ..] => Some(Key::Up),
            [b'j', ..] | [0x1b, _, b'B', ..] => Some(Key::Down),
            _ => None,
        }
    }

    /// Over the last one, so that nothing blinks.
    pub fn draw(&self, page: &str) {
        let lines: Vec<String> =
            page.lines().take(self.size().1).map(|line| format!("\x1b[2K{line}")).collect();
        write(&format!("\x1b[H{}\x1b[0m\x1b[J", lines.join("\r\n")));
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        write(LEAVE);
        if let Some(saved) = &self.saved {
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Flush, saved);
        }
    }
}

/// A terminal that has gone sends a hang-up, which ends the watch.
fn write(text: &str) {
    let _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
}
