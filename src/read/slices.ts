// A chunk goes to the parser in slices, so that few records exist at once. A log says how far it runs only by its last
// lines, and several logs can stand end to end in one file, so each slice that may end one has its last lines read.

export interface Slice {
  bytes: Buffer;
  /** The slices on both sides end with lines of the same writer, in order of time. */
  isMidLog: boolean;
}

interface LastLine {
  prefix: string;
  clock: string;
}

/** So few records die young, and cost the garbage collector little. */
const SLICE_BYTES = 32 * 1024;
const HEAD_BYTES = 300;
// [pod/api-0/api] 2024-07-10T03:29:26.026697123Z I0710 03:29:26.021337
const KLOG_LINE = /^(?<prefix>[^"]*?)[IWEF](?<clock>\d{4} \d\d:\d\d:\d\d)\./;
const WRAPPER_TIME = /\d\d:\d\d:\d\d(?:\.\d+)?/g;

/** Each ends with a line where it can, since a line in two pieces cannot be skimmed. */
export function slicesOf(chunk: Buffer): Slice[] {
  const slices: Buffer[] = [];
  for (let at = 0; at < chunk.length; ) {
    const most = chunk.subarray(at, at + SLICE_BYTES);
    const slice = most.subarray(0, most.lastIndexOf('\n') + 1 || most.length);
    at += slice.length;
    slices.push(slice);
  }
  const lastLines = slices.map(lastLineOf);
  return slices.map((bytes, index) => ({
    bytes,
    isMidLog: goesOn(lastLines[index - 1], lastLines[index]) && goesOn(lastLines[index], lastLines[index + 1]),
  }));
}

function lastLineOf(slice: Buffer): LastLine | undefined {
  const start = slice.lastIndexOf('\n', -2) + 1;
  const { prefix = '', clock } = KLOG_LINE.exec(slice.toString('latin1', start, start + HEAD_BYTES))?.groups ?? {};
  return clock === undefined ? undefined : { prefix: prefix.replace(WRAPPER_TIME, ''), clock };
}

function goesOn(earlier: LastLine | undefined, later: LastLine | undefined): boolean {
  return earlier !== undefined && earlier.prefix === later?.prefix && earlier.clock <= later.clock;
}
