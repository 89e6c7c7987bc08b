/** `Trace[12]` and `12` give the number. An audit id gives the trace id that it is. */
export function parseId(text: string): string | undefined {
  const bare = text.replace(/^trace\[(\d+)\]:?$/i, '$1');
  const id = bare.replaceAll('-', '').toLowerCase();
  return /^(?:\d{1,20}|[\da-f]{32})$/.test(id) ? id : undefined;
}
