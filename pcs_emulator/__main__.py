import sys

from pcs_emulator.cli.main import main

sys.exit(main())
