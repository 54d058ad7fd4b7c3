#include "tensor.h"

#include <ingot/elementwise.h>

#include <fmt/format.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace ingot::python {
namespace {

using namespace nb::literals;
using Self = const Symbol&;
using Pair = std::variant<int64_t, std::array<int64_t, 2>>;

std::array<int64_t, 2> both(const Pair& pair) {
  const auto* one = std::get_if<int64_t>(&pair);
  return one ? std::array{*one, *one} : std::get<1>(pair);
}

/// A number becomes a literal, and an array a constant.
Symbol toSymbol(nb::handle value) {
  if (nb::isinstance<Symbol>(value))
    return nb::cast<Symbol>(value);
  const std::optional<Scalar> number = toScalar(value);
  return number ? Symbol(*number) : Symbol::constant(shareArray(value).tensor);
}

std::vector<Symbol> toSymbols(nb::handle values) {
  if (nb::isinstance<Symbol>(values))
    return {nb::cast<Symbol>(values)};
  std::vector<Symbol> symbols;
  for (const nb::handle value : values)
    symbols.push_back(toSymbol(value));
  return symbols;
}

void bindOperations(nb::class_<Symbol>& symbol) {
  using enum Operation;
  const auto method = [&](const std::string& name, Operation operation) {
    symbol.def(name.c_str(), [operation](const nb::args& operands) {
      return Symbol::apply(operation, toSymbols(operands));
    });
  };
  for (int index = 0; index <= int(Select); ++index)
    if (const auto operation = Operation(index); operation != Not && (operation < And || operation > Xor))
      method(nameOf(operation), operation);
  for (const auto& [name, operation] : {std::pair{"neg", Negate},
                                        {"abs", Abs},
                                        {"invert", Not},
                                        {"eq", Equal},
                                        {"ne", NotEqual},
                                        {"lt", Less},
                                        {"le", LessEqual},
                                        {"gt", Greater},
                                        {"ge", GreaterEqual}})
    method(fmt::format("__{}__", name), operation);
  for (const auto& [name, operation] : {std::pair{"add", Add},
                                        {"sub", Subtract},
                                        {"mul", Multiply},
                                        {"truediv", Divide},
                                        {"floordiv", FloorDivide},
                                        {"mod", Remainder},
                                        {"pow", Power},
                                        {"and", And},
                                        {"or", Or},
                                        {"xor", Xor}}) {
    method(fmt::format("__{}__", name), operation);
    symbol.def(fmt::format("__r{}__", name).c_str(), [operation = operation](Self self, nb::handle left) {
      return Symbol::apply(operation, {toSymbol(left), self});
    });
  }
  for (const auto& [name, reduction] : {std::pair{"sum", Reduction::Sum},
                                        {"prod", Reduction::Product},
                                        {"mean", Reduction::Mean},
                                        {"min", Reduction::Min},
                                        {"max", Reduction::Max}}) {
    const auto reduce = [reduction = reduction](Self self, const std::variant<int64_t, Shape>& axes,
                                                bool keeps) {
      const auto* one = std::get_if<int64_t>(&axes);
      return self.reduce(reduction, one ? Shape{*one} : std::get<Shape>(axes), keeps);
    };
    symbol.def(name, reduce, "axes"_a = Shape(), "keepdims"_a = false);
  }
  for (const auto& [name, reduction] :
       {std::pair{"max_pool2d", Reduction::Max}, {"avg_pool2d", Reduction::Mean}}) {
    const auto pool = [reduction = reduction](Self self, Pair size, std::optional<Pair> stride, Pair padding,
                                              Pair dilation) {
      return self.pool2d(reduction, both(size),
                         Window{both(stride.value_or(size)), both(padding), both(dilation)});
    };
    symbol.def(name, pool, "size"_a, "stride"_a = nb::none(), "padding"_a = 0, "dilation"_a = 1);
  }
}

void bindSymbol(nb::module_& module) {
  const auto placeholder = [](nb::handle dtype, const std::optional<Shape>& shape) {
    return shape ? Symbol::placeholder(toDType(dtype), *shape) : Symbol::unrankedPlaceholder(toDType(dtype));
  };
  const auto map = [](const std::string& expression, nb::handle dtype, const nb::kwargs& operands) {
    std::vector<std::pair<std::string, Symbol>> named;
    for (const auto [name, operand] : operands)
      named.emplace_back(nb::cast<std::string>(name), toSymbol(operand));
    return Symbol::map(expression, named, toDType(dtype));
  };
  const auto convolve = [](Self self, nb::handle weights, Pair stride, Pair padding, Pair dilation,
                           int64_t groups) {
    return self.conv2d(toSymbol(weights), {both(stride), both(padding), both(dilation)}, groups);
  };
  nb::class_<Symbol> symbol(module, "Symbol", nb::is_final());
  symbol.def_static("placeholder", placeholder, "dtype"_a, "shape"_a = nb::none())
      .def_static("scalar", [](nb::handle dtype) { return Symbol::scalarPlaceholder(toDType(dtype)); })
      .def_static("constant", toSymbol)
      .def_static("map", map)
      .def_static(
          "concat", [](nb::handle parts, int64_t axis) { return Symbol::concat(toSymbols(parts), axis); },
          "parts"_a, "axis"_a = 0)
      .def_prop_ro("dtype", [](Self self) { return nameOf(self.dtype()); })
      .def("to", [](Self self, nb::handle dtype) { return self.to(toDType(dtype)); })
      .def("permute", &Symbol::permute)
      .def("transpose", &Symbol::transpose)
      .def("reshape", &Symbol::reshape)
      .def("softmax", &Symbol::softmax, "axis"_a = -1)
      .def("__matmul__", [](Self self, nb::handle right) { return self.matmul(toSymbol(right)); })
      .def("__rmatmul__", [](Self self, nb::handle left) { return toSymbol(left).matmul(self); })
      .def("conv2d", convolve, "weights"_a, "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1)
      .def("upsample2d", [](Self self, Pair factor) { return self.upsample2d(both(factor)); })
      .def("__bool__", [](Self) -> bool { throw nb::type_error("a Symbol has no value yet; use select()"); });
  // Makes NumPy leave `array + symbol` to the symbol.
  symbol.attr("__array_ufunc__") = nb::none();
  bindOperations(symbol);
}

nb::object runGraph(const Graph& graph, const nb::args& arguments, nb::handle out) {
  TensorCall call("Graph");
  const std::vector<Feed> feeds = call.feeds(arguments);
  std::vector<Tensor> results;
  if (!out.is_none()) {
    const bool isSequence = nb::isinstance<nb::tuple>(out) || nb::isinstance<nb::list>(out);
    for (const nb::handle result : isSequence ? nb::tuple(out) : nb::make_tuple(out))
      results.push_back(call.output(result));
    call.run([&](const Stream& stream) { graph.run(stream, feeds, results); });
    return nb::borrow(out);
  }
  call.run([&](const Stream& stream) { results = graph.run(stream, feeds); });
  if (results.size() == 1)
    return toPython(std::move(results[0]));
  nb::list list;
  for (Tensor& result : results)
    list.append(toPython(std::move(result)));
  return nb::tuple(list);
}

nb::object runElementwise(const Elementwise& elementwise, const nb::args& arguments, nb::handle out,
                          nb::handle dtype) {
  TensorCall call("Elementwise");
  const std::vector<Feed> feeds = call.feeds(arguments);
  const auto type = dtype.is_none() ? std::nullopt : std::optional(toDType(dtype));
  Tensor result = call.output(out);
  if (result && type && type != result.dtype())
    throw ArgumentError(
        fmt::format("Elementwise: dtype is {}, but out holds {}", nameOf(*type), nameOf(result.dtype())));
  call.run([&](const Stream& stream) {
    if (result)
      elementwise(stream, feeds, result);
    else
      result = elementwise(stream, feeds, type);
  });
  return out.is_none() ? toPython(std::move(result)) : nb::borrow(out);
}

nb::object tableOfOffsets(const nb::args& arguments) {
  TensorCall call("offset_table");
  std::vector<Tensor> operands;
  for (const nb::handle argument : arguments)
    operands.push_back(call.input(argument));
  Tensor table;
  call.run([&](const Stream& stream) { table = offsetTable(stream, operands); });
  return toPython(std::move(table));
}

} // namespace

void bindGraph(nb::module_& module) {
  bindSymbol(module);
  nb::class_<GraphSummary>(module, "GraphSummary", nb::is_final())
      .def_ro("kernels", &GraphSummary::kernels)
      .def_ro("matrix_products", &GraphSummary::matrixProducts)
      .def_ro("heap_size", &GraphSummary::heapSize);

  const auto make = [](Graph* self, nb::handle inputs, nb::handle outputs, const std::string& name) {
    new (self) Graph(toSymbols(inputs), toSymbols(outputs), name);
  };
  const auto summarize = [](const Graph& self, const nb::args& arguments) {
    TensorCall call("Graph");
    const std::vector<Feed> feeds = call.feeds(arguments);
    return self.summarize(call.device(), feeds);
  };
  nb::class_<Graph>(module, "Graph", nb::is_final())
      .def("__init__", make, "placeholders"_a, "outputs"_a, "name"_a = "graph")
      .def("__call__", runGraph, "feeds"_a, "out"_a = nb::none())
      .def("summarize", summarize);

  const auto key = [](const std::string& name, const nb::args& arguments, bool includesShapes) {
    return GraphCache::key(name, TensorCall("GraphCache").feeds(arguments), includesShapes);
  };
  nb::class_<GraphCache>(module, "GraphCache", nb::is_final())
      .def(nb::init<size_t>(), "capacity"_a = 256)
      .def_static("key", key, "name"_a, "feeds"_a, "shapes"_a = true)
      .def("get", &GraphCache::get, "key"_a, "build"_a)
      .def("__len__", &GraphCache::size);

  nb::class_<Elementwise>(module, "Elementwise", nb::is_final())
      .def(nb::init<std::string, std::vector<std::string>>(), "expression"_a, "names"_a)
      .def("__call__", runElementwise, "operands"_a, "out"_a = nb::none(), "dtype"_a = nb::none());
  module.def("offset_table", tableOfOffsets);
}

} // namespace ingot::python
