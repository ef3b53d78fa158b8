name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          # The last is the default. Tests use the others where they find them.
          python-version: |
            3.9
            3.13
            3.11
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: bash .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.9
            3.13
            3.11
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: ./dev check
      - run: ./dev test

  # The tests' handlers are shell scripts, so Windows gets a user's steps on the example.
  windows:
    runs-on: windows-latest
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install . ./examples/notes
      - name: A new verb moves the version, and the plugin can be packed
        working-directory: examples/notes
        run: |
          # Windows cannot start the example's shell script to read its help.
          sed -i '/^\[tool.plugin-gen.scripts/,$d' pyproject.toml
          sed -i 's/^    listing = verbs/    verbs.add_parser("count", help="Count the notes")\n&/' src/notes/cli.py
          plugin-gen gen
          grep -q notes_count plugin/contract.json
          plugin-gen check
          plugin-gen pack --target gemini "$RUNNER_TEMP/gemini"
