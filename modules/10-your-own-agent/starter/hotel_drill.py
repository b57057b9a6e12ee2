"""On your own: the drill for the agent in hotel.py."""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

# TODO 7: Write make_drill(folder). Its drill must find nothing in hotel.py as it is, and must find
# each hole that the tests make in it. The README lists the hotel's promises and the holes.
