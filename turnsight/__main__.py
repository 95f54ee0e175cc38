"""`python -m turnsight`, for installs that put no `turnsight` command on the path."""

from turnsight.cli.main import main

if __name__ == "__main__":
    main(prog_name="turnsight")
