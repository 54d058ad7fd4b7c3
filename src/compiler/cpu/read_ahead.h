// A thread that walks along a row of its own gathers in every iteration. Reading several elements at once
// turns those gathers into a short load for each lane and a transposition:
//
//     for (k = start; k < end; ++k)             for (k = start, n = 0; k < end; ++k, ++n) {
//       sum += row[k];                 ──▶        (a, b, c, d) = n % 4 ? (b, c, d, d) : row[k .. k + 3];
//                                                 sum += a;
//                                               }
//
// The bounds check makes it harmless to read past the end, so only checked loads are read ahead.
#pragma once

namespace llvm {
class Function;
}

namespace ingot::cpu {

/// Needs normalised control flow, and keeps it so.
void readAhead(llvm::Function& thread, unsigned width);

} // namespace ingot::cpu
