#include "runtime/linked_program.h"

#include "runtime/refuse.h"

#include <algorithm>
#include <set>

namespace ingot::runtime {
namespace {

bool declares(const LibraryInfo& library, const std::string& constant) {
  return std::ranges::count(library.constants, constant, &FunctionConstantInfo::name) > 0;
}

class LinkedProgram final : public Program {
public:
  LinkedProgram(Device& device, LibraryFile file, CompileOptions options)
      : Program(device), file_(std::move(file)), options_(std::move(options)), parts_(file_.units().size()) {
    for (size_t index = 0; index < parts_.size(); ++index) {
      for (const std::string& name : file_.units()[index].kernelNames) {
        kernelNames_.push_back(name);
        owners_.emplace(name, index);
      }
    }
  }

  const std::vector<std::string>& kernelNames() const override { return kernelNames_; }

  const LibraryInfo& info() const override {
    const std::lock_guard lock(infoMutex_);
    if (!info_)
      info_ = gatherInfo();
    return *info_;
  }

  std::shared_ptr<Pipeline> pipeline(const std::string& name, const FunctionConstants& constants) override {
    const size_t index = owners_.at(name);
    Program& owner = part(index);
    if (std::ranges::count(owner.kernelNames(), name) == 0)
      refuse("the library file lists kernel '{}', but its '{}' does not define it; build it again", name,
             file_.units()[index].path);
    // The constants are the whole library's, but a unit refuses the names that only others declare.
    FunctionConstants own = constants;
    std::erase_if(own, [&](const auto& constant) {
      const auto* key = std::get_if<std::string>(&constant.first);
      return key && !declares(owner.info(), *key) && declares(info(), *key);
    });
    return owner.pipeline(name, own);
  }

private:
  struct Part {
    std::mutex mutex;
    std::shared_ptr<Program> program;
  };

  Program& part(size_t index) const {
    Part& part = parts_[index];
    const std::lock_guard lock(part.mutex);
    if (!part.program) {
      const LibraryFile::Unit& unit = file_.units()[index];
      CompileOptions options = unit.options;
      options.fastMath |= options_.fastMath;
      options.logging |= options_.logging;
      options.debugInfo |= options_.debugInfo;
      options.boundsChecks = options_.boundsChecks;
      options.sanitize = options_.sanitize;
      part.program = device.compile({unit.path, unit.source}, options);
    }
    return *part.program;
  }

  LibraryInfo gatherInfo() const {
    LibraryInfo all{.kernelNames = kernelNames_};
    std::set<std::pair<unsigned, std::string>> seen;
    for (size_t index = 0; index < parts_.size(); ++index) {
      const LibraryInfo& info = part(index).info();
      for (const FunctionConstantInfo& constant : info.constants)
        if (seen.emplace(constant.index, constant.name).second)
          all.constants.push_back(constant);
      all.warnings.insert(all.warnings.end(), info.warnings.begin(), info.warnings.end());
    }
    return all;
  }

  const LibraryFile file_;
  const CompileOptions options_;
  std::vector<std::string> kernelNames_;
  std::map<std::string_view, size_t> owners_;
  mutable std::vector<Part> parts_;
  mutable std::mutex infoMutex_;
  mutable std::optional<LibraryInfo> info_;
};

} // namespace

std::shared_ptr<Program> makeLinkedProgram(Device& device, LibraryFile file, const CompileOptions& options) {
  return std::make_shared<LinkedProgram>(device, std::move(file), options);
}

} // namespace ingot::runtime
