//! What sysstat's columns mean, under the names that every version gives them.

use super::fields::Field;
use crate::model::number::{KIB, MIB};
use crate::model::{EntityKey, MetricName, kind, metric};

const SECTOR: f64 = 512.0;

/// The columns that may hold one quantity, each with the bytes in its unit.
type SizeColumns = &'static [(&'static str, f64)];

const DISK_READ_COLUMNS: SizeColumns = &[
    ("rkB", KIB),
    ("kB_read", KIB),
    ("rMB", MIB),
    ("MB_read", MIB),
    ("rsec", SECTOR),
    ("rd_sec", SECTOR),
    ("Blk_read", SECTOR),
];
const DISK_WRITE_COLUMNS: SizeColumns = &[
    ("wkB", KIB),
    ("kB_wrtn", KIB),
    ("wMB", MIB),
    ("MB_wrtn", MIB),
    ("wsec", SECTOR),
    ("wr_sec", SECTOR),
    ("Blk_wrtn", SECTOR),
];
const DISK_TOTAL_COLUMNS: SizeColumns = &[("kB", KIB), ("MB", MIB), ("sec", SECTOR)];
const RECEIVED_COLUMNS: SizeColumns = &[("rxkB", KIB), ("rxbyt", 1.0)];
const SENT_COLUMNS: SizeColumns = &[("txkB", KIB), ("txbyt", 1.0)];

/// Each table that xio has a use for has one of these columns.
const COLUMNS_OF_USEFUL_TABLES: [&str; 11] = [
    "%idle",
    "bread/s",
    "runq-sz",
    "pswpin/s",
    "pgsteal/s",
    "%scpu",
    "%sio",
    "%smem",
    "DEV",
    "rxpck/s",
    "rxerr/s",
];

pub fn marks_useful_table(column: &str) -> bool {
    COLUMNS_OF_USEFUL_TABLES.contains(&column)
}

/// What a row is about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Machine,
    Cpu(&'a str),
    Disk(&'a str),
    Interface(&'a str),
    Process { id: &'a str, name: &'a str },
}

impl<'a> Subject<'a> {
    /// From the cell that names it, and that cell's column.
    pub fn from_cell(column: &str, id: &'a str) -> Option<Self> {
        match (column, id) {
            // sadf writes -1 for all the CPUs together.
            ("CPU", "all" | "-1") | ("NODE", "all") => Some(Self::Machine),
            ("CPU", _) => Some(Self::Cpu(id)),
            ("DEV", _) => Some(Self::Disk(id)),
            ("IFACE", _) => Some(Self::Interface(id)),
            _ => None,
        }
    }

    pub fn entity(self) -> EntityKey {
        match self {
            Self::Machine => EntityKey::host(),
            Self::Cpu(number) => EntityKey::new(kind::CPU, number),
            Self::Disk(name) => EntityKey::new(kind::DISK, name.trim_start_matches("/dev/")),
            Self::Interface(name) => EntityKey::new(kind::NIC, name),
            Self::Process { id, .. } => EntityKey::new(kind::PROCESS, id),
        }
    }

    /// The metrics that a row about this subject gives.
    pub fn values(self, fields: &[Field<'_>]) -> Vec<MetricValue> {
        let mut row = Row { fields, values: Vec::new() };
        match self {
            Self::Machine => read_machine(&mut row),
            Self::Cpu(_) => read_cpu(&mut row),
            Self::Disk(_) => read_disk(&mut row),
            Self::Interface(_) => read_interface(&mut row),
            Self::Process { .. } => read_process(&mut row),
        }
        row.values
    }
}

/// In base units.
pub struct MetricValue {
    pub metric: MetricName,
    pub kind: ValueKind,
    pub value: f64,
}

#[derive(Clone, Copy)]
pub enum ValueKind {
    /// The metric has this value during the sample.
    Gauge,
    /// The metric is a counter, which rose by this much each second.
    CounterRate,
}

fn read_machine(row: &mut Row<'_>) {
    let cpu = CpuShares::of(row);
    row.gauge(metric::CPU_USER, cpu.user);
    row.gauge(metric::CPU_SYSTEM, cpu.system);
    row.gauge(metric::CPU_INTERRUPTS, cpu.interrupts);
    row.gauge(metric::CPU_IDLE, cpu.idle);
    row.gauge(metric::CPU_IOWAIT, cpu.iowait);
    row.gauge(metric::CPU_STEAL, cpu.steal);
    row.counter(metric::SWAP_INS, row.number("pswpin"));
    row.counter(metric::SWAP_OUTS, row.number("pswpout"));
    row.counter(metric::MAJOR_FAULTS, row.number("majflt"));
    row.gauge(metric::MEMORY, row.bytes(&[("kbmemtotal", KIB)]));
    row.gauge(metric::AVAILABLE_MEMORY, row.bytes(&[("kbavail", KIB)]));
    row.gauge(metric::RUNNABLE_THREADS, row.number("runq-sz"));
    row.gauge(metric::BLOCKED_THREADS, row.number("blocked"));
    row.gauge(metric::DISK_IOPS, row.number("tps"));
    row.gauge(metric::DISK_READ_BANDWIDTH, row.bytes(&[("bread", SECTOR)]));
    row.gauge(metric::DISK_WRITE_BANDWIDTH, row.bytes(&[("bwrtn", SECTOR)]));
    row.counter(metric::RECLAIMED_PAGES, row.number("pgsteal"));
    row.counter(metric::CPU_STALL_TIME, row.share(&["scpu"]));
    row.counter(metric::IO_STALL_TIME, row.share(&["sio"]));
    row.counter(metric::MEMORY_STALL_TIME, row.share(&["smem"]));
}

fn read_cpu(row: &mut Row<'_>) {
    let cpu = CpuShares::of(row);
    row.counter(metric::USER_TIME, cpu.user);
    row.counter(metric::SYSTEM_TIME, cpu.system);
    row.counter(metric::INTERRUPT_TIME, cpu.interrupts);
    row.counter(metric::IDLE_TIME, cpu.idle);
    row.counter(metric::IOWAIT_TIME, cpu.iowait);
    row.counter(metric::STEAL_TIME, cpu.steal);
}

/// Its percentages are of one CPU.
fn read_process(row: &mut Row<'_>) {
    row.counter(metric::USER_TIME, row.share(&["usr"]));
    row.counter(metric::SYSTEM_TIME, row.share(&["system"]));
    row.counter(metric::CPU_TIME, row.share(&["CPU"]));
    row.counter(metric::READY_TIME, row.share(&["wait"]));
    row.counter(metric::MINOR_FAULTS, row.number("minflt"));
    row.counter(metric::MAJOR_FAULTS, row.number("majflt"));
    row.gauge(metric::RESIDENT_MEMORY, row.bytes(&[("RSS", KIB)]));
    row.counter(metric::STORAGE_READ_BYTES, row.bytes(&[("kB_rd", KIB)]));
    row.counter(metric::STORAGE_WRITE_BYTES, row.bytes(&[("kB_wr", KIB)]));
    let switches = row.number("cswch").zip(row.number("nvcswch"));
    row.counter(metric::TURNS, switches.map(|(voluntary, forced)| voluntary + forced));
}

fn read_disk(row: &mut Row<'_>) {
    row.gauge(metric::READ_IOPS, row.number("r"));
    row.gauge(metric::WRITE_IOPS, row.number("w"));
    row.gauge(metric::IOPS, row.number("tps"));
    row.gauge(metric::READ_BANDWIDTH, row.bytes(DISK_READ_COLUMNS));
    row.gauge(metric::WRITE_BANDWIDTH, row.bytes(DISK_WRITE_COLUMNS));
    row.gauge(metric::BANDWIDTH, row.bytes(DISK_TOTAL_COLUMNS));
    row.gauge(metric::IN_FLIGHT, in_flight_by_direction(row).or_else(|| in_flight_overall(row)));
    row.gauge(metric::QUEUE_LENGTH, row.number("aqu-sz").or(row.number("avgqu-sz")));
    row.gauge(metric::UTILIZATION, row.share(&["util", "util-percent"]));
}

/// By Little's Law, the requests in flight are their rate times their wait, which is given in ms.
fn in_flight_by_direction(row: &Row<'_>) -> Option<f64> {
    let reads = row.number("r")? * row.number("r_await")? / 1e3;
    let writes = row.number("w")? * row.number("w_await")? / 1e3;
    Some(reads + writes)
}

fn in_flight_overall(row: &Row<'_>) -> Option<f64> {
    let iops = row.number("tps").or_else(|| Some(row.number("r")? + row.number("w")?))?;
    Some(iops * row.number("await")? / 1e3)
}

fn read_interface(row: &mut Row<'_>) {
    row.counter(metric::RX_PACKETS, row.number("rxpck"));
    row.counter(metric::TX_PACKETS, row.number("txpck"));
    row.counter(metric::RX_BYTES, row.bytes(RECEIVED_COLUMNS));
    row.counter(metric::TX_BYTES, row.bytes(SENT_COLUMNS));
    row.counter(metric::RX_ERRORS, row.number("rxerr"));
    row.counter(metric::TX_ERRORS, row.number("txerr"));
    row.counter(metric::RX_DROPPED, row.number("rxdrop"));
}

/// The share of the time that one CPU, or all of them, spent in each state.
struct CpuShares {
    user: Option<f64>,
    system: Option<f64>,
    interrupts: Option<f64>,
    idle: Option<f64>,
    iowait: Option<f64>,
    steal: Option<f64>,
}

impl CpuShares {
    /// `%user` includes the guests' time and `%system` the interrupts'. `%usr` and `%sys` do not.
    fn of(row: &Row<'_>) -> Self {
        let user = if row.number("usr").is_some() {
            row.share(&["usr", "nice", "guest", "gnice"])
        } else {
            row.share(&["user", "nice"])
        };
        Self {
            user,
            system: row.share(&["sys", "system"]),
            interrupts: row.share(&["irq", "soft"]),
            idle: row.share(&["idle"]),
            iowait: row.share(&["iowait"]),
            steal: row.share(&["steal"]),
        }
    }
}

/// A row's fields, and the metrics that have been read from them.
struct Row<'a> {
    fields: &'a [Field<'a>],
    values: Vec<MetricValue>,
}

impl Row<'_> {
    /// Columns are looked up without their `%` and `/s`, since JSON leaves those out.
    fn field(&self, name: &str) -> Option<&Field<'_>> {
        let mut fields = self.fields.iter();
        fields.find(|field| field.column.trim_start_matches('%').trim_end_matches("/s") == name)
    }

    fn number(&self, name: &str) -> Option<f64> {
        let field = self.field(name)?;
        Some(field.value * field.unit_bytes.unwrap_or(1.0))
    }

    /// The value of the first of these columns that the row has.
    fn bytes(&self, columns: SizeColumns) -> Option<f64> {
        columns.iter().find_map(|&(name, column_unit_bytes)| {
            let field = self.field(name)?;
            Some(field.value * field.unit_bytes.unwrap_or(column_unit_bytes))
        })
    }

    /// The sum of whichever of these percentages the row has, as a share of 1.
    fn share(&self, names: &[&str]) -> Option<f64> {
        let percentages = names.iter().filter_map(|name| self.number(name));
        Some(percentages.reduce(|sum, percent| sum + percent)? / 100.0)
    }

    fn gauge(&mut self, metric: MetricName, value: Option<f64>) {
        self.add(metric, ValueKind::Gauge, value);
    }

    fn counter(&mut self, metric: MetricName, rate: Option<f64>) {
        self.add(metric, ValueKind::CounterRate, rate);
    }

    /// None of these metrics can be negative, so such a value is left out.
    fn add(&mut self, metric: MetricName, kind: ValueKind, value: Option<f64>) {
        if let Some(value) = value.filter(|&value| value >= 0.0) {
            self.values.push(MetricValue { metric, kind, value });
        }
    }
}
