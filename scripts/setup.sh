# Set-up that ./run and ./check share. Everything here prints to stderr only.

BUILD_PACKAGES=(
    gcc libc6-dev cmake ninja-build pkg-config libzydis-dev libzycore-dev libcapstone-dev
    libsqlite3-dev libseccomp-dev libssl-dev libjansson-dev libc++abi-dev libcivetweb-dev
    zlib1g-dev libyaml-dev libpcre2-dev libyara-dev libcurl4-openssl-dev liblzma-dev libbz2-dev
    libzstd-dev liblz4-dev libarchive-dev nettle-dev
)

# Installs those of the given Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "vitrine: this is not Debian. If the build fails, install the equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "vitrine: packages are missing. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "vitrine: installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq </dev/null >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# Only the build needs Node, to bundle ui/. One that is not Debian's will do.
install_node() { command -v npm >/dev/null || install_packages nodejs npm; }
