#define ELEMENT half
#define TILE 128
#define FETCH_AHEAD true
#include "matmul.h"
