"""Python loads this into every command of the simulated year. It sets the date, and cuts the power.

YEAR_DAY is how many days have passed. With YEAR_KILL, the process dies at that write or sync.
"""

import os
import time

now, sleep, ahead = time.time, time.sleep, 86_400 * int(os.environ["YEAR_DAY"])
start = float(os.environ["YEAR_START"])
time.time = lambda: now() - start + 1_800_000_000 + ahead
time.sleep = lambda seconds: sleep(seconds / 100)
steps_left = int(os.environ.get("YEAR_KILL", 0))


def mortal(step):
    def perhaps_last(*args):
        global steps_left
        steps_left -= 1
        if steps_left == 0:
            os.kill(os.getpid(), 9)
        return step(*args)

    return perhaps_last


os.write, os.fsync = mortal(os.write), mortal(os.fsync)
