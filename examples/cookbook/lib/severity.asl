/// The share of a value that lies above its budget. It suits a severity, which is from 0 to 1.
function share_over(float value, float budget) = max(0, 1 - budget / value);
