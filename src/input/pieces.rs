//! A stream of any size, unpacked and in pieces, within the stated limits.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::rc::Rc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::compression::{BUFFER_BYTES, unpacked};
use crate::import::ParseError;

/// Before or after unpacking: the largest input, and the largest that is held whole.
pub const MAX_INPUT_BYTES: u64 = 16 << 30;
pub const MAX_WHOLE_BYTES: u64 = 2 << 30;
/// JSON may be all on one line.
const MAX_LINE_BYTES: u64 = 64 << 20;
/// An idle machine's statistics shrink some 200 times, and with gzip nothing more than 1,032.
const MAX_EXPANSION: u64 = 700;
const PIECE_BYTES: u64 = 4 << 20;

/// The stream's text, as valid UTF-8.
pub fn decoded(stream: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build_with_buffer(stream, vec![0; BUFFER_BYTES])
        .expect("the buffer is longer than the four bytes that it needs")
}

pub fn too_large(limit: u64) -> ParseError {
    ParseError::new(
        format!("it holds more than {} GiB", limit >> 30),
        "cut it to the part that matters",
    )
}

pub struct Pieces<'r> {
    reader: Box<dyn BufRead + 'r>,
    /// How many bytes have been read before unpacking, and how many have been given out.
    stored_bytes: Rc<Cell<u64>>,
    given_bytes: u64,
    report_progress: &'r dyn Fn(u64),
    /// The compressed data ended early.
    pub is_cut: bool,
    /// An error that a peek met, which the next read must give.
    pending_error: Option<io::Error>,
}

struct Counted<R> {
    stream: R,
    bytes: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.bytes.set(self.bytes.get() + count as u64);
        Ok(count)
    }
}

impl<'r> Pieces<'r> {
    /// `report_progress` hears how many of the stored bytes have been read.
    pub fn new(stream: impl Read + 'r, report_progress: &'r dyn Fn(u64)) -> io::Result<Self> {
        let stored_bytes = Rc::new(Cell::new(0));
        let reader = unpacked(Counted { stream, bytes: Rc::clone(&stored_bytes) })?;
        Ok(Self {
            reader,
            stored_bytes,
            given_bytes: 0,
            report_progress,
            is_cut: false,
            pending_error: None,
        })
    }

    /// From here on, the pieces are text.
    pub fn into_text(self) -> Self {
        let reader = Box::new(BufReader::with_capacity(BUFFER_BYTES, decoded(self.reader)));
        Self { reader, ..self }
    }

    /// The next few bytes, which are still to be read. There are none at the end.
    pub fn peek(&mut self) -> &[u8] {
        match self.reader.fill_buf() {
            Ok(bytes) => bytes,
            Err(error) => {
                self.pending_error.get_or_insert(error);
                &[]
            }
        }
    }

    /// The next bytes of a file that has no lines. It is empty at the end.
    pub fn next_block(&mut self) -> Result<Vec<u8>, ParseError> {
        let mut block = Vec::with_capacity(BUFFER_BYTES);
        let outcome = match self.pending_error.take() {
            Some(error) => Err(error),
            None => self.reader.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut block),
        };
        match outcome {
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => self.is_cut = true,
            Err(error) => return Err(damaged(&error)),
        }
        self.given_bytes += block.len() as u64;
        (self.report_progress)(self.stored_bytes.get());
        self.check_limits()?;
        Ok(block)
    }

    /// Whole lines. It is empty at the end.
    fn next_bytes(&mut self) -> Result<Vec<u8>, ParseError> {
        let mut piece = Vec::new();
        let outcome = self.read_lines(&mut piece);
        self.given_bytes += piece.len() as u64;
        (self.report_progress)(self.stored_bytes.get());
        match outcome {
            Ok(last_line) if last_line as u64 == MAX_LINE_BYTES => {
                return Err(ParseError::new(
                    format!("a line is longer than {} MiB", MAX_LINE_BYTES >> 20),
                    "check that this is a tool's output, and that its line ends were kept",
                ));
            }
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::UnexpectedEof && self.given_bytes > 0 => {
                self.is_cut = true;
            }
            Err(error) => return Err(damaged(&error)),
        }
        self.check_limits()?;
        Ok(piece)
    }

    pub fn next_text(&mut self) -> Result<String, ParseError> {
        String::from_utf8(self.next_bytes()?)
            .map_err(|_| ParseError::new("it is cut within a character", "copy the file again"))
    }

    /// Returns how many bytes it took to finish the last line.
    fn read_lines(&mut self, piece: &mut Vec<u8>) -> io::Result<usize> {
        if let Some(error) = self.pending_error.take() {
            return Err(error);
        }
        self.reader.by_ref().take(PIECE_BYTES).read_to_end(piece)?;
        self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', piece)
    }

    pub fn check_limits(&self) -> Result<(), ParseError> {
        check_expansion(self.stored_bytes.get(), self.given_bytes)
    }

    /// All that is left, for a format that can only be read whole.
    pub fn all_bytes(&mut self) -> Result<Vec<u8>, ParseError> {
        let mut bytes = Vec::new();
        let outcome = self.by_ref().take(MAX_WHOLE_BYTES + 1).read_to_end(&mut bytes);
        self.check_limits()?;
        outcome.map_err(|error| damaged(&error))?;
        if bytes.len() as u64 > MAX_WHOLE_BYTES {
            Err(too_large(MAX_WHOLE_BYTES))
        } else {
            Ok(bytes)
        }
    }
}

/// It fails once a limit is passed, and [`Pieces::check_limits`] then says which.
impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(error) = self.pending_error.take() {
            return Err(error);
        }
        self.check_limits().map_err(|error| io::Error::other(error.message))?;
        let count = self.reader.read(buffer)?;
        self.given_bytes += count as u64;
        Ok(count)
    }
}

fn damaged(error: &io::Error) -> ParseError {
    ParseError::new(format!("the data is damaged: {error}"), "copy the file again")
}

/// Refuses data that has unpacked to more than the limits allow.
pub fn check_expansion(stored_bytes: u64, given_bytes: u64) -> Result<(), ParseError> {
    if given_bytes > MAX_INPUT_BYTES {
        return Err(too_large(MAX_INPUT_BYTES));
    }
    if given_bytes > MAX_LINE_BYTES && given_bytes / MAX_EXPANSION > stored_bytes {
        return Err(ParseError::new(
            format!("it unpacks to more than {MAX_EXPANSION} times its size"),
            "if it is what it should be, unpack it first",
        ));
    }
    Ok(())
}

/// Adds a piece to a text that is held whole, if the limit and the memory allow it.
pub fn append_within_limit(text: &mut String, piece: &str) -> Result<(), ParseError> {
    if (text.len() + piece.len()) as u64 > MAX_WHOLE_BYTES {
        return Err(too_large(MAX_WHOLE_BYTES));
    }
    text.try_reserve(piece.len()).map_err(|_| out_of_memory(text.len() as u64))?;
    text.push_str(piece);
    Ok(())
}

/// Refuses a text of this size if it is past the limit, or if there is no memory for `growth`
/// times its size.
pub fn check_room_to_hold(bytes: u64, growth: u64) -> Result<(), ParseError> {
    if bytes > MAX_WHOLE_BYTES {
        return Err(too_large(MAX_WHOLE_BYTES));
    }
    let needed = usize::try_from(bytes * growth).unwrap_or(usize::MAX);
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(needed).map_err(|_| out_of_memory(bytes))?;
    // Without this the compiler would leave the allocation out.
    std::hint::black_box(room);
    Ok(())
}

fn out_of_memory(bytes: u64) -> ParseError {
    ParseError::new(
        format!("at {} MiB or more, it is too large for the memory that xio may use", bytes >> 20),
        "cut it to the part that matters",
    )
}
