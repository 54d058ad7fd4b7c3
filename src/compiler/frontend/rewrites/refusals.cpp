#include "compiler/frontend/rewrites/rewrites.h"
#include "compiler/frontend/source_limits.h"

#include <fmt/format.h>

namespace ingot::frontend {

// `- - - - x`, `a + a + a + a` and `else if ... else if ...` nest without a bracket. The tokens of a
// statement, with those of the statements round it, bound how deep. Only the items of `{a, b, c}` count one
// by one.
bool refuseDeepNesting(const TokenEditor& tokens) {
  struct Level {
    size_t outerLength = 0;
    /// In braces, they may prove to be operators when a semicolon comes.
    size_t commas = 0;
  };
  std::vector<Level> levels(1);
  size_t length = 0;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const clang::Token& token = tokens[index];
    size_t depth = ++length;
    if (tokens.opensBracket(index)) {
      levels.push_back({length});
    } else if (tokens.closesBracket(index) && levels.size() > 1) {
      length = levels.back().outerLength;
      levels.pop_back();
    } else if (token.is(tok::comma) && tokens[tokens.enclosing(index)].is(tok::l_brace)) {
      ++levels.back().commas;
      length = levels.back().outerLength;
    }
    if (token.is(tok::semi))
      depth += std::exchange(levels.back().commas, 0);
    const bool endsStatement = token.is(tok::semi) || (token.is(tok::r_brace) && tokens.isWord(index + 1));
    if (endsStatement && tokens[index + 1].isNot(tok::kw_else))
      length = levels.back().outerLength;

    if (levels.size() > limits::bracketDepth + 1) {
      tokens.error(index, fmt::format("brackets are nested more than {} deep", limits::bracketDepth));
      return true;
    }
    if (depth > limits::statementTokens) {
      tokens.error(index, fmt::format("statement is longer than {} tokens", limits::statementTokens));
      return true;
    }
  }
  return false;
}

// `double x;`, `goto end;` and the other words of C++ that MSL lacks.
void refuseMissingKeywords(const TokenEditor& tokens) {
  for (size_t index = 0; index < tokens.size(); ++index) {
    const auto refuse = [&](const std::string& what) {
      tokens.error(index, fmt::format("'{}' is not supported in Metal", what));
    };
    switch (tokens[index].getKind()) {
    case tok::kw_long:
      if (tokens[index + 1].is(tok::kw_long))
        refuse("long long");
      break;
    case tok::kw_delete:
      if (tokens[index - 1].isNot(tok::equal))
        refuse("delete");
      break;
    case tok::kw_asm:
    case tok::kw_catch:
    case tok::kw_double:
    case tok::kw_dynamic_cast:
    case tok::kw_goto:
    case tok::kw_new:
    case tok::kw_register:
    case tok::kw_thread_local:
    case tok::kw_throw:
    case tok::kw_try:
    case tok::kw_typeid:
    case tok::kw_virtual:
    case tok::kw___int128:
    case tok::kw___thread:
    case tok::kw__BitInt:
    case tok::kw__Complex:
      refuse(tokens.spelling(index));
      break;
    default:
      break;
    }
  }
}

} // namespace ingot::frontend
