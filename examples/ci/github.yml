# Save as .github/workflows/performance.yml. The runner needs xio and fio; the repository holds job.fio
# and, in baseline/, five recordings from the same runner: xio record -o baseline/1.xio -- fio job.fio
name: performance
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
jobs:
  gate:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - run: xio record -o run.xio -- fio job.fio
      - run: xio diagnose run.xio --baseline baseline --fail-on high --max-regression 10% -o xio.md -o xio.sarif
      - if: always() && hashFiles('xio.md') != ''
        run: cat xio.md >> "$GITHUB_STEP_SUMMARY"
      - if: always() && hashFiles('xio.sarif') != ''
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: xio.sarif
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: recording
          path: run.xio
