//! Sound through a real audio server: PulseAudio, playing to a sink that is only recorded.

use std::fs::{self, File};
use std::process::Stdio;

use super::desktop::{Desktop, Process, eventually};

/// Half a second of silence, then notes that differ in every frame and between the sides.
const TUNE: &str = "n=0
function TIC()
  n=n+1
  if n>30 then
    local hz=200+n*37%400
    poke(0xFF9C,hz%256) poke(0xFF9D,hz//256+0xF0)
    for i=0,31 do poke4(0xFF9E*2+i,i<16 and i or 31-i) end
    poke(0x14000,0x7F)
  end
  if n%60==0 then trace('second '..n//60) end
end";

pub fn start_server(desktop: &Desktop) -> Process {
    let mut server = desktop.command("pulseaudio", "-n --exit-idle-time=-1 --use-pid-file=no");
    let socket = desktop.path("pulse.socket");
    server.args([
        "-L",
        "module-null-sink sink_name=test rate=44100 format=s16le norewinds=1",
        "-L",
    ]);
    server.arg(format!("module-native-protocol-unix auth-anonymous=1 socket={}", socket.display()));
    let server = server.stderr(Stdio::null()).spawn().map(Process).unwrap();
    let answers = || desktop.command("pactl", "info").output().unwrap().status.success();
    eventually("the sound server", || answers().then_some(()));
    server
}

pub fn start_recording(desktop: &Desktop) -> Process {
    let flags = "-d test.monitor --raw --format=s16le --rate=44100 --channels=2 --latency-msec=10";
    let file = File::create(desktop.path("heard.raw")).unwrap();
    let recorder = desktop.command("parec", flags).stdout(file).spawn().map(Process).unwrap();
    eventually("the recorder", || (!heard(desktop).is_empty()).then_some(()));
    recorder
}

pub fn heard(desktop: &Desktop) -> Vec<i16> {
    let bytes = fs::read(desktop.path("heard.raw")).unwrap();
    bytes.as_chunks().0.iter().map(|&sample| i16::from_le_bytes(sample)).collect()
}

/// How many frames of `made` are in `heard`, in order. The player may have shifted one by part of
/// a sample to follow the device's clock, so they need only be alike within 3% of their power.
fn frames_found(made: &[i16], mut heard: &[i16]) -> usize {
    let power = |frame: &[i16]| frame.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>();
    let found = made.chunks(1470).filter(|frame| {
        let allowed = power(frame) * 0.03;
        let is_alike = |part: &[i16]| {
            let mut errors =
                part.iter().zip(*frame).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2));
            errors
                .try_fold(0.0, |sum, error| Some(sum + error).filter(|&sum| sum <= allowed))
                .is_some()
        };
        let at = heard.windows(1470).step_by(2).position(is_alike);
        at.inspect(|at| heard = &heard[2 * at..]).is_some()
    });
    found.count()
}

#[test]
#[ignore = "needs Xvfb and PulseAudio; run .ci/window"]
fn what_the_audio_server_gets_is_what_wav_writes() {
    let desktop = Desktop::with(TUNE);
    desktop.headless("--frames 211 --wav made.wav");
    let made = hound::WavReader::open(desktop.path("made.wav")).unwrap().into_samples();
    let made: Vec<i16> = made.skip(31 * 1470).map(Result::unwrap).collect();
    assert!(made.chunks(1470).all(|frame| frame.iter().any(|sample| sample.abs() > 500)));
    let _server = start_server(&desktop);
    // A busy machine starves any real-time sound, so one good take is asked for.
    eventually("a take with 95% of the frames", || {
        let _recorder = start_recording(&desktop);
        desktop.start(desktop.cartwheel("game.lua --scale 1 --frames 240")).exit_code();
        let found = frames_found(&made, &heard(&desktop));
        println!("{found} of 180 frames were heard");
        (found >= 171).then_some(())
    });
}

#[test]
#[ignore = "needs Xvfb and PulseAudio; run .ci/window"]
fn muting_and_pausing_give_silence_and_the_sound_comes_back() {
    let desktop = Desktop::with(TUNE);
    let (_server, _recorder) = (start_server(&desktop), start_recording(&desktop));
    let player = desktop.play("");
    let ends = |what, samples: usize, is_wanted: fn(&[i16]) -> bool| {
        eventually(what, || {
            heard(&desktop).rchunks_exact(samples).next().is_some_and(is_wanted).then_some(())
        });
    };
    // The pause is long enough for the device to be put to rest.
    for (key, seconds) in [("F10", 1), ("F6", 5)] {
        ends("sound", 8820, |tail| tail.iter().any(|sample| sample.abs() > 500));
        player.press(key);
        ends("silence", 88_200 * seconds, |tail| tail.iter().all(|&sample| sample == 0));
        player.press(key);
    }
    ends("sound", 8820, |tail| tail.iter().any(|sample| sample.abs() > 500));
}

#[test]
#[ignore = "needs Xvfb and PulseAudio; run .ci/window"]
fn the_game_outlives_its_sound_device_and_takes_up_the_next() {
    let desktop = Desktop::with(TUNE);
    let mut player = desktop.play("");
    player.says("no sound device");
    for _ in 0..2 {
        let (server, recorder) = (start_server(&desktop), start_recording(&desktop));
        eventually("sound", || {
            heard(&desktop).iter().any(|sample| sample.abs() > 500).then_some(())
        });
        drop((recorder, server));
        player.says("the sound device has gone");
    }
    assert_eq!(desktop.read("stderr").lines().count(), 3);
    player.quit();
}
