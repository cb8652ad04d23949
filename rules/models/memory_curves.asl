// Bandwidth-latency curves, as Intel MLC, PROFET and `xio calibrate` measure them.

function is_socket_curve(LoadLevel point, bool remote) =
  point.is_of_socket and point.is_remote == remote;
/// The most that one socket moves with this share of reads, on the curve for exactly that share.
function peak_of_curve(ratio read_share, bool remote) =
  max_known(point.bandwidth
    where point in LoadLevel
    with is_socket_curve(point, remote) and point.read_share == read_share);

function curve_below(ratio read_share) =
  max_known(point.read_share
    where point in LoadLevel with is_socket_curve(point, false) and point.read_share <= read_share);
function curve_above(ratio read_share) =
  min_known(point.read_share
    where point in LoadLevel with is_socket_curve(point, false) and point.read_share >= read_share);
function peak_between(ratio read_share, ratio below, ratio above) =
  peak_of_curve(below, false)
  + (peak_of_curve(above, false) - peak_of_curve(below, false))
    * ((read_share - below) / (above - below) ?? 0);
/// One socket's peak at any share of reads, between those of the two nearest curves.
function peak_on_curves(ratio read_share) =
  peak_between(read_share, curve_below(read_share) ?? curve_above(read_share),
    curve_above(read_share) ?? curve_below(read_share));

function is_on_read_curve(LoadLevel point) = point.read_share == 100% and not point.is_remote;
function delay_at(LoadLevel point) = point.latency / 1 ns ?? point.latency_cycles;
/// How many times as long as on an idle machine an access takes, at this share of the peak.
function latency_stretch(ratio used) =
  min_known(delay_at(point)
    where point in LoadLevel
    with is_on_read_curve(point)
      and point.bandwidth
        >= min(used, 1)
          * max_known(top.bandwidth where top in LoadLevel with is_on_read_curve(top)))
  / min_known(delay_at(point) where point in LoadLevel with is_on_read_curve(point));

test "latency is read from the curve at the load" {
  given LoadLevel[0].bandwidth = 1 GB/s, LoadLevel[0].latency = 80 ns;
  given LoadLevel[1].bandwidth = 90 GB/s, LoadLevel[1].latency = 160 ns;
  given LoadLevel[2].bandwidth = 100 GB/s, LoadLevel[2].latency = 320 ns;
  expect near(latency_stretch(85%), 2, 0.1%) and near(latency_stretch(100%), 4, 0.1%);
}

test "a mix between two curves has a peak between theirs" {
  given LoadLevel[0].bandwidth = 100 GB/s, LoadLevel[0].is_of_socket = true;
  given LoadLevel[1].bandwidth = 80 GB/s, LoadLevel[1].is_of_socket = true;
  given LoadLevel[1].read_share = 50%;
  expect near(peak_on_curves(75%), 90 GB/s, 0.1%) and peak_on_curves(20%) == 80 GB/s;
}
