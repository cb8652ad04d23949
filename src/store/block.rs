//! One series' values in a block of samples.
//!
//! Most series only rise, and by similar amounts. Their rises are stored at one width, so that a
//! loop without branches decodes them, which the compiler turns into vector instructions.

use super::codec::Decoder;
#[cfg(live)]
use super::codec::Encoder;

pub const MAX_SAMPLES: usize = 1024;
/// It stands in place of a width, for a column whose values are listed as in a samples frame.
const LISTED: usize = 255;

pub enum Values<'b> {
    /// Every sample has a value, which has risen by `least` plus its offset.
    Rises {
        least: i32,
        width: usize,
        offsets: &'b [u8],
    },
    Listed(Decoder<'b>),
}

impl<'b> Values<'b> {
    pub fn read(from: &mut Decoder<'b>, count: usize) -> Option<Self> {
        match from.index()? {
            LISTED => {
                let length = from.index()?;
                Some(Self::Listed(Decoder(from.bytes(length)?)))
            }
            width @ (0 | 1 | 2 | 4) => {
                let least = from.number()?.try_into().ok()?;
                Some(Self::Rises { least, width, offsets: from.bytes(width * count)? })
            }
            _ => None,
        }
    }
}

/// Fills `rises`, which has a place for each sample. `None` if one is past 31 bits.
pub fn decode_rises(least: i32, width: usize, offsets: &[u8], rises: &mut [i32]) -> Option<()> {
    fn fill<const WIDTH: usize>(offsets: &[u8], rises: &mut [i32], read: fn([u8; WIDTH]) -> i32) {
        for (rise, &bytes) in rises.iter_mut().zip(offsets.as_chunks().0) {
            *rise = read(bytes);
        }
    }
    match width {
        0 => rises.fill(0),
        1 => fill(offsets, rises, |[byte]| byte.into()),
        2 => fill(offsets, rises, |bytes| u16::from_le_bytes(bytes).into()),
        _ => fill(offsets, rises, i32::from_le_bytes),
    }
    let mut all_bits = 0;
    for rise in rises {
        all_bits |= *rise;
        *rise = rise.wrapping_add(least);
        all_bits |= *rise;
    }
    (all_bits >= 0).then_some(())
}

/// `listed` has a number for each sample, as in a samples frame.
#[cfg(live)]
pub fn encode(out: &mut Encoder, listed: &[u8], count: usize) {
    let mut from = Decoder(listed);
    let rise = |_| i32::try_from(from.change()??).ok().filter(|&rise| rise >= 0);
    let Some(rises) = (0..count).map(rise).collect::<Option<Vec<i32>>>() else {
        out.number(LISTED as u64).number(listed.len() as u64).0.extend(listed);
        return;
    };
    let least = rises.iter().copied().min().unwrap_or(0);
    let width = match rises.iter().map(|rise| rise - least).max().unwrap_or(0) {
        0 => 0,
        1..=0xff => 1,
        0x100..=0xffff => 2,
        _ => 4,
    };
    out.number(width as u64).number(least as u64);
    for rise in rises {
        out.0.extend(&(rise - least).to_le_bytes()[..width]);
    }
}
