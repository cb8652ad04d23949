//! The page's pictures in Chromium and in Firefox: what they show, and how they are worked.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::browser::{Browser, Chromium, Firefox, Pointer};
use crate::recording::{Recording, real};
use crate::support::{Folder, Json, assert_near, project};

const PAGES: [&str; 7] = ["sweep", "drives", "java", "server", "fleet", "comparison", "phases"];
const DEPTHS: [f64; 5] = [1.0, 4.0, 16.0, 64.0, 256.0];
const TOP_IOPS: f64 = 160_000.0;

#[test]
fn in_chromium() {
    let folder = pages();
    check_all(&mut Chromium::start(folder.path()), &folder);
}

#[test]
fn in_firefox() {
    let folder = pages();
    check_all(&mut Firefox::start(folder.path()), &folder);
}

fn check_all(browser: &mut dyn Browser, folder: &Folder) {
    browser.set_width(1200);
    let checks: [(&str, fn(&mut dyn Browser, &Json)); 8] = [
        ("sweep", curves_stand_where_the_json_says),
        ("sweep", a_table_sorts_by_value),
        ("drives", the_slow_drive_is_marked),
        ("phases", a_finding_is_drawn_at_its_dates),
        ("phases", the_timelines_zoom_and_answer_to_touch),
        ("phases", the_flame_graph_zooms_and_searches),
        ("server", the_run_is_on_the_curve_and_the_busy_cpu_on_the_map),
        ("comparison", worse_leads_and_looks_different),
    ];
    for (page, check) in checks {
        browser.open(&folder.path().join(format!("{page}.html")));
        check(browser, &Json(serde_json::from_str(&folder.read(&format!("{page}.json"))).unwrap()));
    }
    for width in [380, 800, 1200] {
        browser.set_width(width);
        for page in PAGES {
            browser.open(&folder.path().join(format!("{page}.html")));
            assert_eq!(browser.value("innerWidth"), width);
            assert_eq!(browser.value(CUT_TEXT), json!([]), "{page} at {width}");
        }
    }
}

/// The texts that reach past the window or a scrolling box. A flame graph shortens its own names.
const CUT_TEXT: &str = "(() => {
    for (const details of document.querySelectorAll('details')) details.open = true;
    const width = document.documentElement.clientWidth;
    const isCut = (element) => {
        const box = element.getBoundingClientRect();
        const scrolls = getComputedStyle(element).overflowX != 'visible';
        return box.left < 0 || box.right > width + 1 || (scrolls && element.scrollWidth > element.clientWidth + 1);
    };
    const elements = [...document.querySelectorAll('body *:not(script, .frames *, .window, .window *)')];
    return elements.filter((element) => element.textContent.trim() && isCut(element))
        .map((element) => element.outerHTML.slice(0, 100)).slice(0, 5);
})()";

fn pages() -> Folder {
    let folder = Folder::with(&[
        ("fio.json", &sweep(1.0)),
        ("slower.json", &sweep(0.5)),
        ("drives.csv", &drives()),
        ("server.csv", &server()),
    ]);
    folder.write("phases.xio", real("late-fsync-strong.root"));
    for host in 0..6 {
        let recording = real(if host == 4 { "quota-strong.root" } else { "under-its-quota.root" });
        let name = format!("node{host}");
        folder.write(&format!("hosts/{name}.xio"), Recording::varied(&recording, &name, 1.0, 1.0));
    }
    let java =
        "tests/programs/second-unseen/recordings/java-synchronized-cache-load.bad.root.xio.gz";
    let commands = [
        "diagnose fio.json --set rated_iops=200k".into(),
        "diagnose drives.csv".into(),
        format!("diagnose '{}'", project().join(java).display()),
        format!("diagnose server.csv '{}'", project().join("examples/ddio/pcm-pcie.txt").display()),
        "diagnose hosts".into(),
        "compare fio.json slower.json".into(),
        "diagnose phases.xio".into(),
    ];
    for (page, command) in PAGES.iter().zip::<[String; 7]>(commands) {
        folder.xio(&format!("{command} -o {page}.html -o {page}.json")).exits(0);
    }
    folder
}

/// A drive that gives 10,000 IOPS for each request in flight, up to its top, all times `speed`.
fn sweep(speed: f64) -> String {
    let job = |(group, depth): (usize, f64)| {
        let iops = speed * TOP_IOPS.min(10_000.0 * depth);
        let latency = 1e9 * depth / iops;
        let percentiles = json!({ "50.000000": latency, "99.000000": 3.0 * latency });
        json!({
            "jobname": format!("random-reads-{depth}"), "groupid": group, "error": 0,
            "job options": { "rw": "randread", "bs": "4k", "iodepth": depth.to_string(),
                "ioengine": "libaio", "direct": "1", "filename": "/dev/nvme0n1" },
            "read": { "iops": iops, "bw_bytes": iops * 4096.0, "runtime": 60_000,
                "lat_ns": { "mean": latency, "max": 9.0 * latency },
                "clat_ns": { "mean": latency, "percentile": percentiles } },
            "write": { "iops": 0, "bw_bytes": 0, "runtime": 0 },
            "usr_cpu": 5, "sys_cpu": 10,
        })
    };
    let jobs: Vec<Value> = DEPTHS.into_iter().enumerate().map(job).collect();
    json!({ "fio version": "fio-3.33", "jobs": jobs }).to_string()
}

/// Of 24 drives with equal queues, the eighth takes five times as long.
fn drives() -> String {
    let mut rows = String::from("entity,metric,value,unit\nrun,duration,10,s\n");
    for drive in 0..24 {
        let reads: u64 = if drive == 7 { 200_000 } else { 1_000_000 };
        let counts = [("reads", reads), ("bytes_read", reads * 4096), ("read_time", 320)];
        let zeros = ["writes", "bytes_written", "write_time"].map(|name| (name, 0));
        for (metric, value) in counts.into_iter().chain(zeros) {
            writeln!(rows, "disk:nvme{drive}n1,{metric},{value},").unwrap();
        }
    }
    rows
}

/// The run moves 60 GB/s, half way between two points of the curve. CPU 5 gets busy after 10 s.
fn server() -> String {
    let mut rows = String::from("time,entity,metric,value,unit\n");
    for (point, (bandwidth, latency)) in [(1, 80), (40, 100), (80, 200)].iter().enumerate() {
        writeln!(rows, ",load_level:{point},bandwidth,{bandwidth},GB/s").unwrap();
        writeln!(rows, ",load_level:{point},latency,{latency},ns").unwrap();
    }
    for second in 1..=20 {
        for socket in 0..2 {
            writeln!(rows, "{second},socket:{socket},dram_bandwidth,30,GB/s").unwrap();
        }
        for cpu in 0..16 {
            let idle = if cpu == 5 && second > 10 { 0.1 } else { 0.8 };
            writeln!(rows, "{second},cpu:{cpu},idle_time,{idle},s").unwrap();
            writeln!(rows, "{second},cpu:{cpu},iowait_time,0,s").unwrap();
        }
    }
    rows
}

/// The heights of a plot's points in their order, read off the screen against its lowest and its
/// highest grid line as a share of the way up.
fn heights(browser: &mut dyn Browser, plot: &str, series: usize) -> Vec<f64> {
    let heights = browser.value(&format!(
        "(plot => {{
            const lines = [...plot.querySelectorAll('.level')].map((line) => line.getBoundingClientRect().bottom);
            return [...plot.querySelectorAll('.point.series-{series}')].map((point) => {{
                const box = point.getBoundingClientRect();
                return (lines[0] - box.y - box.height / 2) / (lines[0] - lines.at(-1));
            }});
        }})(document.querySelector({plot:?}))"
    ));
    serde_json::from_value(heights).unwrap()
}

fn scale_labels(browser: &mut dyn Browser, plot: &str) -> [String; 2] {
    let labels = format!("[...document.querySelector({plot:?}).querySelectorAll('.level')]");
    let ends = format!("[0, -1].map((end) => {labels}.at(end).textContent)");
    serde_json::from_value(browser.value(&ends)).unwrap()
}

fn assert_at(found: f64, expected: f64) {
    assert!((found - expected).abs() < 0.01, "{found} is not at {expected}");
}

fn curves_stand_where_the_json_says(browser: &mut dyn Browser, report: &Json) {
    let figures = |name| report.list("jobs").iter().map(move |job| job[name].as_f64().unwrap());
    let [rates, latencies] = [".xy:nth-child(1)", ".xy:nth-child(2)"];
    assert_eq!(scale_labels(browser, rates), ["0", "200 k"]);
    let drawn = heights(browser, rates, 1);
    assert_eq!(drawn.len(), DEPTHS.len());
    for (height, iops) in drawn.into_iter().zip(figures("iops")) {
        assert_at(height, iops / 200e3);
    }
    assert_at(heights(browser, rates, 2)[0], 1.0);
    assert_eq!(browser.text(".xy .mark"), "knee at 16");

    assert_eq!(scale_labels(browser, latencies), ["100 us", "5 ms"]);
    let drawn = heights(browser, latencies, 2);
    assert_eq!(drawn.len(), DEPTHS.len());
    for (height, p99) in drawn.into_iter().zip(figures("latency_p99")) {
        assert_at(height, (p99 / 100e-6).ln() / 50_f64.ln());
    }

    browser.tap(Pointer::Finger, ".xy .point:nth-of-type(2)", 0.5);
    assert_eq!(browser.text(".xy .reading"), "measured, at 4: 40 k");
    browser.value("document.querySelector('.xy').focus()");
    browser.press("ArrowRight");
    assert_eq!(browser.text(".xy .reading"), "measured, at 16: 160 k");
}

/// As text, "400 us" would sort after "1.6 ms".
fn a_table_sorts_by_value(browser: &mut dyn Browser, _: &Json) {
    let first_job = "#jobs tbody tr:not([hidden]) td";
    let mean = "#jobs th:nth-child(7) button";
    assert_eq!(browser.text(mean), "mean");
    browser.click(mean);
    browser.click(mean);
    assert_eq!(browser.text(first_job), "random-reads-256");
    browser.click(mean);
    assert_eq!(browser.text(first_job), "random-reads-1");
}

fn the_slow_drive_is_marked(browser: &mut dyn Browser, _: &Json) {
    assert_eq!(browser.value("document.querySelectorAll('.drives tbody tr').length"), 24);
    assert_eq!(browser.value("document.querySelectorAll('.outlier').length"), 1);
    assert!(browser.text(".outlier td").starts_with("nvme7n1"));
}

/// Where the first finding's bar begins and ends, as shares of the width that is shown.
fn bar(browser: &mut dyn Browser) -> [f64; 2] {
    let ends = browser.value(
        "(([bar, window]) => [bar.left, bar.right].map((x) => (x - window.left) / window.width))(
            ['.span i', '.span .window'].map((part) => document.querySelector(part).getBoundingClientRect()))",
    );
    serde_json::from_value(ends).unwrap()
}

fn length_of_run(browser: &mut dyn Browser) -> f64 {
    browser.number("Number(document.querySelector('.chart').dataset.end)")
}

fn a_finding_is_drawn_at_its_dates(browser: &mut dyn Browser, report: &Json) {
    let seconds = report.list("phases").last().unwrap()["end"].as_f64().unwrap();
    let when = &report.finding("sync_writes")["when"][0];
    let [start, end] = bar(browser);
    assert!(start > 0.1, "the recording computes first");
    assert_at(start, when["start"].as_f64().unwrap() / seconds);
    assert_at(end, when["end"].as_f64().unwrap() / seconds);
    let one_second = "parseFloat([...document.querySelectorAll('.chart .ticks span')]
        .find((label) => label.textContent == '1 s').style.left)";
    assert_at(browser.number(one_second) / 100.0, 1.0 / seconds);
}

fn the_timelines_zoom_and_answer_to_touch(browser: &mut dyn Browser, _: &Json) {
    let seconds = length_of_run(browser);
    let lane = ".lane:not(.span) .area";
    let clock = |browser: &mut dyn Browser| {
        browser.number("parseFloat(document.querySelector('.clock').value.slice(3))") / seconds
    };
    assert_eq!(browser.value("document.querySelector('#time .hint').checkVisibility()"), true);
    browser.tap(Pointer::Finger, lane, 0.6);
    assert_at(clock(browser), 0.6);
    assert!(!browser.text(".key output").starts_with("peak"));

    let [start, _] = bar(browser);
    let (from, to) = (browser.place(lane, 0.1), browser.place(lane, 0.35));
    browser.stroke(Pointer::Mouse, from, to);
    assert_at(bar(browser)[0], (start - 0.1) / 0.25);
    browser.tap(Pointer::Finger, lane, 0.6);
    assert_at(clock(browser), 0.25);

    browser.value("document.querySelector('.chart').focus()");
    browser.press("Escape");
    browser.press("ArrowRight");
    assert_at(clock(browser), 0.26);
    assert_at(bar(browser)[0], start);
}

fn the_flame_graph_zooms_and_searches(browser: &mut dyn Browser, _: &Json) {
    let frame = ".frames [title^='flush wait']";
    let share = format!(
        "document.querySelector({frame:?}).offsetWidth / document.querySelector('.frames').offsetWidth"
    );
    let before = browser.number(&share);
    assert!((0.3..0.9).contains(&before), "{before}");
    browser.click(".flame input");
    "flush wait".chars().for_each(|letter| browser.press(&letter.to_string()));
    let found = browser.number("parseFloat(document.querySelector('.found').value)");
    assert_at(found / 100.0, before);

    browser.click(frame);
    assert_at(browser.number(&share), 1.0);
    let computing = "document.querySelector('.frames [title^=computing]').checkVisibility()";
    assert_eq!(browser.value(computing), false);
    browser.click(".flame .reset");
    assert_at(browser.number(&share), before);
}

fn the_run_is_on_the_curve_and_the_busy_cpu_on_the_map(browser: &mut dyn Browser, _: &Json) {
    assert_eq!(scale_labels(browser, "#memory .xy"), ["0", "200 ns"]);
    assert_near(heights(browser, "#memory .xy", 2)[0], 150.0 / 200.0, 0.01);

    let [x, middle] = browser.place(".cells", 0.76);
    let row_height = browser.number("document.querySelector('.cells').offsetHeight") / 16.0;
    let place = [x, (middle - 2.5 * row_height).round()];
    browser.stroke(Pointer::Finger, place, place);
    assert_eq!(browser.text(".heat .reading"), "CPU 5, at 15.5 s: 90%");
    browser.value("document.querySelector('.heat').focus()");
    browser.press("ArrowDown");
    assert_eq!(browser.text(".heat .reading"), "CPU 6, at 15.5 s: 20%");
}

fn worse_leads_and_looks_different(browser: &mut dyn Browser, _: &Json) {
    assert!(browser.text(".changes .worse .change").ends_with("2x worse"));
    let colour = |selector| format!("getComputedStyle(document.querySelector('{selector}')).color");
    assert_ne!(browser.value(&colour(".worse .change")), browser.value(&colour("td")));
    let [after, before] = [1, 2].map(|series| heights(browser, ".xy", series)[4]);
    assert_at(after / before, 0.5);
}
