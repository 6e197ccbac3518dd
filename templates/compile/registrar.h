// The half of lean.h that knows the dispatcher. shared.cpp includes it, after a support header, and is compiled once.
#include "conversions.h"
#include "lean.h"

template struct opforge::Fit<>;

#pragma GCC visibility push(hidden)
namespace opforge::lean {

struct Type {
  c10::detail::infer_schema::ArgumentDef definition;
  bool is_symint;
  // Never read. It is here so that the type's conversions are compiled.
  const void* conversions;
};

template <typename T>
constexpr auto unboxing = [] {
  if constexpr (is_view<T>) {
    return std::pair(&fill<T>, &empty<T>);
  } else {
    return &convert<T>;
  }
}();

template <typename T>
constexpr auto boxing = std::pair(&box<T>, &replace<T>);

template <typename T>
constexpr c10::detail::infer_schema::ArgumentDef definition_of{&c10::getTypePtrCopy<T>, &c10::getFakeTypePtrCopy<T>};

template <typename T>
const Type Argument<T>::type = {definition_of<T>, c10::has_symint<T>::value, &unboxing<T>};

template <typename T>
const Type Result<T>::type = {definition_of<std::remove_cvref_t<T>>, false, &boxing<T>};

extern const Type* const types[] = {
#include "types.h"
};

struct Functor final : c10::OperatorKernel {
  explicit Functor(Kernel kernel) : kernel(kernel) {
    for (auto argument = kernel.signature->arguments; *argument; ++argument) {
      arguments.push_back((*argument)->definition);
      has_symint |= (*argument)->is_symint;
    }
    for (auto result = kernel.signature->results; *result; ++result) {
      results.push_back((*result)->definition);
    }
  }

  Kernel kernel;
  std::vector<c10::detail::infer_schema::ArgumentDef> arguments, results;
  bool has_symint = false;
};

at::IntArrayRef refuse_symbols(c10::SymIntArrayRef values, const char* file, int64_t line) {
  return c10::asIntArrayRefSlow(values, file, line);
}

// CppSignature::make takes no argument.
thread_local const std::type_info* function_to_register = nullptr;

} // namespace opforge::lean
#pragma GCC visibility pop

using opforge::lean::Functor;
using opforge::lean::Kernel;

// The dispatcher's constructors are private. A specialization of a member template is a member, and so may call them.

template <>
c10::impl::CppSignature c10::impl::CppSignature::make<Kernel>() {
  return CppSignature(std::type_index(*opforge::lean::function_to_register));
}

template <>
c10::KernelFunction c10::KernelFunction::makeFromUnboxedFunctor<false, Functor>(std::unique_ptr<OperatorKernel> kernel) {
  const auto& functor = static_cast<Functor&>(*kernel);
  void* const plain = functor.has_symint ? nullptr : functor.kernel.unboxed;
  void* const symbolic = functor.has_symint ? functor.kernel.unboxed : nullptr;
  auto* const boxed = reinterpret_cast<InternalBoxedKernelFunction*>(functor.kernel.boxed);
  return KernelFunction(std::move(kernel), boxed, plain, symbolic);
}

template <>
torch::Library& torch::Library::impl<const char*, Kernel&>(const char* name, Kernel& kernel, _RegisterOrVerify mode) & {
  auto functor = std::make_unique<Functor>(kernel);
  auto schema = c10::detail::infer_schema::make_function_schema(functor->arguments, functor->results);
  opforge::lean::function_to_register = kernel.signature->function;
  CppFunction function(
      c10::KernelFunction::makeFromUnboxedFunctor<false, Functor>(std::move(functor)),
      c10::impl::CppSignature::make<Kernel>(),
      std::make_unique<c10::FunctionSchema>(std::move(schema)));
  return _impl(name, std::move(function), mode);
}

#pragma GCC visibility push(hidden)
namespace opforge::lean {

struct Library {
  torch::Library library;
};

Registrar::Registrar(const char* space, c10::DispatchKey key, void (*body)(Registrar&), const char* file, uint32_t line)
    : library_(new Library{torch::Library(torch::Library::IMPL, space, key, file, line)}) {
  body(*this);
}

Registrar::~Registrar() {
  delete library_;
}

void Registrar::impl(const char* name, Kernel kernel) {
  library_->library.impl(name, kernel);
}

} // namespace opforge::lean
#pragma GCC visibility pop
