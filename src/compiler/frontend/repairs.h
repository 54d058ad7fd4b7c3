#pragma once

#include <clang/Basic/SourceLocation.h>

#include <set>

namespace clang {
class Diagnostic;
}

namespace ingot::frontend {

/// Places where Clang refused valid MSL for a reason that tokens alone cannot foresee, because it depends on
/// types. The source is then parsed again, with those places rewritten. Locations are the same in each parse.
struct Repairs {
  /// The first and last token of what is cast between half and bfloat, a cast that Clang does not have.
  std::set<std::pair<clang::SourceLocation, clang::SourceLocation>> castOperands;
  /// Errors that an assignment to a swizzle of a swizzle would give, at its operator or its last name.
  std::set<clang::SourceLocation> assignments;

  void learnFrom(const clang::Diagnostic& error);
  size_t size() const { return castOperands.size() + assignments.size(); }
};

} // namespace ingot::frontend
