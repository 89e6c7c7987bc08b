// Prints a trace with known times as each version of the Go library would.
// A model is { number, name, fields, startMs, startNanos, duration, items }. An item is { kind, name, fields, start,
// end, items }, with times in nanoseconds after the block's start. `offsetMs` is the zone of the printing process.

const MS = 1e6;
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';

/** G is etcd's, and H that of etcd 3.7. */
export const DIALECTS = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'];

/** One log entry: its klog header, its text of one or more lines, and when it was written. */
export function printEntry(model, dialect = 'F', offsetMs = 0) {
  const at = (nanos) => isoAt(model.startMs + offsetMs, model.startNanos + nanos);
  const logged = at(model.duration + 30_000);
  const callerLine = { A: 61, B: 81, C: 116, D: 205, E: 205, F: 236 }[dialect];
  const lines = PRINTERS[dialect](model, at, offsetMs, dialect);
  return {
    klog: 'GH'.includes(dialect)
      ? ''
      : `I${logged.slice(5, 7)}${logged.slice(8, 10)} ${logged.slice(11, 26)}       1 trace.go:${callerLine}] `,
    text: lines.join('\n'),
    instant: `${isoAt(model.startMs, model.startNanos + model.duration + 200_000)}Z`,
  };
}

export function printBlock(model, dialect = 'F', offsetMs = 0) {
  const { klog, text } = printEntry(model, dialect, offsetMs);
  return `${klog}${text}\n`;
}

/** What a dialect can show of a model: only F nests, and the oldest have no fields. */
export function asShownBy(model, dialect) {
  if (dialect === 'F') return model;
  const strip = (node) => ('AB'.includes(dialect) ? { ...node, fields: [] } : node);
  return { ...strip(model), items: model.items.filter(({ kind }) => kind === 'step').map(strip) };
}

const PRINTERS = { A: unnumbered, B: started, C: started, D: modern, E: modern, F: modern, G: etcd, H: etcd };

function unnumbered(model, at, offsetMs) {
  return [`Trace ${quote(model.name)} (started ${goTime(at(0), offsetMs)}):`, ...timedLines(model, true)];
}

function started(model, at, offsetMs) {
  const header = `${named(model)}(started: ${goTime(at(0), offsetMs)} m=+91.07) (total time: ${goDuration(model.duration)}):`;
  return [header, ...timedLines(model, false)].map((line) => `Trace[${model.number}]: ${line}`);
}

function timedLines({ items, duration }, alwaysEnds) {
  const line = (elapsed, length, text) => `[${goDuration(elapsed)}] [${goDuration(length)}] ${text}`;
  const steps = items.map(({ name, fields, start, end }) =>
    line(end, end - start, `${name} ${joinFields(fields)}`.trimEnd()),
  );
  const tail = duration - (items.at(-1)?.end ?? 0);
  return alwaysEnds || items.length === 0 || tail > 100 * MS ? [...steps, line(duration, tail, 'END')] : steps;
}

function modern(model, at, _offsetMs, dialect) {
  const clock = (nanos) =>
    at(nanos)
      .slice(11, 23)
      .replace(dialect === 'D' ? /\d\d(?=\.)/ : /^\b$/, '00');
  const times = (length, nanos) => `${Math.trunc(length / MS)}ms (${clock(nanos)})`;
  const itemLines = (item, indent) => {
    if (item.kind === 'step') return [`${indent}---${named(item)}${times(item.end - item.start, item.end)}`];
    // A nested trace's duration is taken when the block is logged, not when it ends.
    const opening = `${indent}[${named(item)}${times(model.duration - item.start, item.start)}`;
    const lines = [opening, ...item.items.flatMap((child) => itemLines(child, `${indent} `))];
    return lines.with(-1, `${lines.at(-1)}]`);
  };
  const start = at(0);
  const date = `${start.slice(8, 10)}-${MONTHS.substr(3 * (start.slice(5, 7) - 1), 3)}-${start.slice(0, 4)}`;
  const total = goDuration(model.duration);
  return [
    `${named(model)}(${date} ${start.slice(11, 23)}) (total time: ${Math.trunc(model.duration / MS)}ms):`,
    ...model.items.flatMap((item) => itemLines(item, '')),
    `[${total}] [${total}] END`,
  ].map((line) => `Trace[${model.number}]: ${line}`);
}

function etcd({ number, name, fields, duration, items }, at, offsetMs, dialect) {
  const label = dialect === 'G' ? `trace[${number}] ` : '';
  const time = (nanos) => at(nanos).slice(0, 26) + (offsetMs ? goOffset(offsetMs) : 'Z');
  const braced = (list) => (list.length > 0 ? `{${list.map(([key, value]) => `${key}:${value}; `).join('')}}` : '');
  const steps = items.map(
    (item) => `${label}'${item.name}' ${braced(item.fields)} (duration: ${goDuration(item.end - item.start)})`,
  );
  const record = {
    level: 'info',
    ts: time(duration),
    caller: 'traceutil/trace.go:171',
    ...(label ? { msg: label + name } : { msg: 'trace', trace_id: Number(number), operation: name }),
  };
  const times = { duration: goDuration(duration), start: time(0), end: time(duration) };
  return [JSON.stringify({ ...record, detail: braced(fields), ...times, steps, step_count: steps.length })];
}

function named({ name, fields }) {
  return `${quote(name)} ${fields.length > 0 ? `${joinFields(fields)} ` : ''}`;
}

const quote = JSON.stringify;
const joinFields = (fields) => fields.map((field) => field.join(':')).join(',');

/** `2024-07-10T03:29:25.421000123`, without a zone. */
function isoAt(ms, nanos) {
  return new Date(ms + Math.floor(nanos / MS)).toISOString().slice(0, 23) + String(nanos % MS).padStart(6, '0');
}

function goTime(iso, offsetMs) {
  return `${iso.replace('T', ' ').replace(/\.?0+$/, (zeros) => (zeros.startsWith('.') || zeros.length < 9 ? '' : zeros))} ${goOffset(offsetMs)} XYZ`;
}

function goOffset(offsetMs) {
  return (offsetMs < 0 ? '-' : '+') + new Date(Math.abs(offsetMs)).toISOString().slice(11, 16).replace(':', '');
}

export function goDuration(nanos) {
  const decimal = (count, digits) => (count / 10 ** digits).toFixed(digits).replace(/\.?0+$/, '');
  if (nanos === 0) return '0s';
  if (nanos < 1e3) return `${nanos}ns`;
  if (nanos < 1e6) return `${decimal(nanos, 3)}µs`;
  if (nanos < 1e9) return `${decimal(nanos, 6)}ms`;
  const minutes = Math.floor(nanos / 60e9);
  const large = minutes >= 60 ? `${Math.floor(minutes / 60)}h${minutes % 60}m` : minutes > 0 ? `${minutes}m` : '';
  return `${large}${decimal(nanos % 60e9, 9)}s`;
}
