export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Empty for any other value: `String` would print "[object Object]" or "Infinity", or throw. */
export function scalarText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value) ? String(value) : '';
}

/** Undefined for what is not JSON. A comma after it, as a line of an array has, is allowed. */
export function parseJson(text: string): unknown {
  const trimmed = text.trimEnd();
  const bare = trimmed.endsWith(',') ? trimmed.slice(0, -1) : trimmed;
  // A failed parse is slow, and most text that is not JSON shows it at its end.
  if (!bare.endsWith('}') && !bare.endsWith(']')) return undefined;
  try {
    return JSON.parse(bare);
  } catch {
    return undefined;
  }
}
