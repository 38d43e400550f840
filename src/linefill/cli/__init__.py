"""The command line: one file a command."""

from linefill.cli.app import main

__all__ = ["main"]
