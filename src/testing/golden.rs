//! A test's goldens: where they are, and whether a frame matches one. Nothing here writes.

use std::fs;
use std::io::{Cursor, ErrorKind};
use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageFormat, ImageReader, RgbImage, RgbaImage};

use super::Problem;
use super::difference::{Difference, png};
use crate::files::read_limited;
use crate::tape::paths;

pub(super) const SIZE_LIMIT: usize = 64 << 20;

/// A file that a test compares with, which may not exist yet.
#[derive(Clone, Debug)]
pub(super) struct Golden(pub PathBuf);

/// `STEM.golden` beside the test.
pub(super) fn folder_of(test: &Path) -> PathBuf {
    paths::target_of(test).with_extension("golden")
}

impl Golden {
    /// The golden called `name`, in any letter case, since some file systems cannot tell.
    pub fn of(test: &Path, name: &str) -> Self {
        let folder = folder_of(test);
        let path = folder.join(name);
        let respelled = || {
            let mut found = fs::read_dir(&folder).ok()?.flatten().map(|entry| Self(entry.path()));
            found.find(|golden| golden.key() == name.to_lowercase())
        };
        if path.exists() { Self(path) } else { respelled().unwrap_or(Self(path)) }
    }

    pub fn name(&self) -> String {
        self.0.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// What tells it from the others in its folder.
    pub fn key(&self) -> String {
        self.name().to_lowercase()
    }

    /// Its bytes, or why there are none.
    pub fn read(&self) -> Result<Vec<u8>, String> {
        read_limited(&self.0, SIZE_LIMIT, "a golden").map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => format!("there is no golden {}", self.0.display()),
            _ => format!("cannot read {}: {cause}", self.0.display()),
        })
    }

    /// The problem that blessing mends by writing `actual` here.
    pub fn mismatch(&self, message: String, actual: Vec<u8>) -> Problem {
        Problem { golden: Some(self.name()), actual: Some(actual), ..Problem::new(message) }
    }

    /// Compares decoded pixels. `subject` opens the message of a mismatch.
    pub fn check(&self, actual: &RgbImage, subject: &str) -> Option<Problem> {
        let expected = match self.read().and_then(|bytes| self.decode(&bytes, actual)) {
            Ok(expected) => expected,
            Err(cause) => return Some(self.mismatch(format!("{subject}: {cause}"), png(actual))),
        };
        let difference = Difference::between(&expected, actual)?;
        Some(Problem {
            expected: Some(png(&DynamicImage::from(expected).into_rgb8())),
            difference: Some(png(&difference.picture)),
            region: Some(difference.region),
            ..self.mismatch(format!("{subject}: {difference}"), png(actual))
        })
    }

    fn decode(&self, bytes: &[u8], like: &RgbImage) -> Result<RgbaImage, String> {
        let path = self.0.display();
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(format!("{path} is a Git LFS pointer; run `git lfs pull`"));
        }
        let reader = || ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
        let unreadable = |cause| format!("{path} is not a readable PNG: {cause}");
        let (width, height) = reader().into_dimensions().map_err(unreadable)?;
        if (width, height) != like.dimensions() {
            return Err(format!(
                "{path} is {width}x{height}, not {}x{}",
                like.width(),
                like.height()
            ));
        }
        Ok(reader().decode().map_err(unreadable)?.into_rgba8())
    }
}
