#include "picture.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>

#include <algorithm>
#include <set>

namespace ingot::cli {
namespace {

using Names = std::array<std::string, Picture::channels>;

/// The file's own red, green and blue or X, Y and Z; else those of its only layer; else its grey.
Names channelsOf(const Imf::ChannelList& channels) {
  std::set<std::string> layers;
  channels.layers(layers);
  for (const std::string& prefix : {std::string(), layers.size() == 1 ? *layers.begin() + '.' : ""}) {
    for (const char* letters : {"RGB", "XYZ", "YYY"}) {
      const Names names{prefix + letters[0], prefix + letters[1], prefix + letters[2], prefix + 'A'};
      const auto isPresent = [&](const std::string& name) { return channels.findChannel(name) != nullptr; };
      if (std::all_of(names.begin(), names.begin() + 3, isPresent) && !isPresent(prefix + "RY"))
        return names;
    }
  }
  std::string found;
  for (auto channel = channels.begin(); channel != channels.end(); ++channel)
    found += std::string(" ") + channel.name();
  throw std::runtime_error("expected the channels R, G and B, alone or in one layer, but it has" + found);
}

Imf::FrameBuffer frameBufferOf(const Picture& picture, const Names& names, const Imath::Box2i& window) {
  Imf::FrameBuffer buffer;
  for (size_t channel = 0; channel < 3U + picture.hasAlpha; ++channel)
    buffer.insert(names[channel], Imf::Slice::Make(Imf::FLOAT, &picture.values[channel], window,
                                                   Picture::channels * sizeof(float)));
  return buffer;
}

Picture decode(const std::string& bytes) {
  Imf::StdISStream stream;
  stream.str(bytes);
  Imf::InputFile file(stream);
  const Imath::Box2i data = file.header().dataWindow();
  const Imath::Box2i display = file.header().displayWindow();
  const Names names = channelsOf(file.header().channels());
  Picture picture(int64_t{data.max.x} - data.min.x + 1, int64_t{data.max.y} - data.min.y + 1);
  picture.hasAlpha = file.header().channels().findChannel(names[3]) != nullptr;
  picture.frame = {data.min.x, data.min.y, display.min.x, display.min.y, display.max.x, display.max.y};
  file.setFrameBuffer(frameBufferOf(picture, names, data));
  file.readPixels(data.min.y, data.max.y);
  // Of one name given three times, the last counts.
  if (names[0] == names[2])
    for (size_t red = 0; red < picture.values.size(); red += Picture::channels)
      picture.values[red] = picture.values[red + 1] = picture.values[red + 2];
  return picture;
}

std::string encode(const Picture& picture) {
  const Imath::V2i last(int(picture.width - 1), int(picture.height - 1));
  const auto frame = picture.frame.value_or(std::array{0, 0, 0, 0, last.x, last.y});
  const Imath::V2i origin(frame[0], frame[1]);
  Imf::Header header(Imath::Box2i({frame[2], frame[3]}, {frame[4], frame[5]}),
                     Imath::Box2i(origin, origin + last));
  const Names names{"R", "G", "B", "A"};
  for (size_t channel = 0; channel < 3U + picture.hasAlpha; ++channel)
    header.channels().insert(names[channel], Imf::Channel(Imf::FLOAT));
  Imf::StdOSStream stream;
  {
    // It writes its table of rows as it is closed.
    Imf::OutputFile file(stream, header);
    file.setFrameBuffer(frameBufferOf(picture, names, header.dataWindow()));
    file.writePixels(int(picture.height));
  }
  return stream.str();
}

} // namespace

extern "C" const PictureFormat ingotExrFormat{decode, encode};

} // namespace ingot::cli
