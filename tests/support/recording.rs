//! Writes recordings from docs/file-format.md alone, as a check on the reader that shares no code
//! with it.

#![allow(dead_code)]

pub struct Recording(pub Vec<u8>);

fn number(out: &mut Vec<u8>, mut value: u64) {
    while value > 127 {
        out.push(128 | (value % 128) as u8);
        value /= 128;
    }
    out.push(value as u8);
}

fn texts(out: &mut Vec<u8>, texts: &[&str]) {
    for text in texts {
        number(out, text.len() as u64);
        out.extend(text.bytes());
    }
}

fn fact(kind: u8, words: &[&str]) -> Vec<u8> {
    let mut out = vec![kind];
    texts(&mut out, words);
    out
}

fn take_number(from: &mut &[u8]) -> u64 {
    let length = from.iter().position(|&byte| byte < 128).unwrap() + 1;
    from.split_off(..length)
        .unwrap()
        .iter()
        .rev()
        .fold(0, |value, &byte| value * 128 + u64::from(byte % 128))
}

/// One of the scoreboard's.
pub fn real(name: &str) -> Vec<u8> {
    let path = format!("{}/tests/scoreboard/recordings/{name}.xio.gz", env!("CARGO_MANIFEST_DIR"));
    let mut bytes = Vec::new();
    std::io::copy(
        &mut flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()),
        &mut bytes,
    )
    .unwrap();
    bytes
}

impl Recording {
    /// Running totals, each with the size of its count.
    fn declaring(series: &[([&str; 3], f64)]) -> Self {
        let (mut file, mut declarations) = (Self(b"XIOREC\x01\x00".to_vec()), Vec::new());
        for ([kind, key, name], scale) in series {
            texts(&mut declarations, &["", kind, key, name]);
            declarations.push(0);
            declarations.extend(scale.to_le_bytes());
        }
        file.frame(2, &declarations);
        file
    }

    /// A sample a second, as the recorder leaves a long run: in format 2, in blocks of columns.
    /// `rise` gives each series' next step.
    pub fn as_recorded(
        series: &[([&str; 3], f64)],
        seconds: usize,
        mut rise: impl FnMut(usize) -> i64,
    ) -> Self {
        let mut file = Self::declaring(series);
        file.0[6] = 2;
        let mut length = Vec::new();
        number(&mut length, seconds as u64 + 1);
        file.frame(16, &length);
        let mut first = 0;
        while first <= seconds {
            // The recorder also ends a block at 48 MiB, and a value takes it about two bytes.
            let most = if first == 0 { 1 } else { 1024.min((24 << 20) / series.len()) };
            let count = most.min(seconds + 1 - first);
            let mut columns = vec![Vec::new(); series.len()];
            for _ in 0..count {
                columns.iter_mut().enumerate().for_each(|(index, column)| column.push(rise(index)));
            }
            let mut payload = Vec::new();
            number(&mut payload, first as u64);
            number(&mut payload, count as u64);
            for rises in columns {
                let (least, most) = (*rises.iter().min().unwrap(), *rises.iter().max().unwrap());
                let fits = |width: &usize| most - least < 1 << (8 * width);
                let width = [0, 1, 2, 4].into_iter().find(fits).unwrap();
                payload.extend([0, width as u8]);
                number(&mut payload, least as u64);
                rises
                    .iter()
                    .for_each(|rise| payload.extend(&(rise - least).to_le_bytes()[..width]));
            }
            file.frame(15, &payload);
            for second in first..first + count {
                let mut time = vec![1];
                number(&mut time, second as u64 * 1_000_000_000);
                file.frame(3, &time);
            }
            first += count;
        }
        file
    }

    pub fn fact(&mut self, [kind, key]: [&str; 2], name: &str, value: f64) {
        self.frame(1, &[fact(0, &["", kind, key, name]), value.to_le_bytes().into()].concat());
    }

    pub fn text(&mut self, [kind, key]: [&str; 2], name: &str, text: &str) {
        self.frame(1, &fact(1, &["", kind, key, name, text]));
    }

    pub fn link(&mut self, from: [&str; 2], relation: &str, to: [&str; 2]) {
        self.frame(1, &fact(2, &["", from[0], from[1], relation, "", to[0], to[1]]));
    }

    /// Running totals, each named `(kind, key, metric)` and sampled once a second.
    pub fn of_counters(series: &[([&str; 3], Vec<i64>)]) -> Self {
        let mut file =
            Self::declaring(&Vec::from_iter(series.iter().map(|series| (series.0, 1.0))));
        let samples = series[0].1.len();
        // One frame for each sample of a short file, so that cutting it loses only some.
        let block = if samples < 100 { 1 } else { samples };
        for first in (0..samples).step_by(block) {
            let mut payload = Vec::new();
            number(&mut payload, block as u64);
            (first..first + block)
                .for_each(|second| number(&mut payload, second as u64 * 1_000_000_000));
            for (_, totals) in series {
                payload.push(0);
                for index in first..first + block {
                    let change =
                        totals[index] - index.checked_sub(1).map_or(0, |last| totals[last]);
                    number(
                        &mut payload,
                        1 + if change < 0 { -2 * change - 1 } else { 2 * change } as u64,
                    );
                }
            }
            file.frame(3, &payload);
        }
        file
    }

    /// A real recording as another host might have made it: `stretch` times as long, with its
    /// counts times `scale`.
    pub fn varied(real: &[u8], host: &str, stretch: f64, scale: f64) -> Vec<u8> {
        let (mut file, mut rest, mut last) = (Self(real[..8].to_vec()), &real[8..], 0.0);
        let name = fact(1, &["", "host", "host", "name", host]);
        file.frame(1, &name);
        while rest[0] != 5 {
            let length = u32::from_le_bytes(rest[1..5].try_into().unwrap()) as usize;
            let (mut from, mut out) = (&rest[5..5 + length], Vec::new());
            if rest[0] == 3 {
                let count = take_number(&mut from);
                number(&mut out, count);
                for _ in 0..count {
                    last = take_number(&mut from) as f64 * stretch;
                    number(&mut out, last as u64);
                }
            }
            while rest[0] == 2 && !from.is_empty() {
                let start = from;
                (0..4).for_each(|_| {
                    from = {
                        let length = take_number(&mut from) as usize;
                        &from[length..]
                    }
                });
                let factor = if take_number(&mut from) == 2 { 1.0 } else { scale };
                out.extend(&start[..start.len() - from.len()]);
                out.extend(
                    (f64::from_le_bytes(from[..8].try_into().unwrap()) * factor).to_le_bytes(),
                );
                from = &from[8..];
            }
            file.frame(rest[0], &[&out, from].concat());
            rest = &rest[9 + length..];
        }
        file.frame(
            1,
            &[
                name,
                fact(0, &["", "experiment", "run", "recorded_time"]),
                (last / 1e9).to_le_bytes().into(),
            ]
            .concat(),
        );
        file.finished()
    }

    pub fn frame(&mut self, kind: u8, payload: &[u8]) {
        let start = self.0.len();
        self.0.push(kind);
        self.0.extend((payload.len() as u32).to_le_bytes());
        self.0.extend(payload);
        self.0.extend(crc32fast::hash(&self.0[start..]).to_le_bytes());
    }

    pub fn finished(mut self) -> Vec<u8> {
        self.frame(5, &[]);
        self.0
    }
}
