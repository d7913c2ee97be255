# SPDX-License-Identifier: GPL-2.0
"""Small processes for cpython.c, with each member in the next word."""

import struct

HEADER_SIZE = 264
NONE, CFRAME, ENTRY = range(3)
TABLES = (bytes([2, 1, 2, 255] * 5), bytes([2, 1, 2, 128, 8, 3] * 3),
          bytes([0xd8, 1, 2, 0xf8, 0xe8, 0x43, 1, 0xf7, 4, 0, 1, 1]))
EVALUATOR, THREAD, BYTECODE, COMPACT, ASCII = 0x100, 0x7000, 56, 8, 16


def process(link, copies, version):
    memory = bytearray(HEADER_SIZE)

    def put(*words, tail=b""):
        address = len(memory)
        memory.extend(struct.pack(f"<{len(words)}Q", *words) + tail)
        memory.extend(bytes(-len(memory) % 8))
        return address

    def string(text, kind):
        data = text.encode({1: "latin-1", 2: "utf-16le", 4: "utf-32le"}[kind])
        if kind == 4:
            return put(len(text), kind, 0, put(tail=data))
        return put(len(text), kind | COMPACT | ASCII * (kind == 1),
                   *[0] * (kind == 2), tail=data)

    code_type = put(1)
    table = put(len(TABLES[link]), tail=TABLES[link])
    file = string("/a/file/名.py", 2)
    array = put(2, 0, 0x5000)
    codes = [put(put(1), 8, string(name, kind), file, table, 10, array)
             for name, kind in (("function", 1), ("😀", 4))]

    def frame(previous, code, owner=0):
        start = 0x5000 if copies else code + BYTECODE
        return put(previous, code, start + 6 if link else 3, owner, 1)

    top, cframe, anchors = 0, put(0, 0), []
    for code in *codes, codes[1]:
        if link:
            top = entry = frame(top, 0, 3)
            top = frame(top, codes[0])
        top = frame(top, code)
        cframe = put(top, cframe)
        anchors.insert(0, entry if link == ENTRY else cframe)

    state = put(0, THREAD, len(memory) + 48, cframe if link == CFRAME else top,
                0, 0)
    interpreters = put(put(0, put(state, 1, 0, 0)))
    frames = [word for at in anchors
              for word in (EVALUATOR + 1, at - 8, 1, at + 8, 1, at)]
    descriptor = struct.pack(
        "<12Q35H6B4x", interpreters, code_type, EVALUATOR, 16, *[0] * 8,
        0, 0, 8, 0, 8, 16, 24, 32, 40, 0, 8, 0, 8, 16, 24,
        0, 8, 16, 24, 32, 40, 0, 8,
        BYTECODE, 8 * version, 48 * copies, 32, 32, 0, 0, 8, 0, 16, 24, 0,
        0, 3, 0, 1, link, link)
    changes = table + 9, 1, file + 24, 1, 0, 0, 0, 0
    memory[:HEADER_SIZE] = descriptor + struct.pack(
        "<32H8HH4B2x", *frames, *[0] * 14, *changes, THREAD, 9, 20, 0, 0)
    return bytes(memory) + bytes(8)


def processes():
    for kind in ((NONE, 0, 0), (CFRAME, 0, 0), (CFRAME, 0, 1), (ENTRY, 0, 0),
                 (ENTRY, 0, 1), (ENTRY, 1, 0)):
        yield "link-{}-{}-{}".format(*kind), process(*kind)
