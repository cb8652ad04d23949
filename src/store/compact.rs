//! Rewrites a finished recording with its values in columns, which are smaller and quicker to read.

use std::io::{self, Read, Seek, SeekFrom, Write};

use super::block;
use super::codec::{Decoder, Encoder};
use super::frames::{
    APPENDED_VERSION, FILE_HEADER_BYTES, FRAME_HEADER_BYTES, VERSION, encode_frame, file_header,
    frame, frame_length, next_frame,
};

/// A block ends early once it holds this much, so that memory stays bounded.
const MAX_BLOCK_BYTES: usize = 48 << 20;

/// `from` is a whole recording as the recorder appended it. Anything else is an error.
pub fn compact(mut from: impl Read + Seek, mut to: impl Write) -> io::Result<()> {
    let mut header = [0; FILE_HEADER_BYTES];
    from.read_exact(&mut header)?;
    if header[..] != file_header(APPENDED_VERSION) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    to.write_all(&file_header(VERSION))?;
    let mut length = Encoder::default();
    length.number(count_samples(&mut from)?);
    let mut length_frame = Some(encode_frame(frame::LENGTH, &length.0)?);
    let mut block = Block::default();
    loop {
        let mut bytes = vec![0; FRAME_HEADER_BYTES];
        from.read_exact(&mut bytes)?;
        let rest = frame_length(&bytes).unwrap_or(FRAME_HEADER_BYTES) - FRAME_HEADER_BYTES;
        from.by_ref().take(rest as u64).read_to_end(&mut bytes)?;
        let (kind, payload) = next_frame(&mut Decoder(&bytes)).ok_or(io::ErrorKind::InvalidData)?;
        match kind {
            // A block's series are declared before it, and so are the facts that a file begins with.
            frame::SERIES => {
                block.declared_bytes += payload.len();
                to.write_all(&bytes)?;
            }
            frame::SAMPLES => {
                to.write_all(&length_frame.take().unwrap_or_default())?;
                if block.is_full() {
                    block.write(&mut to)?;
                }
                block.add_sample(Decoder(payload)).ok_or(io::ErrorKind::InvalidData)?;
            }
            _ if block.first + block.count == 0 => to.write_all(&bytes)?,
            _ => block.frames.extend(&bytes),
        }
        if kind == frame::END {
            block.write(&mut to)?;
            return to.flush();
        }
    }
}

/// It reads only the frames' headers, and then goes back to the first.
fn count_samples(from: &mut (impl Read + Seek)) -> io::Result<u64> {
    let mut count = 0;
    let mut header = [0; FRAME_HEADER_BYTES];
    while header[0] != frame::END {
        from.read_exact(&mut header)?;
        count += u64::from(header[0] == frame::SAMPLES);
        let rest = frame_length(&header).unwrap_or(FRAME_HEADER_BYTES) - FRAME_HEADER_BYTES;
        from.seek_relative(rest as i64)?;
    }
    from.seek(SeekFrom::Start(FILE_HEADER_BYTES as u64))?;
    Ok(count)
}

/// The samples that have not been written yet.
#[derive(Default)]
struct Block {
    first: usize,
    count: usize,
    /// For each series, how many samples it has a number for, and those numbers.
    columns: Vec<(usize, Encoder)>,
    column_bytes: usize,
    /// The samples' times, and the other frames among them. They follow the block.
    frames: Vec<u8>,
    /// No series has an index as high as this.
    declared_bytes: usize,
}

impl Block {
    /// The first sample holds each total's base, which is no rise. So it is a block of its own.
    fn is_full(&self) -> bool {
        (self.first, self.count) == (0, 1)
            || self.count == block::MAX_SAMPLES
            || self.column_bytes + self.frames.len() > MAX_BLOCK_BYTES
    }

    fn add_sample(&mut self, mut from: Decoder<'_>) -> Option<()> {
        let samples_in_frame = from.number().filter(|&count| count == 1)?;
        let mut time = Encoder::default();
        time.number(samples_in_frame).number(from.number()?);
        self.frames.extend(encode_frame(frame::SAMPLES, &time.0).ok()?);
        self.column_bytes += from.0.len();
        let mut series = 0;
        while !from.0.is_empty() {
            series += from.index_below(self.declared_bytes.checked_sub(series)?)?;
            if series >= self.columns.len() {
                self.columns.resize_with(series + 1, Default::default);
            }
            let (filled, numbers) = &mut self.columns[series];
            add_gaps(numbers, self.count - *filled);
            numbers.number(from.number()?);
            *filled = self.count + 1;
            series += 1;
        }
        self.count += 1;
        Some(())
    }

    fn write(&mut self, to: &mut impl Write) -> io::Result<()> {
        let mut out = Encoder::default();
        out.number(self.first as u64).number(self.count as u64);
        let mut next_series = 0;
        for (series, (filled, mut numbers)) in self.columns.drain(..).enumerate() {
            if filled > 0 {
                add_gaps(&mut numbers, self.count - filled);
                out.number((series - next_series) as u64);
                block::encode(&mut out, &numbers.0, self.count);
                next_series = series + 1;
            }
        }
        to.write_all(&encode_frame(frame::BLOCK, &out.0)?)?;
        to.write_all(&self.frames)?;
        let Self { first, count, declared_bytes, .. } = *self;
        *self = Self { first: first + count, declared_bytes, ..Self::default() };
        Ok(())
    }
}

/// The number 0 stands for a sample without a value.
fn add_gaps(numbers: &mut Encoder, count: usize) {
    numbers.0.resize(numbers.0.len() + count, 0);
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;
    use std::time::Duration;

    use super::*;
    use crate::model::{Data, EntityKey};
    use crate::store::{SeriesKind, Writer, read};

    /// Series of every kind and width over several blocks, with gaps, resets and late starts.
    fn appended() -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes).unwrap();
        let mut series = Vec::new();
        let mut random = 1_u64;
        for sample in 0..2500 {
            if [0, 700, 1025].contains(&sample) {
                for kind in SeriesKind::ALL {
                    for largest_rise in [1, 200, 60_000, 1 << 30, 1 << 40] {
                        let entity = EntityKey::new("cpu", series.len().to_string());
                        series.push((writer.declare(&entity, "time", kind, 0.5), largest_rise, 0));
                    }
                }
            }
            for (index, (id, largest_rise, total)) in series.iter_mut().enumerate() {
                random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let is_reset = index % 7 == 3 && sample == 1500;
                *total = if is_reset { 0 } else { *total + (random >> 20) % *largest_rise };
                if index % 4 != 1 || !(2040..2060).contains(&sample) {
                    writer.put(*id, *total);
                }
            }
            writer.end_sample(Duration::from_secs(sample)).unwrap();
        }
        writer.finish().unwrap();
        bytes
    }

    /// Each series' first interval, and the bits of its values.
    fn contents(bytes: &[u8]) -> Vec<(usize, Vec<u64>)> {
        let observations = read(bytes).unwrap().observations;
        let series = observations.values().filter_map(|reading| match &reading.data {
            Data::Timed(timed) => Some(timed),
            _ => None,
        });
        let bits = |values: &[f64]| values.iter().map(|value| value.to_bits()).collect();
        series.map(|timed| (timed.first, bits(&timed.values))).collect()
    }

    #[test]
    fn columns_hold_the_same_values_in_less_room() {
        let (appended, mut columns) = (appended(), Vec::new());
        compact(Cursor::new(&appended), &mut columns).unwrap();
        assert_eq!(contents(&appended).len(), 60);
        assert!(contents(&columns) == contents(&appended));
        assert!(columns.len() < appended.len() * 4 / 5);
    }

    #[test]
    fn a_cut_copy_opens_up_to_its_last_whole_sample() {
        let mut columns = Vec::new();
        compact(Cursor::new(appended()), &mut columns).unwrap();
        let whole = contents(&columns);
        for length in (columns.len() / 2..columns.len()).step_by(9001) {
            for ((_, cut), (_, all)) in contents(&columns[..length]).iter().zip(&whole).take(15) {
                assert!(cut.len() > 1000 && all.starts_with(cut));
            }
        }
    }

    #[test]
    fn an_unfinished_recording_is_not_compacted() {
        let appended = appended();
        assert!(compact(Cursor::new(&appended[..appended.len() - 1]), Vec::new()).is_err());
    }
}
