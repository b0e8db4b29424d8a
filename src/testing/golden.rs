//! A test's goldens: where they are, and whether a frame matches one. Nothing here writes.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs;
use std::io::{Cursor, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cartwheel_machine::png_file;
use cartwheel_runtime::Console;
use image::{DynamicImage, ImageFormat, ImageReader, RgbImage, RgbaImage};

use super::Problem;
use super::difference::{Difference, png};
use crate::host::files::read_limited;
use crate::host::paths;
use crate::project::is_lfs_pointer;

pub(super) const SIZE_LIMIT: usize = 64 << 20;
/// The goldens of `pin trace` and `pin sound`.
pub(super) const TRACE: &str = "trace.txt";
pub(super) const SOUND: &str = "sound.txt";

/// A file that a test compares with, which may not exist yet.
#[derive(Clone, Debug)]
pub(super) struct Golden(pub PathBuf);

/// A test file's folder of goldens: `STEM.golden`, beside it.
pub(super) struct Goldens {
    pub folder: PathBuf,
    /// What the folder held when it was first asked, by [`Golden::key`].
    listed: OnceLock<HashMap<String, Golden>>,
}

impl Goldens {
    pub fn beside(test: &Path) -> Self {
        Self { folder: paths::target_of(test).with_extension("golden"), listed: OnceLock::new() }
    }

    /// The golden called `name`, in any letter case, since some file systems cannot tell.
    pub fn get(&self, name: &str) -> Golden {
        let path = self.folder.join(name);
        if path.exists() {
            return Golden(path);
        }
        let list = || in_folder(&self.folder).into_iter().map(|it| (it.key(), it)).collect();
        self.listed.get_or_init(list).get(&name.to_lowercase()).cloned().unwrap_or(Golden(path))
    }

    /// Compares what `console` shows with the snap called `name`. Gives its golden, and any mismatch.
    pub fn snap(&self, name: &str, console: &Console) -> (Golden, Option<Problem>) {
        let golden = self.get(&format!("{name}.png"));
        let subject = format!("snap `{name}` in frame {}", console.frame());
        let problem = golden.check(&console.picture().screen(), &subject);
        (golden, problem)
    }
}

/// The one spelling of a test's folder of goldens.
pub(super) fn folder_of(test: &Path) -> PathBuf {
    paths::real(test).with_extension("golden")
}

/// The files in `folder` that could be goldens, in the order of their names.
pub(super) fn in_folder(folder: &Path) -> Vec<Golden> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut goldens: Vec<Golden> = entries.map(|entry| Golden(entry.path())).collect();
    goldens.retain(|golden| {
        let key = golden.key();
        golden.0.is_file() && (key.ends_with(".png") || key == TRACE || key == SOUND)
    });
    goldens.sort_by_cached_key(Golden::name);
    goldens
}

impl Golden {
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
            ..self.mismatch(format!("{subject}: {}", difference.message), png(actual))
        })
    }

    fn decode(&self, bytes: &[u8], like: &RgbImage) -> Result<RgbaImage, String> {
        let path = self.0.display();
        if is_lfs_pointer(bytes) {
            return Err(format!("{path} is a Git LFS pointer; run `git lfs pull`"));
        }
        let header = ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
        let unreadable = |cause: &dyn Display| format!("{path} is not a readable PNG: {cause}");
        let (width, height) = header.into_dimensions().map_err(|cause| unreadable(&cause))?;
        let (wanted_width, wanted_height) = like.dimensions();
        if (width, height) != like.dimensions() {
            return Err(format!("{path} is {width}x{height}, not {wanted_width}x{wanted_height}"));
        }
        Ok(png_file::decode(bytes).map_err(|cause| unreadable(&cause))?.into_rgba8())
    }
}
