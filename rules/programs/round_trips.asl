/// A reply that takes longer than this is slow in itself. A quicker one costs mostly its trip.
const SLOW_REPLY = 5 ms;
const MANY_TRIPS = 100/s;
/// A trip within one machine takes at most this long, if both CPUs have to be woken.
const LOCAL_TRIP = 200 us;
/// An exchange that carries this much is a batch already, or part of a stream.
const BATCH_BYTES = 1 KiB;
/// Each side's own code takes up to this long to frame and to parse one message. Batching saves
/// this share of that.
const MESSAGE_COST = 50 us;
const SAVED_OF_MESSAGES = 60%;

function bytes_exchanged(Process process) =
  max_known(connection.bytes_acked + connection.bytes_received
    where connection in process.connections)
  ?? process.bytes_written
  ?? 0;

/// A client sends one small request and waits for its reply before it sends the next. The time goes
/// to the trips themselves: system calls, the network and wake-ups.
property round_trips (Process process, Dependency server in process.dependencies) {
  topic: "programs";
  source: "The wake-ups of a client and of its server, against the work that they do in between.";
  how: HOW_LIVE;
  applies: surely(server.through == "request") and count(Transfer) == 0;

  let workload = run.workload;
      trips = rate(server.exchanges);
      each = 1 / trips;
      size = bytes_exchanged(process) / server.exchanges;
      ratio not_at_work =
        1 - (workload.disk_share ?? 0)
        - (server.user_time + server.lock_wait_time + workload.timer_time) / run.duration;
      // A server that was not observed may be far away. An observed one is on this machine.
      away = if known(server.name) then server.timer_time else server.time ?? 0;
      most_in_transit = server.exchanges * LOCAL_TRIP / server.outstanding + away;
      ratio in_transit = clamp(not_at_work, 0, most_in_transit / run.duration);
      ratio in_messages =
        SAVED_OF_MESSAGES * min(server.user_time, 2 * MESSAGE_COST * server.exchanges)
        / run.duration;
      ratio share = min(in_transit + in_messages, MOST_SAVED);
      one_at_a_time = server.outstanding < 1.5 and possibly(process.client_sockets < 1.5);
  in
  condition:
    trips >= MANY_TRIPS
    and possibly(server.reply_time < SLOW_REPLY)
    and size < BATCH_BYTES
    and share >= 3 * NOTABLE;
  confidence: if one_at_a_time then INFERRED else 0.3;
  // Whether each request needs the last one's reply cannot be seen, and if so there is no fault.
  level: medium;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;
  explains: cpu_bound on workload, syscall_overhead on workload, slow_peer on server;
  where: socket_wait, socket_call, io_call;
  title: "{{ process.name }} waits for each reply from {{ server.label }} before it asks again";
  advice: """
    It makes round trips at {{ trips }}, one every {{ each }}.
    Try: send many requests before reading their replies (pipelining), or ask for many items in one
    request (a multi-get, a join, a bulk insert).
  """;

  test "one command at a time" {
    given process.dependencies.through = "request", process.dependencies.exchanges = 70 k;
    given process.dependencies.user_time = 0.4 s, process.dependencies.timer_time = 0;
    given process.dependencies.lock_wait_time = 0, run.workload.timer_time = 0, run.duration = 2 s;
    expect holds and near(severity, 0.92, 0.1%);
  }
  test "pipelined" {
    given process.dependencies.through = "request", process.dependencies.exchanges = 7 k;
    given process.connections.bytes_acked = 10 MB, process.connections.bytes_received = 1 MB;
    given process.dependencies.user_time = 0.4 s, process.dependencies.timer_time = 0;
    given process.dependencies.lock_wait_time = 0, run.workload.timer_time = 0, run.duration = 2 s;
    expect passes;
  }
  test "no wake-ups were counted" {
    given process.dependencies.through = "request", run.duration = 2 s;
    expect not checked;
  }
}
