"""Practice must never empty or hide real records."""

from pathlib import Path

import pytest

from kettle import InputError, RecordError, lab
from kettle.cli.picking import write_files

from support import Rig


@pytest.fixture
def parse(tmp_path):
    write_files({"modules/06-shop/lesson.json": b"{}"}, tmp_path)
    flags = lab.Flags(str(tmp_path / "modules/06-shop/solution/agent.py"), "")
    flags.command("run", "")
    return lambda *words: flags.parse_args(map(str, words))


def test_flags_work_on_either_side_of_a_subcommand(parse):
    args = parse("--budget", "0.1", "run", "--live")
    assert (args.command, str(args.budget), args.live, args.workdir) == ("run", "0.1", True, None)


def test_real_work_has_a_folder_of_its_own(parse):
    assert lab.free_test_workdir(parse("run")).name == "06-shop"
    assert lab.free_test_workdir(parse("run", "--live")).name == "06-shop-live"
    assert lab.real_workdir(parse("run")).name == "06-shop-stand-in"
    assert lab.real_workdir(parse("run", "--live")).name == "06-shop-real"
    assert lab.real_workdir(parse("run"), has_model=False).name == "06-shop-real"


def test_a_free_test_takes_only_a_new_folder_or_its_own(parse, tmp_path):
    own, other = (parse("run", "--workdir", tmp_path / name) for name in ("own", "other"))
    (lab.free_test_workdir(own) / "payments.txt").touch()
    assert lab.free_test_workdir(own) == own.workdir
    (lab.practice_workdir(other) / "payments.txt").touch()
    lab.real_workdir(own)
    for args in (own, other):
        with pytest.raises(InputError, match="new folder"):
            lab.free_test_workdir(args)


def test_a_damaged_real_log_stops_every_command(parse):
    rig = Rig(lab.real_workdir(parse("run")))
    rig.run("Hi.")
    rig.log.write_bytes(rig.log.read_bytes().replace(b"Hi.", b"Ho."))
    for choose in (lab.real_workdir, lab.practice_workdir):
        with pytest.raises(RecordError, match="altered at line 3"):
            choose(parse("run", "--workdir", rig.log.parent))


@pytest.mark.parametrize("place", ["shop", "solution", "modules/mine/starter"])
def test_a_script_outside_a_lesson_keeps_everything_beside_itself(tmp_path, place):
    home = tmp_path.resolve() / place
    write_files({"stand_in.py": b"script = lambda *request: 'Mine.'"}, home)
    args = lab.Flags(str(home / "agent.py"), "").parse_args([])
    assert (args.lesson, args.data) == (home, home / "data")
    assert lab.make_model(args).script() == "Mine."
    assert lab.practice_workdir(args) == home / "runs/practice"
    assert lab.real_workdir(args) == home / "runs/stand-in"


def test_a_script_may_be_at_the_very_top_of_the_disk(tmp_path):
    top = Path(tmp_path.anchor)
    assert lab.Flags(str(top / "agent.py"), "").parse_args([]).data == top / "data"
