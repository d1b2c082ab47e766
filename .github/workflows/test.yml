name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # Tests check that processes have exited, so an init process must reap orphans.
      options: --init
    env:
      DEBIAN_FRONTEND: noninteractive
    steps:
      - run: apt-get update -qq && apt-get install -qq --no-install-recommends ca-certificates git make python3
      - uses: actions/checkout@v4
      - run: make test
