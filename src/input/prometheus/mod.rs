//! Reads a Prometheus server's history through range queries.

mod client;
mod scrapes;
mod tls;

use std::collections::{BTreeMap, BTreeSet};

pub use client::{Access, Client, Refusal};

use crate::import::prometheus::{CLOCK, DESCRIPTIONS, TOOL, describe};
use crate::model::{Clock, Note, Observations, Span, Vocabulary};
use client::Reply;
use scrapes::{scrapes_in, series_at};

/// By default a range has this many steps, of at least a second.
const DEFAULT_STEPS: f64 = 240.0;
/// The server finds a series up to five minutes after its last sample, so a listing with steps of
/// this many seconds misses none.
const MAX_LISTING_STEP: f64 = 240.0;
const MIN_LISTING_STEPS: f64 = 8.0;
/// A host that has samples in less than this share of the range is asked for again, around those.
const MIN_SAMPLED_SHARE: f64 = 0.05;
const NAME_LABEL: &str = "__name__";

#[derive(Debug)]
pub struct History {
    pub client: Client,
    /// In seconds from 1970.
    pub range: Span,
    /// In seconds.
    pub step: Option<f64>,
    /// PromQL's label matchers, without their braces.
    pub matchers: Vec<String>,
}

impl History {
    /// The instances that have any series that the rules map.
    pub fn instances(&self, vocabulary: &Vocabulary) -> Result<Vec<String>, Refusal> {
        let steps = (self.range.seconds() / MAX_LISTING_STEP).ceil().max(MIN_LISTING_STEPS);
        let query = format!("count by (instance) ({})", self.selector(vocabulary, None));
        let reply = self.client.range(&query, self.range, self.range.seconds() / steps)?;
        let all_labels = reply.series.into_keys();
        Ok(all_labels.map(|mut labels| labels.remove("instance").unwrap_or_default()).collect())
    }

    pub fn read(&self, vocabulary: &Vocabulary, instance: &str) -> Result<Observations, Refusal> {
        let reply = self.query_where_sampled(&self.selector(vocabulary, Some(instance)))?;
        let scrapes = scrapes_in(&reply);
        let [first, .., last] = &scrapes[..] else {
            let count = scrapes.len();
            return Err(Refusal::new(
                format!(
                    "{instance} was scraped {count} time(s) in that range, which gives no rate"
                ),
                "give a range with two scrapes in it, or a shorter --step",
            ));
        };
        let mut observations = Observations::new(TOOL);
        observations.source = instance.into();
        observations.clock = Some(Clock::utc(first.time));
        observations.scrapes = scrapes.iter().map(|scrape| scrape.time).collect();
        observations.labelled = series_at(&scrapes, &reply);
        for text in reply.warnings.iter().cloned() {
            observations.notes.push(Note::ServerWarning { text });
        }
        let covered = last.time - first.time;
        if covered < self.range.seconds() / 2.0 {
            let caveat = format!("There are samples for only {covered:.0} s of the range.");
            observations.notes.push(Note::caveat(caveat));
        }
        describe(&mut observations);
        Ok(observations)
    }

    /// Selects the series that the rules map and the user's matchers fit, of one instance or all.
    fn selector(&self, vocabulary: &Vocabulary, instance: Option<&str>) -> String {
        let names = Vec::from_iter(name_patterns(vocabulary)).join("|");
        let mut matchers = vec![format!("{NAME_LABEL}=~\"(?i:{names})\"")];
        matchers.extend_from_slice(&self.matchers);
        if let Some(instance) = instance {
            // PromQL quotes a string as JSON does.
            matchers.push(format!("instance={}", serde_json::json!(instance)));
        }
        format!("{{{}}}", matchers.join(","))
    }

    /// Narrows the range to where the samples are, unless the user chose the step.
    fn query_where_sampled(&self, selector: &str) -> Result<Reply, Refusal> {
        if let Some(step) = self.step {
            return self.client.range(selector, self.range, step);
        }
        let mut range = self.range;
        loop {
            let step = (range.seconds() / DEFAULT_STEPS).ceil().max(1.0);
            let reply = self.client.range(selector, range, step)?;
            let around = |time| Span { start: time - step, end: time + step }.shared(range);
            match steps_in(&reply).into_iter().map(seconds).map(around).reduce(Span::hull) {
                Some(part)
                    if step > 1.0 && part.seconds() < MIN_SAMPLED_SHARE * range.seconds() =>
                {
                    range = part;
                }
                _ => return Ok(reply),
            }
        }
    }
}

/// A regular expression for each name of a series that xio reads.
fn name_patterns(vocabulary: &Vocabulary) -> BTreeSet<String> {
    let mappings = vocabulary.events.iter().filter(|mapping| mapping.tool == TOOL);
    let patterns = mappings.flat_map(|mapping| &mapping.patterns);
    let mapped_names = patterns.filter_map(|pattern| pattern.split('{').next());
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "_:*".contains(letter);
    let names = mapped_names.chain(DESCRIPTIONS).chain([CLOCK]);
    names.filter(|name| name.chars().all(is_safe)).map(|name| name.replace('*', ".*")).collect()
}

/// The steps at which any series has a value.
fn steps_in(reply: &Reply) -> BTreeSet<i64> {
    reply.series.values().flat_map(BTreeMap::keys).copied().collect()
}

fn seconds(milliseconds: i64) -> f64 {
    milliseconds as f64 / 1e3
}
