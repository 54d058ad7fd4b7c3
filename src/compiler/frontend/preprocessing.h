#pragma once

#include <ingot/options.h>
#include <ingot/preprocess.h>

namespace clang {
class Preprocessor;
}

namespace ingot::frontend {

/// The text that goes before the source: Metal's macros and the user's.
std::string predefines(const CompileOptions& options);

/// Teaches `#pragma METAL`.
void addMetalPragmas(clang::Preprocessor& preprocessor);

void recordIncludes(clang::Preprocessor& preprocessor, std::vector<Include>& includes);

struct PreprocessingStopped {};

/// Makes it report an error and throw PreprocessingStopped when macros or includes run away.
void limitPreprocessing(clang::Preprocessor& preprocessor);

} // namespace ingot::frontend
