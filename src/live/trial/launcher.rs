//! What it takes for a change to reach the ranks of an MPI job.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

const LAUNCHERS: [&str; 4] = ["mpirun", "mpiexec", "orterun", "srun"];
const HOST_OPTIONS: [&str; 8] =
    ["H", "f", "host", "hosts", "hostfile", "machinefile", "rankfile", "default-hostfile"];
/// A batch system gives its hosts to the launcher in these.
const HOST_VARIABLES: [&str; 4] =
    ["SLURM_JOB_NODELIST", "PBS_NODEFILE", "LSB_HOSTS", "PE_HOSTFILE"];

#[derive(Clone, Copy)]
pub struct Launcher {
    /// Open MPI sends other hosts only the variables that `-x` names. The rest send them all.
    must_name_variables: bool,
    pub may_use_other_hosts: bool,
}

impl Launcher {
    pub fn of(words: &[OsString]) -> Option<Self> {
        let program = words.first()?;
        // Debian's are called `mpirun.openmpi` and the like.
        let name = Path::new(program).file_stem()?.to_str()?;
        if !LAUNCHERS.contains(&name) {
            return None;
        }
        let version = Command::new(program).arg("--version").stdin(Stdio::null()).output().ok()?;
        let version = String::from_utf8_lossy(&version.stdout);
        let names_hosts = |word: &OsString| {
            let option = word.to_str().filter(|word| word.starts_with('-')).unwrap_or_default();
            HOST_OPTIONS.contains(&option.trim_start_matches('-').split('=').next().unwrap_or(""))
        };
        Some(Self {
            must_name_variables: version.contains("Open MPI") || version.contains("OpenRTE"),
            may_use_other_hosts: name == "srun"
                || words.iter().any(names_hosts)
                || HOST_VARIABLES.iter().any(|name| env::var_os(name).is_some()),
        })
    }

    /// A `:` begins another program of the same job, which has options of its own.
    pub fn forward(self, names: &[&str], words: Vec<OsString>) -> Vec<OsString> {
        let mut forwarding = Vec::new();
        for (index, word) in words.into_iter().enumerate() {
            let options_follow = index == 0 || word == ":";
            forwarding.push(word);
            if options_follow && self.must_name_variables {
                forwarding.extend(names.iter().flat_map(|&name| ["-x".into(), name.into()]));
            }
        }
        forwarding
    }
}
