#include "compiler/frontend/standard_library.h"

asm(".pushsection .rodata\n"
    ".balign 16\n"
    "ingotArchiveBegin:\n"
    ".incbin \"" INGOT_LIBRARY_ARCHIVE "\"\n"
    "ingotArchiveEnd:\n"
    ".popsection\n");

extern "C" [[gnu::visibility("hidden")]] const char ingotArchiveBegin[], ingotArchiveEnd[];

namespace ingot::frontend {

const StandardLibrary& embeddedStandardLibrary() {
  static const StandardLibrary library = StandardLibrary::unpack({ingotArchiveBegin, ingotArchiveEnd});
  return library;
}

} // namespace ingot::frontend
