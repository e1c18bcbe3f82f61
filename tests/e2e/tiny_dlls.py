"""Windows binaries of a kilobyte, after Microsoft's "PE Format", and the tool that cuwhy is compared with."""

import struct

import pefile
from tiny_binaries import fat_binary

DATA_ADDRESS = 0x1000
pefile.MAX_IMPORT_SYMBOLS = 1 << 20  # PyTorch's DLLs pass its default


class Data(bytearray):
    def add(self, content):
        """Its address."""
        self.extend(bytes(-len(self) % 8))
        address = DATA_ADDRESS + len(self)
        self.extend(content)
        return address

    def name(self, text, hint=b""):
        return self.add(hint + text.encode() + b"\0")

    def numbers(self, form, values):
        return self.add(struct.pack(f"<{len(values)}{form}", *values))

    def imports(self, libraries, entry):
        table = b""
        for library, symbols in libraries.items():
            lookups = [1 << 63 | one if isinstance(one, int) else self.name(one, b"\0\0") for one in symbols]
            table += entry(self.name(library), self.numbers("Q", [*lookups, 0]))
        return self.add(table + entry(0, 0))

    def exports(self, symbols):
        names = sorted(symbols)
        addresses = self.numbers("I", [self.add(symbols[name]) for name in names])
        listed = self.numbers("I", [self.name(name) for name in names])
        order = self.numbers("H", range(len(names)))
        return self.numbers(
            "I", [0, 0, 0, self.name("a.dll"), 1, len(names), len(names), addresses, listed, order]
        )

    def version(self, number, description):
        fixed = struct.pack("<II4H36x", 0xFEEF04BD, 0x10000, number[1], number[0], number[3], number[2])
        block = bytes(6) + "VS_VERSION_INFO\0\0".encode("utf-16le") + fixed
        block += f"FileDescription\0\0{description}\0".encode("utf-16le")
        folders = [(16, 1 << 31 | 24), (1, 1 << 31 | 48), (1033, 72)]
        tree = b"".join(struct.pack("<14xHII", 1, *entry) for entry in folders)
        return self.add(tree + struct.pack("<II8x", self.add(block), len(block)))


def dll(
    path,
    targets=(),
    imports=None,
    delayed=None,
    exports=None,
    version=None,
    code=b"\xc3",
    linker=(14, 29),
    is_narrow=False,
):
    """`imports` maps DLLs to symbols or their numbers, and `exports` symbols to bytes. Windows can load it.

    A narrow one is for 32 bits, as far as its headers go.
    """
    data, tables = Data(), [0] * 16
    tables[0] = data.exports(exports) if exports else 0
    tables[1] = data.imports(
        imports or {}, lambda name, lookups: struct.pack("<I8xII", lookups, name, lookups)
    )
    tables[2] = data.version(*version) if version else 0
    tables[13] = data.imports(delayed or {}, lambda name, lookups: struct.pack("<II8xI12x", 1, name, lookups))
    sections = {".rdata": data, ".text": code} | ({".nv_fatb": fat_binary(*targets)} if targets else {})
    size = DATA_ADDRESS + (len(sections) << 20)
    optional = struct.pack("<H2BI16x", 0x10B if is_narrow else 0x20B, *linker, len(code))
    optional += struct.pack("<4xI", 1 << 28) if is_narrow else struct.pack("<Q", 1 << 32)
    optional += struct.pack("<IIH6xH6xII4xH2x", 0x1000, 0x200, 6, 6, size, 512, 3)
    optional += bytes(20 if is_narrow else 36) + struct.pack("<I", 16)
    optional += b"".join(struct.pack("<II", address, 40 if address else 0) for address in tables)
    machine = 0x14C if is_narrow else 0x8664
    head = (
        b"MZ"
        + struct.pack("<58xI4sHH12xHH", 64, b"PE", machine, len(sections), len(optional), 0x2022)
        + optional
    )
    body = b""
    for index, (name, content) in enumerate(sections.items()):
        padded = content + bytes(-len(content) % 512)
        address = DATA_ADDRESS + (index << 20)
        head += struct.pack(
            "<8s4I12xI", name.encode(), len(content), address, len(padded), 512 + len(body), 0xC0000040
        )
        body += padded
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(head.ljust(512, b"\0") + body)
    return path


def linkage_by_pefile(path):
    """The DLLs that it needs, each with whether it is delayed; and how many symbols it wants and offers."""
    with pefile.PE(path, fast_load=True) as pe:
        pe.parse_data_directories([1, 13])
        at_once, delayed = (getattr(pe, f"DIRECTORY_ENTRY_{name}", []) for name in ("IMPORT", "DELAY_IMPORT"))
        exports = pe.OPTIONAL_HEADER.DATA_DIRECTORY[0].VirtualAddress
        return (
            {(one.dll.decode().lower(), one in delayed) for one in at_once + delayed},
            sum(len(one.imports) for one in at_once + delayed),
            pe.get_dword_at_rva(exports + 24) if exports else 0,
        )


def linkage_as_listed(file):
    needed = {(one["name"].lower(), one.get("delayed", False)) for one in file["needed"]}
    return needed, file["symbols_wanted"], file["symbols_offered"]
