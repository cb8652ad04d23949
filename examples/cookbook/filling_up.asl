entity Filesystem {
  gauge free: B;
}

events prometheus {
  Filesystem.free = "node_filesystem_avail_bytes" by mountpoint;
}

/// At the rate at which it now fills, a file system will be full within four hours.
property filling_up (Filesystem filesystem) {
  let filling = -trend(filesystem.free);
      time_left = min_over_time(filesystem.free) / filling;
  in
  condition: filling > 0 and time_left < 4 h;
  confidence: 1;
  severity: 1;
  title: "{{ filesystem }} will be full in {{ time_left }}";
  advice: "It fills at {{ filling }}. Try: du -x --max-depth=2 {{ filesystem | shell }}";

  test "a megabyte a second" {
    given filesystem.free = [602 MB, 601 MB, 600 MB];
    expect holds and time_left == 10 min;
  }
  test "five scrapes" { inputs "node.prom"; expect holds and filling == 5 MB/s; }
  test "being emptied" { given filesystem.free = [600 MB, 700 MB]; expect passes; }
}
