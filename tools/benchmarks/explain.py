#!/usr/bin/env python3
"""Measures how well `cartwheel diff` and `:pixel` explain other people's carts, and what an explanation costs.

usage: tools/benchmarks/explain.py BINARY FOLDER TAPE [COUNT] [SEED]

It takes carts from FOLDER in a seeded order, until it has changed a number in COUNT of them (100) so that the picture
differs. The truth comes from plain runs: their digests give the first frame, and a shim in Lua sees who writes a pixel.
"""
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

FRAMES, TRIES, DECOYS = 600, 20, 4
PIXEL_FRAME, PIXELS = 150, 5

TOKEN = re.compile(
    rb"""--\[(=*)\[.*?\]\1\] | --[^\n]* | (?P<code> \[(=*)\[.*?\]\3\] | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | [A-Za-z_]\w* | 0[xX][\w.]+ | (?P<number> \d+(?:\.\d+)?(?![\w.]) ) | [\d.][\w.]* | \S )""",
    re.DOTALL | re.VERBOSE,
)

# It wraps each call that can write the screen. If a watched pixel has kept its colour, the shim spoils it and draws
# again, to see whether the call puts it back. It goes on one line, so that the cart's lines keep their numbers.
SHIM = """do
  local peek4, poke4, peek, vbank, info, pack, unpack = peek4, poke4, peek, vbank, debug.getinfo, table.pack, table.unpack
  local watched, before, after = {%s}, {}, {}
  shim_writers = {}
  for name in ("cls pix line rect rectb circ circb elli ellib tri trib ttri textri spr map print font paint"
      .. " poke poke1 poke2 poke4 memset memcpy sync"):gmatch("[^ ]+") do
    local call = _G[name]
    _G[name] = call and function(...)
      for n, pixel in ipairs(watched) do before[n] = peek4(pixel) end
      local results, to, _, size = pack(call(...)), ...
      if peek(0x3FF9) ~= 0 or peek(0x3FFA) ~= 0 then shim_has_scrolled = true end
      local may_repeat = name ~= "memcpy" and name ~= "paint" and (name ~= "pix" or size ~= nil)
      for n, pixel in ipairs(watched) do
        after[n] = peek4(pixel)
        if may_repeat then poke4(pixel, 15 - after[n]) end
      end
      if may_repeat then call(...) end
      for n, pixel in ipairs(watched) do
        local is_copied = name == "memcpy" and pixel // 2 >= to // 1 and pixel // 2 < to // 1 + size // 1
        if before[n] ~= after[n] or is_copied or may_repeat and peek4(pixel) ~= 15 - after[n] then
          shim_writers[pixel .. "/" .. vbank()] = name .. " " .. info(2, "l").currentline .. " " .. after[n]
        end
        poke4(pixel, after[n])
      end
      return unpack(results, 1, results.n)
    end
  end
end; """


@dataclass
class Ran:
    is_ok: bool
    stdout: str
    seconds: float


@dataclass
class Game:
    """A cart, unpacked in `old`, with a copy to edit in `new`."""

    name: str
    folder: Path
    code: bytes

    def cartwheel(self, *arguments: str | Path, lines: str = "") -> Ran:
        def spent() -> float:
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        start = spent()
        try:
            command, text = [BINARY, *arguments], lines.encode()
            ran = subprocess.run(command, cwd=self.folder, input=text, capture_output=True, timeout=120, check=False)
        except subprocess.TimeoutExpired:
            return Ran(False, "", 0)
        return Ran(ran.returncode == 0, ran.stdout.decode(errors="replace"), spent() - start)

    def play(self, code: bytes, frames: int = FRAMES, lines: str = "") -> tuple[Ran, list[str]]:
        """Also gives the digest of each picture."""
        (self.folder / "new/main.lua").write_bytes(code)
        (self.folder / "digest").write_text("")
        flags = ["--headless", "--timeout", "1", "--frames", str(frames), "--digest", "digest"]
        ran = self.cartwheel("new/main.lua", "--input", TAPE, *flags, *(["--prompt"] if lines else []), lines=lines)
        return ran, [line.split()[1] for line in (self.folder / "digest").read_text().splitlines()]

    def changed(self, numbers: list[re.Match[bytes]]) -> bytes:
        code = self.code
        for number in sorted(numbers, key=lambda it: -it.start()):
            value = int(number[0]) + 1 if number[0].isdigit() else float(number[0]) * 1.5
            code = code[: number.start()] + str(value).encode() + code[number.end() :]
        return code

    def line_of(self, token: re.Match[bytes]) -> int:
        return len(re.findall(rb"\r\n|\n|\r", self.code[: token.start()])) + 1

    def diff(self, code: bytes) -> Ran:
        (self.folder / "new/main.lua").write_bytes(code)
        return self.cartwheel("diff", "old/main.lua", "new/main.lua", "--input", TAPE, "--frames", str(FRAMES))


def count(what: str, is_right: bool, game: Game, output: str) -> None:
    tried[what] += 1
    right[what] += is_right
    if not is_right:
        print(f"-- {game.name}: not so that {what}\n{output}", file=sys.stderr, flush=True)


def judge_diff(game: Game, chance: random.Random) -> None:
    plain, pictures = game.play(game.code)
    if not plain.is_ok or len(pictures) < FRAMES or plain.seconds > 1:
        return
    numbers = [token for token in TOKEN.finditer(game.code) if token["number"]]
    edit, edited_pictures, decoys = None, pictures, []
    for number in chance.sample(numbers, min(TRIES, len(numbers))):
        ran, other = game.play(game.changed([number]))
        if ran.is_ok and other == pictures:
            decoys.append(number)
        elif ran.is_ok and len(other) == FRAMES and not edit:
            edit, edited_pictures = number, other
        if edit and len(decoys) >= DECOYS:
            break
    if not edit:
        return
    first = next(frame for frame, (old, new) in enumerate(zip(pictures, edited_pictures), 1) if old != new)
    place = rf"main\.lua:{game.line_of(edit)}\b"

    ran = game.diff(game.changed([edit]))
    told = f"line {game.line_of(edit)}, frame {first}\n{ran.stdout}"
    bare = game.cartwheel("old/main.lua", "--input", TAPE, "--headless", "--frames", str(FRAMES))
    costs.append(ran.seconds / bare.seconds)
    count("the first frame is right", f"picture:  frame {first}:" in ran.stdout, game, told)
    count("the cause is the edited line", bool(re.search(rf"^cause: .*{place}", ran.stdout, re.MULTILINE)), game, told)
    findings = re.sub(r"^(cause|also):.*\n( .*\n)*", "", ran.stdout, flags=re.MULTILINE)
    is_named = bool(re.search(rf"{place}|is read at", findings))
    count("the findings alone name the line, or one that reads its value", is_named, game, told)

    # With one edit, comparing the texts would do. So add some that change no picture.
    decoys = [decoy for decoy in decoys if game.line_of(decoy) != game.line_of(edit)][:DECOYS]
    code = game.changed([edit, *decoys])
    if decoys and game.play(code)[1] == edited_pictures:
        ran = game.diff(code)
        causes = re.search(r"^cause:.*\n( .*\n)*", ran.stdout, re.MULTILINE)
        is_named = bool(causes and re.search(place, causes[0]) and "one of these" not in causes[0])
        count("the line is a cause among idle edits", is_named, game, f"line {game.line_of(edit)}\n{ran.stdout}")
    judge_pixels(game, chance, pictures[:PIXEL_FRAME])


def judge_pixels(game: Game, chance: random.Random, pictures: list[str]) -> None:
    pixels = chance.sample(range(240 * 136), PIXELS)
    start = next(token.start() for token in TOKEN.finditer(game.code) if token["code"])
    shim = (SHIM % ",".join(map(str, pixels))).replace("\n", " ").encode()
    questions = "".join(f"'shim', shim_writers['{pixel}/{bank}']\n" for pixel in pixels for bank in (0, 1))
    shimmed = game.code[:start] + shim + game.code[start:]
    ran, shimmed_pictures = game.play(shimmed, PIXEL_FRAME, questions + "'shim', shim_has_scrolled\n")
    *writers, has_scrolled = re.findall(r'^"shim", "?([^"\n]*)', ran.stdout, re.MULTILINE) or ["true"]
    if shimmed_pictures != pictures or has_scrolled == "true":
        return
    ran, _ = game.play(game.code, PIXEL_FRAME, "".join(f":pixel {it % 240} {it // 240}\n" for it in pixels))
    for index, answer in enumerate(re.findall(r"^pixel \d.*\n(?:(?!pixel \d).*\n)*", ran.stdout, re.MULTILINE)):
        shown = answer.split("after its row was shown")[0]
        # Code that was passed to `load` has no line.
        call = re.fullmatch(r"  (\w+)\(.*?(?: at \S+:(\d+))?", shown.splitlines()[-1])
        named = f"{call[1]} {call[2] or '[0-9]+'} {shown.split()[7]}" if call else "nil"
        writer = writers[2 * index + ("of video bank 1" in shown)]
        is_named = bool(re.fullmatch(named, writer))
        count("the last call named for a pixel wrote its colour", is_named, game, f"{writer}\n{answer}")


BINARY, FOLDER, TAPE = (Path(argument).resolve() for argument in sys.argv[1:4])
COUNT, SEED = [*map(int, sys.argv[4:]), *[100, 1][len(sys.argv) - 4 :]]
tried: Counter[str] = Counter()
right: Counter[str] = Counter()
costs: list[float] = []

carts = sorted(path for path in FOLDER.iterdir() if path.suffix in (".lua", ".tic", ".png"))
random.Random(SEED).shuffle(carts)
for cart in carts:
    with tempfile.TemporaryDirectory() as scratch:
        game = Game(cart.name, Path(scratch), b"")
        if len(costs) < COUNT and game.cartwheel("unpack", cart, "-o", "old").is_ok:
            shutil.copytree(game.folder / "old", game.folder / "new")
            game.code = (game.folder / "old/main.lua").read_bytes()
            judge_diff(game, random.Random(f"{SEED} {cart.name}"))

print("| what | right | of |\n|---|--:|--:|")
for what, total in tried.items():
    print(f"| {what} | {right[what]} | {total} |")
costs.sort()
median, over = statistics.median(costs), sum(cost > 10 for cost in costs)
print(f"\nA diff takes {median:.1f} times the CPU of one run, and at most {costs[-1]:.1f}. {over} take over 10 times.")
