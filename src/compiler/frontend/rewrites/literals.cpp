#include "compiler/frontend/rewrites/rewrites.h"

#include <llvm/ADT/StringExtras.h>

namespace ingot::frontend {

// `1.0` is a float, `1.0bf` a bfloat, and `1ull` an unsigned long.
void rewriteNumbers(TokenEditor& tokens) {
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index].isNot(tok::numeric_constant) || tokens[index].getLength() == 1 ||
        tokens.isInAttribute(index))
      continue;
    const std::string spelling = llvm::StringRef(tokens.spelling(index)).lower();
    const llvm::StringRef number = spelling;
    const bool isFloat = number.find_first_of(number.starts_with("0x") ? "p" : ".e") != llvm::StringRef::npos;
    if (!isFloat) {
      if (const size_t suffix = number.find("ll"); suffix != llvm::StringRef::npos)
        tokens.replace(index, std::string(spelling).erase(suffix, 1));
    } else if (number.ends_with("bf")) {
      tokens.replace(index, ("((__bf16)" + number.drop_back(2) + "f)").str());
    } else if (number.ends_with("l")) {
      tokens.error(index, "'long double' is not supported in Metal");
    } else if (llvm::isDigit(number.back()) || number.back() == '.') {
      tokens.replace(index, spelling + "f");
    }
  }
}

// `log("text")`, where the parameter is a `constant char*`. The suffix is defined in <ingot/language.h>.
void placeStringsInConstantSpace(TokenEditor& tokens) {
  for (size_t first = 0; first < tokens.size(); ++first) {
    if (tokens[first].isNot(tok::string_literal) || tokens.isInAttribute(first))
      continue;
    size_t last = first;
    while (tokens[last + 1].is(tok::string_literal))
      ++last;
    const size_t open = tokens.enclosing(first);
    const bool isArgument = tokens[open].is(tok::l_paren) && tokens[open - 1].isNot(tok::kw_static_assert) &&
                            !tokens.identifier(open - 1).starts_with("__builtin");
    const bool initializesPointer =
        tokens[first - 1].is(tok::equal) && tokens[first - 2].isNot(tok::r_square);
    const bool isResult = tokens[first - 1].isOneOf(tok::kw_return, tok::question, tok::colon);
    if ((isArgument || initializesPointer || isResult) && !tokens[last].hasUDSuffix())
      tokens.wrap(first, last, "", R"(""_ingot_constant)");
    first = last;
  }
}

} // namespace ingot::frontend
