// The compute part of Apple's metal-cpp, on Ingot's devices. What is not declared here is not supported.
#pragma once

#include "MTLCommands.hpp"
#include "MTLDevice.hpp"
#include "MTLLibrary.hpp"
#include "MTLReflection.hpp"
#include "MTLResources.hpp"
#include "MTLTextures.hpp"
#include "MTLTypes.hpp"
