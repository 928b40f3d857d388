#!/bin/sh
# Finds or fetches a Python, with which the program folder installs Truemark and opens this pack.
cd "$(dirname "$0")" || exit 1
home="${XDG_DATA_HOME:-$HOME/.local/share}/truemark-pack"

# A file manager gives a script no terminal, and the first start would show nothing for minutes.
if [ ! -t 1 ] && [ ! -d "$home" ] && mkdir -p "$home"; then
    for terminal in "gnome-terminal --" "konsole -e" "xfce4-terminal -x"; do
        if command -v "${terminal% *}" >/dev/null; then
            $terminal sh "$PWD/$(basename "$0")" && exit
        fi
    done
fi

launch() {
    for python in python3.13 python3.12 python3.11 python3; do
        # This one only offers to install Apple's developer tools.
        [ "$(uname)$(command -v $python)" = Darwin/usr/bin/python3 ] && continue
        if $python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            $python -I program/install_and_open.py "$home"
            return
        fi
    done
    if [ ! -x "$home/uv/uv" ]; then
        echo "Fetching Python, with the installer uv."
        address=https://astral.sh/uv/install.sh
        { curl -LsSf $address || wget -qO- $address; } | UV_UNMANAGED_INSTALL="$home/uv" sh
    fi
    UV_PYTHON_INSTALL_DIR="$home/uv" "$home/uv/uv" run --no-project --python 3.12 \
        python -I program/install_and_open.py "$home"
}

if ! launch; then
    echo "Truemark stopped with an error. README.txt says what to do."
    [ -t 0 ] && read -r _
    exit 1
fi
