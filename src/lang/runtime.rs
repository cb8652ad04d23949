//! What is known of a runtime: which code is its own, and what a thread inside it is doing.
//! docs/runtimes.md describes the files.

use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use super::builtin;
use crate::model::{Activity, ObjectKind, nearest};

/// They are read on first use, as most inputs have no stacks.
static BUILT_IN: LazyLock<Vec<Runtime>> = LazyLock::new(|| {
    let read = |(name, text)| read(text).unwrap_or_else(|error| panic!("{name}: {error}"));
    builtin::tables("rules/runtimes/").flat_map(read).collect()
});

pub fn built_in_runtimes() -> &'static [Runtime] {
    &BUILT_IN
}

/// The runtimes in a YAML rule file, whatever else it holds.
pub fn read(text: &str) -> Result<Vec<Runtime>, serde_yaml::Error> {
    #[derive(Deserialize)]
    struct File {
        runtimes: Vec<Runtime>,
    }
    serde_yaml::from_str::<File>(text).map(|file| file.runtimes)
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runtime {
    pub name: String,
    /// The code that only does what the program asks of it, so that no finding is placed there.
    #[serde(default)]
    pub code: Code,
    /// For threads on a CPU.
    #[serde(default)]
    pub running: Vec<Pattern>,
    /// For threads that are blocked.
    #[serde(default)]
    pub waiting: Vec<Pattern>,
    #[serde(default)]
    pub tests: Vec<RuntimeTest>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Code {
    /// By the name of the library or the program, without its folders.
    pub libraries: Globs,
    /// By name, for a runtime that is linked into the program.
    pub functions: Globs,
    pub source_files: Globs,
    /// The paths of libraries that are named only if the program's own code has no symbols.
    pub system_libraries: Globs,
    /// A sentence on how to make its JIT compiler write a perf map.
    pub to_name_generated: Option<String>,
}

/// A sample matches if it meets every condition that the pattern has.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pattern {
    pub activity: Option<ActivityName>,
    /// A counter that a matching sample adds to, whatever its activity is.
    pub counts: Option<String>,

    /// These two must match one frame of the user stack.
    pub function: Globs,
    pub library: Globs,
    /// The first caller of that frame that is in another file, as `function in library`.
    pub called_from: Globs,
    /// How many of the innermost calls are searched for that frame.
    pub depth: Option<usize>,
    /// A function on the kernel's stack, or a blocked thread's wait channel.
    pub kernel: Globs,
    /// How many of the innermost calls are searched for that function.
    pub kernel_depth: Option<usize>,
    pub thread: Globs,
    pub call: Globs,
    pub detail: Globs,
    pub object: Option<ObjectName>,
    pub uninterruptible: Option<bool>,
    /// In bytes. Sizes are known to a power of two.
    pub request_below: Option<u64>,
}

/// One sample, and what must be made of it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuntimeTest {
    pub name: String,
    /// With a call, a wait channel or `waiting: true`, the thread is blocked.
    pub waiting: bool,
    pub call: String,
    pub details: Vec<String>,
    pub object: Option<ObjectName>,
    pub uninterruptible: bool,
    pub request_size: Option<u64>,
    pub thread: String,
    pub kernel: Vec<String>,
    /// From the leaf up. Each is `function` or `function in library`.
    pub stack: Vec<String>,

    pub expect: Option<ActivityName>,
    pub counts: Option<Vec<String>>,
    /// The function that a finding would name.
    #[serde(rename = "where")]
    pub own_function: Option<String>,
}

/// Names in which `*` stands for any text and `?` for any letter. Case does not matter.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "OneOrMany")]
pub struct Globs(Vec<WildMatch>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl From<OneOrMany> for Globs {
    fn from(written: OneOrMany) -> Self {
        let names = match written {
            OneOrMany::One(name) => vec![name],
            OneOrMany::Many(names) => names,
        };
        Self(names.iter().map(|name| WildMatch::new(&name.to_lowercase())).collect())
    }
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `name` must be in lower case.
    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|glob| glob.matches(name))
    }

    /// A condition that is left out holds for every name.
    pub fn allows(&self, name: &str) -> bool {
        self.is_empty() || self.matches(name)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ActivityName(pub Activity);

impl TryFrom<String> for ActivityName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let names = Activity::ALL.map(Activity::name);
        Activity::named(&name).map(Self).ok_or_else(|| unknown("activity", &name, &names))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectName(pub ObjectKind);

impl TryFrom<String> for ObjectName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let found = ObjectKind::ALL.into_iter().find(|kind| kind.name() == name);
        found
            .map(Self)
            .ok_or_else(|| unknown("object", &name, &ObjectKind::ALL.map(ObjectKind::name)))
    }
}

fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(hint) => format!("no {what} is called `{name}`; did you mean `{hint}`?"),
        None => format!("no {what} is called `{name}`; there are {}", known.join(", ")),
    }
}

impl Runtime {
    /// The first mistake that its types alone do not rule out.
    pub fn mistake(&self, is_counter: impl Fn(&str) -> bool) -> Option<String> {
        let running = self.running.iter().map(|pattern| (pattern, "running"));
        let waiting = self.waiting.iter().map(|pattern| (pattern, "waiting"));
        running.chain(waiting).find_map(|(pattern, list)| {
            match (pattern.activity, &pattern.counts) {
                (None, None) => {
                    Some(format!("a pattern under `{list}` has neither `activity` nor `counts`"))
                }
                (Some(ActivityName(activity)), _)
                    if activity.is_on_cpu() != (list == "running") =>
                {
                    Some(format!("the activity `{}` cannot stand under `{list}`", activity.name()))
                }
                (_, Some(counter)) if !is_counter(counter) => {
                    Some(format!("`{counter}` is not declared as a counter of seconds on Workload"))
                }
                _ => None,
            }
        })
    }
}
