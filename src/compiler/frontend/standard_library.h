#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ingot::frontend {

/// The files of stdlib/ and their precompiled form. It owns none of its bytes.
struct StandardLibrary {
  struct File {
    /// As it is included, such as "metal_stdlib".
    std::string_view name;
    std::string_view text;
    bool isPrecompiled = false;
  };

  std::vector<File> files;
  /// Empty while it is being made.
  std::string_view precompiledHeader;

  std::string pack() const;
  static StandardLibrary unpack(std::string_view archive);
};

/// The one that the build put into the binary.
const StandardLibrary& embeddedStandardLibrary();

} // namespace ingot::frontend
