//! The file of `--conversation`.

use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tool_core::Conversation;
use tool_core::anyhow::{self, Context, bail};

use crate::output::wrong_usage;

pub struct ConversationFile {
    path: PathBuf,
    /// The file as last saved, locked so that two processes cannot both run its pending calls.
    locked: Option<File>,
}

impl ConversationFile {
    /// Takes the file for this process, and reads the conversation in it. A missing or empty file holds none.
    pub fn open(path: &Path) -> anyhow::Result<(Self, Option<Conversation>)> {
        Self::read(path).map_err(|error| {
            wrong_usage(format!("cannot use `{}` as the conversation: {error:#}", path.display()))
        })
    }

    fn read(path: &Path) -> anyhow::Result<(Self, Option<Conversation>)> {
        const BUSY: &str = "another process is using it; wait until that has ended";
        match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok((Self { path: std::path::absolute(path)?, locked: None }, None));
            }
            metadata => anyhow::ensure!(metadata?.is_file(), "it is not a regular file"),
        }
        let (mut file, mut json) = (File::open(path)?, String::new());
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!(BUSY);
        }
        file.read_to_string(&mut json)?;
        // A save between the opening and the locking has left this process with an old file.
        anyhow::ensure!(fs::read_to_string(path)? == json, BUSY);
        let json = json.trim_start_matches('\u{feff}').trim();
        let stored = (!json.is_empty()).then(|| serde_json::from_str(json)).transpose();
        let stored = stored.context(
            "it holds no conversation that this release can read, and was left as it is",
        )?;
        Ok((Self { path: path.canonicalize()?, locked: Some(file) }, stored))
    }

    /// Replaces the file in one step, with one that only its owner can read.
    pub fn save(&mut self, conversation: &Conversation) -> anyhow::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        // The name is always the same, so that kills cannot pile such files up.
        let name = format!(".{}.tmp", self.path.file_name().unwrap_or_default().display());
        let _mostly_absent = fs::remove_file(folder.join(&name));
        let new = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(folder)?;
        let mut writer = BufWriter::new(new.as_file());
        serde_json::to_writer(&mut writer, conversation)?;
        writer.flush()?;
        drop(writer);
        new.as_file().sync_all()?;
        let _not_every_file_system_locks = new.as_file().try_lock();
        let saved = if self.locked.is_some() {
            new.persist(&self.path)
        } else {
            new.persist_noclobber(&self.path)
        };
        self.locked =
            Some(saved.with_context(|| format!("cannot write `{}`", self.path.display()))?);
        // Without this, a power cut could bring back a file in which a call has not started.
        let _not_every_system_can = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}
