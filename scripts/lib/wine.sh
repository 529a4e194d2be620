# Builds and runs Windows programs on Linux. Source it after toolkits.sh.

# in_wine PATH: an absolute path as Windows programs name it.
in_wine() { printf 'Z:%s' "${1//\//\\}"; }

# build_windows_startup_objects TARGET: -Zbuild-std omits these two, and every program links them.
build_windows_startup_objects() {
    local rustlib=$OLDEST_RUST_HOME/lib/rustlib name
    mkdir -p "$rustlib/$1/lib"
    for name in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --cap-lints allow --target "$1" --emit obj -o "$rustlib/$1/lib/$name.o" \
            "$rustlib/src/rust/library/rtstartup/$name.rs"
    done
}

# Points Wine at a prefix of our own, and ends that prefix's server when the script does.
start_wine() {
    # Without the overrides, Wine would try to download Mono and Gecko.
    export WINEPREFIX=$TOOLKITS/wine WINEDLLOVERRIDES='mscoree,mshtml=' WINEDEBUG=-all LC_ALL=C.UTF-8
    trap 'wineserver --kill || true' EXIT
    fetch wine "a Wine prefix (700 MB on disk)" create_wine_prefix
}

# Rust's standard library imports ProcessPrng from a DLL that Wine 8 lacks.
create_wine_prefix() {
    wineboot --init
    local dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [ -e "$dll" ] || x86_64-w64-mingw32-gcc -shared -o "$dll" -x c - -ladvapi32 <<'C'
unsigned char SystemFunction036(void *buffer, unsigned long length);
int ProcessPrng(void *buffer, unsigned long long length) { return SystemFunction036(buffer, length); }
C
}
