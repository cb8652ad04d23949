/// A server is taken to be made this much quicker, or to be asked for that many things at once.
const SAVED_OF_REPLIES = 95%;

/// The time goes to waiting for a server that is slow to answer.
property slow_peer (Dependency server) {
  topic: "programs";
  source: "The wait-for graph: the time in which the workload's progress waited for a reply.";
  how: HOW_LIVE;
  applies: server.through == "request";

  let ratio share = rate(server.time);
      is_slow = share >= 3 * NOTABLE and server.exchanges > 0 and server.reply_time >= SLOW_REPLY;
      ratio working = (server.computing_time + server.disk_wait_time) / server.time;
      ratio in_locks = server.lock_wait_time / server.time;
  in
  condition: is_slow;
  confidence: 0.9;
  severity: share;
  gain: speedup(SAVED_OF_REPLIES * share);
  gain_spread: ESTIMATED_SPREAD;
  explains: slow_peer on server.previous;
  title: """
    {{ server.waiter_name }} waits {{ server.reply_time }} for each reply from {{ server.label }}
  """;

  // It is normal for a client to wait while its server works. Other rules judge that work.
  evidence at_work {
    when: working + in_locks >= 50%;
    // Its own worker processes are the program itself.
    condition: is_slow and not surely(server.process.parent.id == server.waiter.id);
    confidence: BROAD;
    level: medium;
    explains: cpu_bound on Workload, slow_peer on server.previous;
    where: computing, io_call, disk_wait, lock_wait;
    advice: """
      That is {{ share }} of the run. Meanwhile {{ server.label }}
      {{ server.doing if server.doing else "is at work" }}.
      Try: see whether each request needs all that work, and keep the answers that are asked for
      again.
    """;
  }
  // The client already does what it can.
  evidence side_by_side {
    when: server.outstanding >= 1.5;
    level: medium;
    where: sleep, socket_wait;
    advice: """
      That is {{ share }} of the run, with {{ server.outstanding }} requests outstanding.
      Try: find out what {{ server.label }} waits for, or keep more requests outstanding.
    """;
  }
  evidence one_at_a_time {
    where: sleep, socket_wait;
    advice: """
      That is {{ share }} of the run, with one request outstanding at a time.
      {% if server.doing %}Meanwhile {{ server.label }} {{ server.doing }}.
      {% elif not server.name %}The server is remote or another user's, so it was not observed.
      {% endif %}
      Try: make the server answer sooner, send independent requests at the same time, or keep the
      answers that are asked for again.
    """;
  }

  test "a remote server takes 200 ms" {
    given server.through = "request", server.time = 9.8 s, server.outstanding_time = 9.8 s;
    given server.exchanges = 49, run.duration = 10 s;
    expect holds and level == "high" and near(server.reply_time, 200 ms, 0.1%);
  }
  test "a database computes one large query" {
    given server.through = "request", server.time = 9.8 s, server.outstanding_time = 9.8 s;
    given server.computing_time = 9.8 s, server.disk_wait_time = 0, server.lock_wait_time = 0;
    given server.exchanges = 1, run.duration = 10 s;
    expect holds and level == "medium";
  }
  test "quick replies" {
    given server.through = "request", server.time = 5 s, server.outstanding_time = 5 s;
    given server.exchanges = 100 k, run.duration = 10 s;
    expect passes;
  }
  test "no times" { given server.through = "request", run.duration = 10 s; expect not checked; }
}
