# Copy to .github/workflows/heapwright.yml, and set HEAPWRIGHT_GIT_URL.
name: heapwright

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write
  actions: read # the upload needs this in a private repository

env:
  HEAPWRIGHT_GIT_URL: https://example.invalid/REPLACE-ME/heapwright.git # PLACEHOLDER

jobs:
  shapes:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4

      - name: Install heapwright
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$HEAPWRIGHT_GIT_URL" heapwright

      - name: Test
        id: test
        run: |
          status=0
          heapwright test shapes/*.shape --cflags '-DSTACK_LIMIT=4' --max-size 4 \
            --timeout 600 --format sarif >heapwright.sarif || status=$?
          # After an error there is no report to upload.
          if [ -s heapwright.sarif ]; then echo report=true >>"$GITHUB_OUTPUT"; fi
          exit "$status"

      - name: Upload the report
        if: ${{ !cancelled() && steps.test.outputs.report == 'true' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: heapwright.sarif
          category: heapwright

      - name: Keep the pictures and reproducers
        if: ${{ failure() && steps.test.outputs.report == 'true' }}
        uses: actions/upload-artifact@v4
        with:
          name: heapwright-out
          path: heapwright-out
