"""The `hmm` command."""

from applications.cli.app import build_app, main

__all__ = ["build_app", "main"]
