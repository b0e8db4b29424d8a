// A player's preferences, in the browser's storage. Where that is denied they hold for this visit.

/**
 * Gives nothing if the setting is not stored, or is no JSON.
 * @param {string} name
 * @returns {unknown}
 */
export function storedSetting(name) {
  try {
    return JSON.parse(localStorage.getItem(`cartwheel:${name}`) ?? "");
  } catch {
    return undefined;
  }
}

/**
 * Gives whether it will be there next time.
 * @param {string} name
 * @param {unknown} value
 */
export function storeSetting(name, value) {
  try {
    localStorage.setItem(`cartwheel:${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
