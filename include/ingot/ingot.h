// Ingot's C++ API. Its classes are handles: a copy refers to the same thing, which lives until the last
// handle has gone and the work that uses it has finished. All of it is safe to use from several threads.
#pragma once

#include <ingot/argument.h>
#include <ingot/buffer.h>
#include <ingot/denoiser.h>
#include <ingot/device.h>
#include <ingot/elementwise.h>
#include <ingot/error.h>
#include <ingot/event.h>
#include <ingot/grid.h>
#include <ingot/heap.h>
#include <ingot/kernel.h>
#include <ingot/library.h>
#include <ingot/library_file.h>
#include <ingot/matmul.h>
#include <ingot/scalar.h>
#include <ingot/stream.h>
#include <ingot/texture.h>
