#!/usr/bin/env python3
"""Measures the window's processor use and its delay from key to picture, with each renderer.

usage: xvfb-run -a -s '-screen 0 1280x800x24' benches/window.py BINARY

Needs Linux, xdotool and libXtst, and Mesa's Vulkan driver where there is no GPU.
"""
import ctypes as c
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

SECONDS, PRESSES = 10, 100
SCROLLING = Path(__file__).parent / "carts/platformer.lua"
LAMP = "function TIC() cls(btn(4) and 12 or 0) end\n"

x11, xtest = c.CDLL("libX11.so.6"), c.CDLL("libXtst.so.6")
x11.XOpenDisplay.restype = x11.XGetImage.restype = c.c_void_p
display = c.c_void_p(x11.XOpenDisplay(None))


def key(name: str, down: bool) -> None:
    code = x11.XKeysymToKeycode(display, x11.XStringToKeysym(name.encode())) & 0xFF
    xtest.XTestFakeKeyEvent(display, code, down, 0)
    x11.XFlush(display)


def is_lit(window: int) -> bool:
    all_planes, z_pixmap = c.c_ulong(-1), 2
    image = c.c_void_p(x11.XGetImage(display, c.c_ulong(window), 500, 300, 1, 1, all_planes, z_pixmap))
    pixel = x11.XGetPixel(image, 0, 0)
    x11.XDestroyImage(image)
    return pixel & 0xFF > 128


@contextmanager
def playing(cart: Path, renderer: str, home: str):
    command = [sys.argv[1], cart, "--renderer", renderer, "--scale", "4"]
    env = os.environ | {"XDG_DATA_HOME": home, "XDG_CONFIG_HOME": home}
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as player:
        try:
            search = ["xdotool", "search", "--sync", "--onlyvisible", "--pid", str(player.pid)]
            window = int(subprocess.check_output(search, timeout=30))
            time.sleep(2)
            yield player.pid, window
        finally:
            player.terminate()


def percent_of_a_core(pid: int) -> float:
    def nanoseconds() -> int:
        return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat"))

    before = nanoseconds()
    time.sleep(SECONDS)
    return (nanoseconds() - before) / SECONDS / 1e7


def delay_ms(window: int, down: bool) -> float:
    time.sleep(random.uniform(0.05, 0.1))
    start = time.perf_counter()
    key("z", down)
    while is_lit(window) != down:
        time.sleep(0.0003)
    return (time.perf_counter() - start) * 1e3


def main() -> None:
    print("| renderer | playing | paused | key to picture, median | 95th percentile |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        lamp = Path(home, "lamp.lua")
        lamp.write_text(LAMP)
        for renderer in "software", "gpu":
            with playing(SCROLLING, renderer, home) as (pid, _):
                busy = percent_of_a_core(pid)
                key("F6", True)
                key("F6", False)
                time.sleep(5)
                paused = percent_of_a_core(pid)
            with playing(lamp, renderer, home) as (_, window):
                delays = [delay_ms(window, down) for down in [True, False] * PRESSES][::2]
            median, high = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
            print(f"| {renderer} | {busy:.1f}% | {paused:.2f}% | {median:.1f} ms | {high:.1f} ms |")


if __name__ == "__main__":
    main()
