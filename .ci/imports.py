"""Fails if source files import each other, or a layer imports from one above it.

A file imports the files that define the names it uses. Re-exports are followed, and
are no imports themselves. Method calls are not seen, since that would take types.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

CRATE_ROOTS = [
    "tool-macros/src/lib.rs",
    "tool-core/src/lib.rs",
    "tool-std/src/lib.rs",
    "tool-std/src/cli/main.rs",
]
# The folders of tool-core, lowest first, as docs/architecture.md draws them.
LAYERS = ["tool", "schema", "arguments", "registry", "declare", "adapters"]

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | (?P<path>\#\[path\ =\ "[^"]*"\])
    | \b[bc]?r(?P<hashes>\#*)".*?"(?P=hashes) | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])'""",
    re.DOTALL | re.VERBOSE,
)
# rustfmt closes an inline module at the indentation at which it opens.
MOD = re.compile(
    r"^( *)(?:pub\S* (?:\S+\) )?)?mod (\w+)(?:;| \{\}| \{\n(.*?)^\1\})",
    re.DOTALL | re.MULTILINE,
)
USE = re.compile(r"(pub(?:\([^)]*\))? )?\buse ([\w:{][^;]*);")


@dataclass
class Module:
    file: Path
    parent: "Module | None"
    code: str = ""
    children: dict[str, "Module"] = field(default_factory=dict)
    # The path behind each name that a `use` brings in.
    names: dict[str, str] = field(default_factory=dict)
    private_uses: list[str] = field(default_factory=list)

    def resolve(self, path: str) -> "Module | None":
        """The module that defines what `path` names, if this crate does."""
        module, first = self, path.split("::")[0]
        if first not in {"crate", "self", "super", *self.children, *self.names}:
            return None
        for name in path.split("::"):
            if name == "crate":
                while module.parent:
                    module = module.parent
            elif name == "super":
                module = module.parent or module
            elif name in module.children:
                module = module.children[name]
            elif name in module.names:
                source = module.names[name]
                is_own_crate = source.split("::")[0] != name
                found = module.resolve(source) if is_own_crate else None
                if found is None:
                    return None
                module = found
            elif name != "self":
                break
        return module

    def imports(self) -> Iterator[tuple[Path, Path]]:
        paths = re.findall(r"(?<![\w:.])\w+(?:::\w+)*", self.code)
        used = (path for path in paths if "::" in path or path in self.names)
        for path in {*self.private_uses, *used}:
            source = self.resolve(path)
            if source and source.file != self.file:
                yield self.file, source.file
        for child in self.children.values():
            yield from child.imports()


def leaves(tree: str) -> Iterator[tuple[str, str]]:
    """Each name and path in a `use` tree, such as `a::{b, c::{self, d as e}}`."""
    prefixes = [""]
    for text, mark in re.findall(r"\s*([^{},]*?)\s*([{},]|$)", tree):
        if mark == "{":
            prefixes.append(prefixes[-1] + text)
        elif text:
            path, _, alias = (prefixes[-1] + text).partition(" as ")
            path = path.removesuffix("::self")
            yield alias or path.rpartition("::")[2], path
        if mark == "}":
            prefixes.pop()


def read(file: Path) -> str:
    text = file.read_text(encoding="utf-8")
    return COMMENT_OR_LITERAL.sub(lambda found: found["path"] or "", text)


def parse(file: Path, code: str, parent: Module | None) -> Module:
    module = Module(file, parent)
    is_folder = file.stem in {"lib", "main", "mod"}
    folder = file.parent if is_folder else file.with_suffix("")
    for found in MOD.finditer(code):
        name = found[2]
        attributes = re.split(r"[;}]", code[: found.start()])[-1]
        if "cfg(test)" in attributes:
            continue
        if found[0].endswith(";"):
            paths = re.findall(r'path = "(.*?)"', attributes)
            paths += [f"{name}.rs", f"{name}/mod.rs"]
            child = next(folder / path for path in paths if (folder / path).exists())
            module.children[name] = parse(child, read(child), module)
        else:
            module.children[name] = parse(file, found[3] or "", module)
    code = MOD.sub("", code)
    for visibility, tree in USE.findall(code):
        module.names.update(leaves(tree))
        if not visibility:
            module.private_uses += [path for _, path in leaves(tree)]
    module.code = re.sub(r"pub\(in [^)]*\)", "", USE.sub("", code))
    return module


def cycles(imports: set[tuple[Path, Path]]) -> Iterator[str]:
    reach: dict[Path, set[Path]] = {file: set() for pair in imports for file in pair}
    for file, source in imports:
        reach[file].add(source)
    for middle, beyond in reach.items():
        for reached in reach.values():
            if middle in reached:
                reached |= beyond
    groups = {frozenset(b for b in reach[a] if a in reach[b]) for a in reach}
    for group in sorted(filter(None, groups), key=min):
        lines = (f"\n  {a} -> {b}" for a, b in sorted(imports) if {a, b} <= group)
        yield "These files import each other:" + "".join(lines)


def upward(imports: set[tuple[Path, Path]]) -> Iterator[str]:
    def layer(file: Path) -> int:
        name = file.relative_to("tool-core/src").parts[0]
        return LAYERS.index(name) if name in LAYERS else len(LAYERS)

    for file, source in sorted(imports):
        if file.is_relative_to("tool-core") and layer(source) > layer(file):
            yield f"{file} imports {source}, which is in a higher layer."


def main() -> None:
    crates = (parse(root, read(root), None) for root in map(Path, CRATE_ROOTS))
    imports = {pair for crate in crates for pair in crate.imports()}
    if faults := [*cycles(imports), *upward(imports)]:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
