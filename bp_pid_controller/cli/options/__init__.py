"""One module for each subcommand of `bp-pid`, with its `SUMMARY` and `add_arguments`.

None imports numpy, so that `--help` is fast.
"""
