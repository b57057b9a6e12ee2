import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path


def main() -> None:
    for name in list(os.environ):  # nothing here may reach a paid service
        if name.startswith("ANTHROPIC_"):
            del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users' imports are compiled once, so ours are
    found = sorted(
        path.stem.removeprefix("time_") for path in Path(__file__).parent.glob("time_*.py")
    )
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    for name in sys.argv[1:] or found:
        module = importlib.import_module(f"bench.time_{name}")
        print(f"\n## {name}: {module.__doc__}", flush=True)
        with tempfile.TemporaryDirectory(prefix="kettle-bench-") as scratch:
            module.run(Path(scratch))


main()
