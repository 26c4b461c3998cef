//! Formulas as TeX between dollar signs.
//!
//! A rendered formula has up to three forms: its source, a `<math>` tree, and glyphs that a
//! style sheet places. The first of these that is present is written, once.

use markup5ever_rcdom::Handle;

use super::tree::{alt_text, attribute, find, tag, text};

/// What stands for a formula that has only glyphs, whose order is not that of its meaning.
const UNREADABLE: &str = "[formula]";
/// The invisible operators for function application, multiplication and separation.
const INVISIBLE: [char; 3] = ['\u{2061}', '\u{2062}', '\u{2063}'];

pub(super) fn to_text(formula: &Handle) -> String {
    let mathml = find(formula, &|node| (tag(node) == "math").then(|| node.clone()));
    let tex = find(formula, &source).or_else(|| mathml.as_ref().map(from_mathml));
    let Some(tex) = tex.or_else(|| find(formula, &alt_text)).or_else(|| in_one_line(formula))
    else {
        return UNREADABLE.into();
    };
    let is_display = mathml.and_then(|math| attribute(&math, "display")).as_deref()
        == Some("block")
        || attribute(formula, "type").is_some_and(|kind| kind.contains("display"));
    let dollars = if is_display { "$$" } else { "$" };
    if tex.trim().is_empty() { String::new() } else { format!("{dollars}{}{dollars}", tex.trim()) }
}

fn source(node: &Handle) -> Option<String> {
    let tex = match tag(node) {
        "annotation" if attribute(node, "encoding")?.to_lowercase().ends_with("tex") => text(node),
        "script" => text(node),
        _ => attribute(node, "data-latex")?,
    };
    // The formula ends up on one line, where a comment would swallow the rest.
    let tex = tex.lines().map(without_comment).collect::<Vec<_>>().join(" ");
    Some(tex).filter(|tex| !tex.trim().is_empty())
}

/// The glyphs of a rendering that stacks none of them, and so reads from left to right.
fn in_one_line(formula: &Handle) -> Option<String> {
    let has = |name: &str| {
        let class =
            |node: &Handle| (tag(node) == "span").then(|| attribute(node, "class")).flatten();
        find(formula, &|node| class(node).filter(|class| class == name)).is_some()
    };
    (has("katex-html") && !has("vlist")).then(|| text(formula))
}

fn without_comment(line: &str) -> &str {
    let comment = line.match_indices('%').find(|&(start, _)| !line[..start].ends_with('\\'));
    comment.map_or(line, |(start, _)| &line[..start])
}

fn from_mathml(node: &Handle) -> String {
    let name = tag(node);
    if matches!(name, "" | "mi" | "mn" | "mo" | "ci" | "csymbol") {
        return escaped(text(node).replace(INVISIBLE, " ").trim());
    }
    let children = node.children.borrow();
    let children =
        children.iter().filter(|node| !(tag(node).is_empty() && text(node).trim().is_empty()));
    let parts: Vec<String> = children.map(from_mathml).collect();
    let row = || {
        let shown = parts.iter().filter(|part| !part.is_empty());
        shown.map(String::as_str).collect::<Vec<_>>().join(" ")
    };
    match (name, parts.as_slice()) {
        ("mfrac", [top, bottom]) if has_no_bar(node) => format!(r"{{{top} \atop {bottom}}}"),
        ("mfrac", [top, bottom]) => format!(r"\frac{{{top}}}{{{bottom}}}"),
        ("msqrt", _) => format!(r"\sqrt{{{}}}", row()),
        ("mroot", [base, index]) => format!(r"\sqrt[{index}]{{{base}}}"),
        ("msup", [base, high]) => format!("{}^{{{high}}}", grouped(base)),
        ("msub", [base, low]) => format!("{}_{{{low}}}", grouped(base)),
        ("msubsup" | "munderover", [base, low, high]) => {
            format!("{}_{{{low}}}^{{{high}}}", grouped(base))
        }
        ("mover", [base, high]) => format!(r"\overset{{{high}}}{{{base}}}"),
        ("munder", [base, low]) => format!(r"\underset{{{low}}}{{{base}}}"),
        ("mmultiscripts", [base, scripts @ ..]) => with_scripts(base, scripts),
        ("menclose", _) => {
            let notation = attribute(node, "notation").unwrap_or_else(|| "longdiv".into());
            format!(r"\enclose{{{notation}}}{{{}}}", row())
        }
        ("mfenced", _) => {
            let get = |name, default| escaped(attribute(node, name).as_deref().unwrap_or(default));
            let separator = format!("{:.1} ", get("separators", ",").trim());
            format!("{}{}{}", get("open", "("), parts.join(&separator), get("close", ")"))
        }
        ("mtable", _) => format!(r"\begin{{matrix}} {} \end{{matrix}}", parts.join(r" \\ ")),
        ("mtr" | "mlabeledtr", _) => parts.join(" & "),
        ("mtext" | "ms", [_, ..]) => format!(r"\text{{{}}}", row()),
        ("semantics" | "maction", [shown, ..]) => shown.clone(),
        ("mphantom" | "mspace" | "mtext" | "none" | "annotation" | "annotation-xml", _) => {
            String::new()
        }
        ("math" | "mrow" | "mstyle" | "mpadded" | "merror" | "mtd" | "cn", _) => row(),
        // The rest, such as content MathML, keeps its structure.
        (_, []) => name.into(),
        _ => format!("{name}({})", parts.join(", ")),
    }
}

/// Whether a fraction is a stack, as in a binomial coefficient.
fn has_no_bar(fraction: &Handle) -> bool {
    let thickness = attribute(fraction, "linethickness").unwrap_or_default();
    thickness.trim_end_matches(char::is_alphabetic).parse() == Ok(0.0)
}

/// `scripts` has pairs of a subscript and a superscript. Those after `mprescripts` go first.
fn with_scripts(base: &str, scripts: &[String]) -> String {
    let mut sides = scripts.split(|script| script == "mprescripts").map(|side| {
        let pairs = side.as_chunks().0.iter();
        pairs.map(|[low, high]| format!("{{}}_{{{low}}}^{{{high}}}")).collect::<Vec<_>>().concat()
    });
    let (after, before) = (sides.next().unwrap_or_default(), sides.next().unwrap_or_default());
    format!("{before}{}{after}", grouped(base))
}

fn grouped(base: &str) -> String {
    let is_one_token = !base.is_empty() && base.chars().all(char::is_alphanumeric);
    if is_one_token || base.chars().count() == 1 { base.into() } else { format!("{{{base}}}") }
}

fn escaped(text: &str) -> String {
    text.replace('{', r"\{").replace('}', r"\}")
}
