import sys

from bp_pid_controller.cli import main

sys.exit(main())
