//! Recognizes binary formats by their first bytes, and suggests how to read each.

const ARCHIVE: &str = "List or unpack it with a shell command";
const IMAGE: &str = "Convert it to PNG or JPEG with a shell command, and read that";

/// The name of the format that `start` begins, and the next step.
pub(in crate::fs) fn binary_format(start: &[u8]) -> Option<(&'static str, &'static str)> {
    let has = |at: usize, magic: &[u8]| start.get(at..).is_some_and(|rest| rest.starts_with(magic));
    Some(if has(0, b"%PDF-") {
        ("a PDF document", "Get its text with a shell command, such as `pdftotext -layout FILE -`")
    } else if has(0, b"PK\x03\x04") {
        (
            "a ZIP archive, as DOCX, XLSX, EPUB and JAR files are too",
            "Use a shell command: `unzip -l FILE` lists it, and `pandoc -t plain FILE` gives a \
             document's text",
        )
    } else if has(0, b"\xD0\xCF\x11\xE0") {
        (
            "an old Microsoft Office file",
            "Convert it with a shell command, such as `soffice --convert-to`",
        )
    } else if has(0, b"SQLite format 3\0") {
        ("an SQLite database", "Query it with a shell command, such as `sqlite3 FILE .schema`")
    } else if has(0, b"\x7FELF") {
        (
            "a compiled program or library (ELF)",
            "Inspect it with a shell command, such as `strings`",
        )
    } else if has(0, b"\x1F\x8B") {
        ("compressed with gzip", "Unpack it with a shell command, such as `gzip -dc FILE`")
    } else if has(0, b"\xFD7zXZ\0") {
        ("compressed with xz", "Unpack it with a shell command, such as `xz -dc FILE`")
    } else if has(0, b"\x28\xB5\x2F\xFD") {
        ("compressed with zstd", "Unpack it with a shell command, such as `zstd -dc FILE`")
    } else if has(0, b"BZh") && has(4, b"1AY&SY") {
        ("compressed with bzip2", "Unpack it with a shell command, such as `bzip2 -dc FILE`")
    } else if has(0, b"7z\xBC\xAF") {
        ("a 7z archive", ARCHIVE)
    } else if has(257, b"ustar\0") || has(257, b"ustar  \0") {
        ("a tar archive", ARCHIVE)
    } else if has(0, b"II*\0") || has(0, b"MM\0*") {
        ("a TIFF image", IMAGE)
    } else if has(0, b"BM") && has(6, b"\0\0\0\0") {
        ("a BMP image", IMAGE)
    } else if has(4, b"ftypheic") || has(4, b"ftypavif") {
        ("an HEIC or AVIF image", IMAGE)
    } else {
        return None;
    })
}
