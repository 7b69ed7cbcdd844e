"""Makes `os.fork` wait until no other thread holds a lock that the child would inherit."""

import os
import threading

from origann import _core

# Hold this around calls into libraries that import modules on first use, as narwhals and
# scikit-learn do. A child that inherits a module's import lock deadlocks on importing it.
FORK_LOCK = threading.RLock()

# `before` hooks run in reverse order, so FORK_LOCK is acquired first.
os.register_at_fork(before=_core.acquire_fork_lock, after_in_parent=_core.release_fork_lock)
os.register_at_fork(
    before=FORK_LOCK.acquire, after_in_parent=FORK_LOCK.release, after_in_child=FORK_LOCK.release
)
