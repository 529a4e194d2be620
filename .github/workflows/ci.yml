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
