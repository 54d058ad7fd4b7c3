#include "parameter.h"

#include "files.h"
#include "messages.h"
#include "pictures/png_file.h"
#include "pixels.h"
#include "words.h"

namespace ingot::cli {
namespace {

using Kind = ArgumentInfo::Kind;

bool namesPng(std::string_view path) {
  return path.ends_with(".png") || path.ends_with(".PNG");
}

NpyArray loadArray(const std::string& path) {
  std::string bytes = readFile(path);
  try {
    return isPng(bytes) ? parsePng(bytes) : parseNpy(std::move(bytes));
  } catch (const ArgumentError& error) {
    fail("cannot read '{}': {}", path, error.what());
  }
}

} // namespace

bool Parameter::isOutput() const {
  return (isTexture() || info.kind == Kind::Buffer) && info.isOutput();
}

bool Parameter::isOnlyOutput() const {
  return isOutput() && !info.isInput();
}

Array Parameter::zeros(std::vector<uint64_t> shape) {
  if (!isTexture())
    return Array::zeros(info.type, std::move(shape));
  return blankPixels(info.type, std::move(shape), namesPng(outputPath), descriptor_);
}

void Parameter::load() try {
  constexpr std::string_view zerosPrefix = "zeros:";
  if (!text || info.kind == Kind::ThreadgroupMemory)
    return;
  if (info.kind == Kind::Sampler)
    sampler_ = parseSampler(*text);
  else if (text->starts_with(zerosPrefix))
    array_ = zeros(parseExtents(zerosPrefix, text->substr(zerosPrefix.size())));
  else if (isTexture())
    array_ = toPixels(info.type, loadArray(*text), descriptor_);
  else if (const auto numbers = parseNumbers(*text))
    array_ = Array::fromNumbers(info.type, *numbers);
  else
    array_ = Array::fromNpy(info.type, loadArray(*text));
} catch (const ArgumentError& error) {
  fail("argument '{}': {}", info.name, error.what());
}

std::optional<std::vector<uint64_t>> Parameter::givenShape() const {
  return text && array_ && (isTexture() || !info.isReference) ? std::optional(array_->shape) : std::nullopt;
}

std::optional<Argument> Parameter::bind(const Device& device, const std::vector<uint64_t>& outputShape) {
  if (info.kind == Kind::Sampler)
    return sampler_;
  if (info.kind == Kind::ThreadgroupMemory && text)
    return Argument::threadgroupMemory(product(parseExtents("threadgroup memory", *text)));

  const bool isSingle = info.isReference && !isTexture();
  if (!array_ && (isOnlyOutput() || (isOutput() && isSingle)))
    array_ = zeros(isSingle ? std::vector<uint64_t>() : outputShape);
  if (!array_)
    return std::nullopt;
  const std::string& bytes = array_->bytes;
  if (isSingle && !isOutput() && bytes.size() <= maxArgumentBytes)
    return Argument::bytes(bytes.data(), bytes.size());
  buffer_ = Buffer::copyOf(device, bytes, Storage::Private);
  if (!isTexture())
    return buffer_;
  return texture_ = Texture(buffer_, descriptor_);
}

void Parameter::restore() const {
  if (array_ && isOutput() && !isOnlyOutput())
    buffer_.write(array_->bytes.data(), array_->bytes.size());
}

void Parameter::report() const {
  if (!array_ || !isOutput())
    return;
  Array result = *array_;
  buffer_.read(result.bytes.data(), result.bytes.size());
  if (outputPath.empty())
    fmt::print("{} ={}{}\n", info.name, result.shape.size() > 1 ? '\n' : ' ', result.toText());
  else
    writeFile(outputPath, namesPng(outputPath) ? formatPng(result.toNpy()) : formatNpy(result.toNpy()));
}

} // namespace ingot::cli
