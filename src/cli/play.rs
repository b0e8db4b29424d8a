//! `cartwheel play`: one effect or track, to the sound device or a WAV file, or a list of them all.

use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use cartwheel_machine::SoundKind::{self, Effect, Track};
use cartwheel_machine::cart::LoadError;
use cartwheel_machine::text::printable;
use cartwheel_machine::{Audition, Sounds};
use clap::{ArgGroup, Args, ValueHint, value_parser};

use crate::file_watcher::Watcher;
use crate::host::files::WholeFile;
use crate::outputs::overwrite::{OutputKind, Outputs};
use crate::outputs::wav::Wav;
use crate::project::SoundFile;
use crate::terminal::{Failure, interrupt, interrupted, output};

/// How often it looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(100);

const EXAMPLES: &str = "\
Examples:
  cartwheel play game.sound                  list its effects and tracks
  cartwheel play game.sound --effect coin    play one, and again on each save
  cartwheel play game.tic --track 0 --wav theme.wav";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("sound"))]
pub struct PlaySoundArgs {
    /// A .sound file, or a cart
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// The effect to play, by number or name: until it falls silent, or for 3 seconds
    #[arg(long, value_name = "N", group = "sound")]
    effect: Option<String>,
    /// The track to play, by number or name: once through
    #[arg(long, value_name = "N", group = "sound")]
    track: Option<String>,
    /// The cart's bank that has it [default: 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..8))]
    bank: Option<u8>,
    /// Write the sound, instead of playing it
    #[arg(long, value_name = "FILE", requires = "sound")]
    wav: Option<PathBuf>,
}

/// Opens the sound device, and gives what plays a sound on it in place of the last.
type OpenSpeaker = fn() -> Result<Box<dyn Fn(Audition)>, Failure>;

pub fn run(args: &PlaySoundArgs, open_speaker: OpenSpeaker) -> Result<(), Failure> {
    let effect = args.effect.as_deref().map(|word| (Effect, word));
    let Some(wanted) = effect.or(args.track.as_deref().map(|word| (Track, word))) else {
        return args.list(&args.accept(SoundFile::load(&args.file))?);
    };
    let Some(path) = &args.wav else { return args.play_on_each_save(wanted, open_speaker) };
    let file = args.accept(SoundFile::load(&args.file))?;
    let (audition, title) = args.choose(&file, wanted)?;
    let out = Outputs::sparing(file.files).create(path, OutputKind::Other)?;
    write_wav(audition, out).map_err(|cause| Failure::cannot_write(path, cause))?;
    // A device may be standard output, which a line would spoil.
    if !path.starts_with("/dev") {
        output::print(printable(&format!("wrote {}: {title}", path.display())));
    }
    Ok(())
}

impl PlaySoundArgs {
    fn accept(&self, loaded: Result<SoundFile, LoadError>) -> Result<SoundFile, Failure> {
        let file = loaded.map_err(|error| Failure::of_loading(&self.file, error))?;
        file.warnings.iter().for_each(|warning| output::warn(warning));
        Ok(file)
    }

    fn fault(&self, cause: &str) -> Failure {
        Failure::command(format!("{}: {cause}", self.file.display()))
    }

    fn bank<'a>(&self, file: &'a SoundFile) -> Result<&'a Sounds, Failure> {
        let bank = file.banks.get(usize::from(self.bank.unwrap_or(0)));
        bank.ok_or_else(|| self.fault("a .sound file is one bank, so leave out --bank"))
    }

    /// The sound, and a line that describes it.
    fn choose(
        &self,
        file: &SoundFile,
        (kind, word): (SoundKind, &str),
    ) -> Result<(Audition, String), Failure> {
        let sounds = self.bank(file)?;
        let number = sounds.find(kind, word).map_err(|cause| self.fault(&cause))?;
        if !sounds.has(kind, number) {
            let list = format!("cartwheel play {}", output::shell_word(&self.file));
            return Err(self.fault(&format!("{kind} {number} is empty; `{list}` lists the others")));
        }
        let audition = sounds.audition(kind, number);
        let name = sounds.name(kind, number).map(|name| format!(" ({name})")).unwrap_or_default();
        let title = format!("{kind} {number}{name}, {}", audition.length());
        Ok((audition, title))
    }

    fn list(&self, file: &SoundFile) -> Result<(), Failure> {
        self.bank(file)?;
        let mut lines = Vec::new();
        let banks = (0..).zip(&file.banks);
        for (bank, sounds) in banks.filter(|(bank, _)| self.bank.is_none_or(|only| only == *bank)) {
            let all = [Effect, Track].map(|kind| (0..kind.count()).map(move |it| (kind, it)));
            let all: Vec<_> =
                all.into_iter().flatten().filter(|it| sounds.has(it.0, it.1)).collect();
            let name = |&(kind, number): &_| sounds.name(kind, number).unwrap_or_default();
            let width = all.iter().map(|it| name(it).chars().count()).max().unwrap_or(0);
            lines.extend((bank > 0 && !all.is_empty()).then(|| format!("bank {bank}:")));
            lines.extend(all.iter().map(|sound @ &(kind, number)| {
                let length = sounds.audition(kind, number).length();
                format!("{:6} {number:2}  {:width$}  {length}", kind.to_string(), name(sound))
            }));
        }
        lines.extend(lines.is_empty().then(|| "there are no effects or tracks".into()));
        output::print(printable(&lines.join("\n")));
        Ok(())
    }

    fn play_on_each_save(
        &self,
        wanted: (SoundKind, &str),
        open_speaker: OpenSpeaker,
    ) -> Result<(), Failure> {
        let (saves, saved) = mpsc::channel();
        let mut watcher = Watcher::start(move || _ = saves.send(()));
        let mut load = || {
            // This tells the watcher when the reading begins, so that it notices a save in between.
            watcher.add([]);
            let loaded = SoundFile::load(&self.file);
            watcher.add(loaded.as_ref().map_or_else(LoadError::files, |file| file.files.clone()));
            self.choose(&self.accept(loaded)?, wanted)
        };
        // At the start a fault may well be in the command, which no save can mend.
        let mut next = Ok(load()?);
        let speaker = open_speaker()?;
        interrupt::catch();
        output::print("each save plays it again; Ctrl-C ends");
        loop {
            match next {
                Ok((audition, title)) => {
                    speaker(audition);
                    output::print(printable(&format!("playing {title}")));
                }
                Err(Failure { message, .. }) => output::error(&message),
            }
            output::flush()?;
            while saved.recv_timeout(POLL).is_err() {
                if interrupted() {
                    return Err(Failure::interrupted(""));
                }
            }
            saved.try_iter().for_each(drop);
            next = load();
        }
    }
}

fn write_wav(mut audition: Audition, file: WholeFile) -> io::Result<()> {
    let mut wav = Wav::new(BufWriter::new(file), audition.len() as u64)?;
    audition.try_for_each(|samples| wav.push(&samples))?;
    wav.finish()?.into_inner()?.finish()
}
