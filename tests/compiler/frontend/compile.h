#pragma once

#include "compiler/frontend/frontend.h"

#include <gmock/gmock.h>

namespace ingot::frontend::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// The text as the file "test.metal", with `metal::` in scope and its lines counted from 1.
Source source(const std::string& text);

/// These emit the kernel named `k`.
KernelInfo reflect(const std::string& text, const FunctionConstants& constants = {});
std::string emittedText(const std::string& text, const CompileOptions& options = {},
                        const FunctionConstants& constants = {});
/// The same after LLVM's optimiser, so that a computation from constants shows as its result.
std::string optimizedText(const std::string& text, const FunctionConstants& constants = {},
                          const CompileOptions& options = {});

/// The message of the error that parsing the text or emitting any of its kernels throws; empty if none does.
std::string errorOf(const std::string& text, const CompileOptions& options = {},
                    const FunctionConstants& constants = {});

} // namespace ingot::frontend::test
