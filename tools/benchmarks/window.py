#!/usr/bin/env python3
"""Measures the window's processor use and its delays from a key or a save to the picture, with each renderer.

usage: xvfb-run -a -s '-screen 0 1280x800x24' tools/benchmarks/window.py BINARY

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
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

SECONDS, PRESSES, SAVES = 10, 100, 40
SCROLLING = Path(__file__).parent / "carts/platformer.lua"
LAMP = "function TIC() cls(btn(4) and 12 or {}) end\n"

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
    return bool(pixel & 0xFF > 128)


@contextmanager
def playing(cart: Path, renderer: str, home: str) -> Iterator[tuple[int, int]]:
    command: list[str | Path] = [sys.argv[1], cart, "--renderer", renderer, "--scale", "4"]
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


def delay_ms(window: int, lit: bool, switch: Callable[[bool], object]) -> float:
    time.sleep(random.uniform(0.05, 0.1))
    start = time.perf_counter()
    switch(lit)
    while is_lit(window) != lit:
        time.sleep(0.0003)
    return (time.perf_counter() - start) * 1e3


def summary(delays: list[float]) -> str:
    return f"{statistics.median(delays):.0f} ms ({statistics.quantiles(delays, n=20)[-1]:.0f})"


def main() -> None:
    print("Shares of one core, and median delays with the 95th percentile in brackets.\n")
    print("| renderer | playing | paused | key to picture | save to picture |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        lamp = Path(home, "lamp.lua")

        def save(lit: bool) -> None:
            lamp.write_text(LAMP.format(12 * lit))

        save(False)
        for renderer in "software", "gpu":
            with playing(SCROLLING, renderer, home) as (pid, _):
                busy = percent_of_a_core(pid)
                key("F6", True)
                key("F6", False)
                time.sleep(5)
                paused = percent_of_a_core(pid)
            with playing(lamp, renderer, home) as (_, window):
                keys = [delay_ms(window, lit, lambda down: key("z", down)) for lit in [True, False] * PRESSES]
                saves = [delay_ms(window, lit, save) for lit in [True, False] * (SAVES // 2)]
            print(f"| {renderer} | {busy:.1f}% | {paused:.2f}% | {summary(keys[::2])} | {summary(saves)} |")


if __name__ == "__main__":
    main()
