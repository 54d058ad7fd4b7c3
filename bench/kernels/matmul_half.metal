#define ELEMENT half
#define TILE 128
#include "matmul.h"
