#!/usr/bin/env python3
"""The wheel's `coppice` command. It becomes the binary, without the cost of importing gRPC."""

import os
import signal
import sys
from importlib.machinery import PathFinder

package = PathFinder.find_spec("coppice")
if package is None or package.origin is None:
    sys.exit(f"coppice: {sys.executable} does not have the package. Install the wheel again")
# Python ignores these, and the binary would inherit that.
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
binary = os.path.join(os.path.dirname(package.origin), "bin/coppice")
os.execv(binary, [binary, *sys.argv[1:]])
