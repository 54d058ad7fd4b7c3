#pragma once

#include <clang/Basic/IdentifierTable.h>
#include <clang/Lex/Token.h>
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/StringMap.h>

#include <vector>

namespace clang {
class Preprocessor;
}

namespace ingot::frontend {

namespace tok = clang::tok;

/// Preprocessed tokens, and edits to them. Reading shows no edit until commit(), so rewrites are independent.
/// New tokens take the location of the token that they are put beside.
class TokenEditor {
public:
  TokenEditor(clang::Preprocessor& preprocessor, std::vector<clang::Token> tokens);

  size_t size() const { return tokens_.size(); }
  /// The end of the file for any index out of range, as with `index - 1` at the start.
  const clang::Token& operator[](size_t index) const { return index < size() ? tokens_[index] : end_; }
  /// The spelling of an identifier; empty for any other token.
  llvm::StringRef identifier(size_t index) const {
    return (*this)[index].is(tok::identifier) ? tokens_[index].getIdentifierInfo()->getName() : "";
  }
  /// An identifier or a keyword.
  bool isWord(size_t index) const;
  bool opensBracket(size_t index) const {
    return (*this)[index].isOneOf(tok::l_paren, tok::l_square, tok::l_brace);
  }
  bool closesBracket(size_t index) const {
    return (*this)[index].isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
  }
  bool opensAttribute(size_t index) const {
    return (*this)[index].is(tok::l_square) && (*this)[index + 1].is(tok::l_square);
  }
  /// Within `[[ ]]` or `__attribute__(( ))`.
  bool isInAttribute(size_t index) const { return index < size() && inAttribute_[index]; }
  /// The bracket that closes the one at `index`, or size() if none does; `index` for any other token.
  size_t skip(size_t index) const { return opensBracket(index) ? links_[index] : index; }
  /// The innermost bracket that is open at `index`, or that it closes. Out of range if there is none.
  size_t enclosing(size_t index) const { return index < size() ? enclosing_[index] : size(); }
  std::string spelling(size_t index) const;

  /// Puts text round the tokens from `first` to `last`, inside any that was put round them before.
  void wrap(size_t first, size_t last, llvm::StringRef before, llvm::StringRef after);
  /// Erases the token. Each further call for one index adds to its replacement.
  void replace(size_t index, llvm::StringRef text);
  /// The same, with a copy of the tokens from `first` up to `end`.
  void replaceWithCopy(size_t index, size_t first, size_t end);
  void erase(size_t first, size_t last);
  void error(size_t index, const std::string& message) const;

  void commit();
  std::vector<clang::Token> finish() &&;

private:
  enum class Position : uint8_t { AfterPrevious, Before, Instead };
  struct Insertion {
    size_t index;
    Position position;
    size_t sequence;
    clang::Token token;
  };

  void insert(size_t index, Position position, llvm::StringRef text, clang::SourceLocation location);
  const std::vector<clang::Token>& lex(llvm::StringRef text);
  void applyEdits();
  void findBrackets();

  clang::Preprocessor& preprocessor_;
  std::vector<clang::Token> tokens_;
  clang::Token end_;
  std::vector<uint32_t> links_;
  std::vector<uint32_t> enclosing_;
  llvm::BitVector inAttribute_;
  llvm::BitVector erased_;
  std::vector<Insertion> insertions_;
  llvm::StringMap<std::vector<clang::Token>> lexed_;
};

} // namespace ingot::frontend
