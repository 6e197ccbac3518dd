// Prints the nanoseconds that a call through the dispatcher takes, with the library argv[1] loaded over the wheel.
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/add.h>
#include <ATen/ops/ones.h>
#include <c10/core/InferenceMode.h>
#include <dlfcn.h>

#include <chrono>
#include <cstdio>

// The best of many short batches, which other processes disturb least.
template <typename Call>
void measure(Call call) {
  constexpr int batch = 500;
  double best = 1e9;
  for (int round = 0; round < 500; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int n = 0; n < batch; ++n) {
      call();
    }
    best = std::min(best, std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / batch);
  }
  std::printf("%f\n", best);
}

int main(int, char** argv) {
  if (!dlopen(argv[1], RTLD_NOW)) {
    std::fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  const c10::InferenceMode without_autograd;
  const at::Tensor a = at::ones({1}), b = at::ones({1});
  const auto add = c10::Dispatcher::singleton().findSchemaOrThrow("aten::add", "Tensor");
  c10::Stack stack;
  measure([&] { at::add(a, b); });
  measure([&] { a.is_set_to(b); });
  measure([&] {
    torch::jit::push(stack, a, b, 1);
    add.callBoxed(stack);
    stack.clear();
  });
}
