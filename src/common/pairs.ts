import { UsageError } from './errors.ts';

/** Reads `KEY=VALUE`. The error does not quote the text, which may be a secret. */
export function parsePair(text: string, source: string): [string, string] {
  const equals = text.indexOf('=');
  const key = text.slice(0, Math.max(0, equals)).trim();
  if (key === '') throw new UsageError(`${source} takes KEY=VALUE, and one of those given is not in that form.`);
  return [key, text.slice(equals + 1).trim()];
}

/** Reads OpenTelemetry's `KEY=VALUE,KEY=VALUE`, whose keys and values are percent-encoded. */
export function parsePairs(text: string | undefined, source: string): [string, string][] {
  const pairs = (text ?? '').split(',').filter((pair) => pair.trim() !== '');
  return pairs.map((pair) => parsePair(pair, source)).map(([key, value]) => [percentDecode(key), percentDecode(value)]);
}

export function percentDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
