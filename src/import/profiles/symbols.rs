//! Names the addresses in perf's file, by the programs and the kernel on this machine.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use framehop::FrameAddress;

use super::Call;
use crate::linux::code::kernel::KernelSymbols;
use crate::linux::code::module::Module;
use crate::linux::code::unwinder::{Registers, Snapshot, Unwinder};
use crate::linux::procfs::Procfs;
use crate::model::Location;

/// perf's name for the kernel. In its mapping the name of a symbol follows, whose address is the
/// mapping's offset.
const KERNEL_FILE: &str = "[kernel.kallsyms]";
/// The running kernel's build id is among these bytes.
const KERNEL_NOTES: &str = "/sys/kernel/notes";

pub struct Mapping {
    pub start: u64,
    pub length: u64,
    pub offset: u64,
    pub path: String,
}

#[derive(Default)]
pub struct Symbols {
    /// By path, for the files that have samples in them.
    build_ids: HashMap<String, Vec<u8>>,
    modules: HashMap<String, Option<Rc<Module>>>,
    processes: HashMap<i32, Process>,
    kernel: KernelSymbols,
    /// How far the running kernel lies from where it lay then.
    kernel_shift: u64,
    missing: BTreeSet<String>,
}

#[derive(Default)]
struct Process {
    mapped: Vec<Rc<Mapped>>,
    /// It is made when a stack is first unwound.
    unwinder: Option<Unwinder>,
}

struct Mapped {
    range: Range<u64>,
    path: String,
    /// With what is added to its addresses in this process.
    module: Option<(Rc<Module>, u64)>,
}

impl Symbols {
    pub fn new(build_ids: HashMap<String, Vec<u8>>) -> Self {
        Self { build_ids, ..Self::default() }
    }

    pub fn forget(&mut self, pid: i32) {
        self.processes.remove(&pid);
    }

    pub fn fork(&mut self, parent: i32, child: i32) {
        if let Some(process) = self.processes.get(&parent).filter(|_| parent != child) {
            let mapped = process.mapped.clone();
            self.processes.insert(child, Process { mapped, unwinder: None });
        }
    }

    pub fn map(&mut self, pid: i32, &Mapping { start, length, offset, ref path }: &Mapping) {
        if let Some(symbol) = path.strip_prefix(KERNEL_FILE) {
            return self.map_kernel(symbol, offset);
        }
        let build_id = self.build_ids.get(path);
        let module = self.modules.entry(path.clone()).or_insert_with(|| load(path, build_id));
        let module = module.clone().and_then(|module| {
            let bias = module.bias(start, offset, length)?;
            Some((module, bias))
        });
        let range = start..start.saturating_add(length);
        let process = self.processes.entry(pid).or_default();
        process.mapped.retain(|old| old.range.end <= range.start || range.end <= old.range.start);
        process.mapped.push(Rc::new(Mapped { range, path: path.clone(), module }));
        process.unwinder = None;
    }

    fn map_kernel(&mut self, symbol: &str, address: u64) {
        let notes = fs::read(KERNEL_NOTES).unwrap_or_default();
        let id = self.build_ids.get(KERNEL_FILE).filter(|id| !id.is_empty());
        if id.is_some_and(|id| notes.windows(id.len()).any(|window| window == id)) {
            let kernel = KernelSymbols::read(&Procfs::under(Path::new("/")));
            if let Some(address_now) = kernel.address_of(symbol) {
                self.kernel_shift = address_now.wrapping_sub(address);
                self.kernel = kernel;
            }
        }
    }

    pub fn kernel_call(&mut self, address: u64) -> Call {
        if self.kernel.is_empty() {
            self.missing.insert("the kernel".into());
        }
        let function = self.kernel.function(address.wrapping_add(self.kernel_shift));
        Call { function: function.unwrap_or_default().into(), module: Location::KERNEL.into() }
    }

    pub fn call(&mut self, pid: i32, address: u64) -> Call {
        let mut mappings = self.processes.get(&pid).into_iter().flat_map(|process| &process.mapped);
        let Some(mapped) = mappings.find(|mapped| mapped.range.contains(&address)) else {
            return Call::of_perf("", "");
        };
        let Some((module, bias)) = &mapped.module else {
            if mapped.path == "//anon" {
                return Call::of_perf("", Location::GENERATED);
            }
            if mapped.path.starts_with('/') {
                self.missing.insert(mapped.path.rsplit('/').next().unwrap_or_default().into());
            }
            return Call::of_perf("", &mapped.path);
        };
        let frame = module.function(address.wrapping_sub(*bias)).unwrap_or_default();
        Call { function: frame.function, module: mapped.path.clone() }
    }

    pub fn caller(
        &mut self,
        pid: i32,
        frame: FrameAddress,
        registers: &mut Registers,
        snapshot: &Snapshot,
    ) -> Option<FrameAddress> {
        let Process { mapped, unwinder } = self.processes.get_mut(&pid)?;
        let unwinder = unwinder.get_or_insert_with(|| {
            let mut unwinder = Unwinder::default();
            for mapping in mapped.iter() {
                if let Some((module, bias)) = &mapping.module {
                    unwinder.add(module.unwind_tables(mapping.range.clone(), *bias));
                }
            }
            unwinder
        });
        let caller = unwinder.caller(frame, registers, snapshot)?;
        let address = caller.address_for_lookup();
        mapped.iter().any(|mapping| mapping.range.contains(&address)).then_some(caller)
    }

    /// The names of the files that have samples in them, and that are not here.
    pub fn missing_files(&self) -> &BTreeSet<String> {
        &self.missing
    }
}

/// perf keeps a copy of each file that it sampled under `~/.debug`, by its build id.
fn load(path: &str, build_id: Option<&Vec<u8>>) -> Option<Rc<Module>> {
    let mut places = vec![PathBuf::from(path)];
    if let Some((home, (first, rest))) =
        std::env::home_dir().zip(build_id.and_then(|id| id.split_first()))
    {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        places.push(home.join(format!(".debug/.build-id/{first:02x}/{rest}/elf")));
    }
    let files = places.iter().filter(|place| place.is_absolute() && place.is_file());
    let mut modules = files.filter_map(|place| Module::load(File::open(place).ok()?));
    // perf pads a short id with zeros.
    let is_the_one = |module: &Module| {
        build_id.is_none_or(|id| !module.build_id.is_empty() && id.starts_with(&module.build_id))
    };
    modules.find(is_the_one).map(Rc::new)
}
