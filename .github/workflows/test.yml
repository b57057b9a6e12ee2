name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.9", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Lesson 01, with nothing installed
        run: python -m kettle check 01 --target solution
      - run: python -m pip install -r requirements-dev.txt ${{ matrix.python != '3.9' && '-c constraints.txt' || '' }}
      - run: python -m pytest -q -n auto
      - if: matrix.os == 'ubuntu-latest' && matrix.python == '3.13'
        run: make lint
