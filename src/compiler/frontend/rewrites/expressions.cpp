// What these rewrites insert is defined in <ingot/language.h>.
#include "compiler/frontend/rewrites/rewrites.h"
#include "compiler/frontend/swizzle.h"

#include <llvm/ADT/DenseMap.h>

namespace ingot::frontend {
namespace {

// Skips `*p`, `(a)`, `a.b[i]->c`, `*(p + 1)` or `((device T*)p)[i]`. Returns `first` for anything else.
size_t skipObject(const TokenEditor& tokens, size_t first) {
  size_t index = first;
  const bool isDereferenced = tokens[index].is(tok::star);
  while (tokens[index].is(tok::star))
    ++index;
  if (!tokens[index].isOneOf(tok::identifier, tok::l_paren, tok::kw_this))
    return first;
  index = tokens.skip(index) + 1;
  while (true) {
    if (tokens[index].isOneOf(tok::period, tok::arrow, tok::coloncolon) && tokens.isWord(index + 1))
      index += 2;
    else if (tokens[index].is(tok::l_square) ||
             (isDereferenced && tokens[index].isOneOf(tok::l_paren, tok::identifier, tok::plusplus)))
      index = tokens.skip(index) + 1;
    else
      return std::min(index, tokens.size());
  }
}

size_t findColon(const TokenEditor& tokens, size_t question) {
  unsigned open = 0;
  size_t index = question;
  for (; !tokens.closesBracket(index) && !tokens[index].isOneOf(tok::semi, tok::eof);
       index = tokens.skip(index) + 1) {
    if (tokens[index].is(tok::question))
      ++open;
    else if (tokens[index].is(tok::colon) && --open == 0)
      break;
  }
  return index;
}

// As in `device T& r = c ? a[i] : b[i]`, `&(c ? a[i] : b[i])` and `(c ? a[i] : b[i]).x = 1`.
bool isUsedAsPlace(const TokenEditor& tokens, size_t question) {
  size_t open = tokens.enclosing(question);
  size_t before = question;
  if (tokens[open].is(tok::l_paren) && !tokens.isWord(open - 1)) {
    const clang::Token& next = tokens[skipObject(tokens, open)];
    if (tokens[open - 1].is(tok::amp) ||
        next.isOneOf(tok::equal, tok::plusequal, tok::minusequal, tok::starequal, tok::slashequal))
      return true;
    before = open;
  }
  for (--before; tokens[before].isNot(tok::equal); --before) {
    if (tokens[before].isOneOf(tok::r_paren, tok::r_square))
      before = tokens.enclosing(before);
    else if (tokens.opensBracket(before) ||
             tokens[before].isOneOf(tok::semi, tok::r_brace, tok::comma, tok::eof))
      return false;
  }
  return tokens[before - 2].is(tok::amp);
}

// `v.wz[i]` becomes `v[0x23 >> 4 * (i) & 3]`.
void composeSubscript(TokenEditor& tokens, size_t close) {
  const size_t open = tokens.enclosing(close);
  const std::vector<size_t> components = swizzleComponents(tokens.identifier(open - 1));
  if (components.size() < 2 || tokens[open - 2].isNot(tok::period) || close == open + 1)
    return;
  std::string digits;
  for (const size_t component : llvm::reverse(components))
    digits += char('0' + component);
  tokens.erase(open - 2, open - 1);
  tokens.wrap(open + 1, close - 1, "0x" + digits + " >> 4 * (", ") & 3");
}

} // namespace

// `c ? p[i] : v`. Clang finds no common type for objects of a class in two address spaces.
void copyConditionalArms(TokenEditor& tokens) {
  for (size_t question = 0; question < tokens.size(); ++question) {
    if (tokens[question].isNot(tok::question) || tokens.isInAttribute(question))
      continue;
    const size_t colon = findColon(tokens, question);
    if (tokens[colon].isNot(tok::colon) || isUsedAsPlace(tokens, question))
      continue;
    for (const size_t first : {question + 1, colon + 1}) {
      const size_t end = skipObject(tokens, first);
      if (end != first &&
          (tokens.closesBracket(end) || tokens[end].isOneOf(tok::colon, tok::semi, tok::comma)))
        tokens.wrap(first, end - 1, "(::__ingot::arm(),", ")");
    }
  }
}

// `bfloat(h)` and `static_cast<half>(b)` go through float.
void widenCastOperands(TokenEditor& tokens, const Repairs& repairs) {
  if (repairs.castOperands.empty())
    return;
  llvm::DenseMap<clang::SourceLocation, size_t> indices;
  for (size_t index = 0; index < tokens.size(); ++index)
    indices[tokens[index].getLocation()] = index;
  for (const auto& [first, last] : repairs.castOperands)
    if (indices.contains(first) && indices.contains(last))
      tokens.wrap(indices[first], indices[last], "(::__ingot::widen(), (", "))");
}

// `v.zyx.x = 1` becomes `v.z = 1`. A swizzle is a property, and reading one gives a copy.
void composeSwizzles(TokenEditor& tokens, const Repairs& repairs) {
  if (repairs.assignments.empty())
    return;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const bool isAssignment = repairs.assignments.contains(tokens[index].getLocation());
    if (isAssignment && tokens[index - 1].is(tok::r_square))
      composeSubscript(tokens, index - 1);
    if (tokens[index - 2].isNot(tok::period) ||
        !(isAssignment || repairs.assignments.contains(tokens[index - 1].getLocation())))
      continue;
    const std::vector<size_t> inner = swizzleComponents(tokens.identifier(index - 3));
    const std::vector<size_t> outer = swizzleComponents(tokens.identifier(index - 1));
    if (outer.empty() || llvm::any_of(outer, [&](size_t component) { return component >= inner.size(); }))
      continue;
    std::string composed;
    for (const size_t component : outer)
      composed += "xyzw"[inner[component]];
    tokens.replace(index - 3, composed);
    tokens.erase(index - 2, index - 1);
  }
}

} // namespace ingot::frontend
