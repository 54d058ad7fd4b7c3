#include "compiler/frontend/diagnostics.h"

#include "compiler/frontend/source_files.h"
#include "compiler/frontend/unsupported.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Regex.h>

#include <fmt/format.h>

namespace ingot::frontend {
namespace {

using Severity = Diagnostic::Severity;
using Level = clang::DiagnosticsEngine::Level;

constexpr size_t longestExcerpt = 240;

std::string validText(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

// `'float4' (aka '__ingot::vec<float, 4, false>')` becomes `'float4'`.
std::string nameVectors(std::string message) {
  static const llvm::Regex vector(
      "(__ingot::)?vec<(unsigned )?(bool|u?char|u?short|u?int|u?long|half|bfloat|float), "
      "([234])(, false|, (true))?>");
  static const llvm::Regex repeated("('[^']+') \\(aka \\1\\)");
  const auto replace = [&](llvm::StringRef part, const std::string& text) {
    message.replace(part.data() - message.data(), part.size(), text);
  };
  llvm::SmallVector<llvm::StringRef> parts;
  while (vector.match(message, &parts))
    replace(parts[0], fmt::format("{}{}{}{}", parts[6].empty() ? "" : "packed_", parts[2].empty() ? "" : "u",
                                  parts[3].str(), parts[4].str()));
  while (repeated.match(message, &parts))
    replace(parts[0], parts[1].str());
  return message;
}

std::string inMetalsWords(std::string message) {
  static constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"const __attribute__((address_space(4)))", "constant"},
      {"__attribute__((address_space(4)))", "constant"},
      {"__attribute__((address_space(3)))", "threadgroup"},
      {"__attribute__((address_space(1)))", "device"},
      {"address space '4'", "address space 'constant'"},
      {"address space '3'", "address space 'threadgroup'"},
      {"address space '1'", "address space 'device'"},
      {"generic address space", "address space 'thread'"},
      {"__ptr64", "thread"},
      {"__fp16", "half"},
      {"__bf16", "bfloat"},
  };
  for (const auto& [clangs, metals] : spellings)
    for (size_t at = 0; (at = message.find(clangs, at)) != std::string::npos; at += metals.size())
      message.replace(at, clangs.size(), metals);
  return validText(nameVectors(std::move(message)));
}

std::string describe(const Diagnostic& diagnostic) {
  static constexpr const char* severities[] = {"note", "warning", "error"};
  const std::string place =
      diagnostic.line ? fmt::format("{}:{}:{}: ", diagnostic.file, diagnostic.line, diagnostic.column) : "";
  return fmt::format("{}{}: {}\n", place, severities[static_cast<int>(diagnostic.severity)],
                     diagnostic.message);
}

} // namespace

void reportError(clang::DiagnosticsEngine& engine, clang::SourceLocation location,
                 const std::string& message) {
  engine.Report(location, engine.getCustomDiagID(Level::Error, "%0")) << message;
}

void reportFatalError(clang::DiagnosticsEngine& engine, clang::SourceLocation location,
                      const std::string& message) {
  engine.Report(location, engine.getCustomDiagID(Level::Fatal, "%0")) << message;
}

DiagnosticLog::Entry DiagnosticLog::locate(const clang::SourceManager& sources,
                                           clang::SourceLocation location) {
  Entry entry;
  const clang::PresumedLoc place = sources.getPresumedLoc(location);
  if (place.isInvalid())
    return entry;

  const llvm::StringRef file = SourceFiles::shownName(place.getFilename());
  entry.isInLibrary = SourceFiles::isInLibrary(place.getFilename());

  const auto [id, offset] = sources.getDecomposedLoc(location);
  const size_t lineStart = offset - (place.getColumn() - 1);
  llvm::StringRef line = sources.getBufferData(id).substr(lineStart).take_until(
      [](char character) { return character == '\n' || character == '\r'; });
  size_t column = place.getColumn();
  if (const llvm::StringRef byteOrderMark = "\xEF\xBB\xBF"; column > 3 && line.consume_front(byteOrderMark))
    column -= byteOrderMark.size();

  entry.diagnostic = {.file = file.str(), .line = place.getLine(), .column = static_cast<unsigned>(column)};
  if (line.size() <= longestExcerpt) {
    std::string margin;
    for (const char character : line.take_front(column - 1))
      if ((character & 0xC0) != 0x80) // one column for each code point
        margin += character == '\t' ? '\t' : ' ';
    entry.excerpt = fmt::format("{}\n{}^\n", validText(line), margin);
  }
  return entry;
}

void DiagnosticLog::HandleDiagnostic(Level level, const clang::Diagnostic& diagnostic) {
  DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
  if (isClosed_)
    return;
  llvm::SmallString<256> text;
  diagnostic.FormatDiagnostic(text);
  std::string message = inMetalsWords(std::string(text));
  if (level >= Level::Error) {
    repairs_.learnFrom(diagnostic);
    if (const std::optional<std::string> refusal = explainUnknownName(diagnostic)) {
      message = *refusal;
      isClosed_ = true;
    }
  }

  const clang::SourceLocation location = diagnostic.getLocation();
  const clang::SourceManager* sources = location.isValid() ? &diagnostic.getSourceManager() : nullptr;
  Entry entry = sources ? locate(*sources, sources->getFileLoc(location)) : Entry();
  entry.diagnostic.message = std::move(message);
  entry.diagnostic.severity = level >= Level::Error     ? Severity::Error
                              : level == Level::Warning ? Severity::Warning
                                                        : Severity::Note;
  entries_.push_back(std::move(entry));

  if (level < Level::Error || !sources ||
      sources->getSpellingLoc(location) == sources->getFileLoc(location) ||
      sources->isWrittenInScratchSpace(sources->getSpellingLoc(location)))
    return;
  Entry macro = locate(*sources, sources->getSpellingLoc(location));
  macro.diagnostic.severity = Severity::Note;
  macro.diagnostic.message = "expanded from this macro";
  entries_.push_back(std::move(macro));
}

// An error inside a template of the library moves to the user's line that instantiated it.
void DiagnosticLog::blameUsersLines() {
  for (auto error = entries_.begin(); error != entries_.end(); ++error) {
    if (error->diagnostic.severity != Severity::Error || !error->isInLibrary)
      continue;
    for (auto note = error + 1; note != entries_.end() && note->diagnostic.severity == Severity::Note;
         ++note) {
      if (note->isInLibrary || !note->diagnostic.line)
        continue;
      Entry blamed = *note;
      blamed.diagnostic.severity = Severity::Error;
      blamed.diagnostic.message = error->diagnostic.message;
      *error = std::move(blamed);
      break;
    }
  }
}

std::vector<Diagnostic> DiagnosticLog::flush() {
  blameUsersLines();
  std::vector<Diagnostic> diagnostics;
  std::string text;
  for (Entry& entry : std::exchange(entries_, {})) {
    text += describe(entry.diagnostic) + entry.excerpt;
    diagnostics.push_back(std::move(entry.diagnostic));
  }
  if (llvm::any_of(diagnostics, [](const Diagnostic& each) { return each.severity == Severity::Error; }))
    throw CompileError(llvm::StringRef(text).rtrim('\n').str(), std::move(diagnostics));
  return diagnostics;
}

} // namespace ingot::frontend
