// JSON that keeps a number digit for digit, so that a person approves the number that will be used.

const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON);

/** An older browser has no way to keep the digits. */
export const keepsDigits = rawJSON !== undefined;

/** A number that JavaScript would write otherwise, such as 19.90. In arithmetic it is a double. */
class Digits {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  valueOf() {
    return Number(this.text);
  }

  toString() {
    return this.text;
  }
}

/** @param {string} text @returns {unknown} */
export function parse(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_, value, context) => {
    const source = typeof value === 'number' ? context?.source : undefined;
    // With no digits to keep, an infinity would be sent as null.
    if (!source && typeof value === 'number' && !Number.isFinite(value)) return `${value}`;
    return source && source !== `${value}` ? new Digits(source) : value;
  };
  return JSON.parse(text, revive);
}

/** @param {unknown} value @param {number} [indent] */
export function stringify(value, indent) {
  /** @type {(key: string, part: unknown) => unknown} */
  const replace = (_, part) => (part instanceof Digits ? (rawJSON ?? Number)(part.text) : part);
  return JSON.stringify(value, replace, indent);
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export function isRecord(value) {
  const isObject = typeof value === 'object' && value !== null;
  return isObject && !Array.isArray(value) && !(value instanceof Digits);
}
