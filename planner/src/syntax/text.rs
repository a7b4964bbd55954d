//! A file's bytes as the text that Python would read.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::Damage;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// The text, in the encoding that its `coding:` line declares, without a BOM and with `\n` line ends.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Damage> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    if bytes.starts_with(LFS_POINTER) {
        return Err(Damage::fatal(
            1,
            "it is a git-lfs pointer, not the file itself; run `git lfs pull`",
        ));
    }
    let label = declared(bytes).unwrap_or("utf-8".into());
    let encoding = encoding(&label)?;
    let text = match label.as_str() {
        // The web reads these as windows-1252.
        "latin-1" | "latin1" | "iso-8859-1" => Some(encoding_rs::mem::decode_latin1(bytes)),
        _ => encoding.decode_without_bom_handling_and_without_replacement(bytes),
    };
    let Some(text) = text.filter(|text| !text.contains('\0')) else {
        let name = encoding.name();
        return Err(Damage::fatal(
            1,
            format!(
                "it is not {name} text; save it as UTF-8, or declare its encoding in a `coding:` line"
            ),
        ));
    };
    Ok(match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text,
    })
}

/// The label on one of the first two lines, unless code comes before it.
fn declared(bytes: &[u8]) -> Option<String> {
    let first_lines = bytes.split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii);
    let comments = first_lines.take_while(|line| line.is_empty() || line.starts_with(b"#"));
    comments.map(String::from_utf8_lossy).find_map(|comment| coding(&comment))
}

fn encoding(label: &str) -> Result<&'static Encoding, Damage> {
    // Python spells some names otherwise than the web does.
    let web_label = match label {
        "cp932" => "shift_jis".to_owned(),
        "cp936" => "gbk".to_owned(),
        "cp949" => "euc-kr".to_owned(),
        label if label.starts_with("utf-8") => "utf-8".to_owned(),
        label => label.replace("latin-", "latin"),
    };
    Encoding::for_label(web_label.as_bytes()).ok_or_else(|| {
        Damage::fatal(
            1,
            format!(
                "it declares the encoding {label:?}, which pyrity cannot read; save it as UTF-8"
            ),
        )
    })
}

fn coding(comment: &str) -> Option<String> {
    let (_, rest) = comment.split_once("coding:").or(comment.split_once("coding="))?;
    let is_label = |char: &char| char.is_ascii_alphanumeric() || "-_.".contains(*char);
    let label: String = rest.trim_start().chars().take_while(is_label).collect();
    (!label.is_empty()).then(|| label.to_lowercase().replace('_', "-"))
}
