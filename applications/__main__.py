"""`python -m applications` is the `hmm` command, for when that is not on the PATH."""

from applications.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
