// At level RequestResponse an audit event has the objects themselves. None is read, and parsing a list takes many times its size.

const BODY_STARTS = ['"requestObject":{', '"responseObject":{'];
const [QUOTE, BACKSLASH, OPENING, CLOSING] = Buffer.from('"\\{}');

/** The same line with each body empty. One that is cut short stays. */
export function withoutBodies(line: Buffer): Buffer {
  return BODY_STARTS.reduce((bytes, start) => {
    const at = bytes.indexOf(start);
    const to = at === -1 ? -1 : findClosingBrace(bytes, at + start.length);
    return to === -1 ? bytes : Buffer.concat([bytes.subarray(0, at + start.length), bytes.subarray(to)]);
  }, line);
}

/** That of the object whose members begin at `from`. */
function findClosingBrace(json: Buffer, from: number): number {
  let depth = 0;
  let isInString = false;
  for (let at = from; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) isInString = !isInString;
    else if (isInString) at += Number(byte === BACKSLASH);
    else if (byte === OPENING) depth++;
    else if (byte === CLOSING && depth-- === 0) return at;
  }
  return -1;
}
