//! One table of doc comments, which this crate's parser and `tool-core`'s must read alike.

use syn::Attribute;
use syn::parse::Parser;
use tool_core::__private::{argument_docs, description_docs};

/// A doc comment, its description, and the text of each bullet under `# Arguments`.
type Case = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

const X: &[(&str, &str)] = &[("x", "Across.")];
const X_AND_Y: &[(&str, &str)] = &[("x", "Across."), ("y", "Down.")];

const CASES: &[Case] = &[
    ("/// Draws.", "Draws.", &[]),
    ("///", "", &[]),
    ("/// # Errors\n/// Never.", "", &[]),
    ("/// # Errors\n/// Never.\n/// # Notes\n/// Draws.", "# Notes\nDraws.", &[]),
    ("/// # Errors\n/// ## Notes\n/// Never.", "", &[]),
    ("/// Draws.\n/// # Arguments\n/// * `x` - Across.\n/// - y: Down.", "Draws.", X_AND_Y),
    ("/// Draws.\n/// ## ARGUMENTS :\n/// + **`r#x`** Across.", "Draws.", X),
    ("///Draws.\n/// # Arguments\n/// * x Across.", "Draws.", X),
    ("/// Draws.\n/// * x Across.", "Draws.\n* x Across.", &[]),
    ("/// # Arguments\n/// * x Across.\n///   * y", "", &[("x", "Across. * y")]),
    ("/// # Examples\n/// ```\n/// # hidden();\n/// ```", "", &[]),
    ("/// # Examples\n///\n///     # hidden();\n///     shown();", "", &[]),
    ("/// ~~~\n/// # Errors\n/// ~~~", "~~~\n# Errors\n~~~", &[]),
    ("/** Draws. */", "Draws.", &[]),
    ("/**\n *\n */", "", &[]),
    ("/**\n * Draws.\n *   - fast\n */", "Draws.\n  - fast", &[]),
    ("/**\n * # Errors\n * Never.\n */", "", &[]),
    (
        "/**\n * Draws.\n *\n * # Arguments\n * * `x` - Across.\n * * `y` - Down.\n */",
        "Draws.",
        X_AND_Y,
    ),
    ("/** Draws.\r\n * # Arguments\r\n * - x: Across.\r\n */", "Draws.", X),
    ("/**\n    Draws.\n\n    # Arguments\n    * `x` - Across.\n*/", "Draws.", X),
    ("/// Draws.\n/// # Arguments\n/**\n * * `x` - Across.\n */", "Draws.", X),
    (
        "/// Draws.\n/// # Arguments\n/**\n * Both count from 0.\n */",
        "Draws.\n\nBoth count from 0.",
        &[],
    ),
    ("/// Draws.\n/// # Parameters\n/// * x Across.", "Draws.", X),
    (
        "/// Draws.\n///\n/// # Arguments\n///\n/// **Both** count from 0.\n/// * x Across.\n///\n/// Up is less.",
        "Draws.\n\n**Both** count from 0.\nUp is less.",
        X,
    ),
];

#[test]
fn both_parsers_find_the_same_description_and_arguments() {
    for &(comment, expected, bullets) in CASES {
        let docs = super::collect(&Attribute::parse_outer.parse_str(comment).unwrap());
        assert_eq!(super::has_description(&docs), !expected.is_empty(), "{comment}");
        let names: Vec<_> =
            super::argument_bullets(&docs).into_iter().map(|(name, _)| name).collect();
        assert_eq!(names, bullets.iter().map(|(name, _)| *name).collect::<Vec<_>>(), "{comment}");

        let texts: Vec<_> =
            docs.iter().map(|doc| super::string_literal(doc).unwrap().value()).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        assert_eq!(description_docs(&texts, false), expected, "{comment}");
        for name in ["x", "y"] {
            let text = bullets.iter().find(|bullet| bullet.0 == name).map(|bullet| bullet.1);
            assert_eq!(argument_docs(&texts, &[name]).as_deref(), text, "{comment}");
        }
    }
}
