// JSON that keeps a 64-bit integer whole, so that a person approves the number that will be used.

/** @param {string} text @returns {unknown} */
export function parse(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_, value, context) => {
    const source = context?.source ?? '';
    return !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  };
  return JSON.parse(text, revive);
}

/** @param {unknown} value @param {number} [indent] */
export function stringify(value, indent) {
  const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON);
  /** @type {(key: string, part: unknown) => unknown} */
  const replace = (_, part) => (typeof part === 'bigint' ? (rawJSON ?? Number)(`${part}`) : part);
  return JSON.stringify(value, replace, indent);
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export function isRecord(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
