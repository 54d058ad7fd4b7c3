#include "compiler/frontend/source_files.h"

#include "compiler/frontend/source_limits.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace ingot::frontend {
namespace {

namespace fs = llvm::sys::fs;

// Device numbers that no disk has.
constexpr uint64_t memoryDevice = ~uint64_t{7};
constexpr uint64_t directoryDevice = memoryDevice + 1;

std::string normalized(const llvm::Twine& path, bool resolveParents = true) {
  llvm::SmallString<256> result;
  path.toVector(result);
  llvm::sys::path::remove_dots(result, resolveParents);
  return std::string(result);
}

llvm::vfs::Status makeStatus(const llvm::Twine& path, fs::UniqueID identity, uint64_t size,
                             fs::file_type type) {
  return {path, identity, {}, 0, 0, size, type, fs::all_read};
}

class OpenFile final : public llvm::vfs::File {
public:
  OpenFile(llvm::vfs::Status status, llvm::StringRef text) : status_(std::move(status)), text_(text) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t, bool,
                                                               bool) override {
    return llvm::MemoryBuffer::getMemBuffer(text_, name.str());
  }
  std::error_code close() override { return {}; }

private:
  llvm::vfs::Status status_;
  llvm::StringRef text_;
};

} // namespace

bool SourceFiles::isInLibrary(llvm::StringRef path) {
  return path.starts_with(libraryDirectory) || path.starts_with(includeDirectory);
}

llvm::StringRef SourceFiles::shownName(llvm::StringRef path) {
  for (const llvm::StringRef directory : {libraryDirectory, includeDirectory, headersDirectory})
    path.consume_front(directory);
  return llvm::sys::path::remove_leading_dotslash(path);
}

SourceFiles::SourceFiles(const Source& source, const CompileOptions& options, const StandardLibrary& library)
    : ProxyFileSystem(llvm::vfs::getRealFileSystem()),
      mainPath_(source.path.empty() ? "program_source" : source.path) {
  const llvm::StringRef sourceDirectory = llvm::sys::path::parent_path(mainPath_);
  for (const auto& [path, text] : options.headers) {
    const Entry entry = inMemory(texts_.emplace_back(text));
    memory_[normalized(path)] = entry;
    if (llvm::sys::path::is_absolute(path))
      continue;
    memory_[normalized(headersDirectory + path)] = entry;
    if (!sourceDirectory.empty())
      memory_.emplace(normalized(sourceDirectory + "/" + path), entry);
  }
  memory_[normalized(mainPath_)] = inMemory(texts_.emplace_back(source.text));

  for (const StandardLibrary::File& file : library.files) {
    memory_[(libraryDirectory + file.name).str()] = inMemory(file.text);
    memory_[(includeDirectory + file.name).str()] = inMemory(file.isPrecompiled ? "" : file.text);
  }
  memory_[precompiledHeaderPath.str()] = inMemory(library.precompiledHeader);
  if (options.files)
    replaceDisk(*options.files);
}

void SourceFiles::replaceDisk(const std::map<std::string, std::string>& files) {
  hasDisk_ = false;
  // Only their text still shows that two paths led to one file.
  std::map<llvm::StringRef, Entry> includedOnce;
  for (const auto& [path, text] : files) {
    const Entry entry = inMemory(texts_.emplace_back(text));
    disk_[path] =
        entry.text.contains("pragma once") ? includedOnce.emplace(entry.text, entry).first->second : entry;
  }
}

SourceFiles::Entry SourceFiles::inMemory(llvm::StringRef text) {
  return {text, {memoryDevice, nextIdentity_++}};
}

llvm::ErrorOr<SourceFiles::Entry> SourceFiles::find(llvm::StringRef path) {
  if (const auto found = memory_.find(normalized(path)); found != memory_.end())
    return found->second;
  if (path.starts_with("/<ingot>"))
    return std::errc::no_such_file_or_directory;
  // On disk, `link/..` is not `.`.
  return readDisk(normalized(path, /*resolveParents=*/false));
}

llvm::ErrorOr<SourceFiles::Entry> SourceFiles::readDisk(const std::string& path) {
  if (const auto found = disk_.find(path); found != disk_.end())
    return found->second;
  if (!hasDisk_)
    return std::errc::no_such_file_or_directory;
  fs::file_status status;
  if (absent_.contains(path) || fs::status(path, status)) {
    absent_.insert(path);
    return std::errc::no_such_file_or_directory;
  }
  // Reading a pipe or a device might never end.
  if (!fs::is_regular_file(status))
    return std::errc::no_such_file_or_directory;
  if (status.getSize() > limits::fileBytes)
    return std::errc::file_too_large;
  const auto buffer = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  if (!buffer)
    return buffer.getError();
  readFromDisk_.push_back({path, (*buffer)->getBuffer().str()});
  return disk_[path] = {readFromDisk_.back().text, status.getUniqueID()};
}

// Whatever is not a known file passes for a directory. Clang then asks for each file of its search, even in a
// directory that is yet to be made, and every miss is recorded.
llvm::ErrorOr<llvm::vfs::Status> SourceFiles::status(const llvm::Twine& path) {
  const std::string name = normalized(path);
  if (const auto found = memory_.find(name); found != memory_.end())
    return makeStatus(path, found->second.identity, found->second.text.size(), fs::file_type::regular_file);
  return makeStatus(path, {directoryDevice, std::hash<std::string>()(name)}, 0,
                    fs::file_type::directory_file);
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> SourceFiles::openFileForRead(const llvm::Twine& path) {
  const llvm::ErrorOr<Entry> entry = find(path.str());
  if (!entry)
    return entry.getError();
  return std::make_unique<OpenFile>(
      makeStatus(path, entry->identity, entry->text.size(), fs::file_type::regular_file), entry->text);
}

} // namespace ingot::frontend
