# Fails a pull request that makes ./bench execute over 0.1% more instructions.
# Save it as .github/workflows/instructions.yml. docs/gating.md explains it.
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

      # Add a step here that puts xtrace on PATH, as its README describes.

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
