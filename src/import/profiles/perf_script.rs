//! The samples that `perf script` lists, with or without their stacks.
//!
//! ```text
//! records  5123 [001] 13150.240621:   10101010 cpu-clock:ppp:
//!     ffffffff817e7a32 path_lookupat+0x192 ([kernel.kallsyms])
//!                 1173 main+0x12 (/usr/bin/records)
//! ```

use std::sync::LazyLock;

use regex::Regex;

use super::{Call, Profile};
use crate::import::{Lines, Runs};
use crate::model::Location;
use crate::model::number::plain;

/// Kernel addresses have 16 digits, and begin so. That is how a module's code is told.
const KERNEL_ADDRESS: (&str, usize) = ("ffff", 16);
const SEARCHED_LINES: usize = 2000;

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let task = r"^ *(?<thread>[^ \t].*?) +-?[0-9]+(?:/-?[0-9]+)? +(?:\[[0-9]+\] +)?";
    let event = r"(?:(?<time>[0-9]+\.[0-9]+): +)?(?:(?<period>[0-9]+) +)?(?<event>[a-zA-Z][^ ]*):";
    Regex::new(&format!("{task}{event}(?<rest> .*)?$"))
        .expect("the pattern is a constant that the tests compile")
});

pub fn detect(text: &str) -> bool {
    let mut lines = text.lines().take(SEARCHED_LINES).peekable();
    while let Some(line) = lines.next() {
        let ends_like_call = |line: &&str| line.trim_end().ends_with(')');
        let has_call = [Some(&line), lines.peek()].into_iter().flatten().any(ends_like_call);
        if has_call
            && line.contains(':')
            && let Some(heading) = HEADING.captures(line)
        {
            let own_call = heading.name("rest").and_then(|rest| call_in(rest.as_str()));
            if own_call.or_else(|| call_in(lines.peek()?)).is_some() {
                return true;
            }
        }
    }
    false
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let mut profile = Profile::default();
    let mut sample: Option<Sample> = None;
    let mut has_periods = true;
    lines.each(|_, line| {
        if let Some(call) = call_in(line) {
            sample.iter_mut().for_each(|sample| sample.calls.push(call.clone()));
        } else if let Some(heading) = HEADING.captures(line) {
            sample.take().into_iter().for_each(|ended| ended.add_to(&mut profile));
            if profile.takes_event(&heading["event"]) {
                let number = |name| plain(heading.name(name)?.as_str());
                number("time").into_iter().for_each(|time| profile.saw_time(time));
                has_periods &= number("period").is_some();
                sample = Some(Sample {
                    thread: heading["thread"].into(),
                    weight: number("period").unwrap_or(1.0),
                    calls: Vec::from_iter(
                        heading.name("rest").and_then(|rest| call_in(rest.as_str())),
                    ),
                });
            }
        }
        Ok(())
    })?;
    sample.into_iter().for_each(|last| last.add_to(&mut profile));
    profile.is_timed &= has_periods;
    profile.finish("perf script")
}

struct Sample {
    thread: String,
    weight: f64,
    calls: Vec<Call>,
}

impl Sample {
    fn add_to(self, profile: &mut Profile) {
        profile.add(&self.thread, self.calls, self.weight, 1.0);
    }
}

/// Reads `ADDRESS SYMBOL (FILE)`.
fn call_in(line: &str) -> Option<Call> {
    let (address, rest) = line.trim().split_once(' ')?;
    u64::from_str_radix(address, 16).ok()?;
    let rest = rest.strip_suffix(')')?.trim_end_matches(" (deleted)");
    let (symbol, file) = rest.rsplit_once(" (")?;
    // A thread's name may be all hexadecimal digits, as `dd` is, and its id then comes next.
    if symbol.trim_start().starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let (kernel_start, kernel_length) = KERNEL_ADDRESS;
    let is_kernel = address.starts_with(kernel_start) && address.len() == kernel_length;
    Some(Call::of_perf(symbol.trim(), if is_kernel { Location::KERNEL } else { file }))
}
