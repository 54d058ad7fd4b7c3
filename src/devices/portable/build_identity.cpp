#include "devices/portable/build_identity.h"

#include "core/arithmetic.h"

#include <algorithm>
#include <random>
#include <span>

#include <link.h>

namespace ingot::portable {
namespace {

std::string findInNotes(const char* notes, size_t size, size_t alignment) {
  for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= size;) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + offset);
    const std::string_view owner(notes + offset + sizeof note, note.n_namesz);
    const size_t description = roundUp(offset + sizeof note + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID && owner.starts_with(ELF_NOTE_GNU))
      return {notes + description, note.n_descsz};
    offset = roundUp(description + note.n_descsz, alignment);
  }
  return {};
}

int visitBinary(dl_phdr_info* binary, size_t, void* result) {
  const std::span segments(binary->dlpi_phdr, binary->dlpi_phnum);
  const uintptr_t here = reinterpret_cast<uintptr_t>(&visitBinary) - binary->dlpi_addr;
  if (std::ranges::none_of(segments, [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
      }))
    return 0;
  for (const ElfW(Phdr) & segment : segments)
    if (segment.p_type == PT_NOTE)
      *static_cast<std::string*>(result) +=
          findInNotes(reinterpret_cast<const char*>(binary->dlpi_addr + segment.p_vaddr), segment.p_memsz,
                      std::max<size_t>(segment.p_align, 4));
  return 1;
}

} // namespace

const std::string& buildIdentity() {
  static const std::string& identity = *new std::string([] {
    std::string found;
    dl_iterate_phdr(visitBinary, &found);
    // A binary whose id was stripped cannot tell which entries are its own, so it shares none.
    std::random_device random;
    return found.empty() ? std::to_string(uint64_t{random()} << 32 | random()) : found;
  }());
  return identity;
}

} // namespace ingot::portable
