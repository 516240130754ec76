# Copy to .github/workflows/heapwright.yml, and set HEAPWRIGHT_GIT_URL.
name: heapwright

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  HEAPWRIGHT_GIT_URL: https://example.invalid/REPLACE-ME/heapwright.git # PLACEHOLDER

jobs:
  # One build serves every job, since merge refuses shards of different versions.
  build:
    runs-on: ubuntu-24.04
    steps:
      - name: Install heapwright
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --root tool --git "$HEAPWRIGHT_GIT_URL" heapwright

      - uses: actions/upload-artifact@v4
        with:
          name: heapwright
          path: tool/bin/heapwright
          overwrite: true

  shard:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4

      - uses: actions/download-artifact@v4
        with:
          name: heapwright
          path: tool

      - name: Test
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          chmod +x tool/heapwright
          status=0
          tool/heapwright test shapes/*.shape --cflags '-DSTACK_LIMIT=4' --max-size 4 \
            --timeout 3600 --shard "$SHARD" || status=$?
          # A finding (1) or a doubt (3) is for merge to judge.
          case $status in 0 | 1 | 3) ;; *) exit "$status" ;; esac

      - name: Keep the report, pictures and reproducers
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: heapwright-out
          overwrite: true

  merge:
    needs: [build, shard]
    # A skipped job counts as passed, so this one also runs after a shard has failed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: heapwright
          path: tool

      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
          path: heapwright-out

      - name: Merge
        run: |
          chmod +x tool/heapwright
          tool/heapwright merge heapwright-out
