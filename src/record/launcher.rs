//! This process's place in an MPI or Slurm job, as its launcher states it.

/// For Open MPI, MVAPICH, MPICH and Intel MPI, Cray PALS, and Slurm: the rank, the job's size, and the rank on this host.
/// An MPI launcher's go first, since it may run inside one Slurm task.
const VARIABLES: [[&str; 3]; 5] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK"],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
    ["PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"],
];

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub rank: Option<u32>,
    pub ranks: Option<u32>,
    /// Another rank counts what is the whole host's.
    pub is_follower: bool,
}

impl Place {
    pub fn find() -> Self {
        let stated =
            VARIABLES.map(|names| names.map(|name| std::env::var(name).ok()?.parse::<u32>().ok()));
        let [rank, ranks, local] =
            [0, 1, 2].map(|field| stated.iter().find_map(|values| values[field]));
        Self { rank, ranks, is_follower: local > Some(0) }
    }
}
