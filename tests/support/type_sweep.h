// The C++ half of type_sweep.py: it makes a value of any schema type, prints one, and calls operators in every way.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/InferenceMode.h>
#include <torch/library.h>

#include <bit>
#include <iostream>

namespace sweep {

template <typename T, template <typename...> class Template>
constexpr bool is = false;
template <template <typename...> class Template, typename... T>
constexpr bool is<Template<T...>, Template> = true;

// Whatever the views among the values look at.
inline std::vector<std::shared_ptr<void>> owners;

template <typename T>
T& keep(T value) {
  owners.push_back(std::make_shared<T>(std::move(value)));
  return *static_cast<T*>(owners.back().get());
}

// Seed 0 gives None and empty lists. With 1 and 2, the outermost lists and all strings are too long for any inline
// buffer, and their items include None and empty lists.
template <typename T>
T make(int seed, int length = 20) {
  if constexpr (is<T, std::optional>) {
    return seed % 3 ? T(make<typename T::value_type>(seed, length)) : T();
  } else if constexpr (is<T, c10::OptionalArrayRef>) {
    return T(make<std::optional<std::remove_cvref_t<decltype(*T())>>>(seed, length));
  } else if constexpr (is<T, c10::ArrayRef>) {
    return keep(make<std::vector<typename T::value_type>>(seed, length));
  } else if constexpr (is<T, std::vector> || is<T, c10::List>) {
    T items;
    for (int index = 0; seed % 4 && index < length; ++index) {
      items.push_back(make<typename T::value_type>(seed + index, 3));
    }
    return items;
  } else if constexpr (std::is_same_v<T, std::array<bool, 2>>) {
    return {seed == 1, seed == 2};
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
    return keep(std::string(seed ? 40 + seed : 0, char('a' + seed % 26)));
  } else if constexpr (std::is_same_v<T, at::Tensor>) {
    return at::Tensor(at::detail::empty_cpu({seed}, at::kFloat));
  } else if constexpr (std::is_same_v<T, at::Scalar>) {
    const at::Scalar kinds[] = {true, int64_t(1) << 60, seed / 7.0, c10::complex<double>(seed, 0.5)};
    return kinds[seed % 4];
  } else if constexpr (std::is_same_v<T, at::Generator>) {
    return at::detail::createCPUGenerator(seed);
  } else if constexpr (std::is_same_v<T, at::Storage>) {
    return make<at::Tensor>(seed).storage();
  } else if constexpr (std::is_same_v<T, at::Device>) {
    return at::Device(at::kCUDA, seed);
  } else if constexpr (std::is_same_v<T, at::Stream>) {
    return at::Stream(at::Stream::UNSAFE, make<at::Device>(seed), seed);
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, c10::SymBool>) {
    return T(seed % 2 == 1);
  } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, at::DeviceIndex>) {
    return T(seed % 4);
  } else if constexpr (std::is_same_v<T, double>) {
    return seed / 7.0;
  } else {
    return T(-(int64_t(seed) << 40));
  }
}

// type_sweep.py prints a default in the same way.
template <typename T>
std::string show(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value.has_value() ? show(*value) : "None";
  } else if constexpr (requires { value.begin(); }) {
    std::string text = "[";
    for (const typename T::value_type& item : value) {
      text += show(item) + ",";
    }
    return text + "]";
  } else if constexpr (std::is_same_v<T, at::Tensor>) {
    return value.defined() ? show(value.numel()) : "None";
  } else if constexpr (std::is_same_v<T, at::Scalar>) {
    if (value.isComplex()) {
      return show(value.toComplexDouble().real()) + show(value.toComplexDouble().imag());
    }
    return value.isBoolean() ? show(value.toBool()) : value.isFloatingPoint() ? show(value.toDouble()) : show(value.toLong());
  } else if constexpr (std::is_same_v<T, at::Generator>) {
    return show(value.current_seed());
  } else if constexpr (std::is_same_v<T, at::Storage>) {
    return show(value.nbytes());
  } else if constexpr (std::is_same_v<T, at::Device>) {
    return value.str();
  } else if constexpr (std::is_same_v<T, at::Stream>) {
    return show(value.device()) + show(value.id());
  } else if constexpr (std::is_same_v<T, c10::SymBool>) {
    return show(value.as_bool_unchecked());
  } else if constexpr (std::is_same_v<T, c10::SymInt>) {
    return show(value.expect_int());
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "True" : "False";
  } else if constexpr (std::is_same_v<T, double>) {
    return "real" + show(std::bit_cast<int64_t>(value));
  } else if constexpr (std::is_same_v<T, char>) {
    return std::to_string(static_cast<unsigned char>(value));
  } else {
    return std::to_string(static_cast<int64_t>(value));
  }
}

template <typename... T>
std::string show_all(const T&... values) {
  std::string text;
  ((text += show(values) + " "), ...);
  return text;
}

template <typename... T>
std::string show_all(const std::tuple<T...>& values) {
  return std::apply([](const T&... value) { return show_all(value...); }, values);
}

template <typename T>
T make_results(int seed) {
  if constexpr (is<T, std::tuple>) {
    return [&]<typename... R>(std::tuple<R...>*) { return T{make<R>(seed)...}; }(static_cast<T*>(nullptr));
  } else {
    return make<T>(seed);
  }
}

template <typename T>
T unbox_results(const c10::Stack& stack) {
  if constexpr (is<T, std::tuple>) {
    auto result = stack.begin();
    return [&]<typename... R>(std::tuple<R...>*) { return T{(result++)->to<R>()...}; }(static_cast<T*>(nullptr));
  } else {
    return stack.at(0).to<T>();
  }
}

// Prints one line: the operator, how it was called, the seed, and what came of it.
inline void report(const std::string& name, const char* how, int seed, const std::function<std::string()>& call) {
  std::cout << name << "\t" << how << "\t" << seed << "\t" << std::flush;
  try {
    std::cout << call() << std::endl;
  } catch (const std::exception& error) {
    const std::string message = error.what();
    std::cout << "raises " << message.substr(0, message.find('\n')) << std::endl;
  }
}

inline c10::OperatorHandle find(const std::string& name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name.c_str(), "");
}

// Calls the operator from C++ straight to its kernel, from C++ through autograd's boxed fallback, and with a stack
// that alone owns the arguments, as Python does.
template <typename Result, typename... Parameters>
struct Caller {
  static void call(const std::string& name, int seed, std::string (*print)(const Result&), Parameters... arguments) {
    const auto op = find(name).typed<Result(Parameters...)>();
    report(name, "unboxed", seed, [&] {
      const c10::InferenceMode no_fallback;
      return print(op.call(arguments...));
    });
    report(name, "through a fallback", seed, [&] { return print(op.call(arguments...)); });
    report(name, "boxed", seed, [&] {
      c10::Stack stack;
      (stack.emplace_back(arguments), ...);
      op.callBoxed(stack);
      return print(unbox_results<Result>(stack));
    });
  }
};

// For an operator whose kernel prints its arguments. `spaces` are the namespaces that have it.
template <typename... Parameters>
void send(std::string (*)(const at::Tensor&, Parameters...), const char* name, const std::vector<std::string>& spaces) {
  for (int seed = 0; seed < 3; ++seed) {
    report(name, "wanted", seed, [&] { return show_all(make<std::remove_cvref_t<Parameters>>(seed)...); });
    for (const std::string& space : spaces) {
      Caller<std::string, const at::Tensor&, Parameters...>::call(
          space + "::" + name, seed, [](const std::string& text) { return text; },
          make<at::Tensor>(1), make<std::remove_cvref_t<Parameters>>(seed)...);
    }
  }
}

// For an operator whose kernel makes its results from a seed.
template <typename Result>
void receive(Result (*)(const at::Tensor&, int64_t), const char* name, const std::vector<std::string>& spaces) {
  for (int seed = 0; seed < 3; ++seed) {
    report(name, "wanted", seed, [&] { return show_all(make_results<Result>(seed)); });
    for (const std::string& space : spaces) {
      Caller<Result, const at::Tensor&, int64_t>::call(
          space + "::" + name, seed, [](const Result& results) { return show_all(results); }, make<at::Tensor>(1), seed);
    }
  }
}

// Takes the defaults from the registered schema, as Python does.
inline void call_with_defaults(const std::string& name) {
  report(name, "boxed", 0, [&] {
    c10::Stack stack{make<at::Tensor>(1)};
    find(name).schema().checkAndNormalizeInputs(stack);
    find(name).callBoxed(stack);
    return stack.at(0).toStringRef();
  });
}

} // namespace sweep
