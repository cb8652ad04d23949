//! One program or library: its symbols, its unwind tables, and its source lines.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;

use addr2line::Loader;
use framehop::ExplicitModuleSectionInfo;
use object::elf::{STT_FUNC, STT_GNU_IFUNC};
use object::read::elf::{ElfFile, FileHeader, Sym};
use object::{
    Object, ObjectSection, ObjectSegment, ObjectSymbol, ReadCache, StringTable, SymbolKind,
};

use super::go_table::GoTable;
use super::static_probes;
use crate::model::Frame;

pub type UnwindTables = framehop::Module<Arc<[u8]>>;
pub type Elf<'data> = object::File<'data, &'data ReadCache<File>>;

/// GCC names its copies of a function `name.constprop.0` and the like.
const COPY_SUFFIXES: [&str; 5] = [".constprop", ".isra", ".part", ".cold", ".lto_priv"];

/// Addresses here are the file's own, as its symbols have them.
pub struct Module {
    /// It is kept open, since the file may be deleted or its container gone by the end.
    file: File,
    /// It is empty if the file has none.
    pub build_id: Vec<u8>,
    segments: Vec<Segment>,
    /// In order of address.
    functions: Vec<Function>,
    go_table: Option<GoTable>,
    sections: ExplicitModuleSectionInfo<Arc<[u8]>>,
    /// Where a distribution would put its debugging information.
    debug_file: Option<PathBuf>,
}

struct Segment {
    offsets: Range<u64>,
    address: u64,
}

struct Function {
    addresses: Range<u64>,
    symbol: Box<str>,
}

impl Module {
    pub fn load(file: File) -> Option<Self> {
        // It is read and not mapped, so that overwriting it during the run cannot crash the
        // recorder.
        let cache = ReadCache::new(file.try_clone().ok()?);
        let elf = Elf::parse(&cache).ok()?;
        Some(Self {
            file,
            build_id: elf.build_id().ok().flatten().unwrap_or_default().to_vec(),
            segments: segments(&elf),
            functions: functions(&elf),
            go_table: go_table(&elf),
            sections: unwind_sections(&elf),
            debug_file: debug_file(&elf),
        })
    }

    /// What is added to the file's addresses when `length` bytes from `offset` are mapped at
    /// `start`.
    pub fn bias(&self, start: u64, offset: u64, length: u64) -> Option<u64> {
        // A mapping begins on a page, and so may begin in the segment before its own.
        let overlap = |segment: &&Segment| {
            let end = segment.offsets.end.min(offset.saturating_add(length));
            end.saturating_sub(segment.offsets.start.max(offset))
        };
        let segment = self.segments.iter().max_by_key(overlap)?;
        let mapped_at = start.wrapping_add(segment.offsets.start).wrapping_sub(offset);
        Some(mapped_at.wrapping_sub(segment.address))
    }

    pub fn unwind_tables(&self, mapped: Range<u64>, bias: u64) -> UnwindTables {
        UnwindTables::new(String::new(), mapped, bias, self.sections.clone())
    }

    pub fn function(&self, address: u64) -> Option<Frame> {
        if let Some(frame) = self.go_table.as_ref().and_then(|table| table.frame(address)) {
            return Some(frame);
        }
        let after = self.functions.partition_point(|function| function.addresses.start <= address);
        let function = self.functions[..after]
            .last()
            .filter(|function| function.addresses.contains(&address))?;
        let symbol = &*function.symbol;
        let end = COPY_SUFFIXES
            .iter()
            .filter_map(|suffix| symbol.find(suffix))
            .min()
            .unwrap_or(symbol.len());
        let name = addr2line::demangle_auto(symbol[..end].into(), None);
        Some(Frame { function: name.into_owned(), ..Frame::default() })
    }

    /// This can take seconds, so it is left until the run is over.
    pub fn debugging_information(&self) -> Option<DebugInfo> {
        let own_file = || format!("/proc/self/fd/{}", self.file.as_raw_fd()).into();
        let path = self.debug_file.clone().filter(|file| file.exists()).unwrap_or_else(own_file);
        Loader::new(path).ok().map(DebugInfo)
    }
}

fn segments(elf: &Elf<'_>) -> Vec<Segment> {
    let segments = elf.segments().map(|segment| {
        let (offset, size) = segment.file_range();
        Segment { offsets: offset..offset.saturating_add(size), address: segment.address() }
    });
    segments.collect()
}

fn functions(elf: &Elf<'_>) -> Vec<Function> {
    let mut functions = match elf {
        Elf::Elf32(elf) => named_functions(elf),
        Elf::Elf64(elf) => named_functions(elf),
        _ => Vec::new(),
    };
    // Of several names for one function, the shortest is the public one.
    functions.sort_unstable_by(|first, second| {
        let order = |function: &Function| (function.addresses.start, function.symbol.len());
        order(first).cmp(&order(second)).then_with(|| first.symbol.cmp(&second.symbol))
    });
    let is_stripped = elf.symbol_table().is_none();
    let probed = is_stripped.then(|| static_probes::functions(elf)).flatten().into_iter().flatten();
    functions.extend(probed.map(|(addresses, name)| Function { addresses, symbol: name.into() }));
    // This sort keeps the order of equals, so a symbol wins over a probe.
    functions.sort_by_key(|function| function.addresses.start);
    functions.dedup_by_key(|function| function.addresses.start);
    functions
}

/// Each table of names is read whole. A read for each name would take a second for a large program.
fn named_functions<'data, Header: FileHeader>(
    elf: &ElfFile<'data, Header, &'data ReadCache<File>>,
) -> Vec<Function> {
    let endian = elf.endian();
    let mut functions = Vec::new();
    for table in [elf.elf_symbol_table(), elf.elf_dynamic_symbol_table()] {
        let section = elf.section_by_index(table.string_section());
        let Ok(names) = section.and_then(|section| section.data()) else { continue };
        let names = StringTable::new(names, 0, names.len() as u64);
        for symbol in
            table.iter().filter(|symbol| matches!(symbol.st_type(), STT_FUNC | STT_GNU_IFUNC))
        {
            let start: u64 = symbol.st_value(endian).into();
            let end = start.saturating_add(symbol.st_size(endian).into());
            if end > start
                && let Ok(name) = symbol.name(endian, names)
            {
                functions.push(Function {
                    addresses: start..end,
                    symbol: String::from_utf8_lossy(name).into(),
                });
            }
        }
    }
    functions
}

fn go_table(elf: &Elf<'_>) -> Option<GoTable> {
    let names = [".gopclntab", ".data.rel.ro.gopclntab"];
    let section = names.into_iter().find_map(|name| elf.section_by_name(name))?;
    GoTable::parse(section.data().ok()?.to_vec(), elf.section_by_name(".text")?.address())
}

fn unwind_sections(elf: &Elf<'_>) -> ExplicitModuleSectionInfo<Arc<[u8]>> {
    let addresses = |name: &str| {
        let section = elf.section_by_name(name)?;
        Some(section.address()..section.address().saturating_add(section.size()))
    };
    let data = |name: &str| Some(Arc::from(&*elf.section_by_name(name)?.uncompressed_data().ok()?));
    ExplicitModuleSectionInfo {
        text_svma: addresses(".text"),
        got_svma: addresses(".got"),
        eh_frame_svma: addresses(".eh_frame"),
        eh_frame: data(".eh_frame"),
        eh_frame_hdr_svma: addresses(".eh_frame_hdr"),
        eh_frame_hdr: data(".eh_frame_hdr"),
        ..Default::default()
    }
}

fn debug_file(elf: &Elf<'_>) -> Option<PathBuf> {
    let (first, rest) = elf.build_id().ok()??.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug").into())
}

/// Where in the file a function begins. It is found by its symbol, or by its name without
/// parameters.
pub fn function_offset(file: File, wanted: &str) -> Option<u64> {
    let cache = ReadCache::new(file);
    let elf = Elf::parse(&cache).ok()?;
    let is_wanted = |symbol: &str| {
        let demangled = || addr2line::demangle_auto(symbol.into(), None);
        symbol == wanted
            || (symbol.starts_with('_') && demangled().split('(').next() == Some(wanted))
    };
    let mut symbols = elf.symbols().chain(elf.dynamic_symbols());
    let symbol = symbols.find(|symbol| {
        symbol.kind() == SymbolKind::Text
            && symbol.is_definition()
            && symbol.name().is_ok_and(is_wanted)
    })?;
    segments(&elf).into_iter().find_map(|segment| {
        let within = symbol.address().checked_sub(segment.address)?;
        segment.offsets.start.checked_add(within).filter(|offset| segment.offsets.contains(offset))
    })
}

pub struct DebugInfo(Loader);

impl DebugInfo {
    /// They go from the innermost out. There are none where nothing is known.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let mut frames = Vec::new();
        let Ok(mut found) = self.0.find_frames(address) else { return frames };
        while let Ok(Some(frame)) = found.next() {
            let Some(function) = frame.function.as_ref().and_then(|name| name.demangle().ok())
            else {
                continue;
            };
            let place = frame.location.as_ref();
            frames.push(Frame {
                function: function.into_owned(),
                file: place.and_then(|place| place.file).unwrap_or_default().into(),
                line: place.and_then(|place| place.line).unwrap_or(0),
            });
        }
        frames
    }
}
