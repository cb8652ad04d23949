//! A report in each of the formats that the library offers, in the built-in layouts.

use super::Error;
use crate::report::pages::Pages;
use crate::report::{Colour, Detail, Excerpts, Report};

impl Report {
    /// The report as `xio diagnose` prints it, 80 columns wide.
    pub fn to_text(&self, detail: Detail, colour: Colour) -> Result<String, Error> {
        Ok(self.text(&Pages::default(), detail, colour, &Excerpts::default())?)
    }

    /// The report as one page that needs no network.
    pub fn to_html(&self) -> Result<String, Error> {
        Ok(self.html(&Excerpts::default())?)
    }

    /// The report as Markdown, for a job's summary or a pull request.
    pub fn to_markdown(&self) -> Result<String, Error> {
        Ok(self.markdown(&Pages::default())?)
    }

    /// The report as JUnit XML. Whatever keeps a [`Gate`](crate::Gate) from passing is a failure.
    pub fn to_junit(&self) -> Result<String, Error> {
        Ok(self.junit(&Pages::default())?)
    }
}
