#pragma once

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <dsp/Functions.h>

namespace dsp {

// The gradient of a moving average is a moving average that runs backwards, and starts from zero.
// It is written with operators, so it can be differentiated again.
inline at::Tensor ema_backward(const at::Tensor& grad, double alpha) {
  const at::Tensor reversed = at::constant_pad_nd(grad.flip(-1), {1, 0});
  const at::Tensor average = ema(reversed, alpha).slice(-1, 1).flip(-1);
  // The first sample enters the average whole, and each later one times alpha.
  return at::cat({average.slice(-1, 0, 1).div(alpha), average.slice(-1, 1)}, -1);
}

} // namespace dsp
