//! Call stacks, and the time that each took.

use super::activity::Activity;
use super::observations::EntityKey;
use super::series::Span;
use super::thread_samples::ThreadSamples;

#[derive(Clone, Debug, Default)]
pub struct Stacks {
    pub locations: Vec<Location>,
    /// What the recorder saw. `classify` turns it into `stacks` and `times`.
    pub raw: ThreadSamples,
    /// What `classify` made of each of the raw samples.
    pub activities: Vec<Activity>,
    pub stacks: Vec<Stack>,
    pub times: Vec<StackTime>,
}

/// An address in a program, a library or the kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The file's path, which for an interpreter's frame is that of the script.
    pub module: String,
    pub address: u64,
    /// Innermost first, where calls were inlined. There are none without symbols.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: String,
    /// Without debugging information, the file is empty and the line is 0.
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stack {
    pub process: EntityKey,
    /// It is `None` for an activity that this release does not know.
    pub activity: Option<Activity>,
    /// Indices of locations, from the leaf up.
    pub calls: Vec<usize>,
    /// The place that a report should name. `classify` finds it.
    pub own_code: Option<OwnCode>,
}

/// The innermost code on a stack that is not a runtime's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OwnCode {
    pub location: usize,
    /// The index among the location's frames, if it has one that is the program's.
    pub frame: Option<usize>,
}

/// The thread time that one stack took in one interval.
#[derive(Clone, Copy, Debug)]
pub struct StackTime {
    pub span: Span,
    pub stack: usize,
    pub seconds: f64,
}

impl Stacks {
    /// They hold names and addresses that no later stage needs, or would know to redact.
    pub fn forget_raw_samples(&mut self) {
        self.raw = ThreadSamples::default();
        self.activities = Vec::new();
    }
}

impl Location {
    /// The `module` of the kernel's functions.
    pub const KERNEL: &str = "[kernel]";
    /// The `module` of code that a JIT compiler made.
    pub const GENERATED: &str = "[generated]";

    /// What code without symbols is called, as in `[libc.so.6]`.
    pub fn name_of_file(&self) -> String {
        format!("[{}]", self.module_name().trim_matches(['[', ']']))
    }

    /// The file's name without its folders.
    pub fn module_name(&self) -> &str {
        self.module.rsplit('/').next().unwrap_or_default()
    }
}
