#include "compiler/frontend/preprocessing.h"

#include "compiler/frontend/diagnostics.h"
#include "compiler/frontend/source_files.h"
#include "compiler/frontend/source_limits.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Lex/Preprocessor.h>

#include <fmt/format.h>

namespace ingot::frontend {
namespace {

namespace tok = clang::tok;

// No mode lets LLVM assume that NaN and infinity are absent. That would make them poison, and kernels written
// for Apple's fast mode start a maximum at -INFINITY.
constexpr llvm::StringLiteral fastArithmetic = "clang fp reassociate(on) reciprocal(on) contract(fast)";

/// `#pragma METAL fp math_mode(safe)` or `contract(off)`, passed on as Clang's pragma of the same effect.
class FloatingPointPragma final : public clang::PragmaHandler {
public:
  FloatingPointPragma() : PragmaHandler("fp") {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer, clang::Token& name) override {
    static const std::map<std::string, llvm::StringRef> translations = {
        {"math_mode(safe)", "clang fp reassociate(off) reciprocal(off) contract(on)"},
        {"math_mode(relaxed)", fastArithmetic},
        {"math_mode(fast)", fastArithmetic},
        {"contract(off)", "clang fp contract(off)"},
        {"contract(on)", "clang fp contract(on)"},
        {"contract(fast)", "clang fp contract(fast)"},
    };
    const clang::SourceLocation location = name.getLocation();
    std::string setting;
    clang::Token token;
    for (preprocessor.LexUnexpandedToken(token); !token.isOneOf(tok::eod, tok::eof);
         preprocessor.LexUnexpandedToken(token))
      setting += preprocessor.getSpelling(token);
    const auto translation = translations.find(setting);
    if (translation == translations.end())
      return reportError(preprocessor.getDiagnostics(), location,
                         fmt::format("'#pragma METAL fp' takes math_mode(safe|relaxed|fast) or "
                                     "contract(off|on|fast), not '{}'",
                                     setting));

    constexpr std::array kinds = {tok::identifier, tok::l_paren, tok::string_literal, tok::r_paren};
    auto tokens = std::make_unique<clang::Token[]>(kinds.size());
    for (size_t index = 0; index < kinds.size(); ++index) {
      tokens[index].startToken();
      tokens[index].setKind(kinds[index]);
      tokens[index].setLocation(location);
    }
    tokens[0].setIdentifierInfo(preprocessor.getIdentifierInfo("_Pragma"));
    preprocessor.CreateString(("\"" + translation->second + "\"").str(), tokens[2]);
    preprocessor.EnterTokenStream(std::move(tokens), kinds.size(), /*DisableMacroExpansion=*/false, false);
  }
};

class IncludeRecorder final : public clang::PPCallbacks {
public:
  IncludeRecorder(const clang::SourceManager& sources, std::vector<Include>& includes)
      : sources_(sources), includes_(includes) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                        clang::FileID, clang::SourceLocation) override {
    if (reason == LexedFileChangeReason::ExitFile) {
      --depth_;
      return;
    }
    const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
    if (entry && depth_ > 0 && !SourceFiles::isInLibrary(entry->getName()))
      includes_.push_back({depth_, SourceFiles::shownName(entry->getName()).str()});
    ++depth_;
  }

private:
  const clang::SourceManager& sources_;
  std::vector<Include>& includes_;
  unsigned depth_ = 0;
};

} // namespace

std::string predefines(const CompileOptions& options) {
  std::string text =
      fmt::format("# 1 \"<built-in>\" 3\n#undef __METAL_VERSION__\n#define __METAL_VERSION__ {}\n"
                  "#define __METAL__ 1\n#define __METAL_MACOS__ 1\n",
                  options.languageVersion);
  text += options.languageVersion >= 310 ? "#define __HAVE_BFLOAT__ 1\n" : "#undef __HAVE_BFLOAT__\n";
  if (options.fastMath)
    text += fmt::format("#define __FAST_MATH__ 1\n#pragma {}\n", fastArithmetic.data());
  if (options.logging)
    text += "#define __INGOT_LOGGING__ 1\n";
  text += "# 1 \"<defines>\"\n";
  for (const auto& [name, value] : options.defines) {
    const std::string definition = name + " " + value;
    const llvm::StringRef macro = llvm::StringRef(name).split('(').first;
    if (!clang::isValidAsciiIdentifier(macro) || definition.find_first_of("\r\n") != std::string::npos ||
        llvm::StringRef(value).rtrim().ends_with("\\"))
      throw CompileError(
          fmt::format("cannot define '{}': expected an identifier and a value of one line", name));
    text += fmt::format("#define {}\n", definition);
  }
  return text;
}

void addMetalPragmas(clang::Preprocessor& preprocessor) {
  preprocessor.AddPragmaHandler("METAL", new FloatingPointPragma);
  preprocessor.AddPragmaHandler("METAL", new clang::EmptyPragmaHandler("internals"));
}

void recordIncludes(clang::Preprocessor& preprocessor, std::vector<Include>& includes) {
  preprocessor.addPPCallbacks(std::make_unique<IncludeRecorder>(preprocessor.getSourceManager(), includes));
}

void limitPreprocessing(clang::Preprocessor& preprocessor) {
  preprocessor.setPreprocessToken(true);
  preprocessor.setTokenWatcher(
      [&preprocessor, count = size_t{0}, stack = limits::StackGauge()](const clang::Token& token) mutable {
        if (++count <= limits::tokens && !stack.isLow())
          return;
        reportFatalError(
            preprocessor.getDiagnostics(), token.getLocation(),
            count <= limits::tokens
                ? "a directive or macro is nested too deeply"
                : fmt::format("source is longer than {} tokens once it is preprocessed", limits::tokens));
        // Clang cannot cancel an expansion or an include, and is not built to be unwound. What is left of it
        // is fit only to be destroyed, which is all that follows.
        throw PreprocessingStopped();
      });
}

} // namespace ingot::frontend
