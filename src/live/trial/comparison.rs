//! Runs with a change and runs without it, in turn so that a drift hits both.

use super::{Change, Ran, Runner, Stop};
use crate::model::Ratio;

pub struct Pairs {
    /// The changes that both sides have.
    in_place: Vec<Change>,
    change: Change,
    pub with: Vec<Ran>,
    pub without: Vec<Ran>,
}

impl Pairs {
    pub fn new(in_place: &[Change], change: Change) -> Self {
        Self { in_place: in_place.to_vec(), change, with: Vec::new(), without: Vec::new() }
    }

    pub fn all_changes(&self) -> Vec<Change> {
        [&self.in_place[..], &[self.change]].concat()
    }

    /// The run without the change comes second, so that its files are the ones that are left.
    pub fn add_one(&mut self, runner: &mut Runner<'_>) -> Result<(), Stop> {
        let with = runner.time(&self.all_changes())?;
        self.without.push(runner.time(&self.in_place)?);
        self.with.push(with);
        Ok(())
    }

    /// `None` if a run has no speed.
    pub fn gain(&self, speed: impl Fn(&Ran) -> Option<f64>) -> Option<Ratio> {
        let speeds = |runs: &[Ran]| runs.iter().map(&speed).collect::<Option<Vec<f64>>>();
        Ratio::of(&speeds(&self.with)?, &speeds(&self.without)?)
    }

    /// Why the change cannot be judged: a run did not end well.
    pub fn failure(&self) -> Option<String> {
        if let Some(how) = self.without.iter().find_map(bad_end) {
            return Some(format!(
                "run again without the fix, the command {how}. Reset its state with --prepare"
            ));
        }
        if let Some(how) = self.with.iter().find_map(bad_end) {
            return Some(format!("with the fix, the command {how}"));
        }
        let reason = "some of its writes were still in the buffer when a process ended";
        self.with.iter().any(Ran::lost_writes).then(|| reason.into())
    }

    /// The stream that differs with the change, although it is the same in every run without it.
    pub fn changed_stream(&self, earlier: &Ran) -> Option<&'static str> {
        let differs = |runs: &[Ran], stream: usize| {
            runs.iter().any(|run| run.output[stream] != earlier.output[stream])
        };
        let mut streams = ["output", "standard error"].into_iter().enumerate();
        let changed = |&(stream, _): &(usize, &str)| {
            differs(&self.with, stream) && !differs(&self.without, stream)
        };
        streams.find(changed).map(|(_, name)| name)
    }
}

fn bad_end(run: &Ran) -> Option<String> {
    let how = match run.status {
        Some(status) if status.success() => return None,
        Some(status) => format!("ended with {status}"),
        None => return Some("took far longer, and was ended".into()),
    };
    Some(match &run.last_error_line {
        Some(line) => format!("{how}, after `{}`", line.chars().take(160).collect::<String>()),
        None => how,
    })
}
