//! Real MPI jobs and a real Prometheus, each in a network namespace of its own.

use crate::support::{Folder, Json, Ran, project, shell};

const MPIRUN: &str =
    "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca mpi_yield_when_idle 1";

fn apart(folder: &Folder, script: &str) -> Ran {
    folder.write("script", format!("ip link set lo up\n{script}"));
    shell(folder.path(), "unshare -n sh -e script").exits(0)
}

fn lab() -> Folder {
    let folder = Folder::with(&[]);
    shell(
        folder.path(),
        &format!("mpicc -O2 '{}' -o ranks", project().join("tests/live/ranks.c").display()),
    )
    .exits(0);
    folder
}

fn traced(folder: &Folder, ranks: u32, arguments: &str) -> Json {
    let script = format!(
        "rm -rf ranks_trace; {MPIRUN} -n {ranks} eztrace -t openmpi ./ranks {arguments} >&2
        otf2-print ranks_trace/eztrace_log.otf2 | xio diagnose - --format json"
    );
    apart(folder, &script).json()
}

/// One rank takes 40 ms where the others take 20, so they wait for half of the time.
#[test]
#[ignore = "it traces real programs for about a minute"]
fn planted_waits_come_first_with_their_share_and_their_twins_give_none() {
    let folder = lab();
    for (mode, ranks, rule, words) in [
        ("sender", 2, "late_sender", "Rank 1 waits for rank 0"),
        ("receiver", 2, "late_receiver", "Rank 0 waits for rank 1"),
        ("barrier", 4, "wait_at_barrier", "for rank 3"),
        ("probe", 2, "late_sender", "Rank 1 waits for rank 0"),
        ("wait", 2, "late_sender", "Rank 1 waits for rank 0"),
        ("waitall", 2, "late_sender", "Rank 1 waits for rank 0"),
    ] {
        let report = traced(&folder, ranks, &format!("{mode} 20"));
        let first = &report.list("findings")[0];
        assert!(
            first["rule"] == rule && first["title"].as_str().unwrap().contains(words),
            "{first}"
        );
        assert!((first["severity"].as_f64().unwrap() - 0.5).abs() < 0.05, "{first}");
        assert_eq!(traced(&folder, ranks, &format!("{mode} 0")).first(), None, "{mode}");
    }
    assert_eq!(traced(&folder, 4, "farm 0").alarms(), [""; 0]);
    let chain = traced(&folder, 4, "chain 20");
    assert_eq!(chain.list("findings").len(), 3);
    assert!(
        chain
            .list("findings")
            .iter()
            .all(|finding| finding["advice"].as_str().unwrap().contains("give rank 0 less work"))
    );
    assert_eq!(traced(&folder, 2, "small 0").first(), Some("small_messages"));
    folder.xio("diagnose ranks_trace/eztrace_log.otf2").exits(2).says("otf2-print");
}

#[test]
fn each_rank_records_itself_and_a_missing_one_is_named() {
    let folder = lab();
    apart(
        &folder,
        &format!("{MPIRUN} -n 3 xio record -o 'runs/{{host}}-{{rank}}.xio' -- ./ranks barrier 0"),
    );
    assert_eq!(folder.xio("diagnose runs --format json").exits(0).json().0["hosts"], 1);
    shell(folder.path(), "rm runs/*-1.xio; xio diagnose runs")
        .exits(0)
        .says("1 of 3 ranks have no recording: 1");
}

/// Both CPUs are kept busy while Prometheus scrapes and xio records.
#[test]
fn prometheus_over_tls_gives_the_first_finding_of_a_recording() {
    let folder = Folder::with(&[
        (
            "prometheus.yml",
            "scrape_configs: [{job_name: node, scrape_interval: 1s, static_configs: [{targets: ['127.0.0.1:9100']}]}]",
        ),
        ("web.yml", "tls_server_config: {cert_file: cert.pem, key_file: key.pem}"),
    ]);
    let script = format!(
        "PATH='{0}/target/prometheus/usr/bin':$PATH
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=xio \
          -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>log
        prometheus-node-exporter --web.listen-address=127.0.0.1:9100 >log 2>&1 & pids=$!
        prometheus --config.file=prometheus.yml --web.config.file=web.yml --web.listen-address=127.0.0.1:9090 --storage.tsdb.path=data >log 2>&1 &
        pids=\"$pids $!\"; trap 'kill $pids' EXIT
        ask='xio diagnose --prometheus https://127.0.0.1:9090'
        for try in $(seq 60); do $ask --ca-file cert.pem --from 90m >log 2>&1 && break; sleep 0.5; done; test $try != 60
        xio diagnose --format json -o local.prom -- sh -c 'for cpu in $(seq $(nproc)); do timeout 6 sh -c \"while :; do :; done\" & done; wait' >local.json
        $ask --ca-file cert.pem --from 5s --to now -o remote.prom --format json >remote.json
        $ask 2>untrusted && exit 1
        xio watch --duration 2s -o watch.prom >log
        for file in *.prom; do promtool check metrics <$file; done
        promtool check rules '{0}/examples/ci/alerts.yml'",
        project().display()
    );
    apart(&folder, &script);
    for name in ["local.json", "remote.json"] {
        assert_eq!(
            Json(serde_json::from_str(&folder.read(name)).unwrap()).first(),
            Some("cpu_bound"),
            "{name}"
        );
    }
    assert!(folder.read("untrusted").contains("--ca-file"));
    assert!(folder.read("remote.prom").contains("xio_finding_rank{rule=\"cpu_bound\""));
    assert!(folder.read("watch.prom").contains("xio_findings{level=\"high\"} 0"));
}
