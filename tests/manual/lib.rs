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
    declaring: "docs/declaring.md",
    calling: "docs/calling.md",
    providers: "docs/providers.md",
    shell_and_fetch: "docs/shell-and-fetch.md",
    mcp_and_rig: "docs/mcp-and-rig.md",
    standard_tools: "docs/standard-tools.md",
}
