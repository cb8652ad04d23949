//! The system calls that change another process: its CPUs, its pages and its sockets.
//!
//! A process or a descriptor that has gone gives [`ErrorKind::NotFound`].

#![allow(unsafe_code)]

mod socket_options;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

pub use socket_options::{SocketOption, set_socket_option, socket_option};

use crate::linux::procfs::Procfs;

/// The most NUMA nodes that Linux can be built for.
pub(super) const MAX_NODES: usize = 1024;
type NodeMask = [u64; MAX_NODES / u64::BITS as usize];

/// A setting's value. Tuning journals store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Number(u32),
    /// A socket's buffer. The kernel goes on sizing one that is not `locked`.
    Buffer {
        bytes: u32,
        locked: bool,
    },
    Cpus(BTreeSet<u32>),
    Text(String),
}

/// A process or a thread. Tuning journals store it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: u32,
    /// In clock ticks since boot. It tells this task from a later one with the same id.
    pub start: u64,
}

impl Task {
    pub fn find(id: u32) -> io::Result<Self> {
        let stat = Procfs::under(Path::new("/")).stat(id, Some(id)).ok_or(ErrorKind::NotFound)?;
        Ok(Self { id, start: stat.start_ticks })
    }

    /// Its id, as long as that still means this task.
    pub fn alive(self) -> io::Result<u32> {
        if Self::find(self.id)? == self { Ok(self.id) } else { Err(ErrorKind::NotFound.into()) }
    }

    /// A copy of one of its descriptors.
    pub fn descriptor(self, number: u32) -> io::Result<OwnedFd> {
        let process = pidfd_open(to_pid(self.id)?, PidfdFlags::empty()).map_err(to_io_error)?;
        self.alive()?;
        let number = number.try_into().map_err(io::Error::other)?;
        pidfd_getfd(process, number, PidfdGetfdFlags::empty()).map_err(to_io_error)
    }
}

pub fn ticks_since_boot() -> u64 {
    let since_boot = Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default();
    (since_boot.as_secs_f64() * rustix::param::clock_ticks_per_second() as f64) as u64
}

/// The CPUs on which a thread may run.
pub fn affinity(tid: u32) -> io::Result<BTreeSet<u32>> {
    let mask = sched_getaffinity(Some(to_pid(tid)?)).map_err(to_io_error)?;
    Ok((0..CpuSet::MAX_CPU).filter(|&cpu| mask.is_set(cpu)).map(|cpu| cpu as u32).collect())
}

pub fn set_affinity(tid: u32, cpus: &BTreeSet<u32>) -> io::Result<()> {
    let mut mask = CpuSet::new();
    for &cpu in cpus.range(..CpuSet::MAX_CPU as u32) {
        mask.set(cpu as usize);
    }
    sched_setaffinity(Some(to_pid(tid)?), &mask).map_err(to_io_error)
}

/// Moves a process's pages from some NUMA nodes to one.
pub fn migrate_pages(pid: u32, from: impl Iterator<Item = u32>, to: u32) -> io::Result<()> {
    let old_nodes = node_mask(from.filter(|&node| node != to))?;
    let new_nodes = node_mask([to])?;
    let pid = libc::c_ulong::from(pid);
    // SAFETY: both masks hold `MAX_NODES` bits.
    let status = unsafe {
        libc::syscall(
            libc::SYS_migrate_pages,
            pid,
            MAX_NODES,
            old_nodes.as_ptr(),
            new_nodes.as_ptr(),
        )
    };
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub(super) fn node_mask(nodes: impl IntoIterator<Item = u32>) -> io::Result<NodeMask> {
    let mut mask = NodeMask::default();
    for node in nodes {
        let word = mask.get_mut((node / u64::BITS) as usize).ok_or(ErrorKind::InvalidInput)?;
        *word |= 1 << (node % u64::BITS);
    }
    Ok(mask)
}

fn to_pid(id: u32) -> io::Result<Pid> {
    id.try_into().ok().and_then(Pid::from_raw).ok_or(ErrorKind::NotFound.into())
}

fn to_io_error(errno: Errno) -> io::Error {
    match errno {
        Errno::SRCH | Errno::BADF => ErrorKind::NotFound.into(),
        _ => errno.into(),
    }
}
