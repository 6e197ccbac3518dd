// Stands in for the header of a PyTorch checkout.
#pragma once

#include <c10/macros/Macros.h>

namespace at::native::ufunc {

template <typename Value>
C10_HOST_DEVICE Value add(Value left, Value right, Value scale) {
  return left + right * scale;
}

} // namespace at::native::ufunc
