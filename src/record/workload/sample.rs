//! The thorough pass at each sample, which writes the series of threads, processes and the
//! workload.

use std::time::Duration;

use super::Workload;
use super::thread::{Thread, Ticks};
use super::totals::IoTotals;
use crate::linux::task::TaskId;
use crate::model::{EntityKey, metric, relation};
use crate::record::Sources;
use crate::record::sink::Sink;

impl Workload {
    pub fn thread_count(&self) -> usize {
        self.tasks().count()
    }

    pub fn sample(
        &mut self,
        sources: &Sources,
        sink: &mut Sink<'_>,
        now: Duration,
        interval: Duration,
    ) {
        self.look(sources, sink, now);
        self.survey(sources, sink, now);
        let unseen = self.tasks().filter(|(_, thread)| thread.looked_at < now);
        for task in unseen.map(|(task, _)| task).collect::<Vec<_>>() {
            self.look_at(task, sources, sink, now);
        }
        let ready_before = self.cpu.ready;
        for task in self.tasks().map(|(task, _)| task).collect::<Vec<_>>() {
            self.sample_thread(task, sources, sink, interval);
        }
        for pid in self.processes.keys().copied().collect::<Vec<_>>() {
            self.sample_process(pid, sources, sink);
        }
        self.crowding = (self.cpu.ready - ready_before).div_duration_f64(interval);

        let workload = EntityKey::workload();
        let mut row = sink.row(&workload);
        self.totals.write(&mut row, sources.tick_seconds, self.has_io);

        if self.has_scheduler_statistics {
            self.cpu.write_waits(&mut row);
        }
        self.starts.write(self.sampler.is_some(), sink);
        self.placement.sample(&self.active_pids(), sources, sink, now);
    }

    fn sample_thread(
        &mut self,
        task: TaskId,
        sources: &Sources,
        sink: &mut Sink<'_>,
        interval: Duration,
    ) {
        let Some(process) = self.processes.get_mut(&task.pid) else { return };
        let added = process.settle_thread(task.tid, &mut self.log);
        self.cpu += added;
        let has_a_crowd = process.has_a_crowd();
        let Some(thread) = process.threads.get_mut(&task.tid) else { return };
        // Thousands of threads may each wake briefly. Their ticks stay 0 until they have run for one.
        let is_under_a_tick = thread.cpu.run.as_secs_f64() < sources.tick_seconds;
        let is_unchanged =
            added.run.is_zero() || (has_a_crowd && thread.has_series && is_under_a_tick);
        let stat = if is_unchanged { None } else { sources.proc.stat(task.pid, Some(task.tid)) };
        if let Some(stat) = stat {
            let logged = self.log.thread(thread.index);
            if !thread.has_series {
                sink.facts.link(&logged.thread, relation::PROCESS, &process.entity);
            }
            if !thread.has_series || logged.name != stat.name {
                sink.facts.text(&logged.thread, metric::NAME, stat.name.as_str());
            }
            self.log.rename_thread(thread.index, &stat.name);
            thread.has_series = true;
            thread.ticks = Ticks { user: stat.user_ticks, system: stat.system_ticks };
            self.placement.ran(task.tid, stat.last_cpu, added.run, added.ready, interval);
        }
        if let Some(thread) = self.thread(task) {
            self.write_thread(thread, sources, sink);
        }
    }

    pub(super) fn write_thread(&self, thread: &Thread, sources: &Sources, sink: &mut Sink<'_>) {
        if !thread.has_series {
            return;
        }
        let mut row = sink.row(&self.log.thread(thread.index).thread);
        let (ticks, first) = (thread.ticks, thread.first_ticks);
        row.tally(metric::USER_TIME, ticks.user.saturating_sub(first.user), sources.tick_seconds);
        row.tally(
            metric::SYSTEM_TIME,
            ticks.system.saturating_sub(first.system),
            sources.tick_seconds,
        );
        row.time(metric::CPU_TIME, thread.cpu.run);
        if self.has_scheduler_statistics {
            thread.cpu.write_waits(&mut row);
        }
    }

    fn sample_process(&mut self, pid: u32, sources: &Sources, sink: &mut Sink<'_>) {
        let parent =
            self.processes.get(&pid).and_then(|process| self.processes.get(&process.parent));
        let parent =
            parent.filter(|parent| parent.has_series()).map(|parent| parent.entity.clone());
        let Some(process) =
            self.processes.get_mut(&pid).filter(|process| !process.cpu.run.is_zero())
        else {
            return;
        };
        let Some(stat) = sources.proc.stat(pid, None) else { return };
        process.read_totals(&sources.proc, &stat);
        self.totals += process.update_totals();
        self.has_io |= process.has_io;
        // The name changes at exec.
        if process.name != stat.name {
            sink.facts.text(&process.entity, metric::NAME, stat.name.as_str());
            sink.facts.flag(&process.entity, metric::IS_PEER, process.is_peer.then_some(true));
            if let Some(parent) = parent {
                sink.facts.link(&process.entity, relation::PARENT, &parent);
            }
            process.name = stat.name;
        }
        let mut row = sink.row(&process.entity);
        process.own.risen.write(&mut row, sources.tick_seconds, process.has_io);
        if self.has_scheduler_statistics {
            process.cpu.write_waits(&mut row);
        }
        row.gauge(metric::RESIDENT_MEMORY, stat.resident_pages, rustix::param::page_size() as f64);
        self.files.write_turnover(pid, &mut row);
    }

    /// Only root may read the I/O of a process that has exited, so its parent's view of it is used.
    pub fn add_final_io(&mut self, pid: u32, io: IoTotals, sources: &Sources, sink: &mut Sink<'_>) {
        let Some(process) = self.processes.get_mut(&pid) else { return };
        process.set_io(io);
        self.totals += process.update_totals();
        process.own.risen.write(&mut sink.row(&process.entity), sources.tick_seconds, true);
        self.totals.write(&mut sink.row(&EntityKey::workload()), sources.tick_seconds, true);
    }
}
