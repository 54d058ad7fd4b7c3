#include "devices/cpu/generator.h"

#include "compiler/cpu/compile.h"

namespace ingot::cpu {
namespace {

class CodeGenerator final : public portable::CodeGenerator {
public:
  std::string target() const override {
    const Target& host = hostTarget();
    return host.triple + ' ' + host.processor + ' ' + host.features;
  }

  MachineCode compile(const PortableKernel& kernel, const Variant& variant,
                      const CompileOptions& options) const override {
    return cpu::compile(kernel, variant, options, hostTarget());
  }

  std::string list(const PortableKernel& kernel, const Variant& variant, const CompileOptions& options,
                   ingot::Listing listing) const override {
    return cpu::list(kernel, variant, options, hostTarget(),
                     listing == ingot::Listing::Assembly ? Listing::Assembly : Listing::VectorIR);
  }

  std::unique_ptr<portable::Executable> load(const MachineCode& code) const override {
    return std::make_unique<Executable>(code);
  }
};

} // namespace

const portable::CodeGenerator& codeGenerator() {
  static const CodeGenerator& generator = *new CodeGenerator;
  return generator;
}

} // namespace ingot::cpu
