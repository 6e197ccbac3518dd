#include "box.h"

#include <export/Functions.h>
#include <export/NativeFunctions.h>

TORCH_LIBRARY(held, m) {
  m.class_<any::Box>("Box").def(torch::init<int64_t>()).def_readonly("value", &any::Box::value);
}

using at::Tensor;
using c10::IValue;
using std::optional;

namespace any {

Held refill(const Tensor&, const Held& box, std::vector<Held> more, const optional<Held>& maybe) {
  return c10::make_intrusive<Box>(box->value + more.at(0)->value + (maybe ? (*maybe)->value : 0));
}

std::tuple<std::tuple<int64_t, int64_t>> one_pair(Tensor, std::vector<std::tuple<int64_t, int64_t>> pairs) {
  return {pairs.back()};
}

} // namespace any

namespace any::native {

IValue boxed(const IValue& box, const IValue& anything, const IValue& either, const IValue& nothing) {
  return c10::ivalue::Tuple::create({box.toCustomClass<Box>()->value, anything, either, nothing});
}

std::tuple<std::tuple<int64_t, Tensor>, double> pairs(
    const Tensor&, const std::tuple<Tensor, int64_t>& pair, const optional<std::tuple<std::string, optional<double>>>& other) {
  return {std::tuple(std::get<1>(pair), std::get<0>(pair)), other ? std::get<1>(*other).value_or(-1) : 0};
}

c10::Dict<std::string, int64_t> table(const Tensor&, const c10::Dict<std::string, Tensor>& named, const IValue& nested) {
  c10::Dict<std::string, int64_t> sizes;
  for (const auto& item : named) {
    sizes.insert(item.key(), item.value().numel());
  }
  sizes.insert("nested", nested.toGenericDict().at(1).toIntVector().at(0));
  return sizes;
}

std::tuple<c10::List<bool>, c10::List<optional<at::Scalar>>, optional<std::vector<int64_t>>, optional<at::Scalar>, std::vector<int64_t>> lists(
    const Tensor&, const optional<c10::List<optional<Tensor>>>& tensors, const c10::List<optional<at::Scalar>>& scalars,
    const IValue& sizes, const c10::List<bool>& flags) {
  const auto count = tensors ? optional(std::vector<int64_t>{int64_t(tensors->size())}) : std::nullopt;
  return {flags, scalars, count, scalars.get(0), sizes.toListRef()[0].toIntVector()};
}

std::tuple<IValue, IValue> scalars(at::ArrayRef<at::Scalar> values) {
  const std::vector<at::Scalar> reversed(values.rbegin(), values.rend());
  return {reversed, values.empty() ? IValue() : IValue(values.slice(0, 1))};
}

c10::complex<double> turned(const Tensor&, at::Generator generator, c10::complex<double> by) {
  return by * double(generator.current_seed());
}

bool later(const IValue& future) { return future.toFuture()->completed(); }

void split(const c10::OperatorHandle&, c10::Stack* stack) {
  for (const Tensor& part : torch::jit::pop(*stack).toTensor().unbind()) {
    stack->emplace_back(part);
  }
}

std::tuple<at::ScalarType, at::MemoryFormat, std::vector<int64_t>, std::string> kinds(
    const Tensor&, at::ScalarType dtype, at::MemoryFormat format, at::IntArrayRef stride, std::string_view text) {
  return {dtype, format, stride.vec(), std::string(text)};
}

static void add_to(const Tensor& tensor, double by) { *tensor.data_ptr<float>() += by; }

Tensor add_into(const Tensor&, Tensor& out, double by) { return add_to(out, by), out; }
void add_keyword(const Tensor&, Tensor& out, double by) { add_to(out, by); }
void unchecked(Tensor& x) { add_to(x, 1); }
optional<Tensor> keep(const optional<Tensor>& out) { return out; }

std::tuple<Tensor, Tensor> attend(const Tensor& x, const optional<Tensor>& out, optional<int64_t> count) {
  const Tensor result = out.value_or(x.clone());
  add_to(result, count.value_or(1));
  return {result, x.sum()};
}

std::vector<Tensor> bump_all(at::TensorList all) {
  for (const Tensor& tensor : all) {
    add_to(tensor, 1);
  }
  return all.vec();
}

void bump(const Tensor&, optional<at::TensorList> all, const c10::List<optional<Tensor>>& some) {
  bump_all(all.value_or(at::TensorList()));
  for (const optional<Tensor>& tensor : some.vec()) {
    if (tensor) {
      add_to(*tensor, 10);
    }
  }
}

std::vector<int64_t> erase(const Tensor&, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g) {
  return {a, b, c, d, e, f, g};
}

int64_t first(const Tensor&, int64_t) { return 1; }
int64_t second(const Tensor&, int64_t) { return 2; }

} // namespace any::native

TORCH_LIBRARY_FRAGMENT(export, m) {
  m.def("from_cpp", [](Tensor x) {
    const any::Held box = c10::make_intrusive<any::Box>(4);
    return c10::str(
        export_::refill(x, box, std::vector{box}).toCustomClass<any::Box>()->value, " ",
        export_::add_out(x, x, 2).item<float>(), " ",
        export_::op_delete(x, 1, 2, 3, 4, 5).size(), " ",
        std::get<0>(export_::lists(x, std::nullopt, c10::List<optional<at::Scalar>>({at::Scalar(1)}), IValue(std::vector<std::vector<int64_t>>{{1, 2}}))).size(), " ",
        export_::twin(x, 0), export_::_ops::twin_b::call(x, 0));
  });
}
