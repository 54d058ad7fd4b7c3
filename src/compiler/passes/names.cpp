#include "compiler/passes/names.h"

#include "compiler/passes/primitives.h"

#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/Type.h>
#include <llvm/IR/Value.h>

#include <memory>

using namespace llvm;

namespace ingot::passes {

std::string sourceName(const Value& value) {
  // Clang calls the initial value of a local array `__const.function.array`; LLVM appends suffixes after a
  // dot.
  StringRef name = value.getName();
  if (name.consume_front("__const."))
    name = name.split('.').second;
  std::string symbol = name.split('.').first.str();

  ItaniumPartialDemangler demangler;
  if (!name.starts_with("_Z") || demangler.partialDemangle(symbol.c_str()))
    return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(demangler.isFunction()
                                                        ? demangler.getFunctionBaseName(nullptr, nullptr)
                                                        : demangler.finishDemangle(nullptr, nullptr),
                                                    std::free);
  name = text ? text.get() : symbol.c_str();
  return name.substr(name.rfind(':') + 1).str();
}

std::string nameOfArgument(const ArgumentInfo& argument) {
  return fmt::format("argument '{}'", argument.name);
}

std::string nameOfVariable(const Value& variable) {
  const unsigned space = variable.getType()->getPointerAddressSpace();
  const char* kind = space == threadgroupSpace ? "threadgroup"
                     : space == constantSpace  ? "constant"
                                               : "private";
  const std::string name = sourceName(variable);
  return name.empty() ? fmt::format("a {} variable", kind) : fmt::format("{} variable '{}'", kind, name);
}

} // namespace ingot::passes
