//! A stand-in for a Xeon's PMUs under a given load. It decodes events by perfmon's codes, and
//! refuses or multiplexes groups as the kernel does.

#[path = "../../../tests/support/server.rs"]
pub mod server;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{self, Read};
use std::rc::Rc;

use perf_event_open_sys::bindings::perf_event_attr;

use super::Kernel;
use super::group::OpenEvent;
use crate::linux::sys::perf::{self, Scope};
use server::{CHA, CORE, DRIVES_UNIT, IIO, IMC, IRP, UNITS, UPI};

// The CPUs' model numbers.
const SKYLAKE: u32 = 0x55;
pub const ICE_LAKE: u32 = 0x6a;
pub const SAPPHIRE_RAPIDS: u32 = 0x8f;
const EMERALD_RAPIDS: u32 = 0xcf;
const GRANITE_RAPIDS: u32 = 0xad;
const SIERRA_FOREST: u32 = 0xaf;

// The CPUs through which the two sockets' units are read.
const BUSY_SOCKET_CPU: u32 = 0;
const IDLE_SOCKET_CPU: u32 = 2;

/// A thread that never runs for long enough to get a turn.
pub const BRIEF_THREAD: Scope = Scope::Thread(2);

const CACHE_LINE: f64 = 64.0;
const UNCORE_HERTZ: f64 = 2e9;
const CORE_HERTZ: f64 = 2.5e9;
const MEMORY_LATENCY: f64 = 90e-9;
pub const DMA_WRITE_LATENCY: f64 = 300e-9;
/// The share of a socket's traffic that each of its units sees.
const UNIT_SHARE: f64 = 1.0 / UNITS as f64;

/// What happens on socket 0 in a second.
#[derive(Clone, Copy)]
pub struct Load {
    pub iops: f64,
    pub request_bytes: f64,
    pub ddio_miss_share: f64,
    pub doorbells_an_io: f64,
    pub register_reads: f64,
    pub partial_writes: f64,
    pub dram_bytes: f64,
    pub remote_share: f64,
    pub stalled_share: f64,
    pub iotlb_miss_share: f64,
    pub link_share: f64,
}

/// An event as it was opened.
#[derive(Clone, Copy)]
struct Encoded {
    /// `IIO`, `IRP`, `CHA`, `IMC`, `UPI` or `CORE`.
    family: u32,
    unit: u32,
    code: u64,
    umask: u64,
    config: u64,
    filter: u64,
}

impl Encoded {
    fn of(attributes: &perf_event_attr) -> Self {
        let unit = attributes.type_ % 1000;
        let config = attributes.config;
        Self {
            family: attributes.type_ - unit,
            unit,
            code: config & 0xff,
            umask: config >> 8 & 0xff,
            config,
            filter: perf::config1(attributes),
        }
    }
}

pub struct FakeXeon {
    pub model: u32,
    pub load: Load,
    /// The type of a unit that cannot be opened, and the error number that it gives.
    pub refusal: Option<(u32, i32)>,
    /// The I/O stack that is listed with the drive's bus, where a CPU has such a list.
    pub listed_stack: Option<usize>,
    pub seconds: Rc<Cell<u64>>,
    /// How many groups are counting, by the unit's type and the die's CPU.
    groups: HashMap<(u32, Option<u32>), Rc<Cell<u64>>>,
}

impl FakeXeon {
    pub fn new(model: u32, load: Load) -> Self {
        Self {
            model,
            load,
            refusal: None,
            listed_stack: None,
            seconds: Rc::default(),
            groups: HashMap::new(),
        }
    }

    /// What an event counts in a second.
    fn rate(&self, event: Encoded, cpu: Option<u32>) -> f64 {
        let cha_clock = if self.model <= ICE_LAKE { 0x00 } else { 0x01 };
        match (event.family, event.code, event.umask) {
            (CHA, code, 0) if code == cha_clock => UNCORE_HERTZ,
            (IRP, 0x01, 0) => UNCORE_HERTZ,
            (UPI, 0x01, 0) => 1.4e9,
            _ if cpu == Some(IDLE_SOCKET_CPU) => 0.0,
            (UPI, 0x02, 0x0f) if event.unit == 0 => 3.5e9 * self.load.link_share,
            (IIO, ..) => self.io_unit_rate(event),
            (IRP, ..) if event.unit == DRIVES_UNIT => self.irp_rate(event),
            (CHA, ..) => UNIT_SHARE * self.cache_agents_rate(event),
            (IMC, ..) => UNIT_SHARE * self.memory_controllers_rate(event),
            (CORE, ..) => self.core_rate(event),
            _ => 0.0,
        }
    }

    fn io_unit_rate(&self, event: Encoded) -> f64 {
        let load = self.load;
        let bytes = load.iops * load.request_bytes;
        let translations = UNIT_SHARE * bytes / 256.0;
        let ch_mask = event.config >> 36;
        let fc_mask = event.config >> if self.model == SKYLAKE { 44 } else { 48 };
        let is_of_drive = event.unit == DRIVES_UNIT && ch_mask & 0b10 != 0 && fc_mask == 7;
        match (event.code, event.umask) {
            (0x83, 0x01) if is_of_drive => bytes / 4.0,
            (0x84, 0x01) if is_of_drive => bytes / CACHE_LINE,
            (0xc0 | 0xc1, 0x01) if is_of_drive => load.iops * load.doorbells_an_io,
            (0xc1, 0x04) if is_of_drive => load.register_reads,
            (0x40 | 0x41, 0x01) => translations,
            (0x40 | 0x41, 0x20) => translations * load.iotlb_miss_share,
            _ => 0.0,
        }
    }

    fn irp_rate(&self, event: Encoded) -> f64 {
        let lines = self.load.iops * self.load.request_bytes / CACHE_LINE;
        match (event.code, event.umask) {
            (0x11, 0x08) => lines,
            (0x0f, 0x04) => lines * DMA_WRITE_LATENCY * UNCORE_HERTZ,
            _ => 0.0,
        }
    }

    fn cache_agents_rate(&self, event: Encoded) -> f64 {
        let load = self.load;
        let inbound_lines = load.iops * load.request_bytes / CACHE_LINE;
        let inbound_misses = inbound_lines * load.ddio_miss_share;
        let reads = load.dram_bytes / CACHE_LINE;
        // Skylake has a request's opcode in the filter, and later CPUs in the extended umask.
        let filter = event.filter >> 32;
        let extended_umask = event.config >> 32;
        match (event.code, event.umask) {
            (0x35, 0x14) if filter == 0x40033 => load.partial_writes,
            (0x35, 0x04) if extended_umask == 0xcd43fd => load.partial_writes,
            (0x35, 0x24) if filter == 0x49033 => inbound_misses,
            (0x35, 0x04) if extended_umask == 0xcc43fe => inbound_misses,
            (0x35, 0x14) if filter == 0x49033 => inbound_lines - inbound_misses,
            (0x35, 0x04) if extended_umask >> 8 == 0xcc43 => inbound_lines - inbound_misses,
            (0x35, 0x01 | 0x21) => reads,
            (0x36, 0x01 | 0x21) => reads * MEMORY_LATENCY * UNCORE_HERTZ,
            (0x50, 0x01) => reads * (1.0 - load.remote_share),
            (0x50, 0x02) => reads * load.remote_share,
            _ => 0.0,
        }
    }

    fn memory_controllers_rate(&self, event: Encoded) -> f64 {
        let reads = self.load.dram_bytes / CACHE_LINE;
        match (self.model, event.code, event.umask) {
            (SKYLAKE, 0x04, 0x03) | (ICE_LAKE, 0x04, 0x0f) => reads,
            (SAPPHIRE_RAPIDS | EMERALD_RAPIDS, 0x05, 0xcf) => reads,
            (GRANITE_RAPIDS | SIERRA_FOREST, 0x05 | 0x06, 0xcf) => reads / 2.0,
            _ => 0.0,
        }
    }

    fn core_rate(&self, event: Encoded) -> f64 {
        let Load { stalled_share, remote_share, .. } = self.load;
        let cache_misses = 1e7 * stalled_share;
        match (event.code, event.umask) {
            (0x3c, 0) => CORE_HERTZ,
            (0xc0, 0) => 2.0 * CORE_HERTZ * (1.0 - stalled_share).powi(2),
            (0xa3, 0x06) => CORE_HERTZ * stalled_share,
            (0xd3, 0x01) => cache_misses * (1.0 - remote_share),
            (0xd3, 0x02) => cache_misses * remote_share,
            _ => 0.0,
        }
    }

    /// Panics on a group that the hardware could not run.
    fn check_group(&self, group: &[Member], newest: Encoded) {
        let with_code = |code| group.iter().filter(|member| member.event.code == code).count();
        let is_core = newest.family == CORE;
        let counters = match newest.family {
            CORE if self.model == SKYLAKE => 3,
            IRP => 2,
            _ => 4,
        };
        let needs_only_fixed_counters = is_core && with_code(0) == group.len();
        assert!(group.len() <= counters || needs_only_fixed_counters);
        assert!(with_code(0x36) <= 1, "only one counter can count occupancy");
        if newest.family == IIO {
            assert!(with_code(0x83) <= 2 && with_code(0xc0) <= 2);
            let needs_first_counter = self.model == SAPPHIRE_RAPIDS && newest.code == 0x40;
            assert!(!needs_first_counter || group.len() == 1);
        }
        for Member { event, .. } in group {
            assert!(event.filter == newest.filter || event.filter == 0 || newest.filter == 0);
        }
    }
}

impl Kernel for FakeXeon {
    type Event = FakeEvent;

    fn open(
        &mut self,
        attributes: perf_event_attr,
        scope: Scope,
        cpu: Option<u32>,
        leader: Option<&FakeEvent>,
    ) -> io::Result<FakeEvent> {
        if let Some((perf_type, errno)) = self.refusal
            && perf_type == attributes.type_
        {
            return Err(io::Error::from_raw_os_error(errno));
        }
        let event = Encoded::of(&attributes);
        if event.family != CORE {
            assert_eq!(scope, Scope::Machine);
            assert!(matches!(cpu, Some(BUSY_SOCKET_CPU | IDLE_SOCKET_CPU)));
            assert_eq!(attributes.exclude_kernel(), 0);
        }
        let groups_on_unit = Rc::clone(self.groups.entry((attributes.type_, cpu)).or_default());
        let mut opened = FakeEvent {
            seconds: Rc::clone(&self.seconds),
            groups_on_unit,
            is_of_core: event.family == CORE,
            is_brief: scope == BRIEF_THREAD,
            counting_since: None,
            earlier_seconds: 0,
            members: RefCell::default(),
        };
        if leader.is_none() && attributes.disabled() == 0 {
            opened.set_counting(true)?;
        }
        let members = &leader.unwrap_or(&opened).members;
        members.borrow_mut().push(Member { event, rate: self.rate(event, cpu) });
        self.check_group(&members.borrow(), event);
        Ok(opened)
    }
}

pub struct FakeEvent {
    seconds: Rc<Cell<u64>>,
    groups_on_unit: Rc<Cell<u64>>,
    is_of_core: bool,
    is_brief: bool,
    counting_since: Option<u64>,
    /// How long it counted for before that.
    earlier_seconds: u64,
    /// The events of the group that it leads.
    members: RefCell<Vec<Member>>,
}

struct Member {
    event: Encoded,
    rate: f64,
}

impl OpenEvent for FakeEvent {
    fn set_counting(&mut self, counts: bool) -> io::Result<()> {
        if let Some(since) = self.counting_since.take() {
            self.earlier_seconds += self.seconds.get() - since;
            self.groups_on_unit.set(self.groups_on_unit.get() - 1);
        }
        if counts {
            self.counting_since = Some(self.seconds.get());
            self.groups_on_unit.set(self.groups_on_unit.get() + 1);
        }
        assert!(self.is_of_core || self.groups_on_unit.get() <= 1, "the kernel would rotate them");
        Ok(())
    }
}

impl Read for FakeEvent {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let latest_seconds = self.counting_since.map_or(0, |since| self.seconds.get() - since);
        let elapsed_ns = (self.earlier_seconds + latest_seconds) * 1_000_000_000;
        let turns = self.groups_on_unit.get().max(1);
        let enabled_ns = if self.is_brief { elapsed_ns / 1000 } else { elapsed_ns };
        let running_ns = if self.is_brief { 0 } else { elapsed_ns / turns };
        let members = self.members.borrow();
        let mut words = vec![members.len() as u64, enabled_ns, running_ns];
        words.extend(members.iter().map(|member| (member.rate * running_ns as f64 / 1e9) as u64));
        let bytes: Vec<u8> = words.into_iter().flat_map(u64::to_ne_bytes).collect();
        bytes.as_slice().read(buffer)
    }
}
