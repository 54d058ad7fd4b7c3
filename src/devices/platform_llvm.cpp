#include "compiler/frontend/frontend.h"
#include "devices/cpu/device.h"
#include "devices/cpu/generator.h"
#include "devices/cuda/device.h"
#include "devices/platform.h"
#include "devices/portable/compile_only.h"

namespace ingot {
namespace {

std::unique_ptr<runtime::Device> compileOnly(DeviceInfo::Kind kind, const char* name,
                                             const portable::CodeGenerator& generator) {
  return std::make_unique<portable::CompileOnlyDevice>(DeviceInfo{.kind = kind, .name = name}, generator);
}

} // namespace

std::span<const platform::DeviceFamily> platform::deviceFamilies() {
  using enum DeviceInfo::Kind;
  static constexpr DeviceFamily families[] = {
      {"cuda", cuda::discoverDevices, [] { return compileOnly(Cuda, "cuda", cuda::compileOnlyGenerator()); }},
      {"cpu", cpu::discoverDevices, [] { return compileOnly(Cpu, "cpu", cpu::codeGenerator()); }},
  };
  return families;
}

Preprocessed preprocess(std::string_view source, const CompileOptions& options, std::string_view path,
                        const PreprocessOptions& style) {
  return frontend::preprocess({std::string(path), std::string(source)}, options, style);
}

} // namespace ingot
