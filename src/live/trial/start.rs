//! How a command is started so that some changes are in place.

use std::collections::BTreeSet;
use std::ffi::{CStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, io};

use super::fio::Invocation;
use super::launcher::Launcher;
use super::protocol::{self, Count};
use super::workspace::Workspace;
use crate::lang::Fix;
use crate::linux::sys::placing::{MemoryPolicy, start_on_cpus, start_with_memory};
use crate::linux::sys::tuning::affinity;
use crate::linux::sysfs::Sysfs;

/// Freed memory goes back to the kernel only past this many of the large blocks.
const BLOCKS_BEFORE_TRIM: u64 = 32;
/// The library keeps a buffer of the size that is asked for, for each of several files.
const MAX_BUFFER_BYTES: u64 = 16 << 20;
/// Java says so on standard error when it reads this variable.
pub const JAVA_OPTIONS: &str = "_JAVA_OPTIONS";

#[derive(Clone, Copy)]
pub struct Change {
    pub fix: Fix,
    /// A size in bytes, a count, or a node's number.
    pub value: u64,
}

impl Change {
    /// The variables that make the change, where it takes nothing else.
    pub fn variables(self) -> Vec<(&'static str, String)> {
        let number = self.value.to_string();
        match self.fix {
            // Before glibc 2.35 a high threshold for mmap is ignored, so mmap is turned off.
            Fix::Allocator => vec![
                ("MALLOC_MMAP_MAX_", "0".into()),
                (
                    "MALLOC_TRIM_THRESHOLD_",
                    self.value.saturating_mul(BLOCKS_BEFORE_TRIM).to_string(),
                ),
            ],
            Fix::OpenMpThreads => vec![("OMP_NUM_THREADS", number)],
            Fix::OpenMpSchedule => vec![("OMP_SCHEDULE", "dynamic".into())],
            Fix::GoThreads => vec![("GOMAXPROCS", number)],
            Fix::GoCollector => vec![("GOGC", number), ("GOMEMLIMIT", "off".into())],
            Fix::NodePool => vec![("UV_THREADPOOL_SIZE", number)],
            _ => Vec::new(),
        }
    }

    /// The variable that asks the library for this change, and where it counts the calls.
    pub(super) fn in_library(self) -> Option<(&'static CStr, Count)> {
        match self.fix {
            Fix::BufferIo => Some((protocol::BUFFER_SIZE, Count::Buffered)),
            Fix::SkipFlushes => Some((protocol::SKIP_FLUSHES, Count::SkippedFlushes)),
            Fix::TcpNoDelay => Some((protocol::NO_DELAY, Count::NoDelay)),
            Fix::SocketBuffers => Some((protocol::SOCKET_BUFFER_SIZE, Count::SocketBuffers)),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Start {
    pub words: Vec<OsString>,
    variables: Vec<(&'static str, OsString)>,
    /// The variables that a script must not change for what it starts.
    kept: Vec<&'static str>,
    cpus: Option<BTreeSet<u32>>,
    memory: Option<MemoryPolicy>,
    needs_library: bool,
}

impl Start {
    /// The error says why a change cannot be made to this command.
    pub fn new(
        words: &[OsString],
        changes: &[Change],
        launcher: Option<Launcher>,
        workspace: &Workspace,
    ) -> Result<Self, String> {
        let mut start = Self { words: words.to_vec(), ..Self::default() };
        for &change in changes {
            start.add(change, workspace)?;
        }
        let is_spread = launcher.is_some_and(|launcher| launcher.may_use_other_hosts);
        let is_placed = start.cpus.is_some() || start.memory.is_some();
        if is_spread && (start.needs_library || is_placed) {
            return Err("it would not reach the ranks on other hosts".into());
        }
        let wants_library = start.needs_library || start.cpus.is_some() || !start.kept.is_empty();
        match workspace.library() {
            Some(library) if wants_library && !is_spread => start.preload(&library, workspace),
            None if start.needs_library => {
                return Err("this xio was built without the library that replaces functions".into());
            }
            _ => {}
        }
        if let Some(launcher) = launcher {
            let names: Vec<&str> = start.variables.iter().map(|&(name, _)| name).collect();
            start.words = launcher.forward(&names, start.words);
        }
        Ok(start)
    }

    fn add(&mut self, change: Change, workspace: &Workspace) -> Result<(), String> {
        let Change { fix, value } = change;
        for (name, value) in change.variables() {
            self.variables.push((name, value.into()));
            self.kept.push(name);
        }
        if let Some((name, _)) = change.in_library() {
            self.ask_library(name, value.min(MAX_BUFFER_BYTES).to_string());
            self.needs_library = true;
        }
        let machine = Sysfs::under(Path::new("/"));
        match fix {
            Fix::CpuAffinity => {
                let own = affinity(std::process::id()).map_err(|error| error.to_string())?;
                let others = (0..).filter(|cpu| !own.contains(cpu));
                let count = value.min(u16::MAX.into()) as usize;
                self.run_on(own.iter().copied().chain(others).take(count).collect());
            }
            Fix::NumaNode => {
                let mut cpus = machine.node_of_cpus();
                cpus.retain(|_, node| u64::from(*node) == value);
                let &node = cpus.values().next().ok_or("that node has no CPUs")?;
                self.run_on(cpus.into_keys().collect());
                self.memory = Some(MemoryPolicy::Prefer(node));
            }
            Fix::NumaInterleave => self.memory = Some(MemoryPolicy::Interleave(machine.nodes())),
            Fix::HugePages => self.append("GLIBC_TUNABLES", ":", "glibc.malloc.hugetlb=1"),
            Fix::JavaHeap => {
                let system = rustix::system::sysinfo();
                let half_of_memory = u128::from(system.totalram) * u128::from(system.mem_unit) / 2;
                let mebibytes = half_of_memory.min(value.into()) >> 20;
                self.append(JAVA_OPTIONS, " ", format!("-Xmx{mebibytes}m"));
            }
            Fix::MakeJobs => self.append("MAKEFLAGS", " ", format!("-j{value}")),
            Fix::FioDepth | Fix::FioJobs | Fix::FioEngine | Fix::FioDirect => {
                let mut invocation = Invocation::of(&self.words)?;
                invocation.change(change)?;
                self.words = invocation.into_words(workspace)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn run_on(&mut self, cpus: BTreeSet<u32>) {
        self.cpus = Some(cpus);
        self.ask_library(protocol::KEEP_AFFINITY, "1");
    }

    fn preload(&mut self, library: &Path, workspace: &Workspace) {
        // It goes first, so that it stands before any library of the user's that replaces a call.
        let mut libraries = OsString::from(library);
        libraries.extend(env::var_os("LD_PRELOAD").into_iter().flat_map(|own| [":".into(), own]));
        self.variables.push(("LD_PRELOAD", libraries));
        self.ask_library(protocol::TALLY, workspace.tally_path());
        self.ask_library(protocol::KEPT_VARIABLES, self.kept.join(" "));
    }

    fn ask_library(&mut self, name: &'static CStr, value: impl Into<OsString>) {
        self.variables.push((name.to_str().unwrap_or_default(), value.into()));
    }

    /// Adds to a variable that holds a list, in which the last entry counts.
    fn append(&mut self, name: &'static str, separator: &str, entry: impl Into<OsString>) {
        let mut list = env::var_os(name).unwrap_or_default();
        if !list.is_empty() {
            list.push(separator);
        }
        list.push(entry.into());
        self.variables.push((name, list));
    }

    pub fn prepare(&self, command: &mut Command) -> io::Result<()> {
        command.envs(self.variables.iter().cloned());
        if let Some(cpus) = &self.cpus {
            start_on_cpus(command, cpus);
        }
        self.memory.clone().map_or(Ok(()), |policy| start_with_memory(command, policy))
    }
}
