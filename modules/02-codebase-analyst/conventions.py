"""What the stand-in knows about projects in general: where the usual answers usually are.

You can skip this file.
"""

from __future__ import annotations

from typing import NamedTuple


class Topic(NamedTuple):
    words: str  # a question is about this topic if it uses one of these
    files: str  # names in the root, the likeliest first
    strong: str  # a line that answers it
    weak: str = r"(?!)"  # a line that is worth showing if there is room


MANIFESTS = (
    "package.json pyproject.toml cargo.toml go.mod pom.xml build.gradle* setup.py cmakelists.txt "
    "meson.build gemfile composer.json mix.exs *.csproj"
)
TASKS = "makefile justfile rakefile"
GUIDES = "contributing* readme*"

TOPICS = (
    Topic(
        r"tests?|testing|tested|suite",
        f"{TASKS} tox.ini noxfile.py pytest.ini {MANIFESTS} {GUIDES} setup.cfg",
        r'^(tests?|check) *:|"tests?[\w:-]*": *"|^\[(tool[.:])?pytest|-m (pytest|unittest)'
        r"|\b(make|npm|npm run|yarn|pnpm|cargo|go|mvn|gradlew?|mix|dotnet|rake|setup\.py) test\b"
        r'|^\W*(pytest|tox|nox|ctest|rspec)("?,? +"?-| tests?\b|`|$)|commands *=.*test'
        r"|\btest *= *\w|enable_testing|add_test",
        r"\b(pytest|unittest|tox|nox|jest|vitest|mocha|junit|rspec|phpunit|testpaths|test_suite)\b",
    ),
    Topic(
        r"buil[dt]s?|building|compiled?|packaged?|packaging|bundled?",
        f"{MANIFESTS} {TASKS} configure.ac dockerfile {GUIDES}",
        r'^build-backend|^requires *=|"(build|dist|compile|bundle|prepack|prepare)(:[\w:-]+)?": *"'
        r"|^(all|build|dist|wheel) *:|import .*\bsetup\b|^\[package\]|^module |^project *\("
        r"|\b(npm run|yarn|cargo|go|make|docker|gradlew?|dotnet|-m) build\b|<packaging>"
        r"|mvn package",
        r"^\[build-system|\bsetup\(|ext_modules|add_(executable|library)|^edition|^FROM |^go \d",
    ),
    Topic(
        r"licen[cs]e[ds]?|copyright",
        f"licen[cs]e* copying* {MANIFESTS} readme*",
        r'^\W*licen[cs]e"? *[=:]|\b(MIT|BSD|Apache|GPL|ISC|Mozilla|General Public)\b',
        r"^copyright|licensed under",
    ),
    Topic(
        r"depend\w*|librar(y|ies)|requirements?",
        f"requirements*.txt {MANIFESTS}",
        r"^\W*(dependencies|install_requires|require)\b|<dependency>|^[\w.-]+[=>~]=\d|^gem ",
        r"dependencies",
    ),
    Topic(
        r"install\w*|setup",
        f"install* readme* {TASKS}",
        r"\b(pip3?|pipx|npm|cargo|go|gem|brew|make|apt|conda) (install|get|add)\b|^install *:",
        r"^#+ *install",
    ),
    Topic(
        r"lint\w*|formatt\w+|style",
        f"{TASKS} {MANIFESTS} .pre-commit-config.yaml tox.ini {GUIDES}",
        r'^(lint|format|fmt) *:|"(lint|format)[\w:-]*": *"|^\[tool\.(ruff|black|pylint)\]',
        r"\b(ruff|flake8|eslint|prettier|clippy|gofmt|pylint)\b",
    ),
    Topic(
        r"versions?",
        MANIFESTS,
        r'^\W*(version|requires-python|python_requires|rust-version|node)"? *[=:]|^go \d',
    ),
)
# For a question with no words of its own, such as "What is this project?"
PURPOSE = Topic("", f"readme* {MANIFESTS}", r'^\W*description"? *[=:]|^[A-Z]\w*,?( \S+){4}')

COMMON_WORDS = """
    a about after against all an and any are as at be before between but by can code codebase
    contain contains could defined describe do does done each explain file files find for from
    function get gets handle handled happen happens has have here how i if implemented in into is
    it its located long many me much my need needs not of on or our over please project purpose
    repo repository run running runs say says set should show support supported supports tell than
    that the their then there these they this through to tool under up us use used uses using was
    way we what when where which who why will with without work works would you
"""
