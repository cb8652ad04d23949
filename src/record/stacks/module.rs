//! One program or library: its symbols, its unwind tables, and its source lines.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;

use addr2line::Loader;
use framehop::ExplicitModuleSectionInfo;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, ReadCache, SymbolKind};

use crate::model::Frame;

pub type Unwindable = framehop::Module<Arc<[u8]>>;

/// Addresses here are the file's own, as its symbols have them.
pub struct Module {
    /// Kept open, since the file may be deleted or its container gone by the end.
    file: File,
    /// Each segment's place in the file, and its address.
    segments: Vec<(Range<u64>, u64)>,
    /// In order of address.
    symbols: Vec<(Range<u64>, Box<str>)>,
    sections: ExplicitModuleSectionInfo<Arc<[u8]>>,
    /// Where a distribution would put its debugging information.
    debug_file: Option<PathBuf>,
}

impl Module {
    pub fn load(file: File) -> Option<Self> {
        // Read, not mapped: a file that is overwritten during the run must not crash the recorder.
        let cache = ReadCache::new(file.try_clone().ok()?);
        let object = object::File::parse(&cache).ok()?;
        let segments = object.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            (offset..offset.saturating_add(size), segment.address())
        });
        let functions = object
            .symbols()
            .chain(object.dynamic_symbols())
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
        let mut symbols: Vec<(Range<u64>, Box<str>)> = functions
            .filter_map(|symbol| {
                Some((
                    symbol.address()..symbol.address().checked_add(symbol.size())?,
                    symbol.name().ok()?.into(),
                ))
            })
            .collect();
        // Of several names for one function, the shortest is the public one.
        symbols.sort_by_key(|(range, name)| (range.start, name.len()));
        symbols.dedup_by_key(|(range, _)| range.start);
        let range = |name: &str| {
            object
                .section_by_name(name)
                .map(|section| section.address()..section.address().saturating_add(section.size()))
        };
        let data =
            |name: &str| Some(Arc::from(&*object.section_by_name(name)?.uncompressed_data().ok()?));
        let sections = ExplicitModuleSectionInfo {
            text_svma: range(".text"),
            got_svma: range(".got"),
            eh_frame_svma: range(".eh_frame"),
            eh_frame: data(".eh_frame"),
            eh_frame_hdr_svma: range(".eh_frame_hdr"),
            eh_frame_hdr: data(".eh_frame_hdr"),
            ..Default::default()
        };
        let debug_file =
            object.build_id().ok().flatten().and_then(<[u8]>::split_first).map(|(first, rest)| {
                let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
                format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug").into()
            });
        Some(Self { file, segments: segments.collect(), symbols, sections, debug_file })
    }

    /// What is added to the file's addresses when the `length` bytes from `offset` on are mapped at `start`.
    pub fn bias(&self, start: u64, offset: u64, length: u64) -> Option<u64> {
        // A mapping begins on a page, and so may begin in the segment before its own.
        let overlap = |place: &Range<u64>| {
            place.end.min(offset.saturating_add(length)).saturating_sub(place.start.max(offset))
        };
        let (place, address) = self.segments.iter().max_by_key(|(place, _)| overlap(place))?;
        Some(start.wrapping_add(place.start).wrapping_sub(offset).wrapping_sub(*address))
    }

    pub fn unwindable(&self, mapped: Range<u64>, bias: u64) -> Unwindable {
        Unwindable::new(String::new(), mapped, bias, self.sections.clone())
    }

    pub fn function(&self, address: u64) -> Option<Frame> {
        let index =
            self.symbols.partition_point(|(range, _)| range.start <= address).checked_sub(1)?;
        let (range, name) = &self.symbols[index];
        // GCC names a function's clones `name.constprop.0` and the like.
        let clone = [".constprop", ".isra", ".part", ".cold", ".lto_priv"]
            .iter()
            .filter_map(|suffix| name.find(suffix))
            .min();
        let name = addr2line::demangle_auto(name[..clone.unwrap_or(name.len())].into(), None);
        range.contains(&address).then(|| Frame { function: name.into_owned(), ..Frame::default() })
    }

    /// This can take seconds, so it is left until the run is over.
    pub fn debugging_information(&self) -> Option<DebugInfo> {
        let own = || format!("/proc/self/fd/{}", self.file.as_raw_fd()).into();
        Loader::new(self.debug_file.clone().filter(|file| file.exists()).unwrap_or_else(own))
            .ok()
            .map(DebugInfo)
    }
}

/// Where in the file a function begins, by its symbol, or by its name with or without its parameters.
pub fn function_offset(file: File, wanted: &str) -> Option<u64> {
    let cache = ReadCache::new(file);
    let object = object::File::parse(&cache).ok()?;
    let is_wanted = |name: &str| {
        name == wanted
            || (name.starts_with('_')
                && addr2line::demangle_auto(name.into(), None).split('(').next() == Some(wanted))
    };
    let mut functions = object.symbols().chain(object.dynamic_symbols());
    let symbol = functions.find(|symbol| {
        symbol.kind() == SymbolKind::Text
            && symbol.is_definition()
            && symbol.name().is_ok_and(is_wanted)
    })?;
    object.segments().find_map(|segment| {
        let (offset, size) = segment.file_range();
        symbol
            .address()
            .checked_sub(segment.address())
            .filter(|&within| within < size)
            .map(|within| offset + within)
    })
}

pub struct DebugInfo(Loader);

impl DebugInfo {
    /// Innermost first. Empty where nothing is known.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let mut frames = Vec::new();
        let Ok(mut found) = self.0.find_frames(address) else { return frames };
        while let Ok(Some(frame)) = found.next() {
            let Some(function) = frame.function.as_ref().and_then(|name| name.demangle().ok())
            else {
                continue;
            };
            let (file, line) =
                frame.location.map_or((None, None), |location| (location.file, location.line));
            frames.push(Frame {
                function: function.into_owned(),
                file: file.unwrap_or_default().into(),
                line: line.unwrap_or(0),
            });
        }
        frames
    }
}
