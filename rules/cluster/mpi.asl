const HOW_TRACE = "{% if r %}a trace that names the peer of each call, such as Score-P's{% else %}an MPI trace, as otf2-print TRACE.otf2 | xio diagnose -{% endif %}";
/// A shorter wait is a message's own latency.
const REAL_WAIT = 100 us;
/// Under this size, a message costs its latency and not its bytes.
const SMALL_MESSAGE = 1 KiB;

function is_real(Wait w, text late) = w.late == late and w.typical >= REAL_WAIT;
function waited(Rank r, text late) = sum(w.time where w in r.waits with is_real(w, late)) ?? 0 * r.duration;
function longest(Rank r, text late) = first(w in r.waits with is_real(w, late)
  and w.time >= max_known(o.time where o in r.waits with is_real(o, late)));
/// With the work spread evenly, the run still takes its mean.
function if_balanced(Rank r, float share) = max(1, min(speedup(share), r.duration / run.mean_rank_work) ?? speedup(share));
/// A master that only hands out work waits all the time, and that costs nothing while no worker is slower than the rest.
function only_serves(Rank r, Wait w) = count(Rank) >= 3 and r.work < 5% * run.usual_rank_work
  and w.origin.work < (1 + STRAGGLING) * run.usual_rank_work ?? false;
/// What was not matched may be more of the same.
function at_least(Rank r, float share) =
  if share < NOTABLE and share + r.unmatched_time / r.duration >= NOTABLE then unknown else share >= NOTABLE;

/// A rank waits in a receive for a message that has not been sent yet.
property late_sender (Rank r) {
  topic: "MPI";
  source: "Fahringer et al., Knowledge Specification for Automatic Performance Analysis (APART); the chains of Kappa-Pi.";
  how: HOW_TRACE;

  let ratio share = waited(r, "sender") / r.duration;
      Wait w = longest(r, "sender");
  in
  condition: at_least(r, share) and not only_serves(r, w);
  confidence: 1;
  severity: share;
  gain: if_balanced(r, share);
  explains: wait_at_barrier on r.delayed;
  title: "Rank {{ r }} waits for rank {{ w.peer }} to send";
  advice: """
    It spends {{ share }} of its time so, mostly in {{ w.call }}{% if w.region %} within {{ w.region }}{% endif %}, for about {{ w.typical }} each time.
    {% if w.origin.id != w.peer.id %}Rank {{ w.peer }} is waiting too: the delay starts at rank {{ w.origin }}{% if w.origin_region %}, in {{ w.origin_region }}{% endif %}.
    {% elif w.origin_region %}Rank {{ w.peer }} is in {{ w.origin_region }} meanwhile.{% endif %}
    Try: give rank {{ w.origin }} less work or let it send earlier, or post MPI_Irecv and compute meanwhile.
  """;

  test "half of the time" {
    given r.duration = 10 s, r.unmatched_time = 0, r.waits[0].late = "sender", r.waits[0].time = 5 s, r.waits[0].typical = 20 ms;
    expect holds and severity == 0.5;
  }
  test "only the network's latency" {
    given r.duration = 10 s, r.unmatched_time = 0, r.waits[0].late = "sender", r.waits[0].time = 5 s, r.waits[0].typical = 2 us;
    expect passes;
  }
  test "messages that could not be matched" { given r.duration = 10 s, r.unmatched_time = 5 s; expect not checked; }
}

/// A rank is blocked in a send because its receive has not been posted yet.
property late_receiver (Rank r) {
  topic: "MPI";
  source: "Fahringer et al., Knowledge Specification for Automatic Performance Analysis (APART); the chains of Kappa-Pi.";
  how: HOW_TRACE;

  let ratio share = waited(r, "receiver") / r.duration;
      Wait w = longest(r, "receiver");
  in
  condition: at_least(r, share);
  confidence: 1;
  severity: share;
  gain: if_balanced(r, share);
  explains: wait_at_barrier on r.delayed;
  title: "Rank {{ r }} waits for rank {{ w.peer }} to receive";
  advice: """
    It spends {{ share }} of its time so, mostly in {{ w.call }}{% if w.region %} within {{ w.region }}{% endif %}, for about {{ w.typical }} each time.
    {% if w.origin.id != w.peer.id %}Rank {{ w.peer }} is waiting too: the delay starts at rank {{ w.origin }}{% if w.origin_region %}, in {{ w.origin_region }}{% endif %}.
    {% elif w.origin_region %}Rank {{ w.peer }} is in {{ w.origin_region }} meanwhile.{% endif %}
    Try: post MPI_Irecv on rank {{ w.peer }} before its work, or send with MPI_Isend.
  """;

  test "half of the time" {
    given r.duration = 10 s, r.unmatched_time = 0, r.waits[0].late = "receiver", r.waits[0].time = 5 s, r.waits[0].typical = 20 ms;
    expect holds and severity == 0.5;
  }
  test "only the network's latency" {
    given r.duration = 10 s, r.unmatched_time = 0, r.waits[0].late = "receiver", r.waits[0].time = 5 s, r.waits[0].typical = 2 us;
    expect passes;
  }
  test "messages that could not be matched" { given r.duration = 10 s, r.unmatched_time = 5 s; expect not checked; }
}

/// A rank waits at a barrier or another collective for the last to arrive.
property wait_at_barrier (Rank r) {
  topic: "MPI";
  source: "Fahringer et al., Knowledge Specification for Automatic Performance Analysis (APART); the chains of Kappa-Pi.";
  how: HOW_TRACE;

  let ratio share = waited(r, "collective") / r.duration;
      Wait w = longest(r, "collective");
  in
  condition: share >= NOTABLE;
  confidence: 1;
  severity: share;
  gain: if_balanced(r, share);
  title: "Rank {{ r }} waits at {{ w.call }} for rank {{ w.peer }}";
  advice: """
    It spends {{ share }} of its time so, mostly in {{ w.call }}{% if w.region %} within {{ w.region }}{% endif %}, for about {{ w.typical }} each time.
    {% if w.origin.id != w.peer.id %}Rank {{ w.peer }} is waiting too: the delay starts at rank {{ w.origin }}{% if w.origin_region %}, in {{ w.origin_region }}{% endif %}.
    {% elif w.origin_region %}Rank {{ w.peer }} is in {{ w.origin_region }} meanwhile.{% endif %}
    Try: move work away from rank {{ w.origin }}, or meet less often.
  """;

  test "half of the time" {
    given r.duration = 10 s, r.unmatched_time = 0, r.waits[0].late = "collective", r.waits[0].time = 5 s, r.waits[0].typical = 20 ms;
    expect holds and severity == 0.5;
  }
  test "only the network's latency" {
    given r.duration = 10 s, r.unmatched_time = 0, r.waits[0].late = "collective", r.waits[0].time = 5 s, r.waits[0].typical = 2 us;
    expect passes;
  }
  test "no trace" { expect not checked; }
}

/// The time goes to many tiny messages.
property small_messages (Rank r) {
  topic: "MPI";
  source: "Fahringer et al., Knowledge Specification for Automatic Performance Analysis (APART).";
  how: HOW_TRACE;

  let time = r.message_time - waited(r, "sender") - waited(r, "receiver");
      ratio share = time / r.duration;
      size = r.message_bytes / r.messages;
      per_second = r.messages / r.duration;
  in
  condition: share >= NOTABLE and size < SMALL_MESSAGE and time / r.messages < REAL_WAIT;
  confidence: 0.9;
  severity: share;
  gain: speedup(share);
  title: "Rank {{ r }}'s time goes to messages of {{ size }}";
  advice: """
    It sends and receives {{ per_second }} of them,{% if r.region %} mostly within {{ r.region }},{% endif %} for {{ share }} of its time.
    Try: pack several into one message, or use a collective.
  """;

  test "a million of 8 B" {
    given r.duration = 4 s, r.message_time = 2 s, r.messages = 1 M, r.message_bytes = 8 MB;
    expect holds and severity == 0.5;
  }
  test "large ones" { given r.duration = 4 s, r.message_time = 2 s, r.messages = 1000, r.message_bytes = 8 GB; expect passes; }
  test "no trace" { expect not checked; }
}
