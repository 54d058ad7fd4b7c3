#include "commands.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <random>
#include <span>
#include <thread>

#include <fnmatch.h>
#include <unistd.h>

namespace ingot::cli {
namespace {

namespace fs = std::filesystem;

struct Problem {
  std::string text;
  std::vector<Diagnostic> diagnostics;
};

struct KernelResult {
  std::string name;
  std::optional<Problem> problem;
};

/// One file, for one device.
struct FileResult {
  std::string path;
  Device device;
  Library library;
  std::optional<Problem> problem;
  std::vector<Diagnostic> warnings;
  std::vector<KernelResult> kernels;
};

template <typename Function>
std::optional<Problem> problemOf(const Function& function) {
  try {
    function();
    return std::nullopt;
  } catch (const CompileError& error) {
    return Problem{error.what(), error.diagnostics()};
  } catch (const std::exception& error) {
    return Problem{error.what()};
  }
}

void inParallel(unsigned jobs, size_t count, const std::function<void(size_t)>& function) {
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min<size_t>(jobs, count))
    threads.emplace_back([&] {
      for (size_t index = next++; index < count; index = next++)
        function(index);
    });
}

/// A folder stands for the .metal files in and below it.
std::vector<std::string> findFiles(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    const size_t first = files.size();
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path))
      if (entry.is_regular_file() && entry.path().extension() == ".metal")
        files.push_back(entry.path());
    if (files.size() == first)
      fail("there is no .metal file in '{}'", path);
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

nlohmann::json toJson(const std::vector<Diagnostic>& diagnostics) {
  nlohmann::json list = nlohmann::json::array();
  for (const Diagnostic& diagnostic : diagnostics)
    list.push_back({{"severity", describe(diagnostic.severity)},
                    {"file", diagnostic.file},
                    {"line", diagnostic.line},
                    {"column", diagnostic.column},
                    {"message", diagnostic.message}});
  return list;
}

nlohmann::json toJson(const std::optional<Problem>& problem) {
  if (!problem)
    return nullptr;
  return {{"text", problem->text}, {"diagnostics", toJson(problem->diagnostics)}};
}

nlohmann::json toJson(const FileResult& file) {
  nlohmann::json kernels = nlohmann::json::array();
  for (const KernelResult& kernel : file.kernels)
    kernels.push_back({{"name", kernel.name}, {"error", toJson(kernel.problem)}});
  return {{"path", file.path},
          {"device", file.device.name()},
          {"error", toJson(file.problem)},
          {"warnings", toJson(file.warnings)},
          {"kernels", kernels}};
}

class Check {
public:
  explicit Check(const CheckSettings& settings)
      : settings_(settings), jobs_(settings.jobs ? settings.jobs : Device("cpu").info().computeUnits) {
    settings.compile.functionConstants(); // A malformed one is reported once, not for each kernel.
    for (const std::string& path : findFiles(settings.paths))
      for (const std::string& device : settings.devices)
        files_.push_back({path, Device::compileOnly(device)});
  }

  int execute() {
    // A few files at a time, since a parsed file takes much memory.
    for (size_t first = 0; first < files_.size(); first += jobs_)
      checkFiles(std::span(files_).subspan(first, std::min<size_t>(jobs_, files_.size() - first)));
    if (checked_ == 0 && failedFiles_ == 0 && settings_.filter != "*")
      fail("no kernel matches '{}'", settings_.filter);

    const bool isOk = failedFiles_ == 0 && failedKernels_ == 0;
    if (settings_.json) {
      nlohmann::json report{{"ok", isOk}, {"files", nlohmann::json::array()}};
      for (const FileResult& file : files_)
        report["files"].push_back(toJson(file));
      fmt::print("{}\n", report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
    } else {
      fmt::print("{} of {} kernels compiled{}\n", checked_ - failedKernels_, checked_,
                 failedFiles_ ? fmt::format("; {} of {} files failed", failedFiles_, files_.size()) : "");
    }
    return isOk ? 0 : 1;
  }

private:
  void checkFiles(std::span<FileResult> files) {
    inParallel(jobs_, files.size(), [&](size_t index) { load(files[index]); });

    std::vector<std::pair<const FileResult*, KernelResult*>> kernels;
    for (FileResult& file : files)
      for (KernelResult& kernel : file.kernels)
        kernels.emplace_back(&file, &kernel);
    found_ += kernels.size();
    inParallel(jobs_, kernels.size(),
               [&](size_t index) { compile(*kernels[index].first, *kernels[index].second); });

    if (isTerminal_)
      fmt::print(stderr, "{}", eraseLine);
    for (FileResult& file : files) {
      file.library = {};
      failedFiles_ += file.problem.has_value();
      if (!settings_.json)
        print(file);
    }
  }

  void load(FileResult& file) const {
    file.problem = problemOf([&] { file.library = settings_.compile.load(file.device, file.path); });
    if (file.problem)
      return;
    file.warnings = file.library.warnings();
    for (const std::string& name : file.library.kernelNames())
      if (fnmatch(settings_.filter.c_str(), name.c_str(), 0) == 0)
        file.kernels.push_back({name});
    if (settings_.sample) {
      std::vector<KernelResult> sample;
      std::sample(file.kernels.begin(), file.kernels.end(), std::back_inserter(sample), settings_.sample,
                  std::mt19937(settings_.seed));
      file.kernels = std::move(sample);
    }
  }

  void compile(const FileResult& file, KernelResult& kernel) {
    kernel.problem = problemOf([&] {
      file.library.kernel(kernel.name, settings_.compile.completedConstants(file.library)).prepare();
    });
    const std::lock_guard lock(mutex_);
    ++checked_;
    failedKernels_ += kernel.problem.has_value();
    if (isTerminal_)
      fmt::print(stderr, "{}[{}/{}] {:.60}", eraseLine, checked_, found_, kernel.name);
    else if (checked_ % kernelsPerLogLine == 0)
      fmt::print(stderr, "[{}/{}] {}\n", checked_, found_, kernel.name);
  }

  static void print(const FileResult& file) {
    for (const Diagnostic& warning : file.warnings)
      fmt::print(stderr, "{}\n", describe(warning));
    if (file.problem)
      fmt::print(stderr, "{}\n", file.problem->text);
    size_t failed = 0;
    for (const KernelResult& kernel : file.kernels)
      if (kernel.problem) {
        fmt::print(stderr, "{}: in kernel '{}':\n{}\n", file.path, kernel.name, kernel.problem->text);
        ++failed;
      }
    fmt::print("{:<6} {} ({}{})\n", file.problem || failed ? "FAILED" : "ok", file.path, file.device.name(),
               file.problem
                   ? ""
                   : fmt::format(", {} of {} kernels", file.kernels.size() - failed, file.kernels.size()));
    std::fflush(stdout);
  }

  static constexpr const char* eraseLine = "\r\x1b[K";
  static constexpr size_t kernelsPerLogLine = 100;

  const CheckSettings& settings_;
  const unsigned jobs_;
  const bool isTerminal_ = isatty(STDERR_FILENO);
  std::vector<FileResult> files_;
  std::mutex mutex_;
  size_t found_ = 0;
  size_t checked_ = 0;
  size_t failedKernels_ = 0;
  size_t failedFiles_ = 0;
};

} // namespace

int check(const CheckSettings& settings) {
  return Check(settings).execute();
}

} // namespace ingot::cli
