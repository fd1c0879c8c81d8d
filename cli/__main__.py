"""`python -m twentynine.cli`, for where the command isn't on the PATH."""

from twentynine.cli.main import main

if __name__ == "__main__":
    main(prog_name="twentynine")
