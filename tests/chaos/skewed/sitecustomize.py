"""Sets the clock of this process, and of those that it forks, ``CHAOS_SKEW`` seconds off before anything reads it."""

import os
import time

import time_machine

time_machine.travel(time.time() + int(os.environ["CHAOS_SKEW"])).start()
