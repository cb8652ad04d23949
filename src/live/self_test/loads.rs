//! The self-test's loads. Each knows exactly how much it does.

#![allow(unsafe_code)]

use std::io;
use std::path::Path;

use serde::Deserialize;

use crate::linux::sysfs::Sysfs;
use crate::live::calibrate::bandwidth::Arrays;
use crate::live::calibrate::cpus;
use crate::live::calibrate::disk::{Disk, thread_cpu_time};
use crate::live::calibrate::kernels::Kernel;
use crate::live::calibrate::region::{Pages, Region};
use crate::live::calibrate::sizes::Sizes;
use crate::pipeline::Error;

const LOOP_ROUNDS: u64 = 20_000_000;
const INSTRUCTIONS_IN_A_ROUND: f64 = 2.0;
const FRESH_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Load {
    Compute,
    Instructions,
    PageFaults,
    MemoryReads,
    MemoryWrites,
    RemoteReads,
    DiskReads,
}

/// Does a little of a load, and returns how much: seconds, instructions, faults or bytes.
pub type Step<'d> = Box<dyn Fn() -> io::Result<f64> + Sync + 'd>;

impl Load {
    pub fn description(self) -> &'static str {
        match self {
            Self::Compute => "a busy thread",
            Self::Instructions => "a counted loop",
            Self::PageFaults => "fresh pages",
            Self::MemoryReads => "reads of memory",
            Self::MemoryWrites => "writes to memory",
            Self::RemoteReads => "reads of another socket's memory",
            Self::DiskReads => "direct reads of the file",
        }
    }

    pub fn prepare(self, disk: Option<&Disk>) -> io::Result<Step<'_>> {
        let first_cpu = cpus::allowed()?[0];
        Ok(match self {
            Self::Compute => Box::new(|| {
                let start = thread_cpu_time();
                counted_loop()?;
                Ok((thread_cpu_time() - start).as_secs_f64())
            }),
            Self::Instructions => Box::new(counted_loop),
            Self::PageFaults => Box::new(|| {
                Region::new(FRESH_BYTES, Pages::Small, None)?;
                Ok((FRESH_BYTES / rustix::param::page_size()) as f64)
            }),
            Self::MemoryReads => stream(first_cpu, None, Kernel::Read, 1.0)?,
            // A copy writes half of the bytes that it moves.
            Self::MemoryWrites => stream(first_cpu, None, Kernel::Copy, 0.5)?,
            Self::RemoteReads => stream(first_cpu, Some(far_node(first_cpu)?), Kernel::Read, 1.0)?,
            Self::DiskReads => {
                let disk = disk.ok_or_else(|| io::Error::other("name a large file with --disk"))?;
                Box::new(|| disk.read_briefly())
            }
        })
    }
}

pub fn open_disk(path: &Path) -> Result<Disk, Error> {
    Disk::open(path).map_err(|error| {
        let help = "give a block device, as root, or a large file that has been written";
        Error::usage(format!("cannot read {} directly: {error}", path.display()), help)
    })
}

fn stream(cpu: usize, node: Option<u32>, kernel: Kernel, share: f64) -> io::Result<Step<'static>> {
    let arrays = Arrays::new(&[cpu], Sizes::choose(&[cpu])?.array_bytes, node)?;
    Ok(Box::new(move || {
        cpus::run_on(cpu, || Ok(share * arrays.with_part(0, |arrays| kernel.run(arrays)) as f64))
    }))
}

/// A node on another socket than this CPU's.
fn far_node(cpu: usize) -> io::Result<u32> {
    let sysfs = Sysfs::under(Path::new("/"));
    let socket = sysfs.socket_of(cpu as u32);
    let far = sysfs.node_of_cpus().into_iter().find(|&(other, _)| sysfs.socket_of(other) != socket);
    far.map(|(_, node)| node).ok_or_else(|| io::Error::other("there is only one socket"))
}

/// Returns how many instructions it took.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn counted_loop() -> io::Result<f64> {
    // SAFETY: it only counts a register of its own down to zero.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("2: dec {0}", "jnz 2b", inout(reg) LOOP_ROUNDS => _, options(nomem, nostack));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("2: subs {0}, {0}, 1", "b.ne 2b", inout(reg) LOOP_ROUNDS => _, options(nomem, nostack));
    }
    Ok(LOOP_ROUNDS as f64 * INSTRUCTIONS_IN_A_ROUND)
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn counted_loop() -> io::Result<f64> {
    Err(io::Error::other("the self-test needs x86-64 or arm64"))
}
