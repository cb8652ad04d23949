//! Many hosts' recordings, and MPI traces whose waits are known by construction.

use crate::recording::{Recording, real};
use crate::support::{Folder, assert_near};

/// Seven hosts that compute freely, within 2% of each other.
fn fleet() -> Folder {
    let (folder, healthy) = (Folder::with(&[]), real("under-its-quota.root"));
    for host in 0..7 {
        let noise = 0.98 + f64::from(host) / 150.0;
        folder.write(
            &format!("runs/{host}.xio"),
            Recording::varied(&healthy, &format!("node{host}"), noise, noise),
        );
    }
    folder
}

#[test]
fn like_findings_merge_and_a_damaged_host_is_left_out() {
    let folder = fleet();
    folder.write("runs/cut.xio", &real("gzip.root")[..40]);
    folder.write("runs/job.log", "all done on node3\n");
    let report = folder.xio("diagnose runs --format json").exits(0).json();
    assert_eq!(report.rules("findings"), ["cpu_bound"]);
    assert!(report.rules("passed").contains(&"straggler_host"));
    folder
        .xio("diagnose runs")
        .says("On 7 of 7 hosts")
        .says("runs/cut.xio could not be read: this recording is damaged")
        .says("job.log");
    folder.xio("diagnose runs/0.xio runs/1.xio").says("On 2 of 2 hosts");
    let redacted = folder.xio("diagnose runs --redact --format json").out;
    assert!((0..10).all(|host| !redacted.contains(&format!("node{host}"))));
}

#[test]
fn a_straggler_comes_first_and_its_own_finding_explains_it() {
    let folder = fleet();
    folder.write("runs/odd.xio", Recording::varied(&real("quota-strong.root"), "odd", 1.0, 1.0));
    let report = folder.xio("diagnose runs --format json").exits(0).json();
    let [first, second, ..] = report.list("findings") else { panic!() };
    assert_eq!(
        [&first["rule"], &first["subject"]["id"], &second["rule"], &second["hosts"][0]],
        ["straggler_host", "odd", "cpu_throttled", "odd"]
    );
    assert_eq!(first["caused_by"][0], 2);
}

#[test]
fn a_users_rule_ranges_over_hosts() {
    let folder = fleet();
    folder
        .write("runs/long.xio", Recording::varied(&real("under-its-quota.root"), "long", 2.0, 2.0));
    folder.write(
        "a.asl",
        "entity Member { fact cpus: count = host.cpus; }
         property big (Fleet f) { condition: sum(m.cpus where m in f.members) == 16; confidence: 1; severity: 0.01; }",
    );
    let report = folder.xio("diagnose runs --rules a.asl --format json").exits(0).json();
    assert_eq!(report.finding("big")["subject"]["kind"], "fleet");
    assert_near(report.finding("straggler_host")["severity"].as_f64(), 0.5, 0.02);
}

/// In each round of 40 ms, rank 0 solves for 30 ms and sends to rank 1, which passes it on to rank
/// 2. They need only 10 ms. The clocks of ranks 1 and 2 are 70 ms ahead and 50 ms behind.
fn pipeline() -> String {
    let mut text = String::from("=== OTF2-PRINT ===\n");
    for (rank, lead) in [(0, 0), (1, 70), (2, -50)] {
        let mut event = |name: &str, micros: i64, attributes: &str| {
            text +=
                &format!("{name} {rank} {} {attributes}\n", (micros + (100 + lead) * 1000) * 1000)
        };
        let (region, message) = (
            |name| format!("Region: \"{name}\" <1>"),
            |peer: i64| {
                format!("{peer} (\"t\" <{peer}>), Communicator: \"w\" <0>, Tag: 1, Length: 8192")
            },
        );
        event("ENTER", 0, &region(if rank == 0 { "solve" } else { "<consume>" }));
        for start in (0..10).map(|round| round * 40_000) {
            let ready = start + 30_000 + 20 * rank;
            if rank > 0 {
                event("ENTER", start + 10_000, &region("MPI_Recv"));
                event("MPI_RECV", ready, &format!("Sender: {}", message(rank - 1)));
                event("LEAVE", ready, &region("MPI_Recv"));
            }
            if rank < 2 {
                event("ENTER", ready + 1, &region("MPI_Send"));
                event("MPI_SEND", ready + 2, &format!("Receiver: {}", message(rank + 1)));
                event("LEAVE", ready + 10, &region("MPI_Send"));
            }
        }
        event("LEAVE", 400_000, &region("any"));
    }
    text
}

#[test]
fn a_chain_of_waits_leads_back_to_its_start_across_skewed_clocks() {
    let folder = Folder::with(&[("trace.txt", &pipeline())]);
    let report = folder.xio("diagnose trace.txt --format json").exits(0).json();
    assert_eq!(report.rules("findings"), ["late_sender"; 2]);
    report
        .list("findings")
        .iter()
        .for_each(|finding| assert_near(finding["severity"].as_f64(), 0.5, 0.01));
    folder
        .xio("diagnose trace.txt")
        .says("Rank 2 waits for rank 1 to send")
        .says("within <consume>")
        .says("starts at rank 0, in solve");
    folder.write("trace.txt", pipeline().replacen("Length: 8192", "Leng", 1));
    folder.xio("diagnose trace.txt").exits(2).says("trace.txt:4");
}

#[test]
fn waits_in_calls_without_events_are_not_checked() {
    let silent: Vec<_> = pipeline()
        .lines()
        .filter(|line| !line.starts_with("MPI_"))
        .map(|line| line.replace("MPI_Recv", "MPI_Sendrecv"))
        .collect();
    let folder = Folder::with(&[("trace.txt", &(silent.join("\n") + "\n"))]);
    folder
        .xio("diagnose trace.txt --require late_sender")
        .says("does not say whom")
        .says("late_sender was not checked");
}

#[test]
fn of_regions_with_equal_message_time_a_rank_always_names_the_last() {
    let mut trace = String::from("=== OTF2-PRINT ===\n");
    for region in 0..50 {
        trace += &format!(
            "ENTER 0 0 Region: \"step{region}\" <1>
             ENTER 0 0 Region: \"MPI_Send\" <2>
             MPI_SEND 0 0 Receiver: 1 (\"t\" <1>), Communicator: \"w\" <0>, Tag: 1, Length: 8
             LEAVE 0 0 Region: \"MPI_Send\" <2>\n"
        );
    }
    Folder::with(&[("trace.txt", &trace)]).xio("metrics trace.txt").says("step49");
}

#[test]
fn a_fleet_of_redacted_recordings_is_still_a_fleet() {
    let folder = fleet();
    crate::support::shell(
        folder.path(),
        "mkdir shared; for host in 0 1 2; do xio redact runs/$host.xio -o shared/$host.xio; done",
    )
    .exits(0);
    folder.xio("diagnose shared").says("On 3 of 3 hosts");
}

#[test]
fn two_recordings_of_one_host_are_two_runs() {
    let folder = Folder::with(&[]);
    ["fsync-strong", "nagle-strong"].iter().for_each(|name| {
        folder.write(name, Recording::varied(&real(&format!("{name}.root")), "one", 1.0, 1.0))
    });
    let report = folder.xio("diagnose . --format json").exits(0).json();
    assert_eq!(
        ["sync_writes", "tcp_nagle_delay"]
            .map(|rule| report.finding(rule)["subject"]["run"].clone()),
        [1, 2]
    );
}

#[test]
fn a_wait_names_the_regions_at_both_of_its_ends() {
    let region = |name: &str, line: u32| {
        format!(
            "REGION  1  Name: \"{name}\" <1> (Aka. \"{name}\" <1>), Descr.: \"\" <0>, Role: FUNCTION, \
             Paradigm: COMPILER, Flags: NONE, File: \"/home/ann/ring.c\" <2>, Begin: {line}, End: 0\n"
        )
    };
    let trace = pipeline().replacen(
        '\n',
        &format!("\n{}{}", region("solve", 3), region("<consume>", 9)),
        1,
    );
    let folder = Folder::with(&[("trace.txt", &trace)]);
    folder
        .xio("diagnose trace.txt -v")
        .says("<consume> (ring.c:9), where rank 1 waits in MPI_Recv")
        .says("solve (ring.c:3), where rank 0 is meanwhile");
    folder.xio("diagnose trace.txt --format html").says("in MPI_Recv for").says("wait chain");
    assert!(!folder.xio("diagnose trace.txt --redact --format json").out.contains("/home/ann"));
}

#[test]
fn a_fleet_is_judged_against_an_earlier_run_on_other_hosts() {
    let folder = fleet();
    let write_run = |name: &str, stretch: f64, throttled_hosts: usize| {
        for host in 0..7 {
            let kind = if host < throttled_hosts { "quota-strong" } else { "under-its-quota" };
            let recording = real(&format!("{kind}.root"));
            let varied = Recording::varied(&recording, &format!("{name}{host}"), stretch, 1.0);
            folder.write(&format!("{name}/{host}.xio"), varied);
        }
    };
    let change = |run: &str, baseline: &str| {
        let report = folder.xio(&format!("diagnose {run} --baseline {baseline} --format json"));
        report.exits(0).json().finding("cpu_throttled")["baseline"].clone()
    };
    write_run("one", 1.0, 1);
    write_run("same", 1.0, 1);
    write_run("all", 1.0, 7);
    assert_eq!(change("one", "runs"), "new");
    assert_eq!(change("same", "one"), "unchanged");
    assert_eq!(change("all", "one"), "worse");
    folder.xio("diagnose one --baseline runs --fail-on high").exits(1);
    folder.xio("diagnose same --baseline one --fail-on high").exits(0);
    folder.xio("diagnose one --baseline one").exits(2).says("no recording of an earlier run");

    write_run("slow", 1.5, 0);
    write_run("quick", 1.0, 0);
    folder.xio("diagnose slow --baseline quick --max-regression 10%").exits(1).says("50%");
    folder.xio("diagnose quick --baseline runs --max-regression 10%").exits(0);
    folder.xio("diagnose one --format html").says("Hosts over time").says("▲ one0");
}
