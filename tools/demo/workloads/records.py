# SPDX-License-Identifier: GPL-2.0
"""Encode, compress, parse and sort records, so that C libraries run too."""

import json
import zlib

records = [{"id": n, "name": f"item {n * 7919 % 1000}", "tags": [n % 3, n % 7]}
           for n in range(2000)]
for _ in range(15):
    packed = zlib.compress(json.dumps(records).encode())
    records = json.loads(zlib.decompress(packed))
    records.sort(key=lambda record: str(record["name"]))
print(len(packed))
