#define ELEMENT float
#define TILE 64
#include "matmul.h"
