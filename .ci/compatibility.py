"""Fails if something in the last release's manual breaks without an upgrade step.

A step is a row of the table under "Upgrading" in CHANGELOG.md's newest section. It
covers the names in backticks in its first column.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

RELEASE = "6fb1215"
MANUAL = ["README.md", "docs/*.md"]
SOURCE = ["tool-core/src/*.rs", "tool-std/src/*.rs"]
SUBCOMMANDS = ["exec", "serve", "call", "schema", "list"]

# A message, and the words that one step must have to cover the break.
Break = tuple[str, set[str]]


def output(*command: str) -> str:
    return subprocess.check_output(command, encoding="utf-8")


def released(*paths: str) -> str:
    return output("git", "grep", "-h", "", RELEASE, "--", *paths)


def current(*paths: str) -> str:
    return output("git", "grep", "-h", "--untracked", "", "--", *paths)


def words(text: str) -> set[str]:
    return set(re.findall(r"--\w[\w-]*|\w+", text))


def quoted(markdown: str) -> set[str]:
    return words(" ".join(re.findall(r"`([^`\n]+)`", markdown)))


def upgrade_steps() -> list[set[str]]:
    newest = current("CHANGELOG.md").split("\n## ")[1]
    # A step for `Type::method` does not cover the whole type.
    table = re.sub(r"\w+::", "", newest.partition("\n### Upgrading")[2])
    return [
        quoted(old) for old in re.findall(r"^\| (.+?) \| .*\w", table, re.MULTILINE)
    ]


def lost_names(manual: str) -> Iterator[Break]:
    """Public items, variants and aliases. The manual shows most only in prose."""
    item = re.compile(
        r"(?:pub (?:async |const )?(?:fn|struct|enum|trait|const) "
        r'|alias = "|\n    (?=[A-Z]\w+[,(]))(\w+)'
    )
    old, new = (set(item.findall(read(*SOURCE))) for read in (released, current))
    # A word may live on as a tool's parameter, or as an alias that a schema lists.
    new |= quoted(current("docs/tool-reference.md"))
    new |= set(re.findall(r'"(\w+)": "', current("tool-std/src/*.rs")))
    # The words of a package manager's command or of a crate's name are no items.
    others = r"(?<=`)(?:cargo|npm|pip) [^`\n]*|\w+(?:-\w+)+"
    shown = quoted(re.sub(others, " ", manual))
    for name in sorted((old - new) & shown):
        yield f"`{name}` is gone", {name}


def parameters(reference: str) -> dict[str, dict[str, list[str]]]:
    """The type and other facts of each parameter of each tool."""
    row = re.compile(r"^\| `(.+?)` \| (.+?) \|", re.MULTILINE)
    return {
        section.partition("`")[0]: {
            name: facts.split(", ") for name, facts in row.findall(section)
        }
        for section in reference.split("\n## `")[1:]
    }


def broken_tools() -> Iterator[Break]:
    """Compares the generated reference, which a test keeps in step with the tools."""
    page = "docs/tool-reference.md"
    tools = parameters(current(page))
    for tool, old in parameters(released(page)).items():
        if (new := tools.get(tool)) is None:
            yield f"the tool `{tool}` is gone", {tool}
            continue
        for name in sorted({*old, *new}):
            was, now = old.get(name), new.get(name)
            if now is None:
                change = "is gone"
            elif was and was[0] != now[0]:
                change = "has another type"
            elif "optional" not in now and (was is None or "optional" in was):
                change = "is now required"
            else:
                continue
            yield f"`{name}` of `{tool}` {change}", {tool, *words(name)}


def lost_flags(manual: str, program: str) -> Iterator[Break]:
    def takes(subcommand: str, flag: str) -> bool:
        command = [program, subcommand, flag, "--help"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return f"unexpected argument '{flag}'" not in done.stderr

    # The manual also shows the flags of other programs.
    field = r'#\[arg\([^\n]*?\blong\b(?: = "([\w-]+)"|.*?\n *(?:pub )?(\w+): )'
    fields = re.findall(field, released("tool-std/src/cli/*.rs"), re.DOTALL)
    flags = {"--" + (long or name.replace("_", "-")) for long, name in fields}
    for flag in sorted(flags & words(manual)):
        if not any(takes(subcommand, flag) for subcommand in SUBCOMMANDS):
            yield f"the flag `{flag}` is gone", {flag}


def broken_examples(manual: str, built: list[Any], covered: set[str]) -> Iterator[str]:
    """Runs the examples that today's manual no longer has, as doc tests."""
    today = current(*MANUAL)
    examples = re.findall(r"^```rust.*?^```$", manual, re.DOTALL | re.MULTILINE)
    examples = [example for example in examples if example not in today]
    with tempfile.TemporaryDirectory() as folder:
        crate = Path(folder, "examples.rs")
        crate.write_text(
            "".join(
                f'#[doc = r########"{example}"########]\nmod example_{number} {{}}\n'
                for number, example in enumerate(examples)
            ),
            encoding="utf-8",
        )
        command = ["rustdoc", "--test", "--edition=2024", str(crate), *libraries(built)]
        done = subprocess.run(
            command, cwd="tests/manual", capture_output=True, text=True, check=False
        )
    failures = re.split(r"\n---- .* example_(\d+) .* ----\n", done.stdout)[1:]
    if done.returncode and not failures:
        yield done.stdout + done.stderr
    for number, log in zip(failures[::2], failures[1::2], strict=True):
        # Each compiler error must be covered. A panic is blamed on the whole example.
        errors = re.findall(r"^error.*\n *-->(?:.*\n)*?.*\^", log, re.MULTILINE)
        if not all(
            words(cause) & covered for cause in errors or [examples[int(number)]]
        ):
            yield f"this example fails:\n{examples[int(number)]}\n{log}"


def libraries(built: list[Any]) -> Iterator[str]:
    """The flags that give an example the dependencies of `tests/manual`."""
    metadata = json.loads(
        output(
            "cargo",
            "metadata",
            "--format-version=1",
            "--frozen",
            "--all-features",
            "--filter-platform=host-tuple",
        )
    )
    nodes = metadata["resolve"]["nodes"]
    manual = next(node for node in nodes if "#tool-manual@" in node["id"])
    for dependency in manual["deps"]:
        files = (
            file
            for artifact in built
            if artifact.get("package_id") == dependency["pkg"]
            for file in artifact.get("filenames", [])
        )
        library = next(Path(file) for file in files if file.endswith(".rlib"))
        yield f"--extern={dependency['name']}={library}"
    yield f"-Ldependency={metadata['target_directory']}/debug/deps"


def main() -> None:
    if subprocess.run(["git", "cat-file", "-e", RELEASE], check=False).returncode:
        output("git", "fetch", "--unshallow")
    # These two tests need the command and all the libraries. CI has built them already.
    build = "cargo test --workspace --all-features --no-run --test command --test rig"
    lines = output(*build.split(), "--quiet", "--message-format=json").splitlines()
    built = [json.loads(line) for line in lines]
    programs = (artifact.get("executable") or "" for artifact in built)
    program = next(path for path in programs if Path(path).stem == "tool-std")

    manual, steps = released(*MANUAL), upgrade_steps()
    breaks = [*lost_names(manual), *broken_tools(), *lost_flags(manual, program)]
    faults = [
        text for text, names in breaks if not any(names <= step for step in steps)
    ]
    faults += broken_examples(manual, built, set[str]().union(*steps))
    if faults:
        advice = "Restore each, or give its upgrade step in CHANGELOG.md."
        sys.exit("\n".join([f"Since {RELEASE}:", *faults, advice]))


if __name__ == "__main__":
    main()
