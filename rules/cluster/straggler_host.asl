/// A straggler loses at least this share of the time against the median host. Chosen to lie above
/// the few percent by which healthy hosts differ.
const STRAGGLING = 15%;
/// It also lies this many median absolute deviations from the median host. Six of them are four
/// standard deviations of a normal distribution.
const DEVIATIONS = 6;
/// With fewer hosts than this there is no majority to say what is usual.
const SMALLEST_FLEET = 3;

/// One host is slower than those that run the same program. Its own findings that the others lack
/// explain it.
property straggler_host (Member member) {
  topic: "stragglers";
  source: """
    The median absolute deviation as a test for outliers: six of them are four standard deviations.
  """;
  tags: straggler;
  how: "recordings of three or more hosts, as xio record -o 'runs/{host}.xio' on each";

  let Fleet fleet = member.fleet;
      // Three measures of the share of its time that this host loses against the median host.
      ratio slower = 1 - member.work_rate / fleet.usual_rate;
      ratio longer = 1 - fleet.usual_time / member.time_taken;
      ratio delayed = member.held_up - fleet.usual_delay;
      has_majority = if fleet.size >= SMALLEST_FLEET then true else unknown;
  in
  evidence rate {
    when: has_majority;
    condition:
      slower >= STRAGGLING
      and fleet.usual_rate - member.work_rate >= DEVIATIONS * fleet.rate_spread;
    confidence: 1;
    severity: slower;
    gain: speedup(slower);
    title: "{{ member }} works {{ slower }} more slowly than the other hosts";
  }
  // The ranks of one job end together, however slow one of them is. So equal times are no pass if
  // the delays can still be compared.
  evidence time {
    when: has_majority and (longer >= STRAGGLING or not known(delayed));
    condition:
      longer >= STRAGGLING
      and member.time_taken - fleet.usual_time >= DEVIATIONS * fleet.time_spread;
    confidence: 1;
    severity: longer;
    gain: speedup(longer);
    title: """
      {{ member }} takes {{ member.time_taken }}, where the other hosts take {{ fleet.usual_time }}
    """;
  }
  evidence delay {
    when: has_majority;
    condition: delayed >= STRAGGLING and delayed >= DEVIATIONS * fleet.delay_spread;
    confidence: 0.8;
    severity: delayed;
    gain: speedup(delayed);
    title: "{{ member }} is held up for longer than the other hosts";
    advice: """
      It waits for CPUs and disks for {{ member.held_up }} of the time, where they wait for
      {{ fleet.usual_delay }}.
      Try: fix what this host's own findings show, or compare it with a healthy one (xio compare).
    """;
  }
  advice: """
    Try: fix what this host's own findings show, or compare it with a healthy one (xio compare).
  """;

  test "twice as long" {
    given member.time_taken = 20 s;
    given member.fleet.members[1].time_taken = 10 s, member.fleet.members[2].time_taken = 10 s;
    expect holds and severity == 0.5;
  }
  test "all of them differ" {
    given member.time_taken = 20 s;
    given member.fleet.members[1].time_taken = 15 s, member.fleet.members[2].time_taken = 10 s;
    expect passes;
  }
  test "two hosts have no majority" {
    given member.time_taken = 20 s, member.fleet.members[1].time_taken = 10 s;
    expect not checked;
  }
}
