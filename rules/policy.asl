// The thresholds that xio itself decides by: how it joins inputs, grades and dates findings, and
// compares and gates runs. `--set NAME=VALUE` changes one. A finding's score is its severity times
// its confidence.

// Joining the inputs

/// Two files of one monitor are of two runs if they share this much of the larger one's series. A
/// device may come or go between runs, so they need not share all.
const REPEATED_SERIES_SHARE = 75%;
/// A disk or an interface that carried less than this share of the busiest one's traffic is taken
/// to be no part of the workload.
const BYSTANDER_TRAFFIC_SHARE = 10%;
/// In a recording, a network benchmark is tied to an interface only if that carried more than this
/// in a mean sample. A command may have run in another namespace, whose traffic was not seen.
const LEAST_BENCHMARK_TRAFFIC = 100 kB;
/// Jobs belong to one sweep of queue depths only if their share of reads rounds to the same
/// multiple of this.
const SWEEP_READ_SHARE_STEP = 10%;
/// A steady state is judged over a log's last rounds. SNIA's test takes five, of a minute each.
const STEADY_ROUNDS = 5;
const STEADY_ROUND_TIME = 60 s;
/// Two sources of one metric are noted as disagreeing if they differ by more than this much of the
/// larger. Two shares must also be half of this apart.
const SOURCES_DISAGREE_BY = 25%;
/// A note says that a monitor's samples were cut to the run if less than this much of them is left.
const NOTED_MONITOR_CUT = 80%;

// Levels and rank

/// The scores from which a finding is high and medium, unless its rule states the level.
const HIGH_LEVEL_FROM = 0.3;
const MEDIUM_LEVEL_FROM = 0.1;
/// A finding that could not be sized is at most this severe: just short of high.
const LARGEST_UNSIZED_SEVERITY = 0.29;
/// A cause ranks before its symptom if its severity is at least this share of the symptom's.
const LEADING_CAUSE_SHARE = 1 / 3;
/// A cause of a lower level than its symptom needs this share of the symptom's score.
const LEADING_LOWER_CAUSE_SHARE = 1 / 2;
/// A job's finding explains a dated symptom only if they share this much of the shorter one's time.
const SYMPTOM_OVERLAP = 30%;

// Phases

/// A phase takes at least this share of the run, this long, and this many samples. A long run's
/// samples are averaged down to 120 first.
const SHORTEST_PHASE_SHARE = 4%;
const SHORTEST_PHASE_TIME = 0.15 s;
const FEWEST_PHASE_SAMPLES = 2;
/// A further phase must take this much off the variance of the series, each scaled to a peak of 1.
/// A fifth of the run that differs from the rest by 0.25 just pays for its two cuts.
const SMALLEST_PHASE_CHANGE = 0.004;
/// It must also take off this many times the variance of the noise, times ln(n) / n for n samples.
const PHASE_NOISE_PENALTY = 3;

// When a finding holds

/// A finding that holds for this much of the run holds throughout.
const THROUGHOUT_SHARE = 90%;
/// A finding that holds only in some phases is dropped if its severity over the run is below this.
const SMALLEST_PHASE_SEVERITY = 0.05;
/// A sample that spans two phases makes a problem show weakly in both. So a finding is not dated to
/// a phase in which its severity is under this share of its worst phase's.
const FAINT_PHASE_SHARE = 25%;
/// A program's start-up is over by this much of the run. A finding of a rule with the tag `startup`
/// loses confidence if it holds only until then.
const START_UP_SHARE = 25%;

// Where a finding's time goes

/// A function is named if it has this share of the finding's time, and this long in all, which is
/// three samples.
const SMALLEST_SITE_SHARE = 3%;
const SHORTEST_SITE_TIME = 25 ms;

// Fleets

/// A straggler's finding explains its delay if it is this much more severe than on the median host.
const STRAGGLER_CAUSE_MARGIN = 0.1;

// Findings against a baseline

/// A finding is worse than in the baseline if its score rose by this much, beyond the baseline's
/// own spread.
const WORSE_BY = 0.15;
/// It must also have grown by this factor, or have kept less than the share `WORSE_HEADROOM` of its
/// distance from 1. For a rule that sets a budget, it is enough that the figure is this many times
/// as far over the budget.
const WORSE_TIMES = 1.33;
const WORSE_HEADROOM = 50%;
/// A share of the time cannot rise much once it is near 1. Such a finding is worse if the same
/// work now takes this many times as long.
const WORSE_SLOWDOWN = 3;
/// Measured shares above this differ only by noise.
const LARGEST_TELLING_SHARE = 98%;
/// A figure within this much of a built-in threshold may cross it by chance.
const THRESHOLD_NOISE = 20%;

// Results against a baseline

/// A few runs understate the spread of many. A regression must be further from the baseline's
/// median than this many times the baseline's range.
const SPREAD_MARGIN = 1.5;
/// The worst baseline run is an outlier if its distance from the next is this many times the range
/// of the others, and at least the factor `OUTLIER_FACTOR`. An outlier excuses nothing.
const OUTLIER_DISTANCE = 3;
const OUTLIER_FACTOR = 1.25;
/// A tail latency of unchanged runs strays by this factor more than their means do.
const TAIL_NOISE = 1.5;
/// A baseline that is too noisy to show a slowdown of this factor cannot judge the run.
const PLAIN_SLOWDOWN = 2;
/// Two models of CPU are taken to differ in speed by this factor at most.
const CPU_MODEL_FACTOR = 3;

/// A command that is told to run for a time may take this much longer to start and to stop.
const FIXED_LENGTH_OVERRUN = 0.5 s;
/// Two runs whose times are this close may have been of a fixed length.
const SAME_LENGTH = 3%;
/// With fewer reads and writes than this, their number says nothing of the work that was done.
const TELLING_IO_CALLS = 1000;

// Comparisons

/// `xio compare` leads with a result that changed by at least this factor.
const NOTABLE_CHANGE = 1.1;
/// It calls a finding better or worse if the time that it costs moved by this share of a run, and
/// by this factor.
const COMPARED_COST_MOVED_BY = 0.1;
const COMPARED_COST_MOVED_TIMES = 1.33;
/// It takes two settings for the same if they are this close. Two machines' memory, or two runs'
/// mean request size, differ so much for no reason worth saying.
const SAME_SETTING_TOLERANCE = 2%;

// Tuning

/// `xio tune` keeps a change only if it gains this factor, and the gain exceeds the noise.
const TUNING_MIN_GAIN = 1.05;
/// A program may speed up by less than this factor by itself. So `xio tune` takes back a change
/// with a smaller gain, and keeps it only if the gain shows against a second baseline too.
const TUNING_CLEAR_GAIN = 1.5;

/// `xio prove` confirms a fix if its whole interval is this gain or more. It looks at the interval
/// after each pair of runs, so a bound of 1 would confirm too much by chance.
const PROOF_LEAST_GAIN = 1.05;
/// A fix gains nothing that matters if its whole interval is below this.
const PROOF_NO_GAIN_BELOW = 1.15;
/// A confirmed fix is timed until the share of time that it saves is known to within this.
const PROOF_PRECISION = 8%;
/// A fix has not taken effect if its finding keeps this much of its severity.
const PROOF_UNMENDED = 2 / 3;
