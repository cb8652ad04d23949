//! Starts a command on chosen CPUs, and with its memory on chosen NUMA nodes.

#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::thread::{CpuSet, sched_setaffinity};

use super::tuning::{MAX_NODES, node_mask};

#[derive(Clone)]
pub enum MemoryPolicy {
    Prefer(u32),
    Interleave(Vec<u32>),
}

pub fn start_on_cpus(command: &mut Command, cpus: &BTreeSet<u32>) {
    let mut mask = CpuSet::new();
    cpus.range(..CpuSet::MAX_CPU as u32).for_each(|&cpu| mask.set(cpu as usize));
    // SAFETY: the closure makes one system call, and allocates nothing.
    unsafe { command.pre_exec(move || Ok(sched_setaffinity(None, &mask)?)) };
}

pub fn start_with_memory(command: &mut Command, policy: MemoryPolicy) -> io::Result<()> {
    let (mode, mask) = match policy {
        MemoryPolicy::Prefer(node) => (libc::MPOL_PREFERRED, node_mask([node])?),
        MemoryPolicy::Interleave(nodes) => (libc::MPOL_INTERLEAVE, node_mask(nodes)?),
    };
    // SAFETY: the mask holds `MAX_NODES` bits.
    let set = move || match unsafe {
        libc::syscall(libc::SYS_set_mempolicy, mode, mask.as_ptr(), MAX_NODES)
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    };
    // SAFETY: the closure makes one system call, and allocates nothing.
    unsafe { command.pre_exec(set) };
    Ok(())
}
