#include "devices/portable/unit.h"

#include "compiler/frontend/frontend.h"
#include "compiler/passes/portable.h"
#include "devices/portable/build_identity.h"
#include "devices/portable/cached.h"
#include "runtime/files.h"

#include <algorithm>
#include <filesystem>

namespace ingot::portable {
namespace {

bool matchesDisk(const LibraryInfo& library) {
  std::error_code ignored;
  return std::ranges::all_of(library.includedFiles,
                             [](const Source& file) { return runtime::readFile(file.path) == file.text; }) &&
         std::ranges::none_of(library.absentFiles, [&](const std::string& path) {
           return std::filesystem::is_regular_file(path, ignored);
         });
}

} // namespace

/// Lets threads compile different kernels at once, and each only once.
struct Unit::Slot {
  std::mutex mutex;
  std::shared_ptr<const CompiledKernel> kernel;
};

runtime::Digest Unit::keyFor(const Source& source, const CompileOptions& options) {
  return keyOf(buildIdentity(), source, options);
}

Unit::Unit(const runtime::Digest& key, Source source, const CompileOptions& options)
    : source_(std::move(source)), options_(std::make_shared<CompileOptions>(options)) {
  const auto parse = [&] {
    parsed_ = std::make_shared<frontend::TranslationUnit>(source_, options);
    return parsed_->info();
  };
  info_ = cached<LibraryInfo>(key, "parse", source_.path, parse,
                              [&](const LibraryInfo& known) { return options.files || matchesDisk(known); });
  contentKey_ = keyOf(key, info_.includedFiles);
}

Unit::~Unit() = default;

bool Unit::isCurrent() const {
  return options_->files || matchesDisk(info_);
}

std::shared_ptr<const CompiledKernel> Unit::kernel(const std::string& name,
                                                   const FunctionConstants& constants) {
  const runtime::Digest key = keyOf(contentKey_, name, constants);
  Slot& slot = [&]() -> Slot& {
    const std::lock_guard lock(mutex_);
    std::unique_ptr<Slot>& found = slots_[key];
    if (!found)
      found = std::make_unique<Slot>();
    return *found;
  }();

  const std::lock_guard lock(slot.mutex);
  if (!slot.kernel) {
    PortableKernel portable = cached<PortableKernel>(
        key, "instantiate", name, [&] { return passes::makePortable(emit(name, constants), *options_); });
    slot.kernel = std::make_shared<CompiledKernel>(CompiledKernel{key, std::move(portable), options_});
    noteCompiled();
  }
  return slot.kernel;
}

PortableKernel Unit::emit(const std::string& name, const FunctionConstants& constants) {
  std::unique_lock lock(parsing_);
  if (!parsed_) {
    // A library is what its files held when it was made, whatever has become of them since.
    CompileOptions options = *options_;
    if (!isCurrent()) {
      options.files.emplace();
      for (const Source& file : info_.includedFiles)
        options.files->emplace(file.path, file.text);
    }
    parsed_ = std::make_shared<frontend::TranslationUnit>(source_, options);
  }
  const std::shared_ptr<frontend::TranslationUnit> parsed = parsed_;
  lock.unlock();
  return parsed->emit(name, constants);
}

/// A syntax tree is large, so it goes as soon as nothing more can be asked of it.
void Unit::noteCompiled() {
  const std::lock_guard lock(parsing_);
  if (++compiledCount_ >= info_.kernelNames.size() && info_.constants.empty())
    parsed_.reset();
}

} // namespace ingot::portable
