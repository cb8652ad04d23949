//! The programs and libraries that samples have touched, and the places in them.

use std::collections::HashMap;
use std::io;

use indexmap::IndexMap;

use super::perf_map::{MapPlace, PerfMap};
use crate::linux::code::module::{DebugInfo, Module};
use crate::linux::procfs::Procfs;
use crate::model::{Frame, Location};
use crate::record::sink::Sink;

#[derive(Default)]
pub struct Code {
    /// By inode and path. A file that could not be read has no module.
    pub(super) modules: IndexMap<(u64, String), Option<Module>>,
    /// For each process that has run generated code, where the names of that may be.
    map_places: HashMap<u32, Option<MapPlace>>,
    locations: IndexMap<Place, Location>,
    /// How many of the locations are in the recording.
    written: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    InModule {
        module: usize,
        address: u64,
    },
    Generated {
        pid: u32,
        address: u64,
    },
    InScript(Frame),
    /// Its address is not kept, since that would give away where the kernel is loaded.
    InKernel {
        function: String,
    },
}

impl Code {
    /// The index of the location at this address of a module.
    pub(super) fn locate(&mut self, module: usize, address: u64) -> usize {
        let entry = self.locations.entry(Place::InModule { module, address });
        let index = entry.index();
        entry.or_insert_with(|| {
            let Some(((_, path), loaded)) = self.modules.get_index(module) else {
                return Location::default();
            };
            let frame = loaded.as_ref().and_then(|module| module.function(address));
            Location { module: path.clone(), address, frames: frame.into_iter().collect() }
        });
        index
    }

    pub(super) fn locate_generated(&mut self, pid: u32, address: u64, proc: &Procfs) -> usize {
        self.map_places.entry(pid).or_insert_with(|| MapPlace::of(pid, proc));
        let entry = self.locations.entry(Place::Generated { pid, address });
        let index = entry.index();
        entry.or_insert_with(|| Location {
            module: Location::GENERATED.into(),
            ..Location::default()
        });
        index
    }

    pub(super) fn locate_in_script(&mut self, frame: Frame) -> usize {
        let entry = self.locations.entry(Place::InScript(frame.clone()));
        let index = entry.index();
        entry.or_insert_with(|| Location {
            module: frame.file.clone(),
            address: 0,
            frames: vec![frame],
        });
        index
    }

    pub fn locate_in_kernel(&mut self, function: &str) -> usize {
        let entry = self.locations.entry(Place::InKernel { function: function.into() });
        let index = entry.index();
        entry.or_insert_with(|| {
            let frame = Frame { function: function.into(), ..Frame::default() };
            Location { module: Location::KERNEL.into(), address: 0, frames: vec![frame] }
        });
        index
    }

    pub fn location(&self, index: usize) -> &Location {
        &self.locations[index]
    }

    /// Writes the locations that are new.
    pub fn write(&mut self, sink: &mut Sink<'_>) -> io::Result<()> {
        let first_new = std::mem::replace(&mut self.written, self.locations.len());
        sink.writer.locations((first_new..).zip(self.locations[first_new..].values()))
    }

    /// Writes again the locations that debugging information or a perf map says more about.
    pub fn finish(mut self, sink: &mut Sink<'_>) -> io::Result<()> {
        let mut debug_files: HashMap<usize, Option<DebugInfo>> = HashMap::new();
        let mut maps: HashMap<u32, Option<PerfMap>> = HashMap::new();
        let mut changed = Vec::new();
        for (index, (place, location)) in self.locations.iter_mut().enumerate() {
            let frames = match *place {
                Place::InModule { module, address } => {
                    let load = || self.modules[module].as_ref()?.debugging_information();
                    let file = debug_files.entry(module).or_insert_with(load);
                    let frames = file.as_ref().map(|file| file.frames(address));
                    with_public_name(frames.unwrap_or_default(), location)
                }
                Place::Generated { pid, address } => {
                    let map =
                        maps.entry(pid).or_insert_with(|| self.map_places[&pid].as_ref()?.read());
                    map.iter().filter_map(|map| map.frame(address)).collect()
                }
                Place::InScript(_) | Place::InKernel { .. } => continue,
            };
            if !frames.is_empty() {
                location.frames = frames;
                changed.push((index, &*location));
            }
        }
        sink.writer.locations(changed.into_iter())
    }
}

/// Debugging information has a C library's inner name for a function, such as `__GI___poll`.
fn with_public_name(mut frames: Vec<Frame>, by_symbol: &Location) -> Vec<Frame> {
    if let Some((outermost, symbol)) = frames.last_mut().zip(by_symbol.frames.first())
        && outermost.function.starts_with('_')
    {
        outermost.function.clone_from(&symbol.function);
    }
    frames
}
