//! With `-x -I`, perf prints the same rows in the same order in each interval. Once a row is known, only its numbers are read.

use std::collections::HashMap;

/// Where a row's figures go.
#[derive(Clone, Copy)]
pub struct Target {
    pub column: usize,
    pub scale: f64,
    /// The column of its enabled time, if that is kept.
    pub enabled: Option<usize>,
}

pub struct Figures {
    pub target: Target,
    pub value: f64,
    pub running_seconds: f64,
    pub counted: f64,
}

/// A row is its time, `before`, the count, `between`, the running time, the share that was counted, a metric and `label`.
struct Shape {
    before: Box<[u8]>,
    between: Box<[u8]>,
    label: Box<[u8]>,
    target: Target,
    next: usize,
}

#[derive(Default)]
pub struct Repeats {
    shapes: Vec<Shape>,
    by_column: HashMap<usize, usize>,
    /// The time of this interval, as it is printed.
    time: Vec<u8>,
    last: usize,
}

/// Few enough digits to be exact.
fn whole(text: &[u8]) -> Option<(u64, &[u8])> {
    let (mut value, mut length) = (0, 0);
    while let Some(digit) = text
        .get(length)
        .map(|byte| byte.wrapping_sub(b'0'))
        .filter(|&digit| digit < 10 && length < 19)
    {
        (value, length) = (value * 10 + u64::from(digit), length + 1);
    }
    (length > 0).then(|| (value, &text[length..]))
}

impl Repeats {
    /// `line` has been read in full, and holds only a count.
    pub fn learn(&mut self, line: &str, event: &str, target: Target) -> Option<()> {
        let start = line.find([',', ';', '|', '\t'])?;
        let (separator, event_end) =
            (char::from(line.as_bytes()[start]), line.find(event)? + event.len() + 1);
        let count_end = line.get(..line.find(event)?.checked_sub(1)?)?.rfind(separator)?;
        let before = line.get(start..=line[..count_end].rfind(separator)?)?;
        // After a digit, the count may be the second half of a number with a decimal comma.
        if before.len() > 1 && !before[1..].starts_with(char::is_alphabetic)
            || before.matches(separator).count() > 3
        {
            return None;
        }
        let bytes = |text: &str| Box::from(text.as_bytes());
        let shape = Shape {
            before: bytes(before),
            between: bytes(line.get(count_end..event_end)?),
            label: bytes(&line[line.rfind(separator)?..]),
            target,
            next: 0,
        };
        let index = *self.by_column.entry(target.column).or_insert(self.shapes.len());
        self.shapes.extend((index == self.shapes.len()).then_some(shape));
        self.shapes[self.last].next = index;
        (self.last, self.time) = (index, line[..start].into());
        Some(())
    }

    /// Its time is no longer that of the interval being read.
    pub fn forget_time(&mut self) {
        self.time.clear();
    }

    /// `None` unless it is the row that was expected next.
    pub fn read(&mut self, line: &str) -> Option<Figures> {
        let index = self.shapes.get(self.last).filter(|_| !self.time.is_empty())?.next;
        let (shape, rest) = (&self.shapes[index], line.as_bytes().strip_prefix(&*self.time)?);
        let (value, rest) = whole(rest.strip_prefix(&*shape.before)?)?;
        let (running, rest) = whole(rest.strip_prefix(&*shape.between)?)?;
        let (percent, rest) = whole(rest.strip_prefix(&shape.label[..1])?)?;
        let &[b'.', tenths @ b'0'..=b'9', hundredths @ b'0'..=b'9', separator, ..] = rest else {
            return None;
        };
        (separator == shape.label[0] && rest.ends_with(&shape.label)).then(|| {
            self.last = index;
            let percent =
                percent as f64 + f64::from((tenths - b'0') * 10 + hundredths - b'0') / 100.0;
            Figures {
                target: shape.target,
                value: value as f64,
                running_seconds: running as f64 / 1e9,
                counted: (percent / 100.0).min(1.0),
            }
        })
    }
}
