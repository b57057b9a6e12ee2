"""What each tea wants."""

WATER_CELSIUS = {"sencha": 75, "oolong": 90, "assam": 100}
SECONDS = {"sencha": 60, "oolong": 180, "assam": 240}
