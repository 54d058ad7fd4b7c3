// A folder of disposable entries, shared by all of the user's processes. Nothing here fails: an entry that
// cannot be read is a miss, and one that cannot be written is left out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ingot::runtime {

using Digest = std::array<uint64_t, 2>;

Digest digestOf(std::string_view bytes);

namespace disk_cache {

std::optional<std::string> load(const Digest& key);
void store(const Digest& key, std::string_view value);

} // namespace disk_cache
} // namespace ingot::runtime
