//! Runs the code in the README and the manual as doc tests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    guide: "docs/guide.md",
    command_line: "docs/command-line.md",
    declaring: "docs/declaring.md",
    publishing: "docs/publishing.md",
    calling: "docs/calling.md",
    files: "docs/files.md",
    undo: "docs/undo.md",
    agent_loop: "docs/agent-loop.md",
    many_tools: "docs/many-tools.md",
    shell: "docs/shell.md",
    security: "docs/security.md",
    mcp: "docs/mcp.md",
    standard_tools: "docs/standard-tools.md",
}
