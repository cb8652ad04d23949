// What every rule may use: ways to deal with unknown values, small sums, and the severities of
// findings that cannot be sized.

/// True only if the test is known to be true. Missing data counts against it.
function surely(bool test) = test ?? false;
/// True unless the test is known to be false. Missing data counts for it.
function possibly(bool test) = test ?? true;

/// Zero, in the value's unit, if the value was measured; otherwise unknown. After `??`, it tells
/// "there was none" from "nothing was measured", as in `writes ?? zero_if_known(reads)`.
function zero_if_known(float value) = 0 * value;
/// False if the value was measured; otherwise unknown, and the report names it as missing.
function false_if_known(float value) = value != value;

/// These take both values where both are known, and otherwise the one that is.
function sum_of_known(float first, float second) = first + second ?? first ?? second;
function larger_known(float first, float second) = max(first, second) ?? first ?? second;

function clamp(float value, float low, float high) = min(max(value, low), high);
/// Whether a value is within a share of another: `near(x, 3 GB/s, 1%)`.
function near(float value, float target, ratio tolerance) =
  abs(value - target) <= abs(target) * tolerance;
/// The speed-up from removing a share of the time (Amdahl's Law), up to a hundredfold.
function speedup(ratio share) = 1 / (1 - min(share, 0.99));

// A finding that cannot be sized still needs a place in the ranking. These severities follow from
// the levels, where `medium` starts at 0.10 and `high` at 0.30.

/// The severity of a finding that holds but cannot be sized: the middle of `medium`.
const UNSIZED_SEVERITY = 0.2;
/// The same for a fault that is known to do harm: the top of `medium`.
const HARMFUL_SEVERITY = 0.29;
/// The same for a fault that nothing is seen to suffer from: the middle of `low`.
const HARMLESS_SEVERITY = 0.05;
/// Spreads unsized findings over `medium`, by a measure of how strong they are from 0 to 1.
function medium_severity(ratio strength) = 0.1 + 0.2 * strength;

test "missing data counts against `surely` and for `possibly`" {
  expect not surely(run.duration > 0) and possibly(run.duration > 0);
}
test "a measured value decides both" {
  given run.duration = 1 s;
  expect surely(run.duration > 0) and not possibly(run.duration == 0);
}
test "zero and false need a measurement" {
  given run.duration = 1 s;
  expect
    zero_if_known(run.duration) == 0
    and not known(zero_if_known(run.rtt))
    and not false_if_known(run.duration)
    and not known(false_if_known(run.rtt));
}
test "one known value of two is enough" {
  given run.duration = 1 s;
  expect
    sum_of_known(run.rtt, run.duration) == 1 s
    and sum_of_known(run.duration, 2 s) == 3 s
    and larger_known(run.duration, run.rtt) == 1 s
    and larger_known(run.duration, 2 s) == 2 s;
}
