//! Every live source, opened and sampled together.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::caches::Caches;
use super::cgroups::Cgroups;
use super::command::{Ended, Running};
use super::counters::Counters;
use super::hardware::Hardware;
use super::health::Health;
use super::machine::Machine;
use super::mmio::Mmio;
use super::neighbours::Neighbours;
use super::network::Network;
use super::pace::Pace;
use super::probes::Probes;
use super::progress::Progress;
use super::sink::{MICROSECOND, Sink};
use super::sockets::Sockets;
use super::soft_counters::SoftCounters;
use super::subject::Subject;

use super::workload::{Sampling, Workload};
use super::{Event, Events, Place, Plan, RecordError, Sources, Target, inherited, own_time};
use crate::linux::settings;
use crate::model::{EntityKey, Note, Observations, metric};

pub struct Recorder<'w> {
    pub sources: Sources,
    pub sink: Sink<'w>,
    machine: Machine,
    workload: Workload,
    counters: SoftCounters,
    hardware: Counters<std::fs::File>,
    health: Health,
    mmio: Mmio,
    cgroups: Cgroups,
    caches: Caches,
    network: Option<Network>,
    sockets: Sockets,
    neighbours: Neighbours,
    probes: Probes,
    progress: Option<Progress>,
    pub start: Instant,
    pub sampled_at: Duration,
}

impl<'w> Recorder<'w> {
    /// Opens every source, and takes the sample at time zero.
    pub fn start(plan: &Plan, sink: Sink<'w>) -> Result<Self, RecordError> {
        inherited::allow_many_descriptors();
        let (mut recorder, pids) = Self::open(plan, sink)?;
        recorder.workload.begin(&pids, &recorder.sources, &mut recorder.sink);
        recorder.start = Instant::now();
        recorder.sample_at(Duration::ZERO);
        recorder.end_sample()?;
        Ok(recorder)
    }

    /// Also returns the target's processes that are running already.
    fn open(plan: &Plan, mut sink: Sink<'w>) -> Result<(Self, Vec<u32>), RecordError> {
        let sources = Sources::under(Path::new("/"));
        let place = Place::find();
        let machine = Machine::describe(&sources, &mut sink.facts);
        let cgroups = Cgroups::new(&sources);
        let Subject { roots, pids, name, scopes } =
            Subject::find(&plan.target, &cgroups, &sources, &mut sink.facts)?;
        describe_run(name.as_deref(), &place, &mut sink.facts);
        let probes = open_probes(plan, &pids, &sources)?;
        let sampling = Sampling { scopes: &scopes, may_cover_machine: place.ranks <= Some(1) };
        let workload = Workload::new(roots, plan.stacks.then_some(sampling), &sources, &mut sink);

        let (platform, sets) = plan.tables.of(&settings::cpu_id(&sources.root));
        let platform = platform.unwrap_or_default();
        let hardware = Hardware { plan, platform: &platform, place: &place, sources: &sources };
        let disks = machine.disks.iter().cloned().collect();
        let recorder = Self {
            mmio: hardware.open_mmio()?,
            hardware: hardware.open_counters(&sets, &scopes, &mut sink.facts),
            health: Health::new(disks, &platform, &sources, &mut sink.facts),
            caches: Caches::new(plan.cache_groups, &sources, &mut sink)
                .map_err(RecordError::Resctrl)?,
            network: (!place.is_follower).then(|| Network::describe(&sources, &mut sink.facts)),
            counters: SoftCounters::open(&scopes),
            sockets: Sockets::new(plan.follows_peers),
            neighbours: Neighbours::default(),
            progress: plan.progress.clone().map(Progress::new),
            probes,
            start: Instant::now(),
            sampled_at: Duration::ZERO,
            sources,
            sink,
            machine,
            workload,
            cgroups,
        };
        Ok((recorder, pids))
    }

    pub fn look(&mut self, now: Duration) {
        if !self.workload.is_nothing() {
            self.workload.look(&self.sources, &mut self.sink, now);
        }
        self.probes.drain();
    }

    /// Returns the time of the sample.
    pub fn sample(&mut self) -> Duration {
        // Reading a newly met program's symbols is slow, so the time is taken after that.
        self.workload.follow(&self.sources, &mut self.sink, self.start.elapsed());
        let now = self.start.elapsed();
        self.sample_at(now);
        now
    }

    fn sample_at(&mut self, now: Duration) {
        let Self { sources, sink, workload, .. } = self;
        let interval = now - std::mem::replace(&mut self.sampled_at, now);
        self.machine.sample(sources, sink, interval);
        if let Some(network) = &mut self.network {
            network.sample(sources, sink);
        }
        self.counters.sample(sink);
        self.hardware.sample(sink, interval);
        self.health.sample(now, sources, &mut sink.facts);
        if let Some(progress) = &mut self.progress {
            progress.sample(sink);
        }
        if workload.is_nothing() {
            return self.caches.sample(&[], sources, sink, interval);
        }
        self.mmio.sample(&workload.files.devices.held, sources, sink);
        workload.sample(sources, sink, now, interval);
        let pids = workload.active_pids();
        workload.files.survey(&pids, workload.len(), sources, &mut sink.facts);
        self.sockets.sample(workload, sources, sink, now);
        workload.files.contents.write(&mut sink.facts);
        self.caches.sample(&pids, sources, sink, interval);
        self.probes.sample(&pids, sources, sink, interval);
        // A command starts in the recorder's own groups.
        let in_groups =
            if workload.is_empty() && now.is_zero() { vec![std::process::id()] } else { pids };
        self.cgroups.sample(&in_groups, &workload.files.devices.disks, sources, sink);

        self.neighbours.sample(workload, sources, sink, interval);
        let own_microseconds = own_time().as_micros() as u64;
        sink.row(&EntityKey::workload()).total(
            metric::RECORDER_TIME,
            own_microseconds,
            MICROSECOND,
        );
    }

    pub fn end_sample(&mut self) -> io::Result<()> {
        self.sink.end_sample(self.sampled_at)?;
        self.workload.write_thread_samples(&mut self.sink, self.sampled_at)
    }

    /// Leaves the last sample open. Returns whether it reaches the command's end.
    pub fn sample_until_done(
        &mut self,
        plan: &Plan,
        events: &Events,
        mut running: Option<&mut Running<'_>>,
    ) -> io::Result<bool> {
        let mut pace = Pace::new(plan.interval);
        let end = plan.duration.unwrap_or(Duration::MAX);
        loop {
            let now = self.start.elapsed();
            let look = if self.workload.is_nothing() { Duration::MAX } else { pace.next_look(now) };
            let due = look.min(pace.next_sample).min(end);
            let stop = match (events.wait(due.saturating_sub(now)), running.as_mut()) {
                (Some(event), Some(running)) => {
                    running.handle(event);
                    running.is_over()
                }
                (event, _) => event == Some(Event::Interrupt),
            };
            let now = self.start.elapsed();
            if !stop && now < pace.next_sample.min(end) {
                self.look(now);
                continue;
            }
            // The command is sampled once more before it is reaped, while its counters last.
            let exited = running.as_ref().is_some_and(|running| running.has_exited());
            self.workload.follow(&self.sources, &mut self.sink, now);
            let spent = own_time();
            let now = self.sample();
            let process_is_gone =
                matches!(plan.target, Target::Process(_)) && self.workload.is_empty();
            if stop || exited || process_is_gone || now >= end {
                return Ok(exited);
            }
            self.end_sample()?;
            pace.count_threads(self.workload.thread_count());
            pace.sampled(now, own_time() - spent);
        }
    }

    /// Samples until the command ends or the duration passes. Leaves the last sample open.
    pub fn follow_command(
        &mut self,
        plan: &Plan,
        events: &Events,
        mut running: Running<'_>,
    ) -> io::Result<Ended> {
        self.workload.adopt(running.pid(), &self.sources, &mut self.sink, self.start.elapsed());
        let sampled = self.sample_until_done(plan, events, Some(&mut running));
        // Even with a full disk the command is waited for, not left behind.
        running.wait();
        // Reaping adds the command's counts of I/O to xio's own, which any user may read.
        let own_io = || self.sources.proc.io(std::process::id(), None);
        let before = own_io();
        let ended = running.finish();
        let after = own_io();
        let saw_the_end = sampled?;
        if let Some((before, after)) = before.zip(after).filter(|_| saw_the_end) {
            let io = std::array::from_fn(|index| after[index].saturating_sub(before[index]));
            self.workload.add_final_io(ended.pid, io, &self.sources, &mut self.sink);
        }
        self.sink.facts.flag(&EntityKey::experiment(), metric::FINISHED, saw_the_end);
        ended.write(&mut self.sink.facts);
        Ok(ended)
    }

    pub fn unread_progress(&self) -> Option<PathBuf> {
        self.progress.as_ref().and_then(Progress::unread)
    }

    /// Closes the last sample and the recording. `results` is the command's report.
    pub fn finish(mut self, results: Option<&str>) -> io::Result<()> {
        self.end_sample()?;
        let Self { mut sink, sources, .. } = self;
        for why in self.probes.failures() {
            sink.facts.note(Note::caveat(format!("Not probed: {why}.")));
        }
        self.hardware.finish(&mut sink.facts);
        self.health.finish(&sources, &mut sink.facts);
        self.mmio.finish(&sources, &mut sink.facts);
        sink.facts.number(
            &EntityKey::experiment(),
            metric::RECORDED_TIME,
            self.sampled_at.as_secs_f64(),
        );
        self.workload.finish(&mut sink)?;
        sink.write_facts()?;
        if let Some(text) = results {
            sink.writer.output(text)?;
        }
        sink.writer.finish()
    }
}

fn describe_run(name: Option<&str>, place: &Place, facts: &mut Observations) {
    let run = EntityKey::experiment();
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().ok();
    facts.text(&run, metric::COMMAND, name);
    facts.number(&run, metric::STARTED, since_1970.map(|time| time.as_secs_f64()));
    facts.number(&run, metric::RANK, place.rank.map(f64::from));
    facts.number(&run, metric::RANKS, place.ranks.map(f64::from));
}

/// A probe that fails on a running process is an error. A command's is tried when it starts.
fn open_probes(plan: &Plan, pids: &[u32], sources: &Sources) -> Result<Probes, RecordError> {
    let mut probes = Probes::new(&plan.probes, plan.budget).map_err(RecordError::Probe)?;
    probes.attach(pids, sources);
    let failure = probes.failures().next();
    match failure {
        Some(why) if !pids.is_empty() => Err(RecordError::Probe(why)),
        _ => Ok(probes),
    }
}
