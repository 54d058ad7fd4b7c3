// Threads often find their row by dividing their index. If rows are long, a SIMD-group touches one or two, so
// it takes them in turn. The row is then uniform, with all that follows from it, and the column consecutive:
//
//     row = i / n;                        while (n >= 32) {
//     column = i % n;           ──▶         row = firstLane(i) / n;  column = i - row * n;
//     work(row, column);                    if (column < n) return work(row, column);
//                                         }
//                                         work(i / n, i % n);
#pragma once

namespace llvm {
class Function;
}

namespace ingot::cpu {

/// For a kernel that cannot see its SIMD-groups, and only if its loops gain. Needs normalised control flow,
/// and keeps it so.
void runRowByRowIfFaster(llvm::Function& thread, unsigned width);

} // namespace ingot::cpu
