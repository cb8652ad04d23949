/// Interleaved channels carry the same load within a few percent. One whose modules hold twice as
/// much as the others' carries about twice as much, and this is half way there.
const UNEVEN_CHANNELS = 1.5;
/// A channel's queue begins to lengthen its accesses from about this share of its rate.
const LOADED_CHANNEL = 50%;
/// The rate of a channel where the memory's speed is not known: that of DDR4-2400.
const ASSUMED_CHANNEL_RATE = 19.2 GB/s;

/// Some of a socket's memory channels carry much more than the others, and so fill first.
property memory_channels_uneven (Socket socket) {
  topic: "DRAM";
  source: """
    Server makers' guides to balanced memory: modules of unequal size make regions that are
    interleaved over fewer channels.
  """;
  how: "sudo pcm-memory during the run";
  applies: count(socket.channels) > 1;

  let
      // A channel that moves nothing has no module, or does not exist on this model.
      setof MemoryChannel fitted = {channel in socket.channels with channel.bandwidth > 0};
      busiest = max(when_busy(channel.bandwidth) where channel in fitted) / socket.span;
      usual = avg(when_busy(channel.bandwidth) where channel in fitted) / socket.span;
      channel_rate = host.memory_speed * CHANNEL_WIDTH ?? ASSUMED_CHANNEL_RATE;
  in
  condition: busiest >= UNEVEN_CHANNELS * usual and busiest >= LOADED_CHANNEL * channel_rate;
  confidence: if known(host.memory_speed) then 0.8 else 0.6;
  severity: UNSIZED_SEVERITY;
  unsized: "a second run with the memory interleaved";
  title: "The memory channels of socket {{ socket }} are unevenly loaded";
  advice: """
    The busiest moves {{ busiest }}, and the mean of those in use is {{ usual }}.
    Try: if the socket has several NUMA nodes, spread the memory over them (numactl
    --interleave=NODES). Otherwise give each channel modules of the same size:
      sudo dmidecode --type memory
  """;

  test "one channel takes most of it" {
    given socket.channels[0].bandwidth = 16 GB/s, socket.channels[1].bandwidth = 4 GB/s;
    given socket.channels[2].bandwidth = 4 GB/s;
    expect holds and usual == 8 GB/s;
  }
  test "even, beside an empty channel" {
    given socket.channels[0].bandwidth = 16 GB/s, socket.channels[1].bandwidth = 16 GB/s;
    given socket.channels[2].bandwidth = 0 GB/s;
    expect passes;
  }
  test "uneven and nearly idle" {
    given socket.channels[0].bandwidth = 90 MB/s, socket.channels[1].bandwidth = 10 MB/s;
    expect passes;
  }
  test "only the socket's total" { given socket.dram_bandwidth = 50 GB/s; expect does not apply; }
}
