// Where the ranks of an MPI trace lose their time. `late` says who came late, as on a Wait:
// "sender", "receiver" or "collective".

const HOW_TRACE = "an MPI trace, as otf2-print TRACE.otf2 | xio diagnose -";
/// The same for a rule that has a `rank`, and so knows whether a trace was given.
const HOW_RANK_WAITS = """
  {% if rank %}a trace that names the peer of each call, such as Score-P's
  {% else %}{{ HOW_TRACE }}{% endif %}
""";

/// A shorter wait is taken for a message's own latency. Chosen to cover TCP on a local network.
const REAL_WAIT = 100 us;
/// Under this size, a message costs its latency and not its bytes: at 10 Gb/s they take under 1 us.
const SMALL_MESSAGE = 1 KiB;
/// A rank that works less than this share of what the median rank does only hands out work.
const MASTER_WORK_SHARE = 5%;
/// A master needs two workers or more, or there is no usual rank to compare it with.
const FEWEST_RANKS_WITH_MASTER = 3;

function is_real(Wait wait, text late) = wait.late == late and wait.typical >= REAL_WAIT;
/// A rank's time in such waits. It is zero for a traced rank that has none.
function waited(Rank rank, text late) =
  sum(wait.time where wait in rank.waits with is_real(wait, late)) ?? zero_if_known(rank.duration);
/// The one of those waits that took the most time.
function longest(Rank rank, text late) =
  first(wait in rank.waits
    with is_real(wait, late)
      and wait.time >= max_known(other.time where other in rank.waits with is_real(other, late)));

/// The speed-up from removing a share of waiting. With the work spread evenly, the run still takes
/// the ranks' mean work.
function if_balanced(Rank rank, float share) =
  max(1, min(speedup(share), rank.duration / run.mean_rank_work) ?? speedup(share));

/// A master that only hands out work waits all the time. That costs nothing, as long as the worker
/// that it waits for is no slower than the rest.
function only_serves(Rank rank, Wait wait) =
  surely(count(Rank) >= FEWEST_RANKS_WITH_MASTER
    and rank.work < MASTER_WORK_SHARE * run.usual_rank_work
    and wait.origin.work < (1 + STRAGGLING) * run.usual_rank_work);

/// Whether a share of waiting is notable. It is unknown if the calls that could not be matched,
/// which may hold more of the same, would decide it.
function at_least(Rank rank, float share) =
  if share < NOTABLE and share + rank.unmatched_time / rank.duration >= NOTABLE then unknown
  else share >= NOTABLE;

/// A rank waits in a receive for a message that has not been sent yet.
property late_sender (Rank rank) {
  topic: "MPI";
  source: """
    Fahringer et al., Knowledge Specification for Automatic Performance Analysis (APART); the chains
    of Kappa-Pi.
  """;
  how: HOW_RANK_WAITS;

  let ratio share = waited(rank, "sender") / rank.duration;
      Wait wait = longest(rank, "sender");
  in
  condition: at_least(rank, share) and not only_serves(rank, wait);
  confidence: 1;
  severity: share;
  gain: if_balanced(rank, share);
  explains: wait_at_barrier on rank.delayed;
  title: "Rank {{ rank }} waits for rank {{ wait.peer }} to send";
  advice: """
    It waits for {{ share }} of its time, mostly in {{ wait.call }}
    {%- if wait.region %} within {{ wait.region }}{% endif %},
    for about {{ wait.typical }} each time.
    {% if wait.origin.id != wait.peer.id %}
    Rank {{ wait.peer }} is waiting too: the delay starts at rank {{ wait.origin }}
    {%- if wait.origin_region %}, in {{ wait.origin_region }}{% endif %}.
    {% elif wait.origin_region %}
    Rank {{ wait.peer }} is in {{ wait.origin_region }} meanwhile.
    {% endif %}
    Try: give rank {{ wait.origin }} less work or let it send earlier, or post MPI_Irecv and compute
    meanwhile.
  """;

  test "half of the time" {
    given rank.duration = 10 s, rank.unmatched_time = 0;
    given rank.waits.late = "sender", rank.waits.time = 5 s, rank.waits.typical = 20 ms;
    expect holds and severity == 0.5;
  }
  test "only the network's latency" {
    given rank.duration = 10 s, rank.unmatched_time = 0;
    given rank.waits.late = "sender", rank.waits.time = 5 s, rank.waits.typical = 2 us;
    expect passes;
  }
  test "messages that could not be matched" {
    given rank.duration = 10 s, rank.unmatched_time = 5 s;
    expect not checked;
  }
}

/// A rank is blocked in a send because its receive has not been posted yet.
property late_receiver (Rank rank) {
  topic: "MPI";
  source: """
    Fahringer et al., Knowledge Specification for Automatic Performance Analysis (APART); the chains
    of Kappa-Pi.
  """;
  how: HOW_RANK_WAITS;

  let ratio share = waited(rank, "receiver") / rank.duration;
      Wait wait = longest(rank, "receiver");
  in
  condition: at_least(rank, share);
  confidence: 1;
  severity: share;
  gain: if_balanced(rank, share);
  explains: wait_at_barrier on rank.delayed;
  title: "Rank {{ rank }} waits for rank {{ wait.peer }} to receive";
  advice: """
    It waits for {{ share }} of its time, mostly in {{ wait.call }}
    {%- if wait.region %} within {{ wait.region }}{% endif %},
    for about {{ wait.typical }} each time.
    {% if wait.origin.id != wait.peer.id %}
    Rank {{ wait.peer }} is waiting too: the delay starts at rank {{ wait.origin }}
    {%- if wait.origin_region %}, in {{ wait.origin_region }}{% endif %}.
    {% elif wait.origin_region %}
    Rank {{ wait.peer }} is in {{ wait.origin_region }} meanwhile.
    {% endif %}
    Try: post MPI_Irecv on rank {{ wait.peer }} before its work, or send with MPI_Isend.
  """;

  test "half of the time" {
    given rank.duration = 10 s, rank.unmatched_time = 0;
    given rank.waits.late = "receiver", rank.waits.time = 5 s, rank.waits.typical = 20 ms;
    expect holds and severity == 0.5;
  }
  test "only the network's latency" {
    given rank.duration = 10 s, rank.unmatched_time = 0;
    given rank.waits.late = "receiver", rank.waits.time = 5 s, rank.waits.typical = 2 us;
    expect passes;
  }
  test "messages that could not be matched" {
    given rank.duration = 10 s, rank.unmatched_time = 5 s;
    expect not checked;
  }
}

/// A rank waits at a barrier or another collective for the last to arrive.
property wait_at_barrier (Rank rank) {
  topic: "MPI";
  source: """
    Fahringer et al., Knowledge Specification for Automatic Performance Analysis (APART); the chains
    of Kappa-Pi.
  """;
  how: HOW_RANK_WAITS;

  let ratio share = waited(rank, "collective") / rank.duration;
      Wait wait = longest(rank, "collective");
  in
  condition: share >= NOTABLE;
  confidence: 1;
  severity: share;
  gain: if_balanced(rank, share);
  title: "Rank {{ rank }} waits at {{ wait.call }} for rank {{ wait.peer }}";
  advice: """
    It waits for {{ share }} of its time, mostly in {{ wait.call }}
    {%- if wait.region %} within {{ wait.region }}{% endif %},
    for about {{ wait.typical }} each time.
    {% if wait.origin.id != wait.peer.id %}
    Rank {{ wait.peer }} is waiting too: the delay starts at rank {{ wait.origin }}
    {%- if wait.origin_region %}, in {{ wait.origin_region }}{% endif %}.
    {% elif wait.origin_region %}
    Rank {{ wait.peer }} is in {{ wait.origin_region }} meanwhile.
    {% endif %}
    Try: move work away from rank {{ wait.origin }}, or synchronise less often.
  """;

  test "half of the time" {
    given rank.duration = 10 s, rank.unmatched_time = 0;
    given rank.waits.late = "collective", rank.waits.time = 5 s, rank.waits.typical = 20 ms;
    expect holds and severity == 0.5;
  }
  test "only the network's latency" {
    given rank.duration = 10 s, rank.unmatched_time = 0;
    given rank.waits.late = "collective", rank.waits.time = 5 s, rank.waits.typical = 2 us;
    expect passes;
  }
  test "no trace" { expect not checked; }
}

/// The time goes to many tiny messages.
property small_messages (Rank rank) {
  topic: "MPI";
  source: "Fahringer et al., Knowledge Specification for Automatic Performance Analysis (APART).";
  how: HOW_RANK_WAITS;

  // Waits for a late peer are not the messages' own cost.
  let transfer_time = rank.message_time - waited(rank, "sender") - waited(rank, "receiver");
      ratio share = transfer_time / rank.duration;
      size = rank.message_bytes / rank.messages;
      message_rate = rank.messages / rank.duration;
  in
  condition:
    share >= NOTABLE and size < SMALL_MESSAGE and transfer_time / rank.messages < REAL_WAIT;
  confidence: 0.9;
  severity: share;
  gain: speedup(share);
  title: "Rank {{ rank }}'s time goes to messages of {{ size }}";
  advice: """
    It sends and receives them at a rate of {{ message_rate }}
    {%- if rank.region %}, mostly within {{ rank.region }}{% endif %},
    which takes {{ share }} of its time.
    Try: pack several into one message, or use a collective.
  """;

  test "a million of 8 B" {
    given rank.duration = 4 s, rank.message_time = 2 s;
    given rank.messages = 1 M, rank.message_bytes = 8 MB;
    expect holds and severity == 0.5;
  }
  test "large ones" {
    given rank.duration = 4 s, rank.message_time = 2 s;
    given rank.messages = 1000, rank.message_bytes = 8 GB;
    expect passes;
  }
  test "no trace" { expect not checked; }
}
