// Where in the browser's storage a game's save is, and where earlier versions of the game may have left one.

/**
 * Which game a cart is, when it has no `saveid`. See `Identity` in the crate.
 * @typedef {object} Identity
 * @property {string} title Empty if it has none.
 * @property {string} key The same for all copies of the game.
 * @property {number[]} sample Checksums of some of its lines, which two versions mostly share.
 */

export class SaveKeys {
  place = location.pathname.replace(/index\.html$/, "");

  /**
   * Many games may share one storage, as all on itch.io do, and a game's path there changes with each upload.
   * @param {string} saveId
   * @param {Identity} identity
   * @param {string} heading The page's, which is a file's name if the cart has no title.
   */
  constructor(saveId, identity, heading) {
    this.gameKey = `cartwheel:game:${identity.key}`;
    this.key = saveId ? `cartwheel:saveid:${saveId}` : this.gameKey;
    /** Which game it is, for what else is stored of it. */
    this.game = this.key.replace("cartwheel:", "");
    this.identity = identity;
    this.heading = heading;
  }

  /** The keys under which an earlier version of this game may have been saved, the likeliest first. */
  earlierKeys() {
    const keys = [this.gameKey];
    if (!this.identity.title) {
      /** @type {{key: string, sample: number[]} | null} */
      const last = JSON.parse(localStorage.getItem(`cartwheel:place:${this.place}`) ?? "null");
      const sample = this.identity.sample;
      const shared = sample.filter((line) => last?.sample.includes(line)).length;
      if (last && 2 * shared > Math.min(sample.length, last.sample.length)) keys.push(last.key);
    }
    // Earlier releases had the path and the title in the key. itch.io numbers its uploads, so the highest is the last.
    const isOfTitle = (/** @type {string} */ key) => /^cartwheel:page:[^:]*:(.*)$/s.exec(key)?.[1] === this.heading;
    const elsewhere = this.identity.title ? Object.keys(localStorage).filter(isOfTitle) : [];
    elsewhere.sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
    return [...keys, `cartwheel:page:${this.place}:${this.heading}`, ...elsewhere];
  }

  /** If the game has no save yet, copies an earlier one that no other game has taken. */
  carryOver() {
    if (localStorage.getItem(this.key) !== null) return;
    for (const key of this.earlierKeys()) {
      // An old key may be another author's with the same title, who must still find it at its own place.
      const takenKey = key === this.gameKey ? `cartwheel:taken:${key}` : `cartwheel:taken:${this.place}:${key}`;
      const slots = localStorage.getItem(key);
      if (slots === null || localStorage.getItem(takenKey) !== null) continue;
      localStorage.setItem(this.key, slots);
      localStorage.setItem(takenKey, this.key);
      return this.notePlace();
    }
  }

  /** A new version of a game with no title is known only by its place, and by the lines that it has kept. */
  notePlace() {
    if (this.identity.title || this.key !== this.gameKey) return;
    localStorage.setItem(`cartwheel:place:${this.place}`, JSON.stringify({ key: this.key, sample: this.identity.sample }));
  }
}
