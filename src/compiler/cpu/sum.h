#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/PatternMatch.h>

namespace ingot::cpu {

/// `constant + Σ factor * term`, wrapping at the width of the value that it was made from.
struct Sum {
  explicit Sum(llvm::Value* value) { add(value, 1, 0); }

  void add(llvm::Value* value, uint64_t factor, unsigned depth) {
    using namespace llvm::PatternMatch;
    llvm::Value* left = nullptr;
    llvm::Value* right = nullptr;
    uint64_t number = 0;
    const bool descends = depth < 8;
    if (match(value, m_ConstantInt(number))) {
      constant += number * factor;
    } else if (descends && match(value, m_AddLike(m_Value(left), m_Value(right)))) {
      add(left, factor, depth + 1);
      add(right, factor, depth + 1);
    } else if (descends && match(value, m_Mul(m_Value(left), m_ConstantInt(number)))) {
      add(left, factor * number, depth + 1);
    } else if (descends && match(value, m_Shl(m_Value(left), m_ConstantInt(number)))) {
      add(left, factor << (number & 63), depth + 1);
    } else {
      terms[value] += factor;
    }
  }

  bool hasTerm(const std::pair<llvm::Value*, uint64_t>& term) const {
    return terms.lookup(term.first) == term.second;
  }

  llvm::SmallMapVector<llvm::Value*, uint64_t, 4> terms;
  uint64_t constant = 0;
};

} // namespace ingot::cpu
