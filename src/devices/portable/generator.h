// What the devices that run Ingot's own compiler share. Such a device supplies a CodeGenerator, and gets lazy
// compilation and caching in return.
#pragma once

#include "runtime/device.h"

namespace ingot::portable {

/// Machine code for one Variant, ready to launch. A device derives from it to hold the loaded code.
struct Executable {
  virtual ~Executable() = default;

  // Filled in after CodeGenerator::load.
  std::string kernelName;
  Variant variant;
  LaunchLayout layout;
  std::vector<std::string> objectNames;
};

class CodeGenerator {
public:
  virtual ~CodeGenerator() = default;

  /// All that the machine code depends on besides compile()'s arguments, for the cache's key.
  virtual std::string target() const = 0;
  /// The Variant::facts that most launches have, for code that is generated ahead of any.
  virtual uint64_t usualFacts() const { return 0; }
  virtual MachineCode compile(const PortableKernel& kernel, const Variant& variant,
                              const CompileOptions& options) const = 0;
  virtual std::string list(const PortableKernel& kernel, const Variant& variant,
                           const CompileOptions& options, Listing listing) const = 0;
  virtual std::unique_ptr<Executable> load(const MachineCode& code) const = 0;
};

/// runtime::Device::compile. Its pipelines are portable::Pipelines. `generator` lives as long as `device`.
std::shared_ptr<runtime::Program> makeProgram(runtime::Device& device, const CodeGenerator& generator,
                                              Source source, const CompileOptions& options);

} // namespace ingot::portable
