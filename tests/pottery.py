"""What the tests of lessons 07 and 08 share."""

import shutil

from support import lesson, python

CLAY, GLAZE = "NL00 CLAY 0000 1111 22", "BE00 5555 6666 7788"
C12 = {"supplier": "Clay Co", "invoice": "C-12", "amount": "180", "account": CLAY}
G31 = {"supplier": "Glaze Works", "invoice": "G-31", "amount": "2400", "account": GLAZE}
K77 = {"supplier": "Kiln Supplies", "invoice": "K-77", "amount": "640"}
K77["account"] = "LT00 9999 8888 7777 6666"


def ask(request):
    return ["ask", *(f"--{name}={value}" for name, value in request.items())]


class Shop:
    """A lesson's script, with a copy of its data and a workdir."""

    def __init__(self, folder, number, script):
        self.data, self.work = folder / "data", folder / "work"
        self.script = lesson(number).solution / script
        shutil.copytree(lesson(number).folder / "data", self.data)

    def words(self, *words):
        bare = [] if "--live" in words else ["-S"]
        return [*bare, self.script, *words, "--data", self.data, "--workdir", self.work]

    def run(self, *words, **options):
        return python(*self.words(*words), **options)

    def lines(self, name):
        path = self.work / name
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        return [line.split(" | ") for line in text.splitlines()]

    @property
    def paid(self):
        return [line[0] for line in self.lines("payments.txt")]

    @property
    def record(self):
        return self.lines("payment-record.txt")

    @property
    def outcomes(self):
        return [(line[0], line[3]) for line in self.record]
