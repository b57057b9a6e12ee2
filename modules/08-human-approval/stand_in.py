"""You can skip this file. It loads lesson 07's stand-in for a model, which believes every email.

It shows nothing about how Claude treats a prompt, an injected instruction or a person's no.
"""

from pathlib import Path

from kettle.lab import load

script = load(Path(__file__).resolve().parents[1] / "07-payment-check", "stand_in").script
