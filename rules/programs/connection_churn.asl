/// A process that has a new socket in this share of the glances at it keeps reconnecting.
const OFTEN_NEW = 20%;
const FEWEST_GLANCES = 10;
/// From this share on, its connections are too brief to be counted by the glances.
const ALWAYS_NEW = 50%;
/// A connection with one request wakes the two sides about this often.
const TURNS_OF_A_CONNECTION = 4;
/// Opening and closing a local connection takes the two sides about this long.
const CONNECTION_COST = 80 us;
/// An interpreter takes as long again to make a connection's objects, and to collect them.
const INTERPRETED_CONNECTION_COST = 80 us;
/// The requests themselves would still take the rest of the kernel's time and of the programs'.
const SAVED_IN_KERNEL = 85%;
const SAVED_IN_USER_MODE = 55%;

function turnover(Process process) =
  if process.glances >= FEWEST_GLANCES then process.glances_with_new_socket / process.glances
  else 0;

/// A connection is opened for each request, and closed again.
property connection_churn (Workload workload) {
  topic: "programs";
  source: "How often a process has new sockets, and the kernel's count of TCP connections.";
  how: HOW_LIVE;

  let ratio new_sockets = max_known(turnover(process) where process in Process);
      seen = max_known(process.glances_with_new_socket where process in Process);
      over_tcp = max(host.tcp_connects, host.tcp_accepts) ?? 0;
      // No counter has a Unix socket's connections.
      opened =
        if over_tcp >= seen then over_tcp
        else if new_sockets >= ALWAYS_NEW then max(seen, workload.turns / TURNS_OF_A_CONNECTION)
        else seen;
      // A server that forks for each connection starts processes, but no programs.
      forks = workload.processes_started - workload.programs_started ?? 0;
      forking = if forks >= seen / 2 then time_to_start(workload, forks) else 0;
      interpreting =
        min(opened * INTERPRETED_CONNECTION_COST, AROUND_CALLS * workload.interpreter_time) ?? 0;
      cost =
        min(opened * CONNECTION_COST + interpreting + (workload.handshake_time ?? 0),
          SAVED_IN_KERNEL * workload.system_time + SAVED_IN_USER_MODE * workload.user_time);
      ratio share = min(paced_share(workload, cost + forking), MOST_SAVED);
      openings = max(seen, over_tcp) / run.duration;
  in
  condition: new_sockets >= OFTEN_NEW and share >= 2 * NOTABLE;
  confidence: INFERRED;
  severity: share;
  gain: speedup(share);
  gain_spread: ESTIMATED_SPREAD;
  lifts: cpus, cpu_quota;
  explains: cpu_bound, process_churn, thread_churn, syscall_overhead, page_fault_overhead,
    round_trips on Process, slow_peer on Dependency, serial_bottleneck on Process;
  where: socket_call;
  title: "It opens a new connection for each request or so";
  advice: """
    Connections open and close at {{ openings }}
    {{- " or more" if over_tcp | number < seen | number }}
    {%- if forking | number > 0 %}, and the server starts a process for each{% endif %}.
    Try: keep them open, with HTTP keep-alive on both sides, one session, or a connection pool.
  """;

  test "keep-alive is off" {
    given Process.glances = 100, Process.glances_with_new_socket = 98;
    given host.tcp_connects = 25 k, host.tcp_accepts = 25 k;
    given workload.user_time = 0, workload.system_time = 2 s, run.duration = 2 s;
    expect holds and near(severity, 0.85, 0.1%);
  }
  test "another program's connections" {
    given Process.glances = 100, Process.glances_with_new_socket = 1;
    given host.tcp_connects = 25 k, host.tcp_accepts = 25 k;
    given workload.user_time = 0, workload.system_time = 2 s, run.duration = 2 s;
    expect passes;
  }
  test "no descriptors were seen" {
    given workload.user_time = 0, workload.system_time = 2 s, run.duration = 2 s;
    expect not checked;
  }
}
