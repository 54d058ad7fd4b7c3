// Run by the build: `ingot_precompile ARCHIVE DIRECTORY NAME...` packs the standard library for embedding.
#include "compiler/frontend/msl_parser.h"

#include <fstream>
#include <iostream>
#include <sstream>

using namespace ingot;
using namespace ingot::frontend;

namespace {

std::string readFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

} // namespace

int main(int count, char** arguments) try {
  if (count < 3)
    throw Error("usage: ingot_precompile ARCHIVE DIRECTORY NAME...");
  std::deque<std::string> texts;
  StandardLibrary library;
  for (const char* name : llvm::ArrayRef(arguments + 3, arguments + count))
    library.files.push_back({name, texts.emplace_back(readFile(std::string(arguments[2]) + "/" + name))});

  const std::string root = "ingot/precompiled.h";
  const Source source = {SourceFiles::libraryDirectory.str() + root, readFile(arguments[2] + ("/" + root))};
  const CompileOptions options;
  Repairs repairs;
  MslParser parser(llvm::makeIntrusiveRefCnt<SourceFiles>(source, options, library), options, repairs);
  const auto [header, included] = parser.precompile();
  library.precompiledHeader = header;
  for (StandardLibrary::File& file : library.files)
    file.isPrecompiled = included.contains(std::string(file.name));

  if (!(std::ofstream(arguments[1], std::ios::binary) << library.pack() << std::flush))
    throw Error(std::string("cannot write ") + arguments[1]);
  return 0;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
