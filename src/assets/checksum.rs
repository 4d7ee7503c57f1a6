//! SHA-256 checksums, which tell whether a file still holds what a take or a frame was made from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::assets::file_stamp::FileStamp;
use crate::base::raw_text;

/// The checksums of files, by their paths as text. `None` stands for a file that is missing.
pub type Checksums = BTreeMap<String, Option<String>>;

/// The checksum of `bytes` in hexadecimal, as `sha256sum` prints it.
pub fn of_bytes(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The checksum of the file at `path`, or `None` if there is no regular file to read.
pub fn of_file(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path).ok()?, &mut hasher).ok()?;
    Some(format!("{:x}", hasher.finalize()))
}

/// Remembers checksums, so that each version of a file is read for that only once.
#[derive(Default)]
pub struct ChecksumCache {
    known: BTreeMap<PathBuf, (FileStamp, Option<String>)>,
}

impl ChecksumCache {
    /// The checksums of `files` as they were loaded. Each comes with the stamp that it had then.
    pub fn of_loaded(
        &mut self,
        files: impl Iterator<Item = (PathBuf, Option<FileStamp>)>,
    ) -> Checksums {
        let mut checksums = Checksums::new();
        for (path, stamp) in files {
            let checksum = stamp.and_then(|stamp| self.of_version(&path, stamp));
            checksums.insert(raw_text::from_path(&path), checksum);
        }
        checksums
    }

    /// The checksum that the file had when it had this `stamp`.
    fn of_version(&mut self, path: &Path, stamp: FileStamp) -> Option<String> {
        if let Some((known_stamp, checksum)) = self.known.get(path)
            && *known_stamp == stamp
        {
            return checksum.clone();
        }
        let mut checksum = of_file(path);
        if FileStamp::of(path) != Some(stamp) {
            // The version that was loaded is gone already. It gets a checksum that no file has.
            checksum = Some(of_bytes(format!("{stamp:?}").as_bytes()));
        }
        self.known.insert(path.into(), (stamp, checksum.clone()));
        checksum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_after_it_was_loaded_does_not_pass_for_the_loaded_one() {
        let file = crate::testing::write(".obj", "abc");
        let loaded = (file.path().to_owned(), FileStamp::of(file.path()));
        let checksum_in = |cache: &mut ChecksumCache| {
            cache
                .of_loaded([loaded.clone()].into_iter())
                .pop_first()
                .unwrap()
                .1
        };
        let mut cache = ChecksumCache::default();
        // The example in FIPS 180-2.
        let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(checksum_in(&mut cache).unwrap(), expected);
        std::fs::write(file.path(), "other").unwrap();
        assert_eq!(checksum_in(&mut cache).unwrap(), expected);
        assert_ne!(
            checksum_in(&mut ChecksumCache::default()),
            of_file(file.path())
        );
    }
}
