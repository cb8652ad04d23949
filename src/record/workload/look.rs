//! The frequent, cheap pass: which threads are new, what each is waiting in, and what the sampler
//! caught.

use std::cmp::Reverse;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Workload;
use super::process::Process;
use super::thread::{Seen, Thread};
use super::wait::{Caller, Wait};
use crate::linux::task::{CallState, TaskId};
use crate::model::{Status, ThreadState};
use crate::record::Sources;
use crate::record::files::Occasion;
use crate::record::pace::THREADS_OF_A_CROWD;
use crate::record::sink::Sink;
use crate::record::stacks::{CpuSample, Event, Snapshot, Trigger};
use crate::record::wakeups::{Wakeup, WakeupSampler};

/// The threads that one pass looks at, so that its cost does not grow with the program.
const MAX_LOOKS: usize = 24;
const MAX_RANKED_IN_A_CROWD: usize = 5 * MAX_LOOKS;
/// The processes whose descriptors one pass looks at.
const MAX_GLANCES: usize = 2;
/// The new ids that one pass tries. The next sample finds any others that live on.
const MAX_NEW_IDS: u32 = 64;
/// A thread whose wait has outlasted a look is looked at this many times less often.
const DORMANT_PATIENCE: u32 = 8;

impl Workload {
    /// Takes in the new tasks, and what the sampler has caught.
    pub fn follow(&mut self, sources: &Sources, sink: &mut Sink<'_>, now: Duration) {
        if self.is_nothing() {
            return;
        }
        self.find_new_tasks(sources, sink, now);
        for event in self.sampler.as_mut().map(|sampler| sampler.drain()).unwrap_or_default() {
            match event {
                Event::Fork { task, parent } => {
                    self.meet_descendant(task, parent, sources, sink, now)
                }
                Event::Exec { pid, name } => self.note_exec(pid, name),
                Event::Map { pid, mapping } => {
                    if let Some(process) = self.processes.get_mut(&pid) {
                        process.space.add(&mapping, &sources.proc, &mut self.code);
                    }
                }
                Event::Sample(sample) => self.add_cpu_sample(&sample, sources),
            }
        }
        self.add_wakeups();
    }

    fn note_exec(&mut self, pid: u32, name: String) {
        let Some(process) = self.processes.get(&pid) else { return };
        if let Some(thread) = process.threads.get(&pid) {
            self.log.rename_thread(thread.index, &name);
        }
        self.starts.add_program(name);
    }

    fn add_wakeups(&mut self) {
        let wakeups = self.wakeups.as_mut().map(WakeupSampler::drain).unwrap_or_default();
        if wakeups.is_empty() {
            return;
        }
        let indices: FxHashMap<u32, usize> =
            self.tasks().map(|(task, thread)| (task.tid, thread.index)).collect();
        for Wakeup { waker, woken, count } in wakeups {
            if let Some((&waker, &woken)) = indices.get(&waker).zip(indices.get(&woken)) {
                self.log.add_wakeups(waker, woken, count);
            }
        }
    }

    /// Files and sockets that are open only briefly would be missed at the samples.
    fn glance_at_next_processes(&mut self, sources: &Sources, sink: &mut Sink<'_>) {
        let due = |(&pid, process): (&u32, &Process)| Some((process.glance_due_since?, pid));
        let mut longest_due: Vec<(Duration, u32)> = self.processes.iter().filter_map(due).collect();
        longest_due.sort_unstable();
        for (_, pid) in longest_due.into_iter().take(MAX_GLANCES) {
            self.files.glance(pid, sources, &mut sink.facts);
            self.processes.entry(pid).and_modify(|process| process.glance_due_since = None);
        }
    }

    pub fn look(&mut self, sources: &Sources, sink: &mut Sink<'_>, now: Duration) {
        self.follow(sources, sink, now);
        if self.due.is_empty() {
            self.due = self.most_urgent(now);
        }
        let looks = if self.due.len() > MAX_LOOKS { MAX_LOOKS / 2 } else { MAX_LOOKS };
        for task in self.due.split_off(self.due.len().saturating_sub(looks)) {
            self.look_at(task, sources, sink, now);
        }
        self.glance_at_next_processes(sources, sink);
        self.looked_at = now;
    }

    /// Ranking a crowd costs more than a pass, so it is done for several smaller passes at once.
    fn most_urgent(&self, now: Duration) -> Vec<TaskId> {
        let urgency = |thread: &Thread| {
            let unseen = now.saturating_sub(thread.looked_at);
            if thread.unchanged_looks > 0 { unseen / DORMANT_PATIENCE } else { unseen }
        };
        let mut due: Vec<_> =
            self.tasks().map(|(task, thread)| (Reverse(urgency(thread)), task)).collect();
        let most = if due.len() >= THREADS_OF_A_CROWD { MAX_RANKED_IN_A_CROWD } else { MAX_LOOKS };
        if due.len() > most {
            due.select_nth_unstable(most);
        }
        due.into_iter().take(most).map(|(_, task)| task).collect()
    }

    /// Ids are given out in order, so the new tasks are among those since the last pass.
    fn find_new_tasks(&mut self, sources: &Sources, sink: &mut Sink<'_>, now: Duration) {
        let Some(last) = sources.proc.last_pid() else { return };
        let first_new = std::mem::replace(&mut self.last_pid, last).saturating_add(1);
        let ids = first_new.max(last.saturating_sub(MAX_NEW_IDS))..=last;
        for (task, parent) in ids.filter_map(|tid| sources.proc.identify(tid)) {
            self.meet_descendant(task, parent, sources, sink, now);
        }
    }

    fn add_cpu_sample(&mut self, sample: &CpuSample, sources: &Sources) {
        let Some(process) = self.processes.get_mut(&sample.task.pid) else { return };
        let user_calls = process.space.unwind_thread(
            sample.task.tid,
            &sample.user,
            &sources.proc,
            &mut self.code,
        );
        let kernel_functions =
            sample.kernel.iter().filter_map(|&address| self.kernel.function(address));
        let kernel_calls =
            kernel_functions.map(|function| self.code.locate_in_kernel(function)).collect();
        let state = ThreadState {
            status: if sample.trigger == Trigger::PageFault {
                Status::PageFault
            } else {
                Status::OnCpu
            },
            kernel_calls: self.log.call_chain(kernel_calls),
            user_calls: self.log.call_chain(user_calls),
            ..ThreadState::default()
        };
        let state = self.log.state(state);
        let thread = match process.threads.get(&sample.task.tid) {
            Some(thread) => thread.index,
            None => process.other_threads(&mut self.log),
        };
        self.log.add_to_total(thread, state, sample.time);
    }

    pub(super) fn look_at(
        &mut self,
        task: TaskId,
        sources: &Sources,
        sink: &mut Sink<'_>,
        now: Duration,
    ) {
        let Some(totals) = self.scheduler_totals(task, sources) else {
            return self.lose_thread(task, sources, sink);
        };
        let Some(thread) = self.thread(task) else { return };
        let continued = thread.continued_wait(totals);
        // An interpreter's frames cannot always be read, so a long wait gets further tries.
        let tries_again = thread.unchanged_looks.is_power_of_two()
            && self.processes[&task.pid].space.has_interpreter();
        let seen =
            continued.filter(|_| !tries_again).unwrap_or_else(|| self.see(task, sources, sink));
        let Some(process) = self.processes.get_mut(&task.pid) else { return };
        process.seen_at = now;
        if continued.is_none() {
            process.glance_due_since.get_or_insert(now);
        }
        if let Some(thread) = process.threads.get_mut(&task.tid) {
            thread.observe(now, totals, seen);
        }
    }

    fn see(&mut self, task: TaskId, sources: &Sources, sink: &mut Sink<'_>) -> Seen {
        let Some((wait, user_calls)) = self.read_wait(task, sources) else {
            let no_calls = self.log.call_chain(Vec::new());
            let state = ThreadState {
                status: Status::Runnable,
                kernel_calls: no_calls,
                user_calls: no_calls,
                ..ThreadState::default()
            };
            return Seen::Runnable(self.log.state(state));
        };
        for &descriptor in &wait.descriptors {
            self.files.note(task, descriptor, Occasion::AtWork, sources, &mut sink.facts);
        }
        let channel =
            wait.channel.iter().map(|function| self.code.locate_in_kernel(function)).collect();
        let mut state = ThreadState {
            kernel_calls: self.log.call_chain(channel),
            user_calls: self.log.call_chain(user_calls),
            ..wait.state
        };
        if self.is_one_of_a_crowd(task) {
            state.objects.iter_mut().for_each(|object| object.id = 0);
        }
        Seen::Blocked(self.log.state(state))
    }

    /// The wait with its user stack. It is `None` if the thread is not blocked.
    fn read_wait(&mut self, task: TaskId, sources: &Sources) -> Option<(Wait, Vec<usize>)> {
        let proc = &sources.proc;
        match proc.call_state(task) {
            Some(CallState::Running) => None,
            // A thread that has exited and has not been reaped has no stack.
            Some(CallState::Blocked(call)) if call.stack_pointer == 0 => {
                Some((Wait::from_outside(proc, task)?, Vec::new()))
            }
            Some(CallState::Blocked(call)) => {
                // It may wake meanwhile, but its callers' frames last longer than that.
                let memory = proc.memory(task);
                let snapshot = Snapshot::of_blocked_thread(memory.as_ref(), &call);
                let descriptor_count = self.files.descriptor_count(task.pid);
                let caller =
                    Caller { task, call: &call, memory: memory.as_ref(), descriptor_count };
                let wait = Wait::in_call(proc, &caller)?;
                self.waits_with_a_call += 1;
                let space = &mut self.processes.get_mut(&task.pid)?.space;
                Some((wait, space.unwind_thread(task.tid, &snapshot, proc, &mut self.code)))
            }
            None => {
                let wait = Wait::from_outside(proc, task)?;
                self.waits_without_a_call += u64::from(self.thread(task)?.has_series);
                Some((wait, Vec::new()))
            }
        }
    }
}
