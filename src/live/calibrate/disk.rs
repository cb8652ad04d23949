//! Sweeps a disk with random direct reads at rising queue depths. Nothing is written.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::fs::{major, minor};
use rustix::time::{ClockId, clock_gettime};

use super::aio::ReadQueue;
use super::{Progress, cpus};
use crate::linux::procfs::Procfs;
use crate::linux::sysfs::Sysfs;
use crate::model::{EntityKey, Observations, kind, metric, relation};

/// A smaller target would be served by the drive's own cache.
const MIN_TARGET_BYTES: u64 = 64 << 20;
/// Small reads find the most requests a second, and large ones the most bytes.
const SMALL_READ_BYTES: usize = 4 << 10;
const SMALL_READ_DEPTHS: &[usize] = &[1, 2, 4, 8, 16, 32, 64, 128, 256, 512];
const LARGE_READ_BYTES: usize = 256 << 10;
const LARGE_READ_DEPTHS: &[usize] = &[1, 4, 16, 64, 128];
const TIME_AT_EACH_DEPTH: Duration = Duration::from_millis(400);
/// How long the first try takes, which only shows whether the target can be read.
const TRY_TIME: Duration = Duration::from_millis(30);
/// A further thread submits reads only if each then has at least this many in flight.
const MIN_DEPTH_PER_THREAD: usize = 8;
/// The disk's own counters must show this share of the bytes that were read.
const MIN_SHARE_SEEN: f64 = 0.8;

/// A disk, and the device or the file through which it is read.
pub struct Disk {
    name: String,
    file: File,
    file_bytes: u64,
}

#[derive(Clone, Copy)]
struct Load {
    request_bytes: usize,
    depth: usize,
}

struct Measured {
    iops: f64,
    /// The share of its CPU that the busiest submitting thread took.
    cpu_busy: f64,
}

impl Disk {
    /// `path` is a block device, a large file, or a folder, which stands for the device under it.
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        let is_device = metadata.file_type().is_block_device();
        let name = disk_under(if is_device { metadata.rdev() } else { metadata.dev() })?;
        if !is_device && !metadata.is_file() && !metadata.is_dir() {
            return Err(io::Error::other("it is neither a file nor a block device"));
        }
        let path = if metadata.is_dir() { &Path::new("/dev").join(&name) } else { path };
        let mut file = File::options().read(true).custom_flags(libc::O_DIRECT).open(path)?;
        let file_bytes = file.seek(SeekFrom::End(0))?;
        if file_bytes < MIN_TARGET_BYTES {
            let message = format!("it is smaller than {} MiB", MIN_TARGET_BYTES >> 20);
            return Err(io::Error::other(message));
        }
        let disk = Self { name, file, file_bytes };
        let lightest = Load { request_bytes: SMALL_READ_BYTES, depth: 1 };
        disk.measure(&cpus::allowed()?, lightest, TRY_TIME)?;
        Ok(disk)
    }

    pub fn sweep(&self, observations: &mut Observations, progress: Progress) -> io::Result<()> {
        let cpus = cpus::one_per_core()?;
        let name = &self.name;
        let disk = EntityKey::new(kind::DISK, name);
        observations.flag(&disk, metric::LISTED, true);
        for (request_bytes, depths) in
            [(SMALL_READ_BYTES, SMALL_READ_DEPTHS), (LARGE_READ_BYTES, LARGE_READ_DEPTHS)]
        {
            let kibibytes = request_bytes >> 10;
            for &depth in depths {
                progress(&format!("{name}: {kibibytes} KiB reads at depth {depth}"));
                let load = Load { request_bytes, depth };
                let Measured { iops, cpu_busy } = self.measure(&cpus, load, TIME_AT_EACH_DEPTH)?;
                let id = format!("{name}/{kibibytes}KiB/{depth}");
                let point = EntityKey::new(kind::DEPTH_POINT, id);
                observations.link(&point, relation::DISK, &disk);
                observations.number(&point, metric::DEPTH, depth as f64);
                observations.number(&point, metric::REQUEST_SIZE, request_bytes as f64);
                observations.number(&point, metric::IOPS, iops);
                observations.number(&point, metric::CPU_BUSY, cpu_busy);
            }
        }
        Ok(())
    }

    /// Makes large reads for a moment, and returns their bytes.
    pub fn read_briefly(&self) -> io::Result<f64> {
        let load = Load { request_bytes: LARGE_READ_BYTES, depth: 1 };
        let Measured { iops, .. } = self.read_at_random(load, TIME_AT_EACH_DEPTH, 0)?;
        Ok(iops * LARGE_READ_BYTES as f64 * TIME_AT_EACH_DEPTH.as_secs_f64())
    }

    /// Fails if the disk saw too few of the reads, as when a file has holes.
    fn measure(&self, cpus: &[usize], load: Load, time: Duration) -> io::Result<Measured> {
        // The depths are powers of two, so a power of two of threads shares each evenly.
        let threads = 1 << (load.depth / MIN_DEPTH_PER_THREAD).clamp(1, cpus.len()).ilog2();
        let load_per_thread = Load { depth: load.depth / threads, ..load };
        let bytes_before = self.bytes_read();
        let parts = cpus::run_on_each(&cpus[..threads], |thread| {
            self.read_at_random(load_per_thread, time, thread)
        })?;
        let iops: f64 = parts.iter().map(|part| part.iops).sum();
        let bytes_asked_for = iops * load.request_bytes as f64 * time.as_secs_f64();
        if let (Some(before), Some(after)) = (bytes_before, self.bytes_read())
            && after - before < MIN_SHARE_SEEN * bytes_asked_for
        {
            return Err(io::Error::other(format!(
                "{} saw few of the reads: the file has holes, or a cache answers them",
                self.name
            )));
        }
        Ok(Measured { iops, cpu_busy: parts.iter().map(|part| part.cpu_busy).fold(0.0, f64::max) })
    }

    /// One thread's part of a measurement.
    fn read_at_random(&self, load: Load, time: Duration, thread: usize) -> io::Result<Measured> {
        let mut queue = ReadQueue::new(&self.file, load.depth, load.request_bytes)?;
        let request_bytes = load.request_bytes as u64;
        let blocks = self.file_bytes / request_bytes;
        let mut random = Random(((thread as u64) << 32) ^ thread_cpu_time().as_nanos() as u64);
        let mut reads = 0;
        let start = Instant::now();
        let cpu_time_at_start = thread_cpu_time();
        while start.elapsed() < time {
            queue.fill(|| random.below(blocks) * request_bytes)?;
            reads += queue.wait()?;
        }
        let elapsed = start.elapsed();
        Ok(Measured {
            iops: reads as f64 / elapsed.as_secs_f64(),
            cpu_busy: (thread_cpu_time() - cpu_time_at_start).div_duration_f64(elapsed),
        })
    }

    /// The disk's running total, from diskstats.
    fn bytes_read(&self) -> Option<f64> {
        let disks = Procfs::under(Path::new("/")).disks();
        let (_, totals) = disks.iter().find(|(name, _)| *name == self.name)?;
        let total = totals.iter().find(|total| total.metric == metric::BYTES_READ)?;
        Some(total.count as f64 * total.scale)
    }
}

/// The name of the one disk that a device number lies on.
fn disk_under(device: u64) -> io::Result<String> {
    let mut disks = Sysfs::under(Path::new("/")).disks_under(major(device), minor(device));
    if disks.len() > 1 {
        let message = format!("it spans {}, which have a rating each", disks.join(", "));
        return Err(io::Error::other(message));
    }
    disks.pop().ok_or_else(|| io::Error::other("it is on no block device"))
}

pub fn thread_cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

/// A linear congruential generator, with the constants of Knuth's MMIX.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
        const INCREMENT: u64 = 1_442_695_040_888_963_407;
        /// The lowest bits repeat after a short period.
        const WEAK_BITS: u32 = 24;
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        (self.0 >> WEAK_BITS) % limit
    }
}
