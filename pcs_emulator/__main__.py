import sys

from pcs_emulator.cli import main

sys.exit(main())
