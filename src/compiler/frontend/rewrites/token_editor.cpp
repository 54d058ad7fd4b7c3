#include "compiler/frontend/rewrites/token_editor.h"

#include "compiler/frontend/diagnostics.h"

#include <clang/Lex/Preprocessor.h>

namespace ingot::frontend {

TokenEditor::TokenEditor(clang::Preprocessor& preprocessor, std::vector<clang::Token> tokens)
    : preprocessor_(preprocessor), tokens_(std::move(tokens)) {
  end_.startToken();
  end_.setKind(tok::eof);
  findBrackets();
}

bool TokenEditor::isWord(size_t index) const {
  return !(*this)[index].isAnnotation() && (*this)[index].getIdentifierInfo();
}

std::string TokenEditor::spelling(size_t index) const {
  return preprocessor_.getSpelling((*this)[index]);
}

void TokenEditor::findBrackets() {
  const auto none = static_cast<uint32_t>(size());
  links_.assign(size(), none);
  enclosing_.resize(size());
  inAttribute_ = erased_ = llvm::BitVector(none);
  uint32_t open = none;
  for (uint32_t index = 0; index < none; ++index) {
    enclosing_[index] = open;
    if (opensBracket(index)) {
      open = index;
    } else if (closesBracket(index) && open != none) {
      links_[open] = index;
      if (opensAttribute(open) || (*this)[open - size_t{1}].is(tok::kw___attribute))
        inAttribute_.set(open, index + 1);
      open = enclosing_[open];
    }
  }
}

const std::vector<clang::Token>& TokenEditor::lex(llvm::StringRef text) {
  const auto [entry, isNew] = lexed_.try_emplace(text);
  if (!isNew)
    return entry->second;
  // A literal points at its spelling, which must last as long as the preprocessor.
  char* copy = preprocessor_.getPreprocessorAllocator().Allocate<char>(text.size() + 1);
  *std::copy(text.begin(), text.end(), copy) = '\0';
  clang::Lexer lexer({}, preprocessor_.getLangOpts(), copy, copy, copy + text.size());
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.is(tok::raw_identifier))
      preprocessor_.LookUpIdentifierInfo(token);
    token.clearFlag(clang::Token::StartOfLine);
    entry->second.push_back(token);
  }
  return entry->second;
}

void TokenEditor::insert(size_t index, Position position, llvm::StringRef text,
                         clang::SourceLocation location) {
  for (clang::Token token : lex(text)) {
    token.setLocation(location);
    insertions_.push_back({index, position, insertions_.size(), token});
  }
}

void TokenEditor::wrap(size_t first, size_t last, llvm::StringRef before, llvm::StringRef after) {
  insert(first, Position::Before, before, (*this)[first].getLocation());
  insert(last + 1, Position::AfterPrevious, after, (*this)[last].getLocation());
}

void TokenEditor::replace(size_t index, llvm::StringRef text) {
  erase(index, index);
  insert(index, Position::Instead, text, (*this)[index].getLocation());
}

void TokenEditor::replaceWithCopy(size_t index, size_t first, size_t end) {
  erase(index, index);
  for (size_t source = first; source < end; ++source)
    insertions_.push_back({index, Position::Instead, insertions_.size(), (*this)[source]});
}

void TokenEditor::erase(size_t first, size_t last) {
  erased_.set(std::min(first, size()), std::min(last + 1, size()));
}

void TokenEditor::error(size_t index, const std::string& message) const {
  reportError(preprocessor_.getDiagnostics(), (*this)[index].getLocation(), message);
}

void TokenEditor::applyEdits() {
  llvm::sort(insertions_, [](const Insertion& left, const Insertion& right) {
    return std::tie(left.index, left.position, left.sequence) <
           std::tie(right.index, right.position, right.sequence);
  });
  std::vector<clang::Token> edited;
  edited.reserve(size() + insertions_.size());
  auto insertion = insertions_.begin();
  for (size_t index = 0; index <= size(); ++index) {
    for (; insertion != insertions_.end() && insertion->index == index; ++insertion)
      edited.push_back(insertion->token);
    if (index < size() && !erased_[index])
      edited.push_back(tokens_[index]);
  }
  tokens_ = std::move(edited);
  insertions_.clear();
}

void TokenEditor::commit() {
  if (insertions_.empty() && erased_.none())
    return;
  applyEdits();
  findBrackets();
}

std::vector<clang::Token> TokenEditor::finish() && {
  applyEdits();
  return std::move(tokens_);
}

} // namespace ingot::frontend
