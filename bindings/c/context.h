// The state that the C API's functions share, in place of handles.
#pragma once

#include <ingot/ingot.h>

#include <mutex>
#include <shared_mutex>

namespace ingot::c {

/// The allocations, by the host's address.
class Allocations {
public:
  struct Place {
    Buffer buffer;
    uint64_t offset = 0;
  };

  void* add(Buffer buffer);
  /// These throw a Failure, which names the pointer as `role`, unless it is inside an allocation.
  Place find(const void* pointer, std::string_view role) const;
  void remove(const void* pointer);

private:
  using Map = std::map<uintptr_t, Buffer>;

  Map::const_iterator locate(const void* pointer, std::string_view role) const;

  mutable std::shared_mutex mutex_;
  Map buffers_;
};

class Kernels {
public:
  explicit Kernels(const Device& device) : device_(device) {}

  void add(Library library);
  Kernel find(const char* name);

private:
  const Library& libraryWith(const std::string& name);

  Device device_;
  std::mutex mutex_;
  /// The latest first.
  std::vector<Library> libraries_;
  Library defaultLibrary_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

/// A stream that, like a command buffer, starts nothing before a commit: until then a program may still be
/// filling its buffers.
class Commands {
public:
  explicit Commands(const Device& device) : stream_(device) {}

  /// `command` puts work on the stream that it is given.
  template <typename Command>
  void record(const Command& command) {
    const std::lock_guard lock(mutex_);
    if (!isHeld_)
      stream_.waitFor(commits_, commits_.value() + 1);
    isHeld_ = true;
    command(stream_);
  }
  void commit(bool waits);

private:
  std::mutex mutex_;
  Stream stream_;
  Event commits_;
  bool isHeld_ = false;
};

struct Context {
  /// Made at the first call. Throws a Failure if the device is missing.
  static Context& instance();

  Device device;
  Allocations allocations;
  Kernels kernels{device};
  Commands commands{device};
};

} // namespace ingot::c
