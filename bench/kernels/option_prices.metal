// The Black-Scholes price of a call, with the logistic approximation of the normal distribution.
#include "common.h"

kernel void option_prices(device float* out [[buffer(0)]],
                          device const float* moves [[buffer(1)]],
                          device const float* terms [[buffer(2)]],
                          constant INDEX& n [[buffer(3)]],
                          uint position [[thread_position_in_grid]]) {
  INDEX i = position;
  if (i >= n)
    return;
  float spot = 2.0f + moves[i], years = 1.5f + terms[i];
  float spread = 0.3f * sqrt(years);
  float upper = (log(spot / 2.0f) + 0.065f * years) / spread, lower = upper - spread;
  out[i] = spot / (1.0f + exp(-1.702f * upper)) - 2.0f * exp(-0.02f * years) / (1.0f + exp(-1.702f * lower));
}
