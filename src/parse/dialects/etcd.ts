// etcd 3.4 and later log a whole trace as one zap record. Its steps have durations but no clock.
//   {"msg":"trace[1] range","detail":"{k:v; k:v; }","duration":"213ms","start":"2024-06-04T07:31:53.410227Z",
//    "steps":["trace[1] 'name' {k:v; } (duration: 164ms)"]}
// From 3.7 it is {"msg":"trace","trace_id":1,"operation":"range",...}, and its steps begin at their names.

import { isObject, type JsonObject, parseJson, scalarText } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { limitPassed, type OnProblem, unusedLine } from '../../common/problem.ts';
import { parseDuration, parseTimestamp } from '../../common/time.ts';
import type { Fields } from '../../kubernetes/operations.ts';
import type { Line } from '../../model/line.ts';
import { NO_FIELDS, type PrintedBlock, type PrintedItem } from '../block.ts';
import type { RecordKind } from '../record-kind.ts';

export const etcdRecords: RecordKind = {
  markers: ['trace[', 'step_count'],
  // The record may stand in a string of JSON or CSV, with its quotes escaped or doubled.
  mention: String.raw`trace\\?\[\d|msg[\\"]{1,8}: ?[\\"]{1,8}trace[\\"]|trace\s{1,8}\{[\\"]{1,8}trace_id`,
};

// The console form has its fields as JSON after the message.
const MESSAGE = /(?:^|\s)trace(?:\[(?<number>\d{1,20})\] (?<name>[^\t{]{1,200})|\s{0,8}(?=$|\{))/;
const STEP_START = /^(?:trace\[\d{1,20}\] ?)?'/;
// A wrap may have dropped any of the spaces.
const STEP_DURATION = '(duration:';
const NAME_END = /'(?=[ {]|\(duration:)/;
const FIELD_END = /; (?=[\w.-]{1,64}:|$)/;

/** Undefined when the line is no such record, or too little of one is left. */
export function readEtcdRecord(line: Line, onProblem: OnProblem): PrintedBlock | 'refused' | undefined {
  const match = line.text.includes('trace') ? MESSAGE.exec(line.text) : null;
  if (!match) return undefined;
  const rest = line.text.slice(match.index + match[0].length).trim();
  const record = rest === '' ? line.content?.record : parseJson(rest);
  if (!isObject(record)) return undefined;
  const { number = stringAt(record, 'trace_id'), name = stringAt(record, 'operation') } = match.groups ?? {};
  if (!number || !/^\d{1,20}$/.test(number) || !name) return undefined;
  const start = parseTimestamp(String(stringAt(record, 'start')));
  const duration = durationOf(record.duration);
  if (!start || duration === undefined || duration < 0) return undefined;

  // A CSV or logfmt export holds the list as text.
  const list = typeof record.steps === 'string' ? parseJson(record.steps) : record.steps;
  const steps: unknown[] = Array.isArray(list) ? list : [];
  if (steps.length > LIMITS.items) {
    onProblem(limitPassed(line.position, `trace[${number}] refused: it has more than the limit of 10,000 items`));
    return 'refused';
  }
  const items = steps.flatMap((step) => {
    const text = typeof step === 'string' ? step : '';
    const item = readStep(text);
    if (!item) onProblem(unusedLine(line.position, 'this etcd step has no name or duration', text));
    return item ?? [];
  });
  const lacksSteps = items.length < steps.length || items.length < Number(stringAt(record, 'step_count'));
  const incomplete = lacksSteps || line.content?.isCut === true;
  const fields = readFields(stringAt(record, 'detail') ?? '');
  return { dialect: 'etcd', number, name: name.trim(), fields, start, duration, items, incomplete, line, lineCount: 1 };
}

function stringAt(record: JsonObject, key: string): string | undefined {
  const value = record[key];
  return typeof value === 'string' || typeof value === 'number' ? scalarText(value) : undefined;
}

/** zap's default encoder, which a program that embeds etcd may keep, prints seconds as a number. */
function durationOf(value: unknown): number | undefined {
  if (typeof value === 'number') return parseDuration(`${value.toFixed(9)}s`);
  return typeof value === 'string' ? parseDuration(value) : undefined;
}

function readStep(text: string): PrintedItem | undefined {
  const nameStart = STEP_START.exec(text)?.[0].length;
  const nameEnd = (nameStart ?? 0) + text.slice(nameStart).search(NAME_END);
  const durationAt = text.lastIndexOf(STEP_DURATION);
  if (!nameStart || nameEnd < nameStart || durationAt < nameEnd || !text.endsWith(')')) return undefined;
  const duration = parseDuration(text.slice(durationAt + STEP_DURATION.length, -1).trim());
  if (duration === undefined) return undefined;
  const fields = readFields(text.slice(nameEnd + 1, durationAt).trim());
  return { kind: 'step', name: text.slice(nameStart, nameEnd), fields, duration, children: [] };
}

function readFields(text: string): Fields {
  if (!text.startsWith('{') || !text.endsWith('}')) return NO_FIELDS;
  const pairs = text.slice(1, -1).split(FIELD_END);
  const keyed = pairs.filter((pair) => pair.indexOf(':') > 0);
  return new Map(keyed.map((pair) => [pair.slice(0, pair.indexOf(':')), pair.slice(pair.indexOf(':') + 1)]));
}
