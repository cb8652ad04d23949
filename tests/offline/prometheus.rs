//! Exposition text, and a mock server that misbehaves.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{Folder, assert_near};

#[test]
fn two_scrapes_give_rates_and_a_user_maps_more() {
    let scrape = |time: u32, bytes: u64| {
        format!(
            "# TYPE node_disk_read_bytes_total counter\nnode_disk_read_bytes_total{{device=\"sda\"}} {bytes}\nnode_time_seconds 17000000{time}\n\
             app:requests_total{{path=\"/a,\\\"b}}\",code=\"200\",}} {bytes} # {{id=\"x\"}} 1\napp:requests_total{{code=\"500\"}} NaN\n"
        )
    };
    let rules = "events prometheus { Experiment.progress = \"app:requests_total{code=2*}\"; }";
    let folder =
        Folder::with(&[("a", &scrape(10, 1000)), ("b", &scrape(20, 6000)), ("mine.asl", rules)]);
    let metrics = folder.xio("metrics a b --rules mine.asl --format json").exits(0).json();
    assert_near(metrics.metric("disk:sda", "read_bandwidth"), 500.0, 1e-9);
    assert_near(metrics.metric("experiment", "progress"), 5000.0, 1e-9);
    folder.xio("diagnose a").says("Add a second snapshot");
    folder.write("c", &scrape(10, 1)[..80]);
    folder.xio("diagnose c").exits(2).says("c:2");
}

/// `answer` is given the request's number, its start, end and step, and its head.
pub fn server(
    answer: impl Fn(usize, [f64; 3], &str) -> (u16, String) + Send + Sync + 'static,
) -> String {
    let (listener, count) = (TcpListener::bind("127.0.0.1:0").unwrap(), AtomicUsize::new(0));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .join("\n");
            let times = ["&start=", "&end=", "&step="].map(|key| {
                head.split(key).nth(1).unwrap().split(['&', ' ']).next().unwrap().parse().unwrap()
            });
            let (status, body) = answer(count.fetch_add(1, Ordering::Relaxed), times, &head);
            let _ = write!(
                stream,
                "HTTP/1.1 {status} X\r\nConnection: close\r\nLocation: /elsewhere\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    url
}

const RANGE: &str = "--from 2023-11-14T22:13:20Z --to 1700030000 --step 1s";

/// A disk reads 1000 B/s. Its counter is reset once, and for a while it is not scraped.
#[test]
fn a_long_range_is_split_and_survives_failures_resets_and_gaps() {
    let url = server(|number, [start, end, step], _| {
        let points = ((end - start) / step).round() as u32 + 1;
        let times = (0..points)
            .map(|point| start + f64::from(point) * step)
            .filter(|time| !(1700009000.0..1700009500.0).contains(time));
        let values: Vec<_> = times
            .map(|time| json!([time, (1000.0 * ((time - 1.7e9) % 20000.0)).to_string()]))
            .collect();
        let row = json!({ "metric": { "__name__": "node_disk_read_bytes_total", "device": "sda", "instance": "db" }, "values": values });
        match (number, points) {
            (0, _) => (503, "starting".into()),
            (_, 11001..) => (400, json!({ "error": "no" }).to_string()),
            (_, 5000..) => (
                422,
                json!({ "error": "query processing would load too many samples into memory" })
                    .to_string(),
            ),
            _ => (
                200,
                json!({ "data": { "result": [row] }, "warnings": ["a store is down"] }).to_string(),
            ),
        }
    });
    let folder = Folder::with(&[]);
    let metrics = folder
        .xio(&format!("metrics --prometheus {url} {RANGE} --format json"))
        .exits(0)
        .says("a store is down")
        .says("a counter was reset")
        .json();
    assert_near(metrics.metric("disk:sda", "read_bandwidth"), 1000.0, 1e-6);
    assert_near(metrics.metric("disk:sda", "bytes_read"), 3e7, 1e-6);
}

#[test]
fn each_refusal_names_its_cause_and_never_the_token() {
    let folder = Folder::with(&[("token", "s3cret\n")]);
    let refused = |url: &str, words: &str| {
        let ran = folder
            .xio(&format!("diagnose --prometheus {url} {RANGE} --token-file token --timeout 100ms"))
            .exits(2)
            .says(words);
        assert!(!ran.err.contains("s3cret"), "{}", ran.err);
    };
    refused(
        &server(|_, _, head| {
            (401, json!({ "error": head.lines().find(|line| line.contains("Bearer")) }).to_string())
        }),
        "Bearer [token]",
    );
    refused(
        &server(|_, _, _| (200, json!({ "data": { "result": [] } }).to_string())),
        "no series in that range",
    );
    refused(
        &server(|_, _, _| (200, "<html>".into())).replace("//", "//me:s3cret@"),
        "not Prometheus's",
    );
    refused(&server(|_, _, _| (302, String::new())), "redirects");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    refused(&format!("http://{}", silent.local_addr().unwrap()), "longer --timeout");
    refused("localhost:9090", "not a server's address");
}

/// A disk reads 1000 B/s for 900 s. One target stops after a third of that, and the server goes on
/// repeating its last sample. The other starts then, or has been there all along.
#[test]
fn two_targets_of_one_host_count_once() {
    const START: f64 = 1.7e9;
    for second_from in [0.0, 300.0] {
        let url = server(move |_, [start, end, step], head| {
            if head.contains("query=count") {
                let result = json!([{"metric": {"instance": "a"}, "values": [[start, "4"]]}]);
                return (200, json!({"data": {"result": result}}).to_string());
            }
            let steps = (0..=((end - start) / step) as u32).map(|at| start + f64::from(at) * step);
            let mut result = Vec::new();
            for (pod, from, until) in [("old", 0.0, 300.0), ("new", second_from, 900.0)] {
                let shown =
                    steps.clone().filter(|time| (from..until + 300.0).contains(&(time - START)));
                for (name, rate) in
                    [("node_time_seconds", 1.0), ("node_disk_read_bytes_total", 1e3)]
                {
                    let mut labels = json!({"__name__": name, "instance": "a", "pod": pod});
                    if rate > 1.0 {
                        labels["device"] = "sda".into();
                    }
                    let point =
                        |time: f64| json!([time, (rate * time.min(START + until)).to_string()]);
                    result.push(json!({"metric": labels, "values": Vec::from_iter(shown.clone().map(point))}));
                }
            }
            (200, json!({"data": {"resultType": "matrix", "result": result}}).to_string())
        });
        let range = "--from 1700000000 --to 1700000900 --step 15s";
        let ran =
            Folder::with(&[]).xio(&format!("metrics --prometheus {url} {range} --format json"));
        assert_near(ran.exits(0).json().metric("disk", "bytes_read"), 900e3, 1e-6);
    }
}
