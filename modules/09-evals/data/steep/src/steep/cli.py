"""The steep command."""

import argparse
import datetime
import time
from pathlib import Path

from .teas import WATER_CELSIUS
from .timer import brew_seconds


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("tea", choices=WATER_CELSIUS)
    parser.add_argument("--cups", type=int, default=1)
    args = parser.parse_args()
    print(f"Pour at {WATER_CELSIUS[args.tea]} C.")
    time.sleep(brew_seconds(args.tea, args.cups))
    with open(Path.home() / ".steep-history", "a") as history:
        print(datetime.date.today(), args.tea, args.cups, file=history)
    print("Ready.")
