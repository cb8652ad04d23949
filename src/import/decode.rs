//! Bytes as they arrive to clean text: gzip, byte-order marks, line ends and colour codes.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::ParseError;

/// The largest input, before or after decompression.
pub const MAX_INPUT_BYTES: u64 = 2 << 30;

pub fn decompress(bytes: Vec<u8>) -> Result<Vec<u8>, ParseError> {
    let mut plain = Vec::new();
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let read =
            MultiGzDecoder::new(&bytes[..]).take(MAX_INPUT_BYTES + 1).read_to_end(&mut plain);
        read.map_err(|error| {
            ParseError::new(format!("the gzip data is damaged: {error}"), "copy the file again")
        })?;
    } else {
        plain = bytes;
    }
    if plain.len() as u64 > MAX_INPUT_BYTES {
        return Err(ParseError::new("it holds more than 2 GiB", "cut it to the part that matters"));
    }
    Ok(plain)
}

pub fn text(bytes: Vec<u8>) -> String {
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect::<Vec<_>>(),
        )
    };
    let mut text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    // A lone carriage return ends a progress line.
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if text.contains('\x1b') {
        text = anstream::adapter::strip_str(&text).to_string();
    }
    text
}
