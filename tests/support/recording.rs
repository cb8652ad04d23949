//! Writes recordings from docs/recording.md alone, as a check on the reader that shares no code with it.

#![allow(dead_code)]

pub struct Recording(pub Vec<u8>);

fn number(out: &mut Vec<u8>, mut value: u64) {
    while value > 127 {
        out.push(128 | (value % 128) as u8);
        value /= 128;
    }
    out.push(value as u8);
}

impl Recording {
    /// Running totals, each named `(kind, key, metric)` and sampled once a second.
    pub fn of_counters(series: &[([&str; 3], Vec<i64>)]) -> Self {
        let mut file = Self(b"XIOREC\x01\x00".to_vec());
        let mut declarations = Vec::new();
        for ([kind, key, name], _) in series {
            for text in ["", kind, key, name] {
                number(&mut declarations, text.len() as u64);
                declarations.extend(text.bytes());
            }
            declarations.push(0);
            declarations.extend(1f64.to_le_bytes());
        }
        file.frame(2, &declarations);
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
