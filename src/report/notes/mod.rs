//! The sentence for each note.

mod flaws;

use super::Subject;
use super::words::{counted, listed};
use crate::model::{
    Disagreement, EntityKey, JoiningNote, Note, Quantity, ReadingNote, TimingNote, UndeclaredName,
    Unit, significant,
};

/// A list names this many at most, and counts the rest.
const MAX_LISTED_FILES: usize = 12;
const MAX_LISTED_ENTITIES: usize = 6;

/// The flaws come first, since a brief report shows only a few notes.
pub fn sentences(notes: &[Note]) -> Vec<String> {
    let (flaws, others): (Vec<&Note>, Vec<&Note>) =
        notes.iter().partition(|note| note.flaw().is_some());
    flaws.into_iter().chain(others).map(sentence).collect()
}

pub fn sentence(note: &Note) -> String {
    match note {
        Note::Flaw(flaw) => flaws::sentence(flaw),
        Note::Caveat(sentence) => sentence.clone(),
        Note::OnHosts { hosts, note } => match &hosts[..] {
            [host] => format!("On {host}: {}", sentence(note)),
            _ => format!("On {} hosts: {}", hosts.len(), sentence(note)),
        },
        Note::ServerWarning { text } => format!("Prometheus warns: {text}"),
        Note::BuiltInRuleReplaced { source, rule } => {
            format!(
                "{rule} in {source} replaces the built-in rule of that name, which is not checked."
            )
        }
        Note::RunLeftOutOfBaseline { source } => {
            format!("{source} is the run that is being judged, so it is left out of the baseline.")
        }
        Note::InBaseline { flaw } => format!("Left out of the baseline: {}", flaws::sentence(flaw)),
        Note::Reading(note) => reading_sentence(note),
        Note::Timing(note) => timing_sentence(note),
        Note::Joining(note) => joining_sentence(note),
    }
}

fn no_results(source: &str, format: &str) -> String {
    format!("{source} also seems to have {format} output, but with no results.")
}

fn reading_sentence(note: &ReadingNote) -> String {
    match note {
        ReadingNote::SkippedFiles { sources } => format!(
            "Skipped, because xio does not know the format: {}",
            listed(sources, MAX_LISTED_FILES)
        ),
        ReadingNote::LastNumberMayBeCut { source } => {
            format!("{source} has no line end after its last number, which may be cut short.")
        }
        ReadingNote::NoResults { source, format } => no_results(source, format),
        ReadingNote::ColumnNotRead { source, column } => {
            format!("{source}: the column `{column}` holds no metric, so it is ignored.")
        }
        ReadingNote::Undeclared { source, name, suggestion } => {
            undeclared(source, name, suggestion.as_deref())
        }
        ReadingNote::NoSeriesMapped { source } => format!(
            "{source} has no series that a rule file maps to a metric. docs/clusters.md says how \
             to map one."
        ),
        ReadingNote::CountersReset { source, count } => format!(
            "{source}: the intervals in which a counter was reset are left out ({}).",
            counted(*count, "counter")
        ),
        ReadingNote::TotalsFell { source, count, metric, entity } => format!(
            "{source}: {} fell, such as {metric} of {}. That means a reset or a wrap-around, so \
             the interval is left out.",
            counted(*count, "running total"),
            Subject::of(entity, None).in_words()
        ),
        ReadingNote::TotalsSinceBoot { source } => format!(
            "{source} has only totals since boot, which do not tell when anything happened. Add a \
             second snapshot, taken after the run."
        ),
    }
}

fn undeclared(source: &str, name: &UndeclaredName, suggestion: Option<&str>) -> String {
    let name = match name {
        UndeclaredName::Kind(kind) => format!("a kind of entity `{kind}`"),
        UndeclaredName::Metric { kind, metric } => format!("`{metric}` for the kind {kind}"),
    };
    let sentence = format!("{source}: no rule file declares {name}, so no rule reads it.");
    match suggestion {
        Some(suggestion) => format!("{sentence} Did you mean `{suggestion}`?"),
        None => sentence,
    }
}

fn timing_sentence(note: &TimingNote) -> String {
    const GIVE_DURATION: &str = "To turn the counts into rates, add it, as in --set duration=10s.";
    let time = |seconds: &f64| Quantity { value: *seconds, unit: Unit::SECONDS };
    match note {
        TimingNote::NoElapsedTime { source } => {
            format!("{source} has no elapsed time. {GIVE_DURATION}")
        }
        TimingNote::SnapshotsHaveNoTimes { source } => {
            format!("{source}: the time between the snapshots is not known. {GIVE_DURATION}")
        }
        TimingNote::SampleLengthAssumed { source, seconds, remedy } => format!(
            "{source} has no timestamps, so its samples are assumed to be {} apart; {remedy}.",
            time(seconds)
        ),
        TimingNote::SamplesFillDuration { source, samples, seconds } => format!(
            "{source} has no timestamps, so the given duration is divided among its {}, at {} \
             each. If that is wrong, use --set sample_interval=1s.",
            counted(*samples, "sample"),
            time(seconds)
        ),
        TimingNote::TakenAtAnotherTime { source, reference } => format!(
            "By their timestamps, {source} and {reference} were not taken at the same time, so \
             findings from {source} have a lower confidence."
        ),
        TimingNote::TimeZonesAssumed { source, reference, hours } => {
            format!("{source} and {reference} are assumed to be in time zones {hours} h apart.")
        }
        TimingNote::MonitorCutToRun { source, reference, kept_seconds, all_seconds } => format!(
            "{source} has {} of samples. Only the {} during {} are used.",
            time(all_seconds),
            time(kept_seconds),
            if source == reference { "its benchmark" } else { reference }
        ),
        TimingNote::OnlySpanJudged { start, end } => format!(
            "Only {} to {} s of the run is judged. Figures without timestamps, such as a \
             benchmark's, still cover all of it.",
            significant(*start),
            significant(*end)
        ),
    }
}

fn joining_sentence(note: &JoiningNote) -> String {
    match note {
        JoiningNote::SourcesDisagree(disagreement) => disagreement_sentence(disagreement),
        JoiningNote::LogsTakenAsOneJob { job, threads } => format!(
            "The {threads} threads in {}'s logs are assumed to have run together. Add fio's \
             report to be sure.",
            job.id()
        ),
        JoiningNote::DisksAssumed { job, disks } => format!(
            "Job {job} is assumed to have used {}. If it did not: --set job:{job}.disks=DISK",
            ids(disks),
            job = job.id()
        ),
        JoiningNote::LocalDrivesAssumed { disks } => format!(
            "The rating of the instance's local drives is assumed for {}. For a network volume: \
             --set DISK.volume_type=TYPE",
            ids(disks)
        ),
        JoiningNote::DrivesAssumed { source, disks, drives } => {
            drives_assumed(source, disks, drives)
        }
        JoiningNote::DriveAmbiguous { source, disks, drives } => format!(
            "{} could be any NVMe drive in {source} ({}). {}",
            disks_named(disks),
            ids(drives),
            how_to_choose_device(&first_id(disks), drives)
        ),
        JoiningNote::InterfaceAssumed { port, interface } => format!(
            "{port} is assumed to be on {}. If it is not: --set {port}.nic=INTERFACE",
            interface.id(),
            port = port.id()
        ),
        JoiningNote::CardAssumed { interface, card } => format!(
            "{} is assumed to be {}, the only network card.",
            interface_named(interface),
            card.id()
        ),
        JoiningNote::CardAmbiguous { interface, cards } => format!(
            "{} could be any network card ({}). {}",
            interface_named(interface),
            ids(cards),
            how_to_choose_device(&interface.id(), cards)
        ),
    }
}

fn disagreement_sentence(disagreement: &Disagreement) -> String {
    let Disagreement { entity, metric, used, used_source, other, other_source } = disagreement;
    format!(
        "{metric} of {} is {used} in {used_source} but {other} in {other_source}; the first is \
         used. If these are separate runs, diagnose each by itself.",
        Subject::of(entity, None).in_words()
    )
}

fn drives_assumed(source: &str, disks: &[EntityKey], drives: &[EntityKey]) -> String {
    let named = disks_named(disks);
    if let [drive] = drives {
        let drive = drive.id();
        return format!("{named} is assumed to be {drive}, the only NVMe drive in {source}.");
    }
    format!(
        "{named} are assumed to be the NVMe drives in {source}, in order. If the order differs: \
         --set {}.pci=ADDRESS",
        first_id(disks)
    )
}

fn how_to_choose_device(id: &str, candidates: &[EntityKey]) -> String {
    format!("To check its PCIe link, say which: --set {id}.pci={}", first_id(candidates))
}

fn ids(entities: &[EntityKey]) -> String {
    listed(&entities.iter().map(EntityKey::id).collect::<Vec<_>>(), MAX_LISTED_ENTITIES)
}

fn first_id(entities: &[EntityKey]) -> String {
    entities.first().map(EntityKey::id).unwrap_or_default()
}

/// A disk or an interface that no input names has its kind as its id.
fn disks_named(disks: &[EntityKey]) -> String {
    match disks {
        [disk] if disk.key == disk.kind => "The disk".into(),
        _ => ids(disks),
    }
}

fn interface_named(interface: &EntityKey) -> String {
    if interface.key == interface.kind { "The interface".into() } else { interface.id() }
}
