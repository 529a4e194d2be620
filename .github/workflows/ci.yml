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
          # The compatibility check compares with the commit of the last release.
          fetch-depth: 0
      - run: rustup toolchain install 1.95.0 --profile default && rustup default 1.95.0
      # The runner's conda is not on PATH. Static test binaries need the room that these SDKs take.
      - run: echo "$CONDA/condabin" >> "$GITHUB_PATH" && sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: bash .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      RTC_LINK: load
      CUDA_HOME: ${{ github.workspace }}/.toolkits/wheels-12.9
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: . scripts/lib/toolkits.sh && fetch_wheels 12.9
      - run: cargo test --workspace
