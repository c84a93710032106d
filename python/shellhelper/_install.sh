# Starts the helper if it is here. Otherwise it stores the rest of stdin as the helper, and exits.
# It comes on stdin itself, and does nothing until its last line, so the shell has read it all before more is sent.

shellhelper_intact() (
    cd "$1" && [ -O "$2" ] && [ ! -h "$2" ] || exit
    [ "$("./$2" settle "$shellhelper_sum" "./$shellhelper_name" </dev/null)" = intact ]
)

shellhelper_fail() {
    echo "Cannot install the helper: $*" >&2
    exit 1
}

shellhelper_discard() {
    rm -f "$1" 2>/dev/null || true >|"$1"
}

# Running the new, empty file shows a folder that is mounted noexec before the helper is sent.
shellhelper_prepare() {
    mkdir -p "$1"
    [ ! -e "$1/$shellhelper_name" ] || [ -O "$1/$shellhelper_name" ] || return
    true >"$1/$shellhelper_part" || return
    chmod 700 "$1/$shellhelper_part" && "$1/$shellhelper_part" </dev/null && return
    shellhelper_discard "$1/$shellhelper_part"
    return 1
}

shellhelper_store() {
    echo "$shellhelper_mark wanted"
    if ! cat >|"$1/$shellhelper_part"; then
        cat >/dev/null # If input is left unread, podman may drop our message.
        shellhelper_discard "$1/$shellhelper_part"
        shellhelper_fail "it could not be written to $1. Make room there, or name another folder in XDG_CACHE_HOME."
    elif ! shellhelper_intact "$1" "$shellhelper_part"; then
        shellhelper_discard "$1/$shellhelper_part"
        shellhelper_fail "it is for Linux $shellhelper_cpu, and the far side is $(uname -sm 2>/dev/null || echo unknown)." \
            "If they differ, copy the binary for that CPU there, and end the launcher with its path in place of install." \
            "Otherwise the launcher changed its bytes, as a terminal (-t) does."
    fi
    echo "$shellhelper_mark stored"
    exit
}

shellhelper_start() {
    shellhelper_cache=${XDG_CACHE_HOME:-${HOME:+$HOME/.cache}}
    set -- ${shellhelper_cache:+"$shellhelper_cache/shellhelper"} ${TMPDIR:+"$TMPDIR"} /tmp /var/tmp /dev/shm
    for shellhelper_folder; do
        if shellhelper_intact "$shellhelper_folder" "$shellhelper_name" 2>/dev/null; then
            echo "$shellhelper_mark found"
            exec "$shellhelper_folder/$shellhelper_name" $shellhelper_words
        fi
    done
    command -v cat >/dev/null && command -v chmod >/dev/null || shellhelper_fail "the far side needs cat and chmod."
    umask 077
    set -C
    for shellhelper_folder; do
        shellhelper_prepare "$shellhelper_folder" 2>/dev/null && shellhelper_store "$shellhelper_folder"
    done
    shellhelper_fail "none of these folders lets a file be both written and run: $*." \
        "Name one that does in XDG_CACHE_HOME on the far side."
}

shellhelper_start
