#include "compiler/frontend/frontend.h"

namespace ingot {

Preprocessed preprocess(std::string_view source, const CompileOptions& options, std::string_view path,
                        const PreprocessOptions& style) {
  return frontend::preprocess({std::string(path), std::string(source)}, options, style);
}

} // namespace ingot
