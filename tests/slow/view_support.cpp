// The wheel declares these functions and does not export them. With them, our kernels for views link as well.
#include <ATen/FunctionalTensorWrapper.h>

namespace at::functionalization::impl {

using Step = std::shared_ptr<ViewMeta>;

Tensor create_functional_tensor_with_view_meta(const Tensor& view, const Tensor& base, const Step& step, int64_t index) {
  const Step own = index ? step->to_out_index(index) : step;
  return at::detail::make_tensor<FunctionalTensorWrapper>(view, unsafeGetFunctionalWrapper(base), own);
}

std::vector<Tensor> create_functional_tensor_with_view_meta(ITensorListRef views, const Tensor& base, const Step& step) {
  std::vector<Tensor> wrapped;
  for (const Tensor& view : views) {
    wrapped.push_back(create_functional_tensor_with_view_meta(view, base, step, std::ssize(wrapped)));
  }
  return wrapped;
}

void mutate_view_meta(const Tensor& self, const Step& step) {
  unsafeGetFunctionalWrapper(self)->mutate_view_meta(step);
}

void set_sizes_strides_offset(const Tensor&, const Tensor&) {
  TORCH_CHECK(false, "only XLA and lazy tensors come here");
}

void set_sizes_strides_offset(const std::vector<Tensor>&, const std::vector<Tensor>&) {
  TORCH_CHECK(false, "only XLA and lazy tensors come here");
}

} // namespace at::functionalization::impl
