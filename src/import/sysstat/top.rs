//! `top`, in batch mode or copied from the screen. Its figures are given sar's names.
//!
//! ```text
//! top - 09:10:57 up  3:39,  0 user,  load average: 2.58, 1.59, 1.17
//! %Cpu(s): 66.8 us, 23.7 sy,  0.0 ni,  0.0 id,  0.0 wa,  0.0 hi,  9.1 si,  0.4 st
//!   PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     TIME+ COMMAND
//!  4784 root      20   0   10260   6804   5852 S  99.0   0.0   0:00.00 nginx
//! ```

use std::sync::LazyLock;

use regex::Regex;

use super::columns::Subject;
use super::fields::Field;
use super::timeline::{Period, Timeline};
use crate::import::{Lines, Runs, clock};
use crate::model::Clock;
use crate::model::number::{KIB, decimal};

/// The time between screens, where they have none of their own.
const DEFAULT_DELAY_SECONDS: f64 = 3.0;
/// top's word for each state of a CPU, and sar's.
const STATES: [(&str, &str); 8] = [
    ("us", "usr"),
    ("sy", "sys"),
    ("ni", "nice"),
    ("id", "idle"),
    ("wa", "iowait"),
    ("hi", "irq"),
    ("si", "soft"),
    ("st", "steal"),
];
/// The first letter of each unit of memory, in Latin and in Cyrillic. top translates the units.
const MEMORY_PREFIXES: [[char; 2]; 4] = [['K', 'К'], ['M', 'М'], ['G', 'Г'], ['T', 'Т']];

/// A number and the word after it, as in `66.8 us`, `66,8 us` or `66.8%us`.
static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("([0-9]+(?:[.,][0-9]+)?)[%k+]? ?([a-z]+)")
        .expect("the pattern is a constant that the tests compile")
});

pub fn detect(text: &str) -> bool {
    let is_processes = |line: &str| Columns::of(line).is_some() && line.contains("TIME+");
    (text.contains("Cpu") && text.lines().any(|line| cpu_rows(line).next().is_some()))
        || (text.contains("TIME+") && text.lines().any(is_processes))
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let mut reader = Reader {
        timeline: Timeline::new("top"),
        period: Period::Overall,
        end: None,
        seen: Vec::new(),
        memory: None,
        columns: None,
    };
    lines.each(|_, line| {
        reader.read_line(line.trim());
        Ok(())
    })?;
    Ok(reader.timeline.finish())
}

struct Reader {
    timeline: Timeline,
    period: Period,
    /// When the current screen was drawn.
    end: Option<f64>,
    /// The headings that the current screen has had. One that comes again begins the next.
    seen: Vec<String>,
    /// The machine's, in KiB, until the line that says how much is available.
    memory: Option<f64>,
    columns: Option<Columns>,
}

impl Reader {
    fn read_line(&mut self, line: &str) {
        if let Some(rest) = line.strip_prefix("top - ") {
            let time = rest.split(' ').next().and_then(clock::time_of_day);
            let end = time.map(|time| self.timeline.seconds_at(Clock::local(time), self.end));
            self.begin_screen(end);
        } else if let Some(columns) = Columns::of(line) {
            self.meet("processes");
            self.columns = Some(columns);
        } else if line.contains(" Mem :") || line.contains(" Swap:") {
            self.read_memory(line);
        } else if let Some(row) = self.columns.as_ref().and_then(|columns| columns.row(line)) {
            let subject = Subject::Process { id: row.id, name: row.name };
            self.timeline.add_row(self.period, subject, &[Field::new("CPU", row.cpu_percent)]);
        }
        for (cpu, fields) in cpu_rows(line) {
            self.meet(cpu);
            let subject = if cpu == "(s)" { Subject::Machine } else { Subject::Cpu(cpu) };
            self.timeline.add_row(self.period, subject, &fields);
        }
    }

    fn meet(&mut self, heading: &str) {
        if self.end.is_none() || self.seen.iter().any(|seen| seen == heading) {
            self.begin_screen(None);
        }
        self.seen.push(heading.into());
    }

    /// The first screen may be an average since boot. Times are in whole seconds, and may repeat.
    fn begin_screen(&mut self, printed_time: Option<f64>) {
        let counted = self.end.map_or(0.0, |end| end + DEFAULT_DELAY_SECONDS);
        let end = printed_time.unwrap_or(counted);
        let start = self.end.replace(end).unwrap_or(end);
        self.period = Period::ending_at(end, end - start);
        self.seen.clear();
        self.columns = None;
    }

    fn read_memory(&mut self, line: &str) {
        let Some(power) = MEMORY_PREFIXES.iter().position(|prefix| line.starts_with(prefix)) else {
            return;
        };
        let kibibytes = |wanted: &str| {
            let (number, _) = figures(line).find(|&(_, word)| word == wanted)?;
            Some(number * KIB.powi(power as i32))
        };
        // A plus stands where digits did not fit.
        if line.contains('+') {
            self.memory = None;
        } else if let Some((total, available)) = self.memory.take().zip(kibibytes("avail")) {
            let fields = [Field::new("kbmemtotal", total), Field::new("kbavail", available)];
            self.timeline.add_row(self.period, Subject::Machine, &fields);
        } else if line.contains(" Mem :") {
            self.memory = kibibytes("total");
        }
    }
}

fn figures(text: &str) -> impl Iterator<Item = (f64, &str)> {
    FIGURE.captures_iter(text).filter_map(|figure| {
        let (_, [number, word]) = figure.extract();
        Some((decimal(number)?, word))
    })
}

/// Each CPU's number, or `(s)` for them all, with its states. A wide screen has two to a line.
fn cpu_rows(line: &str) -> impl Iterator<Item = (&str, Vec<Field<'static>>)> {
    line.split("Cpu").skip(1).filter_map(|row| {
        let (cpu, states) = row.split_once(':')?;
        let field = |(percent, word)| {
            let &(_, name) = STATES.iter().find(|&&(own, _)| own == word)?;
            Some(Field::new(name, percent))
        };
        let fields: Vec<Field<'_>> = figures(states).filter_map(field).collect();
        fields.iter().any(|field| field.column == "idle").then_some((cpu.trim(), fields))
    })
}

/// Where the columns of the table of processes are.
struct Columns {
    cpu: usize,
    command: usize,
}

struct ProcessRow<'l> {
    id: &'l str,
    name: &'l str,
    cpu_percent: f64,
}

impl Columns {
    fn of(line: &str) -> Option<Self> {
        let place = |name| line.split_whitespace().position(|word| word == name);
        let is_heading = line.trim_start().starts_with("PID ");
        is_heading.then(|| Some(Self { cpu: place("%CPU")?, command: place("COMMAND")? }))?
    }

    /// With `-c` the command is a whole command line, of which only the program is kept.
    fn row<'l>(&self, line: &'l str) -> Option<ProcessRow<'l>> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let id = words.first().filter(|id| id.parse::<u32>().is_ok())?;
        let name =
            words.get(self.command..)?.iter().find(|word| word.contains(char::is_alphanumeric))?;
        Some(ProcessRow { id, name, cpu_percent: decimal(words.get(self.cpu)?)? })
    }
}
