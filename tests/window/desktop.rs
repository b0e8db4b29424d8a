//! A private X server and home folder, and a player running in them. Nothing here waits for a
//! fixed time, only for conditions.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use image::RgbImage;

/// Tries until there is a value, for far longer than even a loaded machine needs.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        match attempt() {
            Some(value) => return value,
            None => assert!(Instant::now() < deadline, "gave up waiting for {what}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A child that ends with the test.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Desktop {
    server: Option<Process>,
    display: String,
    home: tempfile::TempDir,
}

impl Desktop {
    pub fn without_display() -> Self {
        Self { server: None, display: String::new(), home: tempfile::tempdir().unwrap() }
    }

    /// A desktop whose `game.lua` is `cart`.
    pub fn with(cart: &str) -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1280x800x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ]);
        let mut server =
            xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map(Process).unwrap();
        let mut number = String::new();
        BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
        let mut desktop = Self::without_display();
        (desktop.server, desktop.display) = (Some(server), format!(":{}", number.trim()));
        desktop.write("game.lua", cart);
        desktop.xdotool("mousemove 1279 799");
        desktop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into()
    }

    /// A program, with space-separated arguments, that sees only this desktop.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.home).env_clear();
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.home.path()).env("XDG_RUNTIME_DIR", self.home.path());
        command.env("PULSE_SERVER", format!("unix:{}", self.path("pulse.socket").display()));
        command.env("WINIT_X11_SCALE_FACTOR", "1").stdin(Stdio::null());
        command.envs(self.server.as_ref().map(|_| ("DISPLAY", &self.display)));
        command
    }

    pub fn cartwheel(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_cartwheel"), arguments)
    }

    /// Runs `game.lua` headless.
    pub fn headless(&self, flags: &str) -> Output {
        self.cartwheel(&format!("game.lua --headless {flags}")).output().unwrap()
    }

    pub fn image(&self, name: &str) -> RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        let output = self.command("xdotool", arguments).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    /// Starts a window manager, for what only one can do.
    pub fn manage_windows(&self) -> Process {
        let mut openbox = self.command("openbox", "--sm-disable --startup");
        let manager =
            openbox.arg("touch managed").stderr(Stdio::null()).spawn().map(Process).unwrap();
        eventually("the window manager", || self.path("managed").exists().then_some(()));
        manager
    }

    /// Plays `game.lua` in a window, two screen pixels to one, which has the focus.
    pub fn play(&self, flags: &str) -> Player<'_> {
        self.open(self.cartwheel(&format!("game.lua --scale 2 {flags}")))
    }

    pub fn open(&self, command: Command) -> Player<'_> {
        let mut player = self.start(command);
        let search = format!("search --onlyvisible --pid {}", player.process.0.id());
        player.window =
            eventually("the window", || Some(self.xdotool(&search)).filter(|id| !id.is_empty()));
        eventually("the focus", || {
            (self.xdotool("getwindowfocus -f") == player.window).then_some(())
        });
        player
    }

    /// Starts a player, and does not wait for its window.
    pub fn start(&self, mut command: Command) -> Player<'_> {
        let file = |name| File::create(self.path(name)).unwrap();
        let process =
            command.stdout(file("stdout")).stderr(file("stderr")).spawn().map(Process).unwrap();
        Player { desktop: self, process, window: String::new(), read: [0; 2] }
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let stdout = self.read("stdout");
            let last: Vec<_> = stdout.lines().rev().take(10).collect();
            eprintln!("stdout, last line first: {last:?}\nstderr:\n{}", self.read("stderr"));
        }
        // Asked politely, the server removes its socket.
        if let Some(server) = &mut self.server {
            server.signal("TERM");
            let _ = server.0.wait();
        }
    }
}

pub struct Player<'a> {
    desktop: &'a Desktop,
    pub process: Process,
    pub window: String,
    /// How much of stdout and stderr the test has been through.
    read: [usize; 2],
}

impl Player<'_> {
    /// Waits for the next line of `trace` that contains `text`, and gives it.
    #[track_caller]
    pub fn traces(&mut self, text: &str) -> String {
        self.next_line(0, text)
    }

    /// The same for stderr.
    #[track_caller]
    pub fn says(&mut self, text: &str) -> String {
        self.next_line(1, text)
    }

    #[track_caller]
    fn next_line(&mut self, stream: usize, text: &str) -> String {
        eventually(&format!("a line with {text:?}"), || {
            let all = self.desktop.read(["stdout", "stderr"][stream]);
            let lines = all[self.read[stream]..].split_inclusive('\n');
            let whole = lines.filter(|line| line.ends_with('\n'));
            let mut counted = whole.inspect(|line| self.read[stream] += line.len());
            counted.find(|line| line.contains(text)).map(|line| line.trim_end().into())
        })
    }

    pub fn press(&self, keys: &str) {
        self.desktop.xdotool(&format!("key {keys}"));
    }

    /// Moves the pointer to a pixel of the window.
    pub fn point_at(&self, x: u32, y: u32) {
        self.desktop.xdotool(&format!("mousemove --window {} {x} {y}", self.window));
    }

    /// Waits until the window's pixels are as wanted, and gives them.
    #[track_caller]
    pub fn shows(&self, what: &str, is_wanted: impl Fn(&RgbImage) -> bool) -> RgbImage {
        eventually(what, || {
            // Given a window that has gone, it would wait for a click.
            let mut import = self
                .desktop
                .command("timeout", &format!("20 import -window {} png24:-", self.window));
            let shot = image::load_from_memory(&import.output().unwrap().stdout).ok()?;
            Some(shot.into_rgb8()).filter(&is_wanted)
        })
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("the player to end", || self.process.0.try_wait().unwrap()).code()
    }

    /// Quits through the pause menu.
    pub fn quit(&mut self) {
        self.press("F1 Up Return");
        assert_eq!(self.exit_code(), Some(0));
    }
}
