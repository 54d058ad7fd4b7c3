#include "commands.h"

int main(int argc, char** argv) {
  return ingot::cli::main(argc, argv);
}
