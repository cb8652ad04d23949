//! Folded stacks, as flame graphs are made from: `main;parse;read 42`, from the root down.

use super::{Call, NAMES, Profile};
use crate::import::{Lines, Runs};
use crate::model::Location;
use crate::model::number::plain;

const SAMPLED_LINES: usize = 50;
/// The module of a function that nothing places in a library.
const PROGRAM: &str = "program";
/// A larger count is one of cycles or of nanoseconds, and not of samples.
const MAX_SAMPLES: f64 = 1e6;

/// A table with semicolons has as many in each row, and no space before its last number.
pub fn detect(text: &str) -> bool {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let sampled: Vec<&str> = lines.take(SAMPLED_LINES).collect();
    let stacks: Vec<&str> = sampled.iter().filter_map(|line| Some(split(line)?.0)).collect();
    let is_nested = |stack: &&&str| stack.contains(';') && !stack.contains("; ");
    let nested = stacks.iter().filter(is_nested).count();
    nested > 0 && 2 * nested >= stacks.len() && 3 * stacks.len() > 2 * sampled.len()
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let mut profile = Profile::default();
    lines.each(|_, line| {
        if let Some((stack, count)) = split(line.trim()) {
            let root = stack.split(';').next().unwrap_or_default();
            profile.add(root, calls_of(stack), count, count);
        }
        Ok(())
    })?;
    profile.sample_count = profile.sample_count.min(MAX_SAMPLES);
    profile.finish("folded stacks")
}

fn split(line: &str) -> Option<(&str, f64)> {
    let (stack, count) = line.rsplit_once(' ')?;
    let stack = stack.trim_end();
    (!stack.ends_with(';')).then_some((stack, plain(count)?))
}

/// From the leaf up. The kernel's frames are marked, or else begin where it is entered.
fn calls_of(stack: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut is_in_kernel = false;
    for frame in stack.split(';') {
        let (name, mark) = match frame.rsplit_once("_[") {
            Some((name, mark)) if mark.len() == 2 => (name, mark),
            _ => (frame, ""),
        };
        // DTrace puts a function's file before it.
        let (file, name) = name.split_once('`').unwrap_or(("", name));
        let lower_case = name.to_lowercase();
        is_in_kernel |= mark == "k]" || NAMES.kernel_entries.matches(&lower_case);
        let library = || NAMES.libraries.iter().find(|(_, names)| names.matches(&lower_case));
        calls.push(match mark {
            _ if is_in_kernel => Call::of_perf(name, Location::KERNEL),
            "j]" | "i]" => Call::of_perf(name, Location::GENERATED),
            _ if !file.is_empty() => Call::of_perf(name, file),
            // A frame without a symbol goes by its file, as in `[libc.so.6]`.
            _ if name.starts_with('[') && name.ends_with(']') => {
                Call::of_perf("", name.trim_matches(['[', ']']))
            }
            _ => Call::of_perf(name, library().map_or(PROGRAM, |(library, _)| library)),
        });
    }
    calls.reverse();
    calls
}
