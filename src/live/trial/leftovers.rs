//! Ends whatever a run of the command leaves running, so that it cannot outlive the run.

use std::collections::BTreeSet;
use std::path::Path;

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid,
};

use crate::linux::procfs::Procfs;

/// While this lives, the command's orphans become xio's children. Dropping it ends them.
pub struct Leftovers {
    /// xio's own helpers.
    earlier_children: BTreeSet<u32>,
}

impl Leftovers {
    pub fn collect() -> Self {
        // It fails only before Linux 3.4, where orphans then go to init.
        let _ = set_child_subreaper(Some(getpid()));
        Self { earlier_children: children() }
    }
}

impl Drop for Leftovers {
    /// A child's id cannot go to a stranger before it is reaped. Its own children come next.
    fn drop(&mut self) {
        loop {
            let children = children();
            let started = children.difference(&self.earlier_children);
            let pids = started.filter_map(|&child| Pid::from_raw(child.try_into().ok()?));
            // One that has changed its user may be beyond reach.
            let killed: Vec<Pid> =
                pids.filter(|&pid| kill_process(pid, Signal::KILL).is_ok()).collect();
            if killed.is_empty() {
                break;
            }
            for pid in killed {
                let _ = waitpid(Some(pid), WaitOptions::empty());
            }
        }
        let _ = set_child_subreaper(None);
    }
}

fn children() -> BTreeSet<u32> {
    let mut by_parent = Procfs::under(Path::new("/")).children_by_parent();
    by_parent.remove(&std::process::id()).into_iter().flatten().collect()
}
