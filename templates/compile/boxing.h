// Boxed calls, in a file that does not know c10::IValue: its header would treble the time to compile that file.
//
// The commonest arguments are read in line, through `Value`. shared.cpp converts the others, and every result.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// Hidden, or two libraries in one process would share these.
#pragma GCC visibility push(hidden)
namespace opforge::lean {

// The layout of an IValue. shared.cpp does not compile with a torch that has another.
struct __attribute__((may_alias)) Value {
  enum class Tag : uint32_t { None = 0, Tensor = 1, Double = 3, Int = 5, Bool = 10 };

  union {
    int64_t integer;
    double real;
    bool boolean;
  };
  Tag tag;
};

using Stack = std::vector<Value>;

// A view, and whatever owns its contents.
struct Slot {
  alignas(std::max_align_t) char bytes[96];
};

// shared.cpp defines these for each type in use.
template <typename T>
T convert(Value& boxed);
template <typename T>
T& fill(Slot& slot, Value& boxed);
template <typename T>
void empty(Slot& slot) noexcept;
template <typename T>
void box(Value& boxed, std::remove_reference_t<T>& result);
template <typename T>
void replace(Stack& stack, std::size_t arguments, std::remove_reference_t<T>& result);

[[noreturn]] void expected_tensor(Value& boxed);
void drop(Stack& stack, std::size_t arguments);
void replace_with_all(Stack& stack, std::size_t arguments, Value* results, std::size_t count);

template <typename T>
constexpr bool is_view = false;
template <typename T>
constexpr bool is_view<c10::ArrayRef<T>> = true;
template <typename T>
constexpr bool is_view<c10::OptionalArrayRef<T>> = true;
template <typename T>
constexpr bool is_view<std::optional<T>> = is_view<T>;
template <typename T>
constexpr bool is_view<c10::IListRef<T>> = true;
// No view, but as little known here as IValue is.
template <typename T>
constexpr bool is_view<c10::List<T>> = true;

template <typename T>
struct View {
  explicit View(Value& boxed) : view(fill<T>(slot, boxed)) {}
  ~View() { empty<T>(slot); }
  operator T&() { return view; }

  Slot slot;
  T& view;
};

// Gives what converts to a parameter of the type T, or to a reference to one.
template <typename T>
C10_ALWAYS_INLINE decltype(auto) unbox(Value& boxed) {
  using Tag = Value::Tag;
  if constexpr (std::is_same_v<T, at::Tensor>) {
    if (boxed.tag != Tag::Tensor) {
      expected_tensor(boxed);
    }
    return reinterpret_cast<at::Tensor&>(boxed);
  } else if constexpr (is_view<T>) {
    return View<T>(boxed);
  } else if constexpr (std::is_same_v<T, bool>) {
    return C10_LIKELY(boxed.tag == Tag::Bool) ? T(boxed.boolean) : convert<T>(boxed);
  } else if constexpr (std::is_same_v<T, double>) {
    return C10_LIKELY(boxed.tag == Tag::Double) ? T(boxed.real) : convert<T>(boxed);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return C10_LIKELY(boxed.tag == Tag::Int) ? T(boxed.integer) : convert<T>(boxed);
  } else {
    return convert<T>(boxed);
  }
}

// A value is moved, and a reference is copied. Either may refer to an argument, so those are dropped last.
template <typename R>
struct Results {
  C10_ALWAYS_INLINE static void put(Stack& stack, std::size_t arguments, R&& result) {
    replace<R>(stack, arguments, result);
  }
};

template <typename... R>
struct Results<std::tuple<R...>> {
  static void put(Stack& stack, std::size_t arguments, std::tuple<R...>&& results) {
    Value boxed[sizeof...(R)];
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (box<R>(boxed[I], std::get<I>(results)), ...);
    }(std::index_sequence_for<R...>());
    replace_with_all(stack, arguments, boxed, sizeof...(R));
  }
};

} // namespace opforge::lean
#pragma GCC visibility pop
