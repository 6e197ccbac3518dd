// Which kernels the wheel does not export is known only when the library is linked. The linker then sends every call of
// Library::_impl here (--wrap), and defines this list of " Key:operator " words, whose stock kernels stay in place.
#include <cstring>

extern "C" const char opforge_left_to_stock[];

namespace {
struct Filtered {
  torch::CppFunction&& function;
};
} // namespace

// These two have C linkage only so that their names stay as the linker wants them.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
#endif
#define OPFORGE_IMPL(prefix) prefix##_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_17_RegisterOrVerifyE

extern "C" torch::Library& OPFORGE_IMPL(__real_)(torch::Library&, const char*, torch::CppFunction&&, torch::_RegisterOrVerify);

template <>
torch::Library& torch::Library::impl<const char*, Filtered>(const char* name, Filtered&& kernel, _RegisterOrVerify mode) & {
  if (ns_ == "aten" && dispatch_key_) {
    if (std::strstr(opforge_left_to_stock, c10::str(" ", c10::toString(*dispatch_key_), ":", name, " ").c_str())) {
      return *this;
    }
  }
  return OPFORGE_IMPL(__real_)(*this, name, std::move(kernel.function), mode);
}

extern "C" torch::Library& OPFORGE_IMPL(__wrap_)(
    torch::Library& library, const char* name, torch::CppFunction&& function, torch::_RegisterOrVerify mode) {
  return library.impl(name, Filtered{std::move(function)}, mode);
}

// The linker puts this in the place of each such kernel.
extern "C" void opforge_not_exported() {
  TORCH_CHECK(false, "this torch does not export the kernel that was called directly: call its operator instead");
}
