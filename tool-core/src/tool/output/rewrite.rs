//! Rewrites every text in an output, as a redaction needs.

use super::parts::{Extras, TextIs, ToolOutput};
use crate::tool::json::rewrite_strings;

impl ToolOutput {
    pub(crate) fn rewrite(&mut self, rewrite: &mut dyn FnMut(&str) -> String) {
        if let Some(extras) = &mut self.extras {
            extras.rewrite(rewrite);
        }
        if self.text_is == TextIs::DataJson
            && let Some(mut data) = self.data()
        {
            // Rewriting JSON text directly would miss what is escaped, and could break it.
            let before = data.clone();
            rewrite_strings(&mut data, rewrite);
            if data != before {
                self.text = data.to_string();
            }
        } else {
            self.rewrite_texts(rewrite);
        }
    }

    /// Rewrites each text by itself, so that the images keep their places.
    fn rewrite_texts(&mut self, rewrite: &mut dyn FnMut(&str) -> String) {
        let mut texts =
            self.sections().map(|(text, _)| rewrite(text)).collect::<Vec<_>>().into_iter();
        self.text = texts.next().unwrap_or_default();
        let starts = self.extras.iter_mut().flat_map(|extras| &mut extras.later_texts);
        for (start, text) in starts.zip(texts) {
            if !self.text.is_empty() {
                self.text.push('\n');
            }
            start.offset = self.text.len();
            self.text.push_str(&text);
        }
    }
}

impl Extras {
    fn rewrite(&mut self, rewrite: &mut dyn FnMut(&str) -> String) {
        for attachment in &mut self.attachments {
            attachment.uri = rewrite(&attachment.uri);
            if let Ok(text) = str::from_utf8(&attachment.bytes) {
                attachment.bytes = rewrite(text).into();
            }
        }
        self.links.iter_mut().for_each(|link| link.rewrite(rewrite));
        for value in self.data.iter_mut().chain(&mut self.whole_data).chain(self.meta.values_mut())
        {
            rewrite_strings(value, rewrite);
        }
    }
}
