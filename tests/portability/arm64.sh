#!/usr/bin/env bash
# Writes .tools/arm64/python, which runs an aarch64 Python with the service's dependencies under qemu-user.
# It needs micromamba and Debian's qemu-user, clang, lld, libc6-dev-arm64-cross and libgcc-12-dev-arm64-cross.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$PWD/.tools/arm64
rm -rf "$home"

CONDA_OVERRIDE_GLIBC=2.28 micromamba create --quiet --yes --no-pyc --platform linux-aarch64 --prefix "$home/env" \
  --channel conda-forge python=3.11
.tools/uv/bin/uv export --quiet --frozen --no-default-groups --no-emit-project |
  .tools/uv/bin/uv pip install --quiet --python-version 3.11 --python-platform aarch64-manylinux_2_28 \
    --target "$home/env/lib/python3.11/site-packages" --requirement -
printf '%s\n' "$PWD"/{client/python,kernels,server} >"$home/env/lib/python3.11/site-packages/proofmill.pth"

# With -0, sys.executable is this script, so the processes that Python starts are emulated too. The compiler is not.
cat >"$home/python" <<SCRIPT
#!/bin/sh
export CC="clang --target=aarch64-linux-gnu -fuse-ld=lld" PYTHONHOME="$home/env"
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "\$0" "$home/env/bin/python" "\$@"
SCRIPT
chmod +x "$home/python"
