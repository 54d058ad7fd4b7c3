"""The `ingot` command."""

import os
import sys

import ingot


def main() -> None:
    os.execv(ingot.prefix() / "bin" / "ingot", ["ingot", *sys.argv[1:]])


if __name__ == "__main__":
    main()
