"""Thirteen checks for check50. Each imports the submission and calls it once."""

import check50
import check50.py


def add_check(number):
    def check():
        if check50.py.import_("orders.py").status(number) != "shipped":
            raise check50.Failure("wrong status")

    check.__name__ = check.__qualname__ = check.__doc__ = f"order_{number}"
    globals()[check.__name__] = check50.check()(check)


for number in range(13):
    add_check(number)
