# A workflow for .github/workflows/. It runs the tests in tests/races with their committed schedules,
# and keeps the schedule of each new failure. Set the variable BATON_REPOSITORY to Baton's OWNER/NAME.
name: races
on: [push, pull_request]

permissions:
  contents: read

jobs:
  baton:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      XDG_CACHE_HOME: /cache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.BATON_REPOSITORY }}
          path: baton

      - name: Install Baton
        run: |
          baton/dev deb
          apt-get install -y ./baton/build/baton_*.deb

      # Leave the next two steps out if you test only programs.
      - name: Install what a kernel needs
        run: >
          apt-get install -y --no-install-recommends qemu-system-x86 qemu-utils busybox-static
          linux-source-6.12 clang-22 lld-22 llvm-22 make flex bison bc pahole patch xz-utils perl
          python3 zlib1g-dev
      - uses: actions/cache@v4
        with:
          path: /cache/baton
          key: baton-${{ hashFiles('baton/runtime/**') }}
          restore-keys: baton-

      - name: Replay the schedules, and search around them
        run: baton test tests/races --out baton-out --junit baton-out/results.xml

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: failing-schedules
          path: baton-out
