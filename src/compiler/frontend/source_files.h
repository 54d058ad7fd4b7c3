#pragma once

#include "compiler/frontend/standard_library.h"
#include "core/program.h"

#include <ingot/options.h>

#include <llvm/Support/VirtualFileSystem.h>

#include <deque>
#include <map>
#include <set>

namespace ingot::frontend {

/// All that Clang sees of files: the source, in-memory headers, the standard library, and then the disk.
/// What it has once answered it answers again, so a second parse reads what the first did.
class SourceFiles final : public llvm::vfs::ProxyFileSystem {
public:
  /// The library as it was precompiled.
  static constexpr llvm::StringLiteral libraryDirectory = "/<ingot>/stdlib/";
  /// The library as users include it. A file that is precompiled, and so already there, is empty.
  static constexpr llvm::StringLiteral includeDirectory = "/<ingot>/include/";
  static constexpr llvm::StringLiteral headersDirectory = "/<ingot>/headers/";
  static constexpr llvm::StringLiteral precompiledHeaderPath = "/<ingot>/stdlib.pch";

  static bool isInLibrary(llvm::StringRef path);
  /// The path without the made-up directories above.
  static llvm::StringRef shownName(llvm::StringRef path);

  SourceFiles(const Source& source, const CompileOptions& options, const StandardLibrary& library);

  const std::string& mainPath() const { return mainPath_; }
  const std::deque<Source>& readFromDisk() const { return readFromDisk_; }
  const std::set<std::string>& absent() const { return absent_; }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;

private:
  struct Entry {
    llvm::StringRef text;
    /// The same for every path of one file, for `#pragma once`.
    llvm::sys::fs::UniqueID identity;
  };

  Entry inMemory(llvm::StringRef text);
  void replaceDisk(const std::map<std::string, std::string>& files);
  llvm::ErrorOr<Entry> find(llvm::StringRef path);
  llvm::ErrorOr<Entry> readDisk(const std::string& path);

  std::string mainPath_;
  std::deque<std::string> texts_;
  std::map<std::string, Entry> memory_;
  std::map<std::string, Entry> disk_;
  std::deque<Source> readFromDisk_;
  std::set<std::string> absent_;
  bool hasDisk_ = true;
  uint64_t nextIdentity_ = 0;
};

} // namespace ingot::frontend
