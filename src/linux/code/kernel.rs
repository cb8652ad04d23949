//! The names of the kernel's functions, by address.

use std::fs::File;
use std::io::Read;
use std::ops::Range;

use crate::linux::procfs::Procfs;

#[derive(Default)]
pub struct KernelSymbols {
    /// The text of `/proc/kallsyms`.
    listing: String,
    /// In order of address, each with the place of its name in the listing.
    symbols: Vec<(u64, Range<u32>)>,
}

impl KernelSymbols {
    /// There are none where the kernel hides its addresses.
    pub fn read(proc: &Procfs) -> Self {
        if hides_addresses(proc) {
            return Self::default();
        }
        let listing = proc.read("kallsyms").unwrap_or_default();
        let symbol = |line: &str| {
            // A line is an address, a letter for the type, a name, and perhaps a tab and a module.
            let (address, rest) = line.split_once(' ')?;
            let address = u64::from_str_radix(address, 16).ok().filter(|&address| address != 0)?;
            // A compiler's copy of a function is called `name.isra.0` or the like.
            let name = rest.get(2..)?.split(['\t', '.']).next()?;
            let start = (name.as_ptr().addr() - listing.as_ptr().addr()) as u32;
            Some((address, start..start + name.len() as u32))
        };
        let mut symbols: Vec<_> = listing.lines().filter_map(symbol).collect();
        symbols.sort_by_key(|(address, _)| *address);
        Self { listing, symbols }
    }

    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty()
    }

    pub fn address_of(&self, wanted: &str) -> Option<u64> {
        let name = |place: &Range<u32>| self.listing.get(place.start as usize..place.end as usize);
        let (address, _) = self.symbols.iter().find(|(_, place)| name(place) == Some(wanted))?;
        Some(*address)
    }

    pub fn function(&self, address: u64) -> Option<&str> {
        let after = self.symbols.partition_point(|(start, _)| *start <= address);
        let (_, name) = self.symbols[..after].last()?;
        self.listing.get(name.start as usize..name.end as usize)
    }
}

/// Hidden addresses are zeros. So are the first few on some kernels, so root goes on to see.
fn hides_addresses(proc: &Procfs) -> bool {
    const ZEROS: [u8; 16] = [b'0'; 16];
    let mut first_address = ZEROS;
    let outcome =
        File::open(proc.path("kallsyms")).and_then(|mut file| file.read_exact(&mut first_address));
    outcome.is_err() || (first_address == ZEROS && !rustix::process::geteuid().is_root())
}
