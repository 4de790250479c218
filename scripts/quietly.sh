# shellcheck shell=sh

# Runs a command, and shows its output only if it fails, which ends the script.
quietly() {
    if ! output=$("$@" 2>&1 </dev/null); then
        printf '%s\n' "$output" >&2
        exit 1
    fi
}
