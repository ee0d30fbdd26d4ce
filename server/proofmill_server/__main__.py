"""The entry point of the `proofmill` command."""

import gc


def main() -> None:
    # Nearly all that a short command allocates lasts until it exits. Searching that for garbage, during the imports
    # and again at the exit, would add a fifth to its time.
    gc.disable()
    from proofmill_server import cli

    gc.freeze()
    gc.enable()
    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
