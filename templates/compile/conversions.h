// The half of boxing.h that knows c10::IValue. Only shared.cpp includes it.
#include <ATen/core/boxing/impl/make_boxed_from_unboxed_functor.h>

#include <cstddef>

#include "boxing.h"

// IValue's members are private. A specialization of a member template is a member, and so may look at them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
template <>
inline opforge::lean::Value c10::IValue::to<opforge::lean::Value>() && {
  using opforge::lean::Value;
  static_assert(sizeof(IValue) == sizeof(Value) && offsetof(IValue, payload) == 0 && offsetof(IValue, tag) == offsetof(Value, tag));
  static_assert(sizeof(Tag) == sizeof(Value::Tag) && Tag(Value::Tag::Tensor) == Tag::Tensor && Tag(Value::Tag::None) == Tag::None);
  static_assert(Tag(Value::Tag::Double) == Tag::Double && Tag(Value::Tag::Int) == Tag::Int && Tag(Value::Tag::Bool) == Tag::Bool);
  return {};
}
#pragma GCC diagnostic pop

#pragma GCC visibility push(hidden)
namespace opforge::lean {

inline c10::IValue& real(Value& boxed) {
  return reinterpret_cast<c10::IValue&>(boxed);
}

template <typename T>
using Unboxing = c10::impl::ivalue_to_arg<T, false>;

template <typename T>
constexpr bool is_optional = false;
template <typename T>
constexpr bool is_optional<std::optional<T>> = true;

template <typename T>
constexpr bool holds_strings = std::is_same_v<T, std::string_view>;
template <typename T>
constexpr bool holds_strings<std::optional<T>> = holds_strings<T>;
template <typename T>
constexpr bool holds_strings<std::vector<T>> = holds_strings<T>;

template <typename T>
T convert(Value& boxed) {
  if constexpr (is_optional<T>) {
    return boxed.tag == Value::Tag::None ? T() : T(std::move(unbox<typename T::value_type>(boxed)));
  } else {
    return Unboxing<T>::call(real(boxed));
  }
}

template <typename T, typename Owner = decltype(Unboxing<T>::call(std::declval<c10::IValue&>()))>
struct Owned {
  explicit Owned(c10::IValue& boxed) : owner(Unboxing<T>::call(boxed)), view(std::move(owner)) {}

  Owner owner;
  T view;
};

template <typename T>
struct Owned<T, T> {
  explicit Owned(c10::IValue& boxed) : view(Unboxing<T>::call(boxed)) {}

  T view;
};

// torch would take the list off the stack and free it, and with it the strings that the views look at.
template <typename T>
  requires holds_strings<T>
struct Owned<std::optional<c10::ArrayRef<T>>, c10::OptionalArray<T>> {
  explicit Owned(const c10::IValue& boxed) : owner(boxed.to<c10::OptionalArray<T>>()), view(std::move(owner)) {}

  c10::OptionalArray<T> owner;
  std::optional<c10::ArrayRef<T>> view;
};

// A short list stays off the heap.
template <typename T>
struct Owned<c10::ArrayRef<T>, std::vector<T>> {
  explicit Owned(c10::IValue& boxed) {
    boxed.to<c10::List<T>>(); // It checks the list's type.
    for (const c10::IValue& item : boxed.toListRef()) {
      items.push_back(item.to<T>());
    }
    // An empty view must be null, as torch's is: to `set_`, null strides are none, and empty ones too few.
    view = items.empty() ? c10::ArrayRef<T>() : c10::ArrayRef<T>(items);
  }

  c10::SmallVector<T, 48 / sizeof(T)> items;
  c10::ArrayRef<T> view;
};

template <typename T>
T& fill(Slot& slot, Value& boxed) {
  static_assert(sizeof(Owned<T>) <= sizeof(Slot));
  return (new (&slot) Owned<T>(real(boxed)))->view;
}

template <typename T>
void empty(Slot& slot) noexcept {
  reinterpret_cast<Owned<T>&>(slot).~Owned();
}

template <typename T>
void box(Value& boxed, std::remove_reference_t<T>& result) {
  new (&boxed) c10::IValue(std::forward<T>(result));
}

void expected_tensor(Value& boxed) {
  real(boxed).toTensor();
  __builtin_unreachable();
}

// A Value has no destructor and is copied as bytes, so each is made and destroyed here as the IValue that it is.
C10_ALWAYS_INLINE void destroy(Value* value, Value* end) {
  for (; value != end; ++value) {
    real(*value).~IValue();
  }
}

__attribute__((flatten)) void drop(Stack& stack, std::size_t arguments) {
  const auto end = stack.end(), first = end - arguments;
  stack.erase(first, end); // First, so that the loop need not keep `stack` in a register. It only moves the end.
  destroy(std::to_address(first), std::to_address(end));
}

C10_NOINLINE __attribute__((flatten)) void replace_with_all(Stack& stack, std::size_t arguments, Value* results, std::size_t count) {
  drop(stack, arguments);
  for (Value* const end = results + count; results != end; ++results) {
    stack.push_back(*results);
  }
}

template <typename T>
__attribute__((flatten)) void replace(Stack& stack, std::size_t arguments, std::remove_reference_t<T>& result) {
  Value boxed;
  box<T>(boxed, result);
  if (C10_UNLIKELY(!arguments)) {
    return replace_with_all(stack, 0, &boxed, 1);
  }
  const auto first = stack.end() - arguments;
  destroy(std::to_address(first), std::to_address(stack.end()));
  *first = boxed;
  stack.erase(first + 1, stack.end());
}

} // namespace opforge::lean
#pragma GCC visibility pop
