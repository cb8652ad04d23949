//! What each process did in one interval, and what it waited for.

use std::collections::{BTreeMap, BTreeSet};

use super::channels::{Channels, Edge, Target, Through};
use super::processes::Processes;
use crate::model::{Activity, ObjectKind, Stacks, ThreadState, Wakeups, metric};

pub struct Graph<'a> {
    pub seconds: f64,
    /// The processes that were alive.
    pub nodes: BTreeMap<usize, Node<'a>>,
}

/// All times are in seconds, added up over the process's threads.
#[derive(Default)]
pub struct Node<'a> {
    /// On a CPU, or waiting for one.
    pub computing: f64,
    pub user: f64,
    pub on_disk: f64,
    pub on_locks: f64,
    /// In waits that a timer ends, and how many of those ended.
    pub on_timers: f64,
    pub timer_wakeups: f64,
    pub turns: f64,
    pub waits: BTreeMap<Edge<'a>, Waiting>,
}

#[derive(Clone, Copy, Default)]
pub struct Waiting {
    pub seconds: f64,
    /// The part of them in which it could go on only when the other side let it.
    pub certain_seconds: f64,
    /// The seconds, counted once for each socket that it waited on.
    pub socket_seconds: f64,
    pub wakeups: f64,
}

struct Builder<'a, 'b> {
    stacks: &'a Stacks,
    processes: &'b Processes,
    channels: &'b Channels<'a>,
    /// The mean length of each thread's waits.
    mean_waits: Vec<f64>,
    slack: TimeoutSlack,
}

/// A timeout is taken to end a thread's waits if it is under so many times their mean length.
#[derive(Clone, Copy)]
pub struct TimeoutSlack {
    pub with_sockets: f64,
    pub without_sockets: f64,
}

impl<'a> Graph<'a> {
    pub fn of_each_interval<'b>(
        stacks: &'a Stacks,
        processes: &'b Processes,
        channels: &'b Channels<'a>,
        slack: TimeoutSlack,
    ) -> impl Iterator<Item = Self> + use<'a, 'b> {
        let mut samples = vec![Vec::new(); processes.axis.len()];
        for (index, sample) in stacks.raw.samples.iter().enumerate() {
            samples[processes.interval_of(sample)].push(index);
        }
        let mean_waits = mean_waits(stacks, processes, &samples);
        let builder = Builder { stacks, processes, channels, mean_waits, slack };
        samples
            .into_iter()
            .enumerate()
            .map(move |(interval, samples)| builder.graph(interval, &samples))
    }
}

/// How long each thread that was sampled was blocked in an interval.
fn blocked_by_thread(stacks: &Stacks, samples: &[usize]) -> BTreeMap<usize, f64> {
    let mut blocked = BTreeMap::new();
    for sample in samples.iter().map(|&index| &stacks.raw.samples[index]) {
        let is_blocked = stacks.raw.states[sample.state].status.is_blocked();
        *blocked.entry(sample.thread).or_default() += if is_blocked { sample.seconds } else { 0.0 };
    }
    blocked
}

/// The mean length of each thread's waits, in the intervals that it spent mostly blocked.
fn mean_waits(stacks: &Stacks, processes: &Processes, samples: &[Vec<usize>]) -> Vec<f64> {
    let mut totals = vec![(0.0, 1.0); processes.threads.len()];
    for (interval, samples) in samples.iter().enumerate() {
        for (thread, blocked) in blocked_by_thread(stacks, samples) {
            if blocked > processes.axis.lengths()[interval] / 2.0 {
                let (seconds, waits) = &mut totals[thread];
                *seconds += blocked;
                *waits += processes.threads[thread].1.at(metric::TURNS, interval);
            }
        }
    }
    totals.into_iter().map(|(seconds, waits)| seconds / waits).collect()
}

impl<'a> Builder<'a, '_> {
    fn graph(&self, interval: usize, samples: &[usize]) -> Graph<'a> {
        let mut graph =
            Graph { seconds: self.processes.axis.lengths()[interval], nodes: BTreeMap::new() };
        let blocked = blocked_by_thread(self.stacks, samples);
        for &thread in blocked.keys() {
            let (process, counters) = &self.processes.threads[thread];
            let node = graph.nodes.entry(*process).or_default();
            node.computing += counters.at(metric::CPU_TIME, interval);
            node.turns += counters.at(metric::TURNS, interval);
        }
        self.add_cpu_times(&mut graph, interval);
        for &index in samples {
            let sample = &self.stacks.raw.samples[index];
            let state = &self.stacks.raw.states[sample.state];
            if state.status.is_blocked() && sample.seconds > 0.0 {
                let wakeups = self.wakeups(sample.thread, interval) * sample.seconds
                    / blocked[&sample.thread];
                let wait = Waiting { seconds: sample.seconds, wakeups, ..Waiting::default() };
                self.add_wait(
                    &mut graph,
                    sample.thread,
                    state,
                    self.stacks.activities[index],
                    wait,
                );
            }
        }
        self.add_children(&mut graph);
        self.add_wakers(&mut graph, interval);
        graph
    }

    /// A thread's first turns are those of its start, and count as one.
    fn wakeups(&self, thread: usize, interval: usize) -> f64 {
        let counters = &self.processes.threads[thread].1;
        if counters.is_empty() || interval == counters.intervals().start {
            1.0
        } else {
            counters.at(metric::TURNS, interval)
        }
    }

    /// The time of children that were too brief to be sampled goes to the lowest processes that
    /// have any. Those above them only wait meanwhile.
    fn add_cpu_times(&self, graph: &mut Graph<'a>, interval: usize) {
        let mut of_brief = self.processes.workload.cpu_ticks_at(interval);
        for (&process, node) in &mut graph.nodes {
            let counters = &self.processes.all[process].counters;
            of_brief -= counters.cpu_ticks_at(interval);
            // The threads' times are exact, but only the process's take in its brief threads.
            node.computing = node.computing.max(counters.cpu_ticks_at(interval))
                + counters.at(metric::READY_TIME, interval);
            node.user = counters.at(metric::USER_TIME, interval);
            node.turns = node.turns.max(counters.at(metric::TURNS, interval));
        }
        let parents = graph.nodes.keys().map(|&process| &self.processes.all[process]);
        let grandparents: BTreeSet<usize> = parents
            .filter(|process| process.has_children)
            .filter_map(|parent| parent.parent)
            .collect();
        for (&process, node) in &mut graph.nodes {
            if self.processes.all[process].has_children && !grandparents.contains(&process) {
                node.computing += of_brief.max(0.0);
            }
        }
    }

    fn add_wait(
        &self,
        graph: &mut Graph<'a>,
        thread: usize,
        state: &ThreadState,
        activity: Activity,
        wait: Waiting,
    ) {
        let node = graph.nodes.entry(self.processes.of_thread(thread)).or_default();
        match activity {
            Activity::Housekeeping => {}
            Activity::LockWait => node.on_locks += wait.seconds,
            Activity::DiskWait | Activity::FlushWait | Activity::PageWait | Activity::AsyncWait => {
                node.on_disk += wait.seconds
            }
            _ => self.add_wait_for_event(node, thread, state, activity, wait),
        }
    }

    fn add_wait_for_event(
        &self,
        node: &mut Node<'a>,
        thread: usize,
        state: &ThreadState,
        activity: Activity,
        wait: Waiting,
    ) {
        let timeout = state.timeout.map(|microseconds| microseconds as f64 / 1e6);
        let has_socket = state.objects.iter().any(|object| object.kind == ObjectKind::Socket);
        let slack = if has_socket { self.slack.with_sockets } else { self.slack.without_sockets };
        let times_out = timeout.is_some_and(|timeout| timeout <= slack * self.mean_waits[thread]);
        if times_out || activity == Activity::Sleep {
            node.on_timers += wait.seconds;
            // A timeout is rounded up to a power of two, so the timer took at least half of it.
            let most_timers = timeout.map_or(f64::INFINITY, |timeout| 2.0 * wait.seconds / timeout);
            node.timer_wakeups += wait.wakeups.min(most_timers);
        }
        // An event loop keeps its idle sockets in its set. Any other call names those it needs.
        let may_be_idle = times_out && state.call.starts_with("epoll");
        let mut sockets: BTreeMap<Edge<'a>, f64> = BTreeMap::new();
        for object in &state.objects {
            let edges = self.channels.edges(self.processes.of_thread(thread), object);
            let share =
                if object.kind == ObjectKind::Socket { 1.0 / edges.len() as f64 } else { 0.0 };
            for edge in edges {
                *sockets.entry(edge).or_default() += share;
            }
        }
        let wakeups = wait.wakeups / sockets.len() as f64;
        for (edge, socket_count) in sockets {
            let waiting = node.waits.entry(edge).or_default();
            waiting.seconds += wait.seconds;
            waiting.certain_seconds += if may_be_idle { 0.0 } else { wait.seconds };
            waiting.socket_seconds += wait.seconds * socket_count;
            waiting.wakeups += wakeups;
        }
    }

    /// A process may be waiting for any child, but for a server that it has put in the background.
    fn add_children(&self, graph: &mut Graph<'a>) {
        let throughout = Waiting { seconds: graph.seconds, ..Waiting::default() };
        let (servers, others): (Vec<usize>, Vec<usize>) =
            graph.nodes.keys().partition(|child| self.channels.servers.contains(child));
        let parent = |&child: &usize| self.processes.all[child].parent;
        let with_other_children: BTreeSet<usize> = others.iter().filter_map(parent).collect();
        let in_foreground = servers.iter().filter(|server| {
            parent(server).is_some_and(|parent| !with_other_children.contains(&parent))
        });
        for child in others.iter().chain(in_foreground) {
            if let Some(node) = parent(child).and_then(|parent| graph.nodes.get_mut(&parent)) {
                node.waits.insert(
                    Edge { through: Through::Child, target: Target::Process(*child) },
                    throughout,
                );
            }
        }
    }

    /// The scheduler's wake-ups show the waits that no pipe or socket explains.
    fn add_wakers(&self, graph: &mut Graph<'a>, interval: usize) {
        let interval_of = |wakeups: &Wakeups| self.processes.axis.interval_ending_by(wakeups.end);
        let all = &self.stacks.raw.wakeups;
        let first = all.partition_point(|wakeups| interval_of(wakeups) < interval);
        for wakeups in all[first..].iter().take_while(|wakeups| interval_of(wakeups) == interval) {
            let waker = self.processes.of_thread(wakeups.waker);
            let woken = self.processes.of_thread(wakeups.woken);
            let Some(node) = graph.nodes.get_mut(&woken) else { continue };
            let edge = Edge { through: Through::Wakeup, target: Target::Process(waker) };
            let is_explained =
                node.waits.keys().any(|known| known.target == edge.target && *known != edge);
            // A server is woken by its clients, and does not wait for them.
            if waker == woken || is_explained || self.channels.servers.contains(&woken) {
                continue;
            }
            let share = (wakeups.count as f64 / node.turns.max(1.0)).min(1.0);
            let waiting = node.waits.entry(edge).or_default();
            waiting.seconds += graph.seconds * share;
            waiting.wakeups += wakeups.count as f64;
        }
    }
}
