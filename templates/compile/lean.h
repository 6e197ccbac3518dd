// Registers what torch/library.h would, without its cost in each file.
//
// For each kernel, TORCH_FN makes a functor class, a schema builder, and a boxed entry point with every conversion
// inlined. Here a kernel costs two small entry points. shared.cpp infers its schema from a table of its types.
#include <c10/core/CompileTimeFunctionPointer.h> // Its TORCH_FN is replaced below, so it must not come later.

#include <typeinfo>

#include "boxing.h"

namespace c10 {
struct OperatorKernel;
class OperatorHandle;
} // namespace c10

// It is shared.cpp that defines the members of `Argument` and `Result`.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wundefined-var-template"
#endif

// Hidden, or two libraries in one process would share their tables.
#pragma GCC visibility push(hidden)
namespace opforge::lean {

struct Type;
struct Library;

// shared.cpp defines these for each type in use.
template <typename T>
struct Argument {
  static const Type type;
};

template <typename T>
struct Result {
  static const Type type;
};

struct Signature {
  const std::type_info* function;
  // Each list ends with a null.
  const Type* const* arguments;
  const Type* const* results;
};

struct Kernel {
  void* unboxed;
  void* boxed;
  const Signature* signature;
};

template <typename R>
constexpr const Type* result_types[] = {&Result<R>::type, nullptr};
template <>
inline constexpr const Type* result_types<void>[] = {nullptr};
template <typename... R>
constexpr const Type* result_types<std::tuple<R...>>[] = {&Result<R>::type..., nullptr};

template <typename Function, typename Indices>
struct Entries;

template <typename R, typename... A, std::size_t... I>
struct Entries<R(A...), std::index_sequence<I...>> {
  template <R (*Wrapper)(A...)>
  static R unboxed(c10::OperatorKernel*, c10::DispatchKeySet, A... arguments) {
    return Wrapper(static_cast<A&&>(arguments)...);
  }

  template <R (*Wrapper)(A...)>
  static void boxed(c10::OperatorKernel*, const c10::OperatorHandle&, c10::DispatchKeySet, Stack* stack) {
    [[maybe_unused]] Value* const arguments = std::to_address(stack->end()) - sizeof...(A);
    if constexpr (std::is_void_v<R>) {
      Wrapper(unbox<std::remove_cvref_t<A>>(arguments[I])...);
      drop(*stack, sizeof...(A));
    } else {
      Results<R>::put(*stack, sizeof...(A), Wrapper(unbox<std::remove_cvref_t<A>>(arguments[I])...));
    }
  }

  static constexpr const Type* argument_types[] = {&Argument<std::remove_cvref_t<A>>::type..., nullptr};
  static constexpr Signature signature = {&typeid(R(A...)), argument_types, result_types<R>};
};

template <typename R, typename... A>
Entries<R(A...), std::index_sequence_for<A...>> entries_of(R (*)(A...));

// The usual case in line, and the message of the other compiled once.
at::IntArrayRef refuse_symbols(c10::SymIntArrayRef values, const char* file, int64_t line);

inline at::IntArrayRef concrete(c10::SymIntArrayRef values, const char* file, int64_t line) {
  for (const c10::SymInt& value : values) {
    if (C10_UNLIKELY(value.is_heap_allocated())) {
      return refuse_symbols(values, file, line);
    }
  }
  return c10::asIntArrayRefUnchecked(values);
}

// What the body of a TORCH_LIBRARY_IMPL knows as `m`.
class Registrar {
 public:
  Registrar(const char* space, c10::DispatchKey key, void (*body)(Registrar&), const char* file, uint32_t line);
  ~Registrar();
  void impl(const char* name, Kernel kernel);

 private:
  Library* library_;
};

} // namespace opforge::lean
#pragma GCC visibility pop

// shared.cpp has torch/library.h, and keeps torch's macros.
#ifndef TORCH_LIBRARY_IMPL

#undef C10_AS_INTARRAYREF_SLOW
#define C10_AS_INTARRAYREF_SLOW(values) ::opforge::lean::concrete(values, __FILE__, __LINE__)

#define TORCH_LIBRARY_IMPL(space, key, m)                                                          \
  static void C10_CONCATENATE(register_, __LINE__)(::opforge::lean::Registrar&);                   \
  static ::opforge::lean::Registrar C10_CONCATENATE(registrar_, __LINE__)(                         \
      #space, ::c10::DispatchKey::key, &C10_CONCATENATE(register_, __LINE__), __FILE__, __LINE__); \
  void C10_CONCATENATE(register_, __LINE__)(::opforge::lean::Registrar& m)

#undef TORCH_FN
#define TORCH_FN(wrapper)                                                                         \
  ::opforge::lean::Kernel {                                                                       \
    reinterpret_cast<void*>(&decltype(::opforge::lean::entries_of(&wrapper))::unboxed<&wrapper>), \
    reinterpret_cast<void*>(&decltype(::opforge::lean::entries_of(&wrapper))::boxed<&wrapper>),   \
    &decltype(::opforge::lean::entries_of(&wrapper))::signature                                   \
  }

namespace opforge {
// A lean entry point leaves its strings on the stack until it has boxed its results, so any kernel keeps them.
template <auto Wrapper>
lean::Kernel keeping_strings() {
  using Entries = decltype(lean::entries_of(Wrapper));
  return {reinterpret_cast<void*>(&Entries::template unboxed<Wrapper>),
          reinterpret_cast<void*>(&Entries::template boxed<Wrapper>),
          &Entries::signature};
}
} // namespace opforge

#endif
