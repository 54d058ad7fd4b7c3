// For work on the front end and the standard library: parses a file and emits its kernels.
#include "compiler/frontend/frontend.h"

#include <fmt/format.h>

#include <chrono>
#include <fstream>
#include <sstream>

using namespace ingot;

namespace {

constexpr const char* usage = R"(usage: ingot_emit FILE [OPTION]...
  -IDIRECTORY  -DNAME=VALUE  -g  -ffast-math
  -kNAME   only this kernel
  -nCOUNT  only about this many kernels, evenly spread
  -cVALUE  give every function constant this value
  -oFILE   write the last kernel's bitcode
)";

double millisecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

} // namespace

int main(int count, char** arguments) try {
  std::ifstream file(count > 1 ? arguments[1] : "");
  if (!file)
    throw Error(usage);
  std::ostringstream text;
  text << file.rdbuf();
  CompileOptions options;
  std::map<char, std::string> flags;
  for (const std::string& argument : std::vector<std::string>(arguments + 2, arguments + count)) {
    const std::string& value = flags[argument.at(1)] = argument.substr(2);
    if (argument[1] == 'I')
      options.includeDirs.push_back(value);
    if (const size_t equals = value.find('='); argument[1] == 'D')
      options.defines[value.substr(0, equals)] = equals == std::string::npos ? "1" : value.substr(equals + 1);
  }
  options.debugInfo = flags.contains('g');
  options.fastMath = flags.contains('f');

  auto start = std::chrono::steady_clock::now();
  frontend::TranslationUnit unit({arguments[1], text.str()}, options);
  const double parseTime = millisecondsSince(start);
  for (const Diagnostic& warning : unit.info().warnings)
    if (warning.severity == Diagnostic::Severity::Warning)
      fmt::print("{}:{}:{}: warning: {}\n", warning.file, warning.line, warning.column, warning.message);
  FunctionConstants constants;
  if (flags.contains('c'))
    for (const FunctionConstantInfo& constant : unit.info().constants)
      constants[constant.index].assign(constant.type.count, std::stod(flags['c']));

  const std::vector<std::string> names =
      flags.contains('k') ? std::vector{flags['k']} : unit.info().kernelNames;
  const size_t stride = flags.contains('n') ? (names.size() / std::stoul(flags['n'])) | 1 : 1;
  size_t emitted = 0;
  size_t failed = 0;
  start = std::chrono::steady_clock::now();
  for (size_t index = 0; index < names.size() && failed < 3; index += stride) {
    try {
      const PortableKernel kernel = unit.emit(names[index], constants);
      if (flags.contains('o'))
        std::ofstream(flags['o'], std::ios::binary) << kernel.bitcode;
      ++emitted;
    } catch (const Error& error) {
      fmt::print("{} failed:\n{}\n", names[index], error.what());
      ++failed;
    }
  }
  fmt::print("{}: parsed in {:.1f} ms; emitted {} of {} kernels in {:.1f} ms; {} failed\n", arguments[1],
             parseTime, emitted, unit.info().kernelNames.size(), millisecondsSince(start), failed);
  return failed != 0;
} catch (const std::exception& error) {
  fmt::print("{}\n", error.what());
  return 1;
}
