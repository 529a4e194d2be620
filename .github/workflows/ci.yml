name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      parts: ${{ steps.list.outputs.parts }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        run: echo "parts=$(cd .ci/parts && jq -cn '$ARGS.positional' --args -- *)" >> "$GITHUB_OUTPUT"

  ci:
    needs: plan
    strategy:
      fail-fast: false
      matrix:
        part: ${{ fromJSON(needs.plan.outputs.parts) }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The compatibility check builds the commit of the last release.
          fetch-depth: 0
      - run: . scripts/lib/versions.sh && rustup toolchain install "$RUST" --profile default && rustup default "$RUST"
      # The runner's conda is not on PATH. Static test binaries need the room that these SDKs take.
      - run: echo "$CONDA/condabin" >> "$GITHUB_PATH" && sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: bash .ci/run ${{ matrix.part }}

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
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: . scripts/lib/versions.sh && rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      - run: |
          . scripts/lib/toolkits.sh
          fetch_wheels "$LAST_CUDA_12"
          echo "CUDA_HOME=$GITHUB_WORKSPACE/.toolkits/wheels-$LAST_CUDA_12" >> "$GITHUB_ENV"
      - run: cargo test --workspace
