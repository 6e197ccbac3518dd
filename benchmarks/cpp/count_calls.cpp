// count_calls DEVICE            prints each operator of operators.h that accepts a guess, and that guess's number
// count_calls DEVICE LIBRARY    reads such lines, and has callgrind count each call with LIBRARY loaded over the wheel
#include <ATen/Operators.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/InferenceMode.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include <iostream>
#include <map>

#include "arguments.h"

struct Operator {
  c10::OperatorHandle handle;
  // Unpacks a stack, and makes the call that C++ would make. Unpacking costs the same with either library.
  c10::KernelFunction unboxed;

  void call(bool boxed, c10::Stack& stack) const { boxed ? handle.callBoxed(stack) : unboxed.callBoxed(handle, {}, &stack); }
};

template <typename Function>
void add(std::map<std::string, Operator>& all, const char* label, const char* name, const char* overload, Function* call) {
  all.emplace(label, Operator{c10::Dispatcher::singleton().findSchemaOrThrow(name, overload), c10::KernelFunction::makeFromUnboxedRuntimeFunction(call)});
}

std::map<std::string, Operator> operators() {
  std::map<std::string, Operator> all;
#define OPERATOR(label, id) add(all, label, at::_ops::id::name, at::_ops::id::overload_name, &at::_ops::id::call);
#include "operators.h"
  return all;
}

// The last of three calls counts, as the others fill caches. An out argument is empty only if `kind` is "resizing".
void count(const std::string& label, const Operator& op, const Guess& guess, const std::string& kind) {
  const c10::FunctionSchema& schema = op.handle.schema();
  const c10::Stack earlier = guess.arguments(schema);
  const std::string title = label + " " + kind;
  const bool boxed = kind == "boxed";
  for (int round = 0; round < 3; ++round) {
    c10::Stack held = guess.arguments(schema);
    for (std::size_t n = 0; n < held.size(); ++n) {
      held[n] = schema.arguments()[n].is_out() && kind != "resizing" ? earlier[n] : held[n];
    }
    c10::Stack stack = held;
    stack.reserve(32);
    at::manual_seed(0);
    if (round == 2) {
      CALLGRIND_ZERO_STATS;
    }
    op.call(boxed, stack);
    stack.clear();
    if (round == 2) {
      CALLGRIND_DUMP_STATS_AT(title.c_str());
    }
  }
}

void count_each_kind(const std::string& label, const Operator& op, const Guess& guess) {
  count(label, op, guess, "unboxed");
  count(label, op, guess, "boxed");
  if (std::ranges::any_of(op.handle.schema().arguments(), &c10::Argument::is_out)) {
    count(label, op, guess, "resizing");
  }
}

// Puts each tensor right before a page that cannot be touched. Some kernels trust their arguments' sizes.
struct Fenced final : c10::Allocator {
  c10::DataPtr allocate(std::size_t bytes) override {
    const std::size_t page = getpagesize(), usable = (bytes / page + 1) * page;
    auto* pages = static_cast<char*>(mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    TORCH_CHECK(pages != MAP_FAILED && mprotect(pages, usable, PROT_READ | PROT_WRITE) == 0);
    void* block = pages + usable - (bytes + 63) / 64 * 64;
    return {block, block, raw_deleter(), at::kCPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return [](void*) {}; }
  void copy_data(void* to, const void* from, std::size_t bytes) const override { default_copy_data(to, from, bytes); }
};

// In a child, because a wrong guess may crash a kernel.
void search(const std::string& label, const Operator& op, at::Device device) {
  if (const pid_t child = fork()) {
    waitpid(child, nullptr, 0);
    return;
  }
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(10);
  c10::SetCPUAllocator(new Fenced, 1);
  for (int recipe = 0; recipe < recipes; ++recipe) {
    try {
      count_each_kind(label, op, Guess(recipe, device));
      std::cout << label << ' ' << recipe << std::endl;
      break;
    } catch (const std::exception&) {
    }
  }
  _exit(0);
}

// A printed warning has the time in it.
struct Silence final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

int main(int argc, char** argv) {
  if (argc > 2 && !dlopen(argv[2], RTLD_NOW)) {
    std::cerr << dlerror() << '\n';
    return 1;
  }
  at::set_num_threads(1);
  c10::WarningUtils::set_warning_handler(new Silence);
  const c10::InferenceMode without_autograd;
  const at::Device device(argv[1]);
  const auto all = operators();
  if (argc == 2) {
    for (const auto& [label, op] : all) {
      search(label, op, device);
    }
    return 0;
  }
  CALLGRIND_START_INSTRUMENTATION;
  std::string label;
  for (int recipe; std::cin >> label >> recipe;) {
    count_each_kind(label, all.at(label), Guess(recipe, device));
  }
}
