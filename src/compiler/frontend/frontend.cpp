#include "compiler/frontend/frontend.h"

#include "compiler/frontend/emit/constant_values.h"
#include "compiler/frontend/emit/steps.h"
#include "compiler/frontend/msl_parser.h"
#include "compiler/frontend/restrictions.h"
#include "compiler/frontend/source_limits.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Verifier.h>

#include <fmt/format.h>

#include <pthread.h>

#include <future>
#include <mutex>

namespace ingot::frontend {
namespace {

// Clang recurses as deep as the source nests, and the caller's stack may be small.
template <typename Work>
auto onLargeStack(Work work) {
  using Task = std::packaged_task<decltype(work())()>;
  Task task(std::move(work));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, limits::stackBytes);
  pthread_t thread;
  const auto run = [](void* task) -> void* {
    (*static_cast<Task*>(task))();
    return nullptr;
  };
  const int failure = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (failure)
    throw OutOfMemoryError(fmt::format("cannot start the compiler's thread with a stack of {} bytes: {}",
                                       limits::stackBytes, std::generic_category().message(failure)));
  pthread_join(thread, nullptr);
  return task.get_future().get();
}

llvm::IntrusiveRefCntPtr<SourceFiles> openFiles(const Source& source, const CompileOptions& options) {
  if (source.text.size() > limits::fileBytes)
    throw CompileError(
        fmt::format("source has {} bytes; the limit is {}", source.text.size(), limits::fileBytes));
  constexpr unsigned versions[] = {100, 110, 120, 200, 210, 220, 230, 240, 300, 310, 320, 400, 410};
  if (!llvm::is_contained(versions, options.languageVersion))
    throw ArgumentError(fmt::format("there is no Metal language version {}; expected one of {}",
                                    options.languageVersion, fmt::join(versions, ", ")));
  return llvm::makeIntrusiveRefCnt<SourceFiles>(source, options, embeddedStandardLibrary());
}

/// One parse, and what points into its syntax tree.
struct Parse {
  Parse(llvm::IntrusiveRefCntPtr<SourceFiles> files, const CompileOptions& options, Repairs& repairs)
      : parser(std::move(files), options, repairs), restrictions(options.languageVersion) {
    parser.parse();
    contents = readContents(parser, restrictions);
    warnings = parser.flushDiagnostics();
  }

  MslParser parser;
  RestrictionChecker restrictions;
  Contents contents;
  std::vector<Diagnostic> warnings;
};

std::string writeBitcode(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (llvm::verifyModule(module, &stream))
    throw CompileError("the compiler made invalid code: " + text);
  llvm::WriteBitcodeToFile(module, stream);
  return text;
}

} // namespace

struct TranslationUnit::State {
  CompileOptions options;
  llvm::IntrusiveRefCntPtr<SourceFiles> files;
  LibraryInfo info;
  std::mutex mutex;
  Repairs repairs;
  /// Empty after an error, until it is needed again.
  std::optional<Parse> parse;

  /// Does `work` on a sound parse, and again on a new one for as long as its errors can be repaired.
  template <typename Work>
  auto withParse(Work work) {
    while (true) {
      const size_t knownRepairs = repairs.size();
      try {
        if (!parse)
          parse.emplace(files, options, repairs);
        return work(*parse);
      } catch (const CompileError&) {
        parse.reset();
        if (repairs.size() == knownRepairs)
          throw;
      }
    }
  }

  void readInfo(const Parse& parsed) {
    llvm::append_range(info.kernelNames, parsed.contents.kernels.keys());
    llvm::append_range(info.constants, parsed.contents.constants.values());
    info.warnings = parsed.warnings;
    info.includedFiles.assign(files->readFromDisk().begin(), files->readFromDisk().end());
    info.absentFiles.assign(files->absent().begin(), files->absent().end());
  }

  PortableKernel emit(const std::string& name, const FunctionConstants& constants) {
    llvm::LLVMContext context;

    GeneratedKernel kernel = withParse([&](Parse& parsed) {
      clang::FunctionDecl& declaration = *parsed.contents.kernels.lookup(name);
      parsed.parser.instantiate(declaration);
      parsed.restrictions.checkKernel(declaration);
      return generateKernel(parsed.parser, declaration, parsed.contents, context);
    });
    removeClangArtifacts(*kernel.module);
    applyMathMode(kernel, options.fastMath);
    removeRecursion(*kernel.function);
    refuseUnsetConstants(kernel, applyFunctionConstants(kernel, constants), name);
    KernelInfo result = kernel.signature.info;
    result.name = name;
    result.arguments = defineEntryPoint(kernel, name);
    keepOnlyEntryPoint(*kernel.module);
    return {std::move(result), writeBitcode(*kernel.module)};
  }
};

TranslationUnit::TranslationUnit(const Source& source, const CompileOptions& options)
    : state_(std::make_unique<State>()) {
  state_->options = options;
  state_->files = openFiles(source, options);
  onLargeStack([&] { state_->withParse([&](const Parse& parsed) { state_->readInfo(parsed); }); });
}

TranslationUnit::~TranslationUnit() = default;

const LibraryInfo& TranslationUnit::info() const {
  return state_->info;
}

PortableKernel TranslationUnit::emit(const std::string& kernelName, const FunctionConstants& constants) {
  if (!llvm::is_contained(info().kernelNames, kernelName))
    throw ArgumentError(fmt::format("there is no kernel '{}' in {}", kernelName, state_->files->mainPath()));
  checkConstants(info().constants, constants);
  const std::scoped_lock lock(state_->mutex);
  return onLargeStack([&] { return state_->emit(kernelName, constants); });
}

Preprocessed preprocess(const Source& source, const CompileOptions& options, const PreprocessOptions& style) {
  Repairs repairs;
  return onLargeStack(
      [&] { return MslParser(openFiles(source, options), options, repairs).preprocess(style); });
}

} // namespace ingot::frontend
