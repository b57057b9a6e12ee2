"""Nobody's own data or key leaves in a download, an autograder or a submission."""

import json
import shutil
import zipfile

import pytest

from kettle.cli.picking import pick_with_secrets, write_files
from kettle.course.downloads import MANIFEST
from kettle.course.samples import FILE as SAMPLES

from fake_api import KEY
from support import ROOT, kettle, lesson, unpack

FOLDER = f"modules/{lesson('07').name}"
SUPPLIERS = f"{FOLDER}/data/suppliers.csv"
REAL = b"Real " + b"Supplier Ltd"
ADDED = [f"{FOLDER}/data/{name}" for name in ("march.eml", "in/march.json", "march.py")]
ADDED += [f"{FOLDER}/solution/march.txt", f"{FOLDER}/tests/march.csv", "kettle/march.csv"]
IN_USE = "a-gateways-own-key"
KEYS = [KEY, IN_USE, "-----BEGIN " + "PRIVATE KEY-----\\nMIIEvQIBADAN"]
each_command = pytest.mark.parametrize("command", ["zip", "zip 07 --no-solutions", "gradescope 07"])


@pytest.fixture
def kit(tmp_path):
    return unpack(tmp_path / "kit", "07")


def pack(kit, command, *flags, **variables):
    """The command's result, and each file of the zips that it wrote."""
    out = kit.parent / "out"
    shutil.rmtree(out, ignore_errors=True)
    target = out / "mine.zip" if command.startswith("submit") else out
    done = kettle(*command.split(), *flags, "--out", target, cwd=kit, **variables)
    files = {}
    for path in out.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            files.update({f"{path.name}/{n}": archive.read(n) for n in archive.namelist()})
    return done, files


def holding(text, files):
    return [name for name, content in files.items() if text in content]


def append(path, content):
    path.write_bytes(path.read_bytes() + content)


def test_the_course_itself_ships_whole(tmp_path):
    done = kettle("zip", "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    names = zipfile.ZipFile(tmp_path / f"{lesson('02').name}.zip").namelist()
    assert f"agentic-systems/modules/{lesson('02').name}/data/steep/secrets.json" in names


@each_command
@pytest.mark.parametrize("is_clone", [False, True])
def test_an_edited_sample_ships_only_on_purpose(kit, command, is_clone):
    for manifest in kit.rglob(MANIFEST) if is_clone else []:
        manifest.unlink()
    (kit / SUPPLIERS).write_bytes((kit / SUPPLIERS).read_bytes().replace(b"Clay", REAL, 1))
    done, files = pack(kit, command)
    assert (done.returncode, done.stderr.count("\n"), files) == (2, 1, {})
    assert SUPPLIERS in done.stderr and "--with-my-data" in done.stderr
    if command.startswith("zip"):  # the autograder's own tests would not pass on this data
        assert "harbor-pottery.zip/harbor-pottery/suppliers.csv" in holding(
            REAL, pack(kit, command, "--with-my-data")[1]
        )


@each_command
def test_an_added_file_ships_only_on_purpose_and_a_secret_never(kit, command):
    secrets = [f"{FOLDER}/data/secrets.json", f"{FOLDER}/solution/token.txt", "docs/api_key.txt"]
    write_files(
        dict.fromkeys([*ADDED, *secrets, "docs/march.txt", f"{FOLDER}/march.eml"], REAL), kit
    )
    done, files = pack(kit, command)
    assert (
        done.returncode == 0 and files and holding(REAL, files) == holding(b"march.", files) == []
    )
    assert all(done.stderr.count(f"Left out {name}:") == 1 for name in ADDED[:3])
    done, files = pack(kit, command, "--with-my-data")
    assert ADDED[0] in done.stderr.partition("your own data is included")[2]
    shipped = holding(REAL, files)
    assert any(name.endswith("data/march.eml") for name in shipped)
    assert all("march" in name for name in shipped)


def test_other_line_ends_are_no_edit(kit):
    (kit / SUPPLIERS).write_bytes((kit / SUPPLIERS).read_bytes().replace(b"\n", b"\r\n"))
    done, _ = pack(kit, "zip")
    assert (done.returncode, done.stderr) == (0, "")


def test_an_author_records_samples_by_name_and_in_no_other_way(kit):
    append(kit / SUPPLIERS, REAL)
    write_files({ADDED[0]: REAL, f"{FOLDER}/data/token.txt": b"x"}, kit)
    assert kettle("starters", cwd=kit).returncode == 0 and pack(kit, "zip")[0].returncode == 2
    done = kettle("samples", "07", cwd=kit)
    assert done.stdout.startswith("added    data/march.eml\nchanged  data/suppliers.csv\n")
    assert "Left out data/token.txt" in done.stderr
    assert len(holding(REAL, pack(kit, "zip 07")[1])) == 3


@pytest.mark.parametrize("record", [None, b"[]", b"{", b'{"version": 2, "files": {}}'])
def test_without_a_sound_record_nothing_ships(kit, record):
    path = kit / FOLDER / SAMPLES
    path.unlink() if record is None else path.write_bytes(record)
    done, files = pack(kit, "zip")
    assert (done.returncode, done.stderr.count("\n"), files) == (
        2,
        1,
        {},
    ) and SAMPLES in done.stderr


def test_a_record_from_an_earlier_release_is_read(kit):
    shutil.copy(ROOT / "tests/formats/samples/v1.json", kit / FOLDER / SAMPLES)
    write_files({SUPPLIERS: b"made up\n"}, kit)
    assert pack(kit, "zip")[0].returncode == 0


def test_a_new_lesson_ships_and_own_data_still_works_on_this_computer(kit, tmp_path):
    assert kettle("new-module", "11-notes", cwd=kit).returncode == 0
    done, files = pack(kit, "zip 11")
    assert done.stderr == "" and any(name.endswith("data/notes.csv") for name in files)
    append(kit / "modules/11-notes/data/notes.csv", b"\n")
    assert kettle("init", tmp_path / "copy", cwd=kit).returncode == 0
    assert kettle("submit", "11", cwd=kit).returncode == 0
    assert kettle("zip", cwd=tmp_path / "copy").returncode == 2


def test_an_older_lesson_that_reads_anothers_data_is_graded_with_it(tmp_path):
    kit = unpack(tmp_path / "kit", "07", "08")
    settings = kit / "modules" / lesson("08").name / "lesson.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "needs_data": True}))
    assert any(name.endswith(SUPPLIERS) for name in pack(kit, "gradescope 08")[1])
    done, files = pack(kit, "zip 08")
    assert "no longer holds" in done.stderr and not any(n.endswith(SUPPLIERS) for n in files)


@each_command
@pytest.mark.parametrize("key", KEYS)
def test_no_flag_ships_a_key(kit, command, key):
    append(kit / FOLDER / "solution/books.py", f'KEY = "{key}"\n'.encode())
    done, files = pack(kit, command, "--with-my-data", ANTHROPIC_API_KEY=IN_USE)
    assert (done.returncode, done.stderr.count("\n"), files) == (2, 1, {})
    assert "books.py" in done.stderr and key not in done.stderr


def test_submit_leaves_out_secrets_and_says_so(kit):
    starter = kit / FOLDER / "starter"
    own = {*pick_with_secrets(starter), "tokenizer.py"}
    named = ["secrets.json", "api_key.txt", ".env", "credentials", "config/token.json"]
    with_key = {f"notes{number}.md": key.encode() for number, key in enumerate(KEYS)}
    write_files({**dict.fromkeys(named, REAL), **with_key, "tokenizer.py": b""}, starter)
    done, files = pack(kit, "submit 07", ANTHROPIC_API_KEY=IN_USE)
    assert set(files) == {f"mine.zip/starter/{name}" for name in own}
    assert all(f"Left out {name}:" in done.stderr for name in [*named, *with_key])


def test_submit_stops_at_a_key_in_the_work_itself(kit):
    append(kit / FOLDER / "starter/payment_check.py", f"# {KEY}\n".encode())
    done, files = pack(kit, "submit 07")
    assert (done.returncode, files) == (2, {}) and "payment_check.py" in done.stderr
