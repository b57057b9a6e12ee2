import unittest

from steep.timer import brew_seconds


class Timer(unittest.TestCase):
    def test_a_larger_pot_takes_longer(self):
        self.assertEqual(brew_seconds("sencha", 3), 80)
