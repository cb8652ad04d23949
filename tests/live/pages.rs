//! The HTML report in a real browser, and the manual in its real readers.

use crate::browser::{Browser, Chromium};
use crate::support::{Folder, project, shell};

fn assert_quiet(browser: &Chromium) {
    for event in &browser.events {
        let (method, url) = (
            event["method"].as_str().unwrap_or_default(),
            event["params"]["request"]["url"].as_str(),
        );
        let complaints = [
            "Log.entryAdded",
            "Runtime.consoleAPICalled",
            "Runtime.exceptionThrown",
            "Page.javascriptDialogOpening",
        ];
        assert!(!complaints.contains(&method), "{event}");
        assert!(url.is_none_or(|url| url.ends_with("/report.html") || url == "data:,"), "{event}");
    }
    assert!(browser.events.iter().any(|event| event["method"] == "Network.requestWillBeSent"));
}

#[test]
fn a_reader_clicks_from_the_verdict_to_the_evidence() {
    let (folder, recording) = (
        Folder::with(&[]),
        project().join("tests/scoreboard/recordings/late-fsync-strong.root.xio.gz"),
    );
    folder.xio(&format!("diagnose '{}' -o report.html", recording.display())).exits(0);
    let mut browser = Chromium::start(folder.path());
    browser.open(&folder.path().join("report.html"));
    let shows_evidence = "document.querySelector('#evidence-1 table').checkVisibility()";
    assert_eq!(browser.value(shows_evidence), false);
    browser.click("#finding-1 a[href='#evidence-1']");
    assert_eq!(browser.value(shows_evidence), true);
    assert_eq!(
        browser
            .value("document.querySelector('#evidence-1').innerText.includes('flush_wait_time')"),
        true
    );
    assert_quiet(&browser);
}

#[test]
fn a_name_that_is_markup_stays_text() {
    let name = "</title></script><img src=x onerror=console.error(1)>'";
    let rows: String =
        (1..9).map(|time| format!("{time},disk:{name},bandwidth,{time}e8\n")).collect();
    let folder = Folder::with(&[("a.csv", &format!("time,entity,metric,value\n{rows}"))]);
    for command in ["diagnose a.csv", "compare a.csv a.csv"] {
        folder.xio(&format!("{command} --set rated_bandwidth=800MB/s -o report.html")).exits(0);
        let mut browser = Chromium::start(folder.path());
        browser.open(&folder.path().join("report.html"));
        assert!(browser.value("document.body.innerText").as_str().unwrap().contains(name));
        assert_eq!(browser.value("document.images.length"), 0);
        assert_quiet(&browser);
    }
}

#[test]
fn bash_completes_an_option_and_man_shows_it() {
    let folder = Folder::with(&[]);
    let complete = "xio completions bash > xio.bash
        bash -c '. ./xio.bash; COMP_WORDS=(xio diagnose --fail); COMP_CWORD=2; _xio xio --fail diagnose; echo $COMPREPLY'";
    shell(folder.path(), complete).exits(0).says("--fail-on");
    shell(folder.path(), "xio man -o pages; man -l pages/xio-diagnose.1")
        .exits(0)
        .says("--fail-on")
        .says("xio diagnose -- fio job.fio");
}
