// What `torch.autocast("toy")` does. Each operator is cast as it is on CUDA, by the lists in ATen/autocast_mode.h.
#include "toy.h"

#include <ATen/autocast_mode.h>
#include <torch/library.h>

#include <span>

namespace toy {
namespace {

using Arguments = std::span<c10::IValue>;

// Casts the device's floating-point tensors, except those of double precision.
void cast_to(at::ScalarType dtype, Arguments arguments) {
  for (c10::IValue& argument : arguments) {
    if (argument.isTensor()) {
      argument = at::autocast::cached_cast(dtype, argument.toTensor(), kDevice);
    } else if (argument.isTensorList()) {
      argument = at::autocast::cached_cast(dtype, at::TensorList(argument.toTensorVector()), kDevice);
    }
  }
}

// A policy changes the arguments of a call.
using Policy = void(const c10::FunctionSchema&, Arguments);

void lower_precision(const c10::FunctionSchema&, Arguments arguments) {
  cast_to(at::autocast::get_autocast_dtype(kDevice), arguments);
}

void full_precision(const c10::FunctionSchema&, Arguments arguments) {
  cast_to(at::kFloat, arguments);
}

// Operators such as `sum` convert their input themselves, and the caller may have chosen the dtype.
void full_precision_by_default(const c10::FunctionSchema& schema, Arguments arguments) {
  c10::IValue& dtype = arguments[schema.argumentIndexWithName("dtype").value()];
  if (dtype.isNone() && at::autocast::is_eligible(arguments[0].toTensor(), kDevice)) {
    dtype = at::kFloat;
  }
}

void widest_precision(const c10::FunctionSchema&, Arguments arguments) {
  at::ScalarType widest = at::autocast::get_autocast_dtype(kDevice);
  for (const c10::IValue& argument : arguments) {
    if (argument.isTensor()) {
      widest = at::autocast::prioritize(widest, argument.toTensor(), kDevice);
    }
  }
  cast_to(widest, arguments);
}

template <Policy* policy>
void call_with(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard without_autocast(c10::DispatchKey::AutocastPrivateUse1);
  policy(op.schema(), Arguments(*stack).last(op.schema().arguments().size()));
  op.callBoxed(stack);
}

template <Policy* policy>
void apply(torch::Library& m, std::initializer_list<const char*> operators) {
  for (const char* name : operators) {
    m.impl(name, torch::CppFunction::makeFromBoxedFunction<&call_with<policy>>());
  }
}

// An item of torch's lists is an operator's name, and perhaps that of its overload.
#define OPERATOR_NAME(name, ...) #name __VA_OPT__(".") #__VA_ARGS__,

TORCH_LIBRARY_IMPL(aten, AutocastPrivateUse1, m) {
  apply<lower_precision>(m, {AT_FORALL_LOWER_PRECISION_FP(OPERATOR_NAME)});
  apply<full_precision>(m, {AT_FORALL_FP32(OPERATOR_NAME)});
  apply<full_precision>(m, {"binary_cross_entropy", "norm.Scalar", "norm.ScalarOpt_dim"});
  apply<full_precision_by_default>(m, {AT_FORALL_FP32_SET_OPT_DTYPE(OPERATOR_NAME)});
  apply<widest_precision>(m, {AT_FORALL_PROMOTE(OPERATOR_NAME)});
}

// Every other operator runs in the dtypes that it is given.
TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1, m) {
  m.fallback(torch::CppFunction::makeFallthrough());
}

}  // namespace
}  // namespace toy
