# shellcheck shell=sh
# Make the development environment and put it on PATH. Source this from the top of the checkout.
venv=${VENV:-.venv}

find_python() {
  for name in ${PYTHON:-python3 python python3.14 python3.13 python3.12 python3.11}; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  echo "warmstart needs Python 3.11 or newer: install it, or name it in PYTHON" >&2
  return 1
}

if ! cmp -s pyproject.toml "$venv/installed.toml"; then
  python=$(find_python)
  echo "Installing the development tools into $venv" >&2
  "$python" -m venv "$venv"
fi
for folder in "$venv/bin" "$venv/Scripts"; do
  if [ -d "$folder" ]; then PATH="$(cd "$folder" && pwd):$PATH"; fi
done
if ! cmp -s pyproject.toml "$venv/installed.toml"; then
  python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
  cp pyproject.toml "$venv/installed.toml"
fi

# Add the tools that .ci/run installed. They come last, so that the tests use the system's git.
PATH="$PATH:$PWD/.tools/bin"
export PATH

# Allow bytecode caching, or each of the tests' hundreds of processes would compile the package.
unset PYTHONDONTWRITEBYTECODE
