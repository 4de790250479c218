# Fails a pull request that makes ./bench execute over 0.1% more instructions.
# Save it as .github/workflows/instructions.yml. docs/gating.md explains it.
# Set the repository variable XTRACE_URL to the git URL that you have xtrace from.
name: instructions
on: pull_request

jobs:
  count:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: { path: head }
      - uses: actions/checkout@v4
        with: { path: base, ref: "${{ github.event.pull_request.base.sha }}" }
      - name: Install xtrace
        env: { XTRACE_URL: "${{ vars.XTRACE_URL }}" }
        run: |
          git clone --depth=1 "${XTRACE_URL:?set this repository variable}" "$RUNNER_TEMP/xtrace"
          "$RUNNER_TEMP/xtrace/scripts/build" >>"$GITHUB_PATH"
      - name: Build
        run: |
          make -C base bench
          make -C head bench
      - name: Count
        run: |
          for side in base head; do
            (cd $side && xtrace --repeatable --clear-env --by=function --format=json -o ../$side.json ./bench)
          done
      - name: Compare
        run: |
          xtrace --diff base.json head.json --fail-above=0.1
