//! The options for reading a Prometheus server.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use clap::Args;
use jiff::Timestamp;

use super::values::{Moment, time, unix_seconds};
use crate::model::Span;
use crate::pipeline::{Error, Inputs};

const TOKEN_VARIABLE: &str = "XIO_PROMETHEUS_TOKEN";
const DEFAULT_RANGE_SECONDS: f64 = 15.0 * 60.0;

/// Each option names it. A heading for the whole struct would take in the options after it too.
const HEADING: &str = "Prometheus";

#[derive(Args)]
pub struct PrometheusOptions {
    /// Read node_exporter's series from this server, by default for the last 15 minutes
    #[arg(long = "prometheus", id = "prometheus", value_name = "URL", help_heading = HEADING)]
    pub url: Option<String>,
    /// Only the series that fit: 'instance=~"db.*"'; repeatable
    #[arg(long = "match", value_name = "MATCHER", requires = "prometheus", help_heading = HEADING)]
    matchers: Vec<String>,
    /// Time between points [default: a 240th of the range]
    #[arg(long, value_name = "TIME", value_parser = time, requires = "prometheus")]
    #[arg(help_heading = HEADING)]
    step: Option<Duration>,
    /// A file with a bearer token [default: $XIO_PROMETHEUS_TOKEN]
    #[arg(long, value_name = "FILE", requires = "prometheus", help_heading = HEADING)]
    token_file: Option<PathBuf>,
    /// Trust these authorities, and not the system's
    #[arg(long, value_name = "FILE", requires = "prometheus", help_heading = HEADING)]
    ca_file: Option<PathBuf>,
    /// For each request, of which there are up to four tries
    #[arg(long, value_name = "TIME", value_parser = time, default_value = "30s")]
    #[arg(help_heading = HEADING)]
    timeout: Duration,
}

impl PrometheusOptions {
    /// An offset in `from` or `to` says how long ago.
    #[cfg(feature = "prometheus")]
    pub fn add_to(
        &self,
        inputs: &mut Inputs,
        url: &str,
        from: Option<Moment>,
        to: Option<Moment>,
    ) -> Result<(), Error> {
        inputs.add_prometheus(crate::pipeline::prometheus::Server {
            url: url.into(),
            range: range(from, to)?,
            token: self.token()?.map(|token| token.trim().into()),
            authorities: self.ca_file.clone(),
            timeout: self.timeout,
            step: self.step,
            matchers: self.matchers.clone(),
        })
    }

    #[cfg(not(feature = "prometheus"))]
    pub fn add_to(
        &self,
        _inputs: &mut Inputs,
        _url: &str,
        _from: Option<Moment>,
        _to: Option<Moment>,
    ) -> Result<(), Error> {
        let help = "build it with the feature `prometheus`";
        Err(Error::usage("this xio cannot read a Prometheus server", help))
    }

    fn token(&self) -> Result<Option<String>, Error> {
        match &self.token_file {
            Some(path) => {
                fs::read_to_string(path).map(Some).map_err(|cause| Error::read(path, cause))
            }
            None => Ok(env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty())),
        }
    }
}

/// In seconds from 1970.
fn range(from: Option<Moment>, to: Option<Moment>) -> Result<Span, Error> {
    let now = unix_seconds(Timestamp::now());
    let seconds = |moment| match moment {
        Moment::Offset(ago) => now - ago.as_secs_f64(),
        Moment::Date(seconds) => seconds,
    };
    let end = to.map_or(now, seconds);
    let range = Span { start: from.map_or(end - DEFAULT_RANGE_SECONDS, seconds), end };
    if range.seconds() < 1.0 {
        let help = "write them like --from 1h --to now, or as 2026-01-31T09:00:00Z";
        return Err(Error::usage("--from is not before --to", help));
    }
    Ok(range)
}
