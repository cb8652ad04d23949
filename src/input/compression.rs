//! Unpacks a stream that is compressed with gzip, bzip2, xz or zstd.

use std::io::{self, BufRead, BufReader, Read};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

pub const BUFFER_BYTES: usize = 64 << 10;
/// xz's strongest setting needs a quarter of this to unpack.
const MAX_XZ_KIBIBYTES: u32 = 256 << 10;

/// The stream itself, or what it holds if it is compressed.
pub fn unpacked<'r>(stream: impl Read + 'r) -> io::Result<Box<dyn BufRead + 'r>> {
    let mut stream = BufReader::with_capacity(BUFFER_BYTES, stream);
    let decoder: Box<dyn Read + 'r> = match stream.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(stream)),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(MultiBzDecoder::new(stream)),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            Box::new(XzReader::new_mem_limit(stream, true, MAX_XZ_KIBIBYTES))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(ZstdFrames::Between(stream)),
        _ => return Ok(Box::new(stream)),
    };
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder)))
}

/// The crate reads one frame, and a file may have several.
enum ZstdFrames<R: BufRead> {
    Between(R),
    Within(Box<StreamingDecoder<R, FrameDecoder>>),
    Ended,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            match std::mem::replace(self, Self::Ended) {
                Self::Between(mut stream) => {
                    if !stream.fill_buf()?.is_empty() {
                        let frame = StreamingDecoder::new(stream).map_err(io::Error::other)?;
                        *self = Self::Within(Box::new(frame));
                    }
                }
                Self::Within(mut frame) => {
                    let count = frame.read(buffer)?;
                    if count > 0 {
                        *self = Self::Within(frame);
                        return Ok(count);
                    }
                    *self = Self::Between(frame.into_inner());
                }
                Self::Ended => break,
            }
        }
        Ok(0)
    }
}
