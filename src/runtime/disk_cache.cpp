// An entry is a file named by its key, holding the key, the value, and a digest of both. It is written under
// another name and renamed, so that no lock is needed and a killed writer harms nobody.
#include "runtime/disk_cache.h"

#include "core/arithmetic.h"
#include "runtime/environment.h"
#include "runtime/files.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ingot::runtime {

Digest digestOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

namespace disk_cache {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t blockSize = 4096;

uint64_t sizeLimit() {
  return environmentNumber("INGOT_CACHE_SIZE", 0, UINT32_MAX).value_or(1024) << 20;
}

std::optional<fs::path> root() {
  if (const auto chosen = environmentText("INGOT_CACHE_DIR"))
    return *chosen;
  if (const auto caches = environmentText("XDG_CACHE_HOME"))
    return fs::path(*caches) / "ingot";
  if (const auto home = environmentText("HOME"))
    return fs::path(*home) / ".cache" / "ingot";
  return std::nullopt;
}

/// Entries are machine code, so a folder that someone else could write to is not used. It is a folder of its
/// own within the root, so that eviction meets nothing but entries.
std::optional<fs::path> privateFolder(bool create) {
  const std::optional<fs::path> parent = root();
  if (!parent || sizeLimit() == 0)
    return std::nullopt;
  fs::path folder = *parent / fmt::format("ingot-entries-{}", geteuid());
  if (create) {
    std::error_code ignored;
    fs::create_directories(*parent, ignored);
    mkdir(folder.c_str(), S_IRWXU);
  }
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)))
    return std::nullopt;
  return folder;
}

fs::path entryPath(const fs::path& folder, const Digest& key) {
  return folder / fmt::format("{:016x}{:016x}", key[0], key[1]);
}

std::string_view bytesOf(const Digest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), sizeof digest};
}

bool writeAtomically(const fs::path& path, std::string_view bytes) {
  std::string temporary = path.string() + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0)
    return false;
  const bool isWritten = write(file, bytes.data(), bytes.size()) == ssize_t(bytes.size());
  if (close(file) == 0 && isWritten && rename(temporary.c_str(), path.c_str()) == 0)
    return true;
  unlink(temporary.c_str());
  return false;
}

/// Removes the least recently used files, among them what killed writers left, until `size` bytes remain.
void shrink(const fs::path& folder, uint64_t size) {
  struct File {
    fs::file_time_type used;
    uint64_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code vanished;
    File file{entry->last_write_time(vanished), entry->file_size(vanished), entry->path()};
    if (!vanished)
      files.push_back(std::move(file));
  }
  std::ranges::sort(files, std::greater(), &File::used);
  uint64_t total = 0;
  for (const File& file : files)
    if ((total += roundUp(file.size, blockSize)) > size)
      unlink(file.path.c_str());
}

} // namespace

std::optional<std::string> load(const Digest& key) {
  const std::optional<fs::path> folder = privateFolder(false);
  if (!folder)
    return std::nullopt;
  const fs::path path = entryPath(*folder, key);
  const std::optional<std::string> entry = readFile(path);
  if (!entry || entry->size() < 2 * sizeof(Digest))
    return std::nullopt;
  const std::string_view body(entry->data(), entry->size() - sizeof(Digest));
  if (!body.starts_with(bytesOf(key)) || !entry->ends_with(bytesOf(digestOf(body))))
    return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return std::string(body.substr(sizeof(Digest)));
}

void store(const Digest& key, std::string_view value) {
  const std::optional<fs::path> folder = privateFolder(true);
  if (!folder)
    return;
  std::string entry(bytesOf(key));
  entry += value;
  entry += bytesOf(digestOf(entry));
  if (!writeAtomically(entryPath(*folder, key), entry))
    return;
  // Listing the folder is slow, and processes share no count. So the key serves as a die, loaded to come up
  // once for each 64th of the limit that is written.
  const uint64_t limit = sizeLimit();
  if (key[1] % (limit / 64) < roundUp<uint64_t>(entry.size(), blockSize))
    shrink(*folder, limit / 4 * 3);
}

} // namespace disk_cache
} // namespace ingot::runtime
