"""Starts stereoviz, as `stereoviz` and `python -m stereoviz` do."""

from stereoviz.cli.app import main

if __name__ == "__main__":
    main()
