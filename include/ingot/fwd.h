#pragma once

namespace ingot {

class Buffer;
class Device;
class Event;
class Heap;
class Kernel;
class Library;
class Stream;
class Texture;
struct Sampler;

// What the handles refer to.
namespace runtime {
class Device;
class Memory;
class Pipeline;
class Program;
class Timeline;
struct Access;
struct StreamState;
struct TextureState;
} // namespace runtime

} // namespace ingot
