//! What a user should know about the inputs besides the findings. Only `report` words it.

use super::observations::EntityKey;
use super::quantity::Quantity;

/// `source` is always the name of an input, as the user gave it.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// A part of the run is missing or broken, so a gate cannot pass it.
    Flaw(Flaw),
    /// A reader's or the recorder's own sentence about what it could not see.
    ///
    /// It stays with the code that knows the tool. Nothing may depend on its words, and it must
    /// not quote the input.
    Caveat(String),
    /// The same note from each of these hosts of a fleet.
    OnHosts {
        hosts: Vec<String>,
        note: Box<Note>,
    },
    ServerWarning {
        text: String,
    },

    Reading(ReadingNote),
    Timing(TimingNote),
    Joining(JoiningNote),

    BuiltInRuleReplaced {
        source: String,
        rule: String,
    },
    /// A file of the baseline is one of the inputs, so it is no part of the baseline.
    RunLeftOutOfBaseline {
        source: String,
    },
    /// A flaw of an earlier run. That run is not used if the flaw is its own.
    InBaseline {
        flaw: Flaw,
    },
}

/// What was not read, or was read with doubt.
#[derive(Clone, Debug, PartialEq)]
pub enum ReadingNote {
    SkippedFiles {
        sources: Vec<String>,
    },
    /// The last line has no line end, and stops in a number that looks whole.
    LastNumberMayBeCut {
        source: String,
    },
    /// The input has the marks of a monitor or a listing, but none of its results.
    NoResults {
        source: String,
        format: String,
    },
    ColumnNotRead {
        source: String,
        column: String,
    },
    Undeclared {
        source: String,
        name: UndeclaredName,
        suggestion: Option<String>,
    },
    NoSeriesMapped {
        source: String,
    },
    CountersReset {
        source: String,
        count: usize,
    },
    TotalsFell {
        source: String,
        count: usize,
        metric: String,
        entity: EntityKey,
    },
    TotalsSinceBoot {
        source: String,
    },
}

/// What was assumed of when the inputs were taken.
#[derive(Clone, Debug, PartialEq)]
pub enum TimingNote {
    /// The input counts events, and does not say over how long.
    NoElapsedTime {
        source: String,
    },
    SnapshotsHaveNoTimes {
        source: String,
    },
    SampleLengthAssumed {
        source: String,
        seconds: f64,
        remedy: &'static str,
    },
    SamplesFillDuration {
        source: String,
        samples: usize,
        seconds: f64,
    },
    TakenAtAnotherTime {
        source: String,
        reference: String,
    },
    TimeZonesAssumed {
        source: String,
        reference: String,
        hours: f64,
    },
    MonitorCutToRun {
        source: String,
        reference: String,
        kept_seconds: f64,
        all_seconds: f64,
    },
    OnlySpanJudged {
        start: f64,
        end: f64,
    },
}

/// What was assumed in tying the inputs together.
#[derive(Clone, Debug, PartialEq)]
pub enum JoiningNote {
    SourcesDisagree(Box<Disagreement>),
    LogsTakenAsOneJob {
        job: EntityKey,
        threads: usize,
    },
    DisksAssumed {
        job: EntityKey,
        disks: Vec<EntityKey>,
    },
    LocalDrivesAssumed {
        disks: Vec<EntityKey>,
    },
    /// With several drives, the disks are paired with them in order.
    DrivesAssumed {
        source: String,
        disks: Vec<EntityKey>,
        drives: Vec<EntityKey>,
    },
    DriveAmbiguous {
        source: String,
        disks: Vec<EntityKey>,
        drives: Vec<EntityKey>,
    },
    InterfaceAssumed {
        port: EntityKey,
        interface: EntityKey,
    },
    CardAssumed {
        interface: EntityKey,
        card: EntityKey,
    },
    CardAmbiguous {
        interface: EntityKey,
        cards: Vec<EntityKey>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum UndeclaredName {
    Kind(String),
    Metric { kind: String, metric: String },
}

/// Two inputs give one metric of one entity, with values that are far apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Disagreement {
    pub entity: EntityKey,
    pub metric: String,
    pub used: Quantity,
    pub used_source: String,
    pub other: Quantity,
    pub other_source: String,
}

/// Why a run is not whole. A `reason` may quote the input, so redaction removes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Flaw {
    CommandFailed {
        status: i32,
    },
    CommandKilled {
        signal: i32,
    },
    /// xio was told to stop, whatever status the command then ended with.
    CommandInterrupted,
    CommandStillRunning {
        pid: u32,
    },
    /// Its output could not be written where it was to go, so without xio it would have failed.
    CommandOutputLost,
    /// The file in which the program was to count its work never held a number.
    ProgressUnread,
    BenchmarkFailed {
        tool: &'static str,
        job: Option<String>,
        reason: Option<String>,
    },
    BenchmarkDidNothing {
        tool: &'static str,
        job: String,
    },
    /// The benchmark announced this job, and gave no result for it.
    JobNotReported {
        tool: &'static str,
        job: String,
    },
    CommandOutputUnusable {
        reason: Option<String>,
    },
    RecordingUnfinished {
        whole_seconds: f64,
    },
    RecordingDamaged {
        offset: usize,
        size: usize,
        whole_seconds: f64,
    },
    CompressedDataCut {
        source: String,
    },
    LastLineCut {
        source: String,
    },
    LastPacketCut {
        source: String,
    },
    LastReportCut {
        source: String,
    },
    /// The input has the marks of a benchmark, but none of its results.
    NoBenchmarkResults {
        source: String,
        format: String,
    },
    Unreadable {
        source: String,
        reason: Option<String>,
    },
    HostsUnreadable {
        count: usize,
        hosts: usize,
    },
    RanksMissing {
        count: usize,
        ranks: usize,
        first: Vec<usize>,
    },
}

impl Note {
    pub fn caveat(sentence: impl Into<String>) -> Self {
        Self::Caveat(sentence.into())
    }

    /// The flaw that it reports of the judged run, on whichever host.
    pub fn flaw(&self) -> Option<&Flaw> {
        match self {
            Self::Flaw(flaw) => Some(flaw),
            Self::OnHosts { note, .. } => note.flaw(),
            _ => None,
        }
    }
}

impl From<Flaw> for Note {
    fn from(flaw: Flaw) -> Self {
        Self::Flaw(flaw)
    }
}

impl Flaw {
    pub fn is_of_command(&self) -> bool {
        matches!(
            self,
            Self::CommandFailed { .. }
                | Self::CommandKilled { .. }
                | Self::CommandInterrupted
                | Self::CommandOutputLost
                | Self::CommandStillRunning { .. }
        )
    }

    pub fn is_of_benchmark(&self) -> bool {
        matches!(
            self,
            Self::BenchmarkFailed { .. }
                | Self::BenchmarkDidNothing { .. }
                | Self::CommandOutputUnusable { .. }
        )
    }

    /// The workload did not do its work, so its results compare with nothing.
    pub fn is_failure(&self) -> bool {
        self.is_of_command() || self.is_of_benchmark()
    }
}

impl From<ReadingNote> for Note {
    fn from(note: ReadingNote) -> Self {
        Self::Reading(note)
    }
}

impl From<TimingNote> for Note {
    fn from(note: TimingNote) -> Self {
        Self::Timing(note)
    }
}

impl From<JoiningNote> for Note {
    fn from(note: JoiningNote) -> Self {
        Self::Joining(note)
    }
}
