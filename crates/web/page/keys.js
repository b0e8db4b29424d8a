// The console's keys, named by their positions as `KeyboardEvent.code` names them.

/** @type {(prefix: string, endings: Iterable<string | number>) => string[]} */
const run = (prefix, endings) => [...endings].map((ending) => prefix + ending);

/** In the order of their codes, from 1. */
export const POSITIONS = [
  ...run("Key", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
  ...run("Digit", "0123456789"),
  ..."Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Backquote Comma Period Slash".split(" "),
  ..."Space Tab Enter Backspace Delete Insert PageUp PageDown Home End".split(" "),
  ...run("Arrow", ["Up", "Down", "Left", "Right"]),
  ..."CapsLock Control Shift Alt Escape".split(" "),
  ...run("F", [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]),
  ...run("Numpad", [..."0123456789", "Add", "Subtract", "Multiply", "Divide", "Enter", "Decimal"]),
];

/** @param {string} position Gives its key's code, or 0 if the console has no such key. */
export function codeAt(position) {
  return POSITIONS.indexOf(position.replace(/^(Control|Shift|Alt)(Left|Right)$/, "$1")) + 1;
}

/** @type {Record<string, string>} */
const CAPS = {
  Minus: "-", Equal: "=", BracketLeft: "[", BracketRight: "]", Backslash: "\\", Semicolon: ";", Quote: "'",
  Backquote: "`", Comma: ",", Period: ".", Slash: "/", Backspace: "⌫", Delete: "Del", Insert: "Ins", PageUp: "PgUp",
  PageDown: "PgDn", ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", CapsLock: "Caps", Control: "Ctrl",
  Escape: "Esc", NumpadAdd: "Num +", NumpadSubtract: "Num -", NumpadMultiply: "Num *", NumpadDivide: "Num /",
  NumpadDecimal: "Num .",
};

/** What a US keyboard shows on the key with this code. @param {number} code */
export function capOf(code) {
  const position = POSITIONS[code - 1];
  return CAPS[position] ?? position.replace(/^(Key|Digit)/, "").replace("Numpad", "Num ");
}

/** The keys up to this code are those that write a character, and so differ between layouts. */
export const LAST_WRITING_KEY = codeAt("Slash");

/** @param {string} mark Gives the code of the key on which a US keyboard shows it, or 0. */
export function codeMarked(mark) {
  return POSITIONS.slice(0, LAST_WRITING_KEY).findIndex((_, index) => capOf(index + 1) === mark) + 1;
}
