use std::io::{BufReader, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use tool_core::{Context, ToolError, ToolOutput, tool};

use super::count::count;
use crate::fs::disk::{RootPath, Version};
use crate::fs::error::{Result, cannot_read, error, excerpt, refuse};
use crate::fs::store::Store;
use crate::fs::text::{
    CrAsLf, HEAD_BYTES, Page, PageLimits, binary_format, ends_lines_with_cr, is_binary,
};
use crate::image::{Picture, image_format};

const BUFFER_BYTES: usize = 64 * 1024;
/// The code of an error that never leaves this file.
const IS_IMAGE: &str = "is_image";

/// Reads a text file as numbered lines, or a PNG, JPEG, GIF or WebP image.
///
/// Each line is its number, a tab and its text; the number and tab are not in the file. A long file
/// comes in pages, and the last line gives the file's version and the next `offset`. Read a file
/// before you edit or overwrite it.
#[tool(read_only, idempotent, open_world = false)]
#[expect(clippy::too_many_arguments, reason = "they are the tool's parameters")]
pub(super) async fn read_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// Relative to the root, or absolute inside it.
    #[arg(alias = "file_path", alias = "filePath", alias = "absolute_path", alias = "target_file")]
    #[arg(alias = "filename", alias = "file")]
    path: &str,
    /// First line to show, from 1.
    #[arg(range(min = 1), alias = "start_line")]
    offset: Option<usize>,
    /// Most lines to show.
    #[arg(range(min = 1), alias = "max_lines", alias = "head")]
    limit: Option<usize>,
    /// Last line to show.
    #[arg(range(min = 1))]
    end_line: Option<usize>,
    /// Show only this many lines from the end.
    #[arg(range(min = 1))]
    tail: Option<usize>,
    /// For a file that is not UTF-8 and has no BOM, such as `windows-1252` or `shift_jis`.
    encoding: Option<&str>,
) -> Result<ToolOutput> {
    let encoding = encoding.map_or(Ok(UTF_8), encoding_for)?;
    let settings = store.settings();
    let (first_line, last_line) = (offset.unwrap_or(1), end_line.unwrap_or(usize::MAX));
    if last_line < first_line {
        refuse!(
            INVALID_INPUT,
            "`end_line` {last_line} is before `offset` {first_line}. For a number of lines, give `limit`."
        );
    }
    let limits = PageLimits {
        first_line,
        last_line,
        keeps_end: tail.is_some(),
        max_lines: limit.into_iter().chain(tail).fold(settings.result_limit.lines, usize::min),
        max_bytes: settings.result_limit.bytes,
        max_line_chars: settings.max_line_chars,
    };
    let reading = Reading { store: store.clone(), path: path.to_owned(), encoding, limits };
    // Only a file's first bytes tell an image, which has to wait for its turn to be decoded.
    let as_text = reading.clone();
    match cx.blocking(move |cx| as_text.run(cx, None)).await {
        Err(error) if error.code() == IS_IMAGE => {
            let max_image_bytes = Some(settings.max_image_bytes);
            store.heavy().run(cx, move |cx| reading.run(cx, max_image_bytes)).await
        }
        outcome => outcome,
    }
}

#[derive(Clone)]
struct Reading {
    store: Store,
    path: String,
    encoding: &'static Encoding,
    limits: PageLimits,
}

impl Reading {
    /// Without `max_image_bytes`, an image fails with [`IS_IMAGE`].
    fn run(self, cx: &Context, max_image_bytes: Option<usize>) -> Result<ToolOutput> {
        let Self { store, path, encoding, limits } = self;
        let path = store.resolve(&path)?;
        let (content, version) = store.read(&path, cx, |source| {
            Content::read(&path, source, encoding, limits, max_image_bytes)
        })?;
        Ok(match content {
            Content::Text(page) => ToolOutput::new(with_footer(page, version)),
            Content::Image(picture) => {
                ToolOutput::new(format!("[{picture}; version {version}]")).with_image(picture.image)
            }
        })
    }
}

fn encoding_for(label: &str) -> Result<&'static Encoding> {
    // Python's spellings, such as `latin-1` and `utf_8`, differ from the web's only in punctuation.
    [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| error!(INVALID_INPUT, "`{}` is not a known encoding. Use a label such as `windows-1252`, `shift_jis` or `utf-16le`.", excerpt(label)))
}

enum Content {
    Text(Page),
    Image(Picture),
}

impl Content {
    fn read(
        path: &RootPath,
        source: &mut dyn Read,
        encoding: &'static Encoding,
        limits: PageLimits,
        max_image_bytes: Option<usize>,
    ) -> Result<Self> {
        let failed = |cause| cannot_read(path, cause);
        let mut head = Vec::with_capacity(HEAD_BYTES);
        source.take(HEAD_BYTES as u64).read_to_end(&mut head).map_err(failed)?;

        if let Some(format) = image_format(&head) {
            let max_image_bytes = max_image_bytes.ok_or_else(|| ToolError::new(IS_IMAGE, ""))?;
            source.take(max_image_bytes as u64).read_to_end(&mut head).map_err(failed)?;
            if head.len() > max_image_bytes || source.read(&mut [0]).map_err(failed)? > 0 {
                refuse!(
                    TOO_LARGE,
                    "`{path}` is an image of more than {max_image_bytes} bytes. Make a smaller copy and read that."
                );
            }
            return Picture::new(head, format).map(Self::Image);
        }
        check_is_text(path, &head, encoding)?;

        let whole = &mut head.chain(source);
        let whole: &mut dyn Read =
            if ends_lines_with_cr(&head, encoding) { &mut CrAsLf(whole) } else { whole };
        let capacity = if head.len() < HEAD_BYTES { HEAD_BYTES } else { BUFFER_BYTES };
        let page = Page::read(BufReader::with_capacity(capacity, whole), encoding, limits)
            .map_err(failed)?;
        if limits.first_line > page.total_lines.max(1) {
            refuse!(
                INVALID_INPUT,
                "`{path}` has {}, so `offset` {} is past its end.",
                count(page.total_lines, "line"),
                limits.first_line
            );
        }
        Ok(Self::Text(page))
    }
}

fn check_is_text(path: &RootPath, head: &[u8], encoding: &'static Encoding) -> Result<()> {
    // A PDF need not have a NUL near its start, and one that is all text can be read as such.
    let is_utf8 = str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
    if let Some((format, next_step)) = binary_format(head).filter(|_| !is_utf8 || head.contains(&0))
    {
        refuse!(NOT_TEXT, "`{path}` is {format}, which cannot be read as text. {next_step}.");
    }
    if is_binary(head, encoding) {
        let next_step = if is_binary(head, UTF_16LE) {
            "A shell command such as `file` tells its format"
        } else {
            "If it is UTF-16 without a BOM, pass `encoding` as `utf-16le` or `utf-16be`"
        };
        refuse!(NOT_TEXT, "`{path}` is a binary file: it holds NUL bytes. {next_step}.");
    }
    Ok(())
}

fn with_footer(page: Page, version: Version) -> String {
    let first = page.first_line;
    let (next, total) = (first + page.shown_lines, page.total_lines);
    let extent = if total == 0 {
        "Empty file".to_owned()
    } else {
        format!("Lines {first}-{} of {total}", next - 1)
    };
    let endings = if page.has_crlf { "; CRLF line endings" } else { "" };
    let mut sentences = vec![format!("{extent}{endings}; version {version}")];
    if next <= total {
        sentences.push(format!("Continue with offset {next}"));
    }
    if page.has_cut_lines() {
        sentences.push(
            "Long lines are cut; search_files shows the text around any match in them".to_owned(),
        );
    }
    if let Some(encoding) = page.failed_encoding {
        sentences.push(format!("Some bytes are not valid {} and show as \u{FFFD}; pass `encoding` if you know the file's", encoding.name()));
    }
    page.text + "[" + &sentences.join(". ") + "]"
}
