// An archive is the precompiled header, then a name, a text and a flag for each file. Each of these fields is
// its size, its bytes and the null that Clang's lexer stops at.
#include "compiler/frontend/standard_library.h"

#include <cstdint>
#include <cstring>

namespace ingot::frontend {
namespace {

void append(std::string& archive, std::string_view field) {
  const uint64_t size = field.size();
  archive.append(reinterpret_cast<const char*>(&size), sizeof size).append(field).push_back('\0');
}

std::string_view take(std::string_view& archive) {
  uint64_t size = 0;
  std::memcpy(&size, archive.data(), sizeof size);
  const std::string_view field = archive.substr(sizeof size, size);
  archive.remove_prefix(sizeof size + size + 1);
  return field;
}

} // namespace

std::string StandardLibrary::pack() const {
  std::string archive;
  append(archive, precompiledHeader);
  for (const File& file : files) {
    append(archive, file.name);
    append(archive, file.text);
    append(archive, file.isPrecompiled ? "precompiled" : "");
  }
  return archive;
}

StandardLibrary StandardLibrary::unpack(std::string_view archive) {
  StandardLibrary library;
  library.precompiledHeader = take(archive);
  while (!archive.empty())
    library.files.push_back({take(archive), take(archive), !take(archive).empty()});
  return library;
}

} // namespace ingot::frontend
