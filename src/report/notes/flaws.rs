//! The sentence for each reason why a run is incomplete.

use super::no_results;
use crate::model::Flaw;

pub fn sentence(flaw: &Flaw) -> String {
    match flaw {
        Flaw::CommandFailed { status } => format!("The command failed (exit status: {status})."),
        Flaw::CommandKilled { signal } => format!("The command failed (signal: {signal})."),
        Flaw::CommandOutputLost => "The command's output could not be written.".into(),
        Flaw::ProgressUnread => "No number could be read from the --progress file.".into(),
        Flaw::CommandInterrupted => "The command was interrupted.".into(),
        Flaw::CommandStillRunning { pid } => {
            format!("The command is still running, as process {pid}.")
        }
        Flaw::BenchmarkFailed { tool, job, reason } => benchmark_failed(tool, job, reason),
        Flaw::BenchmarkDidNothing { tool, job } => {
            format!("{tool}'s job {job} reports no reads or writes.")
        }
        Flaw::JobNotReported { tool, job } => {
            format!("{tool} announced the job {job}, and gave no result for it.")
        }
        Flaw::CommandOutputUnusable { reason } => {
            with_reason("The command's own report is cut short, or reports a failure", reason)
        }
        Flaw::RecordingUnfinished { whole_seconds } => {
            format!("The recording was not finished. {}", intact_part(*whole_seconds))
        }
        Flaw::RecordingDamaged { offset, size, whole_seconds } => format!(
            "The recording is cut or damaged at byte {offset} of {size}. {}",
            intact_part(*whole_seconds)
        ),
        Flaw::CompressedDataCut { source } => {
            format!("{source} is cut short: it is read as far as it goes.")
        }
        Flaw::LastLineCut { source } => {
            format!("{source} ends in the middle of a line, which is left out.")
        }
        Flaw::LastPacketCut { source } => {
            format!("The last packet in {source} is cut short, so the capture may not be whole.")
        }
        Flaw::LastReportCut { source } => {
            format!("The last report in {source} is cut short, so it is left out.")
        }
        Flaw::NoBenchmarkResults { source, format } => no_results(source, format),
        Flaw::Unreadable { source, reason } => {
            with_reason(&format!("{source} could not be read"), reason)
        }
        Flaw::HostsUnreadable { count, hosts } => {
            format!("{count} of {hosts} hosts could not be read.")
        }
        Flaw::RanksMissing { count, ranks, first } => ranks_missing(*count, *ranks, first),
    }
}

fn with_reason(statement: &str, reason: &Option<String>) -> String {
    match reason {
        Some(reason) => format!("{statement}: {reason}."),
        None => format!("{statement}."),
    }
}

fn benchmark_failed(tool: &str, job: &Option<String>, reason: &Option<String>) -> String {
    let Some(job) = job else { return with_reason(&format!("{tool} ended with an error"), reason) };
    let reason = reason.as_deref().unwrap_or("an error");
    format!("{tool}'s job {job} failed with {reason}, so its figures cannot be trusted.")
}

fn intact_part(seconds: f64) -> String {
    format!("Its first {seconds:.1} s are intact and were used.")
}

fn ranks_missing(count: usize, ranks: usize, first_missing: &[usize]) -> String {
    let named: Vec<String> = first_missing.iter().map(usize::to_string).collect();
    let more = if count > named.len() { " and more" } else { "" };
    format!("{count} of {ranks} ranks have no recording: {}{more}.", named.join(", "))
}
