"""`python -m kmquant`."""

from kmquant.cli import main

if __name__ == "__main__":
    main()
