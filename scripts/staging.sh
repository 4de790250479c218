# shellcheck shell=sh
# What make-deb and make-tarball share. It builds, in build-release/ unless BUILD_DIR is set, and sets
#   root, build, version   the checkout, the build directory and xtrace's version
#   folder                 where the result goes: the first argument, or else the build directory
#   scratch                a folder that is removed at the end
#   installed              the prefix of an installation under $scratch, with the documentation

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/quietly.sh
. "$root/scripts/quietly.sh"

if ! command -v dpkg-query >/dev/null; then
    echo "$0: this needs Debian or a system like it" >&2
    exit 1
fi

umask 022
build=$(BUILD_DIR=${BUILD_DIR:-$root/build-release} "$root/scripts/build" package)
build=$(cd "$build" && pwd)
mkdir -p "${1:-$build}"
# shellcheck disable=SC2034 # for the scripts that read this file
folder=$(cd "${1:-$build}" && pwd)
# shellcheck disable=SC2034 # likewise
version=$("$build/xtrace" --version | sed -n '1s/^xtrace //p')

# Dates come from the last commit, so that the same sources give the same bytes.
: "${SOURCE_DATE_EPOCH:=$(git -C "$root" log -1 --format=%ct 2>/dev/null || stat -c %Y "$root/meson.build")}"
export SOURCE_DATE_EPOCH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

quietly meson install -C "$build" --no-rebuild --destdir "$scratch/installed"
installed=$(dirname "$(find "$scratch/installed" -type d -name include -prune)")
mkdir -p "$installed/share/doc/xtrace"
cp -R "$root/README.md" "$root/LICENSE" "$root/docs" "$installed/share/doc/xtrace"

# Prints the source package and version, as NAME=VERSION, of an installed Debian package.
source_of() {
    dpkg-query -W -f '${source:Package}=${source:Version}\n' "$1" | head -n 1
}
