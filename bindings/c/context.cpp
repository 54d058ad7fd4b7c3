#include "context.h"

#include "errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace ingot::c {

void* Allocations::add(Buffer buffer) {
  void* pointer = buffer.data();
  const std::unique_lock lock(mutex_);
  buffers_.emplace(reinterpret_cast<uintptr_t>(pointer), std::move(buffer));
  return pointer;
}

Allocations::Map::const_iterator Allocations::locate(const void* pointer, std::string_view role) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (auto found = buffers_.upper_bound(address); found != buffers_.begin()) {
    --found;
    if (address - found->first < found->second.size())
      return found;
  }
  throw Failure(
      MetalErrorFailedToLocateBuffer,
      fmt::format("{} is {}, which is not in memory from metalMalloc, or has been freed", role, pointer));
}

Allocations::Place Allocations::find(const void* pointer, std::string_view role) const {
  const std::shared_lock lock(mutex_);
  const auto& [start, buffer] = *locate(pointer, role);
  return {buffer, reinterpret_cast<uintptr_t>(pointer) - start};
}

void Allocations::remove(const void* pointer) {
  const std::unique_lock lock(mutex_);
  buffers_.erase(locate(pointer, "the pointer"));
}

void Kernels::add(Library library) {
  const std::lock_guard lock(mutex_);
  for (const std::string& name : library.kernelNames())
    kernels_.erase(name);
  libraries_.insert(libraries_.begin(), std::move(library));
}

/// If none has it, one that will say what it has instead.
const Library& Kernels::libraryWith(const std::string& name) {
  for (const Library& library : libraries_)
    if (library.hasKernel(name))
      return library;
  if (!defaultLibrary_ && (libraries_.empty() || std::filesystem::exists(Library::defaultPath())))
    defaultLibrary_ = failingWith(MetalErrorLibraryCreationFailed,
                                  [&] { return Library::fromFile(device_, Library::defaultPath()); });
  return defaultLibrary_ ? defaultLibrary_ : libraries_.front();
}

Kernel Kernels::find(const char* name) {
  if (!name)
    throw Failure(MetalErrorInvalidFunctionName, "the kernel's name is null");
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(std::string_view(name)); found != kernels_.end())
    return found->second;
  const Library& library = libraryWith(name);
  const MetalErrorCode code =
      library.hasKernel(name) ? MetalErrorPipelineStateCreationFailed : MetalErrorInvalidFunctionName;
  return kernels_.emplace(name, failingWith(code, [&] { return library.kernel(name); })).first->second;
}

void Commands::commit(bool waits) {
  // The lock is kept while waiting, or another thread's uncommitted work could hold up the wait.
  const std::lock_guard lock(mutex_);
  if (std::exchange(isHeld_, false))
    commits_.signal(commits_.value() + 1);
  waits ? stream_.wait() : stream_.flush();
}

Context& Context::instance() {
  // Never destroyed, since a program may free its memory in a handler of exit().
  static Context& context = *failingWith(MetalErrorDeviceNotFound, [] { return new Context; });
  return context;
}

} // namespace ingot::c
