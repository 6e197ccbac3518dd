// Guesses small arguments from a schema. Each number below `recipes` is another guess; most operators accept one.
#include <ATen/ATen.h>
#include <ATen/core/stack.h>

#include <stdexcept>

inline const std::vector<std::vector<int64_t>> shapes = {{2}, {2, 2}, {2, 2, 2}, {1, 1, 2, 2}, {1, 1, 2, 2, 2}, {}};
inline const at::ScalarType dtypes[] = {at::kFloat, at::kLong, at::kBool, at::kComplexFloat};
// What integers are, and whether the last result is of the others' dtype, of indices, or all are Boolean.
constexpr int integers = 2, result_rules = 3;
inline const int recipes = shapes.size() * std::size(dtypes) * integers * result_rules;

class Guess {
 public:
  Guess(int recipe, at::Device device) : device_(device) {
    shape_ = shapes[digit(recipe, shapes.size())];
    integer_ = 1 - digit(recipe, integers);
    result_rule_ = digit(recipe, result_rules);
    dtype_ = dtypes[recipe];
  }

  c10::Stack arguments(const c10::FunctionSchema& schema) const {
    c10::Stack stack;
    for (const c10::Argument& argument : schema.arguments()) {
      if (argument.is_out() && argument.type()->kind() == c10::TypeKind::TensorType) {
        const bool indices = result_rule_ == 1 && &argument == &schema.arguments().back();
        stack.emplace_back(at::empty({0}, options(indices ? at::kLong : result_rule_ == 2 ? at::kBool : dtype_)));
      } else if (argument.name() == "device") {
        stack.emplace_back(device_);
      } else {
        stack.push_back(argument.default_value() ? *argument.default_value() : value(argument, *argument.real_type()));
      }
    }
    return stack;
  }

 private:
  static int digit(int& number, int base) { return std::exchange(number, number / base) % base; }

  at::TensorOptions options(at::ScalarType dtype) const { return at::TensorOptions(device_).dtype(dtype); }

  at::Tensor tensor(const std::string& name) const {
    if (name == "index" || name.ends_with("indices")) {
      return at::zeros(shape_, options(at::kLong));
    }
    return at::ones(shape_, options(name == "mask" || name == "condition" ? at::kBool : dtype_));
  }

  c10::IValue value(const c10::Argument& argument, const c10::Type& type) const {
    using Kind = c10::TypeKind;
    switch (type.kind()) {
      case Kind::TensorType: return tensor(argument.name());
      case Kind::IntType: case Kind::SymIntType: return integer_;
      case Kind::NumberType: return 1;
      case Kind::FloatType: return 0.5;
      case Kind::BoolType: return false;
      case Kind::ScalarTypeType: return dtype_;
      case Kind::StringType: return "sum";
      case Kind::OptionalType: return integer_ ? value(argument, *type.containedType(0)) : c10::IValue();
      case Kind::GeneratorType: case Kind::LayoutType: case Kind::MemoryFormatType: return {};
      case Kind::ListType: {
        c10::impl::GenericList list(type.containedType(0)->kind() == Kind::SymIntType ? c10::IntType::get() : type.containedType(0));
        for (int n = 0; n < argument.N().value_or(1); ++n) {
          list.push_back(value(argument, *type.containedType(0)));
        }
        return list;
      }
      default: throw std::invalid_argument("no guess for this type");
    }
  }

  at::Device device_;
  std::vector<int64_t> shape_;
  int64_t integer_;
  int result_rule_;
  at::ScalarType dtype_;
};
