//! A file of any size, in pieces of whole lines, within the stated limits.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::rc::Rc;

use flate2::bufread::MultiGzDecoder;

use super::ParseError;

/// Before or after decompression: the largest input, and the largest that is held whole.
pub const MAX_INPUT_BYTES: u64 = 16 << 30;
const MAX_WHOLE_BYTES: usize = 2 << 30;
/// JSON may be all on one line.
const MAX_LINE_BYTES: u64 = 64 << 20;
/// An idle machine's statistics shrink some 200 times, and nothing shrinks more than 1,032.
const MAX_EXPANSION: u64 = 700;
const PIECE_BYTES: u64 = 4 << 20;

pub struct Pieces<'r> {
    reader: Box<dyn BufRead + 'r>,
    stored: Rc<Cell<u64>>,
    given: u64,
    progress: &'r dyn Fn(u64),
    /// The compressed data ended early.
    pub is_cut: bool,
}

struct Counted<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.set(self.1.get() + count as u64))
    }
}

pub fn too_large(gibibytes: u64) -> ParseError {
    ParseError::new(
        format!("it holds more than {gibibytes} GiB"),
        "cut it to the part that matters",
    )
}

impl<'r> Pieces<'r> {
    /// `progress` hears how many of the stored bytes have been read.
    pub fn new(source: impl Read + 'r, progress: &'r dyn Fn(u64)) -> io::Result<Self> {
        let stored = Rc::new(Cell::new(0));
        let mut plain = BufReader::with_capacity(1 << 16, Counted(source, Rc::clone(&stored)));
        let reader: Box<dyn BufRead> = if plain.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            Box::new(BufReader::with_capacity(1 << 16, MultiGzDecoder::new(plain)))
        } else {
            Box::new(plain)
        };
        Ok(Self { reader, stored, given: 0, progress, is_cut: false })
    }

    /// The first few bytes, which are still to be read.
    pub fn peek(&mut self) -> &[u8] {
        self.reader.fill_buf().unwrap_or_default()
    }

    /// Fewer at the end.
    pub fn first(&mut self, count: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        // What could be read is all that is asked for.
        let _ = self.reader.by_ref().take(count.min(MAX_LINE_BYTES)).read_to_end(&mut bytes);
        bytes
    }

    /// Empty at the end.
    pub fn next_piece(&mut self) -> Result<Vec<u8>, ParseError> {
        let mut piece = Vec::new();
        let read =
            self.reader.by_ref().take(PIECE_BYTES).read_to_end(&mut piece).and_then(|_| {
                self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut piece)
            });
        self.given += piece.len() as u64;
        (self.progress)(self.stored.get());
        match read {
            Ok(rest) if rest as u64 == MAX_LINE_BYTES => Err(ParseError::new(
                format!("a line is longer than {} MiB", MAX_LINE_BYTES >> 20),
                "check that this is a tool's output, and that its line ends were kept",
            )),
            Err(error) if error.kind() != ErrorKind::UnexpectedEof || self.given == 0 => {
                Err(ParseError::new(format!("the data is damaged: {error}"), "copy the file again"))
            }
            _ if self.given > MAX_INPUT_BYTES => Err(too_large(MAX_INPUT_BYTES >> 30)),
            _ if self.given > MAX_LINE_BYTES && self.given / MAX_EXPANSION > self.stored.get() => {
                Err(ParseError::new(
                    format!("it unpacks to more than {MAX_EXPANSION} times its size"),
                    "if it is what it should be, unpack it first",
                ))
            }
            read => {
                self.is_cut |= read.is_err();
                Ok(piece)
            }
        }
    }

    /// `start`, and all that is left.
    pub fn rest_after(&mut self, mut start: Vec<u8>) -> Result<Vec<u8>, ParseError> {
        loop {
            let piece = self.next_piece()?;
            if piece.is_empty() {
                return Ok(start);
            } else if start.len() + piece.len() > MAX_WHOLE_BYTES {
                return Err(too_large(MAX_WHOLE_BYTES as u64 >> 30));
            }
            start.extend(piece);
        }
    }
}
