#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: lintian.sh PACKAGE...
set -euo pipefail

# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_ID")

echo "1..$#"
for package; do
	lintian --allow-root --fail-on error,warning --no-override "$package" 2>&1 |
		sed 's/^/# /' || printf 'not '
	echo "ok lintian of Debian $release: ${package##*/}"
done
