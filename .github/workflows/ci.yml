name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  all:
    runs-on: ubuntu-latest
    # The scripts install Debian 12's MPIs, PETSc and Chromium.
    container:
      image: rust:1.95-bookworm
      options: --shm-size=1g --init
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*' && bash .ci/run
