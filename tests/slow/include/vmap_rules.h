// A batching rule of the right result type for any operator, to instantiate its plumbing with.
#pragma once

#include <ATen/VmapGeneratedPlumbing.h>

template <typename Result>
struct Batched {
  using type = std::tuple<Result>;
};
template <>
struct Batched<void> {
  using type = void;
};
template <typename Result>
  requires std::is_same_v<Result, at::Tensor> || std::is_same_v<Result, std::vector<at::Tensor>>
struct Batched<Result> {
  using type = std::tuple<Result, std::optional<int64_t>>;
};
template <typename... Results>
struct Batched<std::tuple<Results...>> {
  using type = decltype(std::tuple_cat(std::declval<typename Batched<Results>::type>()...));
};

template <typename Schema>
struct Rule;
template <typename Result, typename... Parameters>
struct Rule<Result(Parameters...)> {
  template <typename... Arguments>
  typename Batched<Result>::type operator()(Arguments&&...) const;
};

#define INSTANTIATE(name)                                                               \
  at::_ops::name::ptr_schema name##_instance = &at::functorch::name##_generated_plumbing< \
      Rule<at::_ops::name::schema>, Rule<at::_ops::name::schema>{}>;
