//! Markup that carries meaning is not flattened into another value.

use crate::fetch_body;

const HALF: &str = "<mfrac><mn>1</mn><mn>2</mn></mfrac>";

async fn check(cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (html, expected) in cases {
        let result = fetch_body("text/html", html).await;
        if result.text() != *expected {
            wrong.push(format!("{html}\n  is  {:?}\n  not {expected:?}", result.text()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn mathml_becomes_tex() {
    for (mathml, tex) in [
        (HALF, r"\frac{1}{2}"),
        ("<mn>2</mn><mo>&#x2062;</mo><mn>3</mn>", "2 3"),
        ("<msup>\n <mn>10</mn>\n <mrow><mo>-</mo><mn>3</mn></mrow></msup>", "10^{- 3}"),
        ("<msup><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mn>2</mn></msup>", "{a + b}^{2}"),
        ("<msubsup><mo>∫</mo><mn>0</mn><mn>1</mn></msubsup>", "∫_{0}^{1}"),
        ("<msqrt><mn>2</mn></msqrt><mroot><mn>8</mn><mn>3</mn></mroot>", r"\sqrt{2} \sqrt[3]{8}"),
        ("<mover><mn>3</mn><mo>¯</mo></mover>", r"\overset{¯}{3}"),
        ("<mfrac linethickness=0px><mn>5</mn><mn>2</mn></mfrac>", r"{5 \atop 2}"),
        ("<mfenced open={ close=]><mn>1</mn><mn>2</mn></mfenced>", r"\{1, 2]"),
        ("<mn>1</mn><mphantom><mn>0</mn></mphantom><mtext>kg</mtext>", r"1 \text{kg}"),
        (
            "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd/></mtr></mtable>",
            r"\begin{matrix} 1 & 2 \\ \end{matrix}",
        ),
        (
            "<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>",
            "{}_{6}^{14}C",
        ),
        ("<apply><divide/><cn>1</cn><cn>2</cn></apply>", "apply(divide, 1, 2)"),
    ] {
        check(&[(&format!("<math>{mathml}</math>"), &format!("${tex}$"))]).await;
    }
    let prefixed = "<m:math><m:mfrac><m:mn>1</m:mn><m:mn>2</m:mn></m:mfrac></m:math>";
    let display = format!("<math display=block>{HALF}</math>");
    check(&[(prefixed, r"$\frac{1}{2}$"), (&display, r"$$\frac{1}{2}$$")]).await;
}

#[tokio::test]
async fn a_rendered_formula_comes_out_once() {
    let tex = "<annotation encoding=application/x-tex>\\frac{1}% a comment\n{2}</annotation>";
    let annotated = format!("<math><semantics>{HALF}{tex}</semantics></math>");
    let glyphs = "<span aria-hidden=true><span>2</span><span>1</span></span>";
    let script = r"<script type=math/tex>\frac{1} {2}</script>";
    let preview = "<span class=MathJax_Preview>1/2</span>";
    let rendered = format!("<span class=MathJax>{glyphs}<math>{HALF}</math></span>");
    for formula in [
        format!("<span class=katex><span class=katex-mathml>{annotated}</span>{glyphs}</span>"),
        format!(
            "<span class=mwe-math-element><span style='display: none'>{annotated}</span>\
             <img src=/a.svg alt=half></span>"
        ),
        format!("<mjx-container><mjx-math>{glyphs}</mjx-math>{annotated}</mjx-container>"),
        r"<mjx-container><svg><g data-latex='\frac{1} {2}'></g></svg></mjx-container>".into(),
        format!("{preview}{rendered}{script}"),
        format!("{preview}<div class=MathJax_Display>{rendered}</div>{script}"),
        script.into(),
    ] {
        check(&[(&format!("a {formula} b"), r"a $\frac{1} {2}$ b")]).await;
    }
    check(&[
        (&format!("<span class=katex>{glyphs}</span>"), "[formula]"),
        ("<span class=katex><span class=katex-html><span>1</span>+2</span></span>", "$1+2$"),
        (
            "<span class=katex><span class=katex-html><span class=vlist>21</span></span></span>",
            "[formula]",
        ),
        (&format!("{rendered} and {script}"), r"$\frac{1}{2}$ and $\frac{1} {2}$"),
        ("a <script type='math/tex; mode=display'>a_1 < 5\\%</script>", r"a $$a_1 < 5\%$$"),
        ("a <img alt='x_1/2' src='data:image/png;base64,AAAA'>", "a x_1/2"),
    ])
    .await;
}

#[tokio::test]
async fn a_superscript_or_subscript_shows_where_it_starts_and_ends() {
    check(&[
        ("10<sup>-3</sup> and 101<sub>2</sub>", "10^-3 and 101_2"),
        ("2<sup>n+1</sup> 2<sup>n</sup>+1", "2^(n+1) 2^n+1"),
        ("H<sub>2</sub>O Cl<sup>-</sup>", "H_(2)O Cl^-"),
        ("<span>x<sup>2</sup></span><span>y</span>", "x^(2)y"),
        ("10<sup>-</sup><sup>3</sup>", "10^-3"),
        ("2<sup>2<sup>n</sup></sup>", "2^(2^n)"),
        ("10<span style='vertical-align: super'>3</span>", "10^3"),
        ("<pre>2<sup>10</sup></pre><code>a<sub>1</sub></code>", "```\n2^10\n```\n\n`a_1`"),
        ("<p>m<sup>2</sup><p>next", "m^2\n\nnext"),
        ("in 1999<sup><a href=#n>[1]</a></sup>", "in 1999^[[1]](#n)"),
    ])
    .await;
}

#[tokio::test]
async fn a_fraction_stays_apart_from_its_whole_number() {
    check(&[
        ("1<sup>1</sup>&frasl;<sub>2</sub> cups", "1 1⁄2 cups"),
        ("2<sup>3</sup>/<sub>4</sub>", "2 3/4"),
        ("(<sup>1</sup>&frasl;<sub>2</sub>) 1 <sup>1</sup>&frasl;2", "(1⁄2) 1 1⁄2"),
        ("<b>1</b><span><sup>1</sup><span>&frasl;</span><sub>2</sub></span>", "**1** 1⁄2"),
        ("1<span class=num>1</span>&frasl;<span class=den>2</span>", "1 1⁄2"),
        ("<sup>a+b</sup>&frasl;<sub>2</sub>x and 1&frasl;<sub>8</sub>", "(a+b)⁄(2)x and 1⁄8"),
        ("9 m<sup>2</sup>/s and x<sup>2</sup>/2", "9 m^2/s and x^2/2"),
    ])
    .await;
}

#[tokio::test]
async fn struck_out_text_stays_struck_out() {
    check(&[
        ("<s>9</s>5", "~~9~~5"),
        ("<span style='color:red; TEXT-DECORATION: line-through'>9</span>5", "~~9~~5"),
        ("<s class='small line-through'>9</s> <b class=line-through>7</b>", "~~9~~ **~~7~~**"),
        ("<del><p>a<p>b</p></del>c", "<del>\n\na\n\nb\n\n</del>\n\nc"),
        ("<pre>x = <del>1</del><ins>2</ins></pre>", "```\nx = ~~1~~2\n```"),
    ])
    .await;
}

#[tokio::test]
async fn a_list_has_the_numbers_that_a_browser_shows() {
    check(&[
        ("<ol start=0><li>a<li>b</ol>", "0. a\n1. b"),
        ("<ol reversed><li>a<li>b<li>c</ol>", "3. a\n2. b\n1. c"),
        ("<ol><li>a<li value=7>b<li>c</ol>", "1. a\n7. b\n8. c"),
        ("<ol type=A start=26><li>a<li>b</ol>", "Z. a\nAA. b"),
        ("<ol style='list-style-type: lower-roman' start=48><li>a<li>b</ol>", "xlviii. a\nxlix. b"),
        ("<ol start=2147483647><div><li>a</div></ol>", "2147483647. a"),
        ("<ol start=9><li>a<li>b<ol type=a><li>c</ol><ul><li>d</ul></ol>", "9. a\n10. b\n    a. c\n\n    - d"),
        ("<ul><li><input type=checkbox checked disabled> a<li><input type=checkbox disabled>b</ul>", "- [x] a\n- [ ] b"),
    ])
    .await;
}

#[tokio::test]
async fn what_a_reader_sees_apart_does_not_run_together() {
    check(&[
        ("<p><button>1</button><button>2</button><p>3", "1 2\n\n3"),
        ("<span style=display:block>1</span><span style=display:block>2</span>", "1 2"),
        ("<span style='display:none'>0007</span>7", "7"),
        ("Some<span hidden>more of it</span>", "Some more of it"),
        ("<ruby>十<rp>(</rp><rt>10</rt><rp>)</rp></ruby>5", "十(10)5"),
        ("He said <q>no</q>", "He said “no”"),
    ])
    .await;
}
