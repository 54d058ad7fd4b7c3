// How to move a table of elements, a row for each access and a column for each lane, with few vector loads
// or stores. Each element's place is a constant offset from its class's leader.
#pragma once

#include "compiler/cpu/shape.h"

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <vector>

namespace ingot::cpu {

struct TransferPlan {
  enum class Kind {
    /// Each window is the next `length` elements of the table, as they lie in memory.
    Contiguous,
    /// Each window is one element, which the next `length` elements of the table all load.
    Repeated,
    /// Windows of `length` elements cover the memory, and `picks` says where each element is in them.
    Shuffled,
  };

  struct Window {
    unsigned leader = 0;
    int64_t offset = 0;
  };

  Kind kind = Kind::Contiguous;
  unsigned length = 0;
  std::vector<Window> windows;
  std::vector<int> picks;
};

struct TransferRequest {
  /// Of the first row's offset in bytes. If it is varying, every lane is a class of its own.
  Shape shape;
  /// Each row's distance from the first.
  llvm::ArrayRef<int64_t> rows;
  unsigned elementSize = 0;
  unsigned registerBytes = 0;
  bool isStore = false;
  /// Whether a window may include memory between the elements. It never reaches beyond those of its class.
  bool allowsHoles = true;
};

/// Empty where a gather or scatter would do as well.
std::optional<TransferPlan> planTransfer(const TransferRequest& request);

} // namespace ingot::cpu
