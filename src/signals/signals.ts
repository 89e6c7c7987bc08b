// Turns the lines that a signal's row matches into events.

import { memoise } from '../common/collections.ts';
import { scalarText } from '../common/json.ts';
import { millisOf } from '../common/time.ts';
import { type Fault, faultIn, reasonIn } from '../kubernetes/faults.ts';
import { isEtcdName } from '../kubernetes/programs.ts';
import type { LineEvent } from '../model/event.ts';
import { type Line, originOf } from '../model/line.ts';
import { JOIN_KINDS, TRACE_KINDS } from '../parse/kinds.ts';
import type { RecordKind } from '../parse/record-kind.ts';
import { API_SERVER_SIGNALS } from './api-server.ts';
import { CLIENT_SIGNALS } from './clients.ts';
import { DATASTORE_SIGNALS } from './datastore.ts';
import { ETCD_PACKAGE, ETCD_SIGNALS } from './etcd.ts';
import { type Message, messageOf } from './message.ts';
import { quoteOf } from './quote.ts';
import type { Signal } from './signal.ts';

/** A line is of the first row that it matches. */
const OF_OTHERS = [...API_SERVER_SIGNALS, ...DATASTORE_SIGNALS, ...CLIENT_SIGNALS];
export const SIGNALS = [...ETCD_SIGNALS, ...OF_OTHERS];

const LONGEST_NAME = 253;
/** A healthy API server can log these all day: it gives up spare connections, and watches from before a compaction. */
const ROUTINE =
  /^[^[\]]*\] (?:\[core\] \[Channel [^[]*: operation was canceled"$|watch chan error: [^"]*has been compacted)/;

/** An outage logs the same few texts over and over. */
const eventInKlog = memoise((text) => eventIn(messageOf(text, undefined), OF_OTHERS) ?? false);

export const signalLines: RecordKind = {
  markers: SIGNALS.map(({ marker }) => marker),
  skim: ({ text }) => ROUTINE.test(text),
  read({ text, klog }, line, time) {
    const record = line.content?.record;
    // etcd does not use klog. Under systemd its text has no time, and only the unit says whose it is.
    const mayBeEtcds = !klog && (record || time?.isOwn || isEtcdName(originOf(line).service ?? ''));
    const event =
      klog && !record ? eventInKlog(text) : eventIn(messageOf(text, record), mayBeEtcds ? SIGNALS : OF_OTHERS);
    return event ? { kind: 'event', event: { ...event } } : undefined;
  },
};

/** The first and last lines of a log say how long it runs, and may show that it is etcd's. */
const datedLines: RecordKind = {
  markers: [],
  datesLog: true,
  read: (_segment, line, time) => time && { kind: 'line', isEtcds: isEtcdLine(line) },
};

/** Enough to date the end of a log. */
export const DATING_KINDS: RecordKind[] = [...TRACE_KINDS, datedLines];

/** All that a diagnosis reads. */
export const ALL_KINDS: RecordKind[] = [...JOIN_KINDS, signalLines, datedLines];

function eventIn(message: Message, signals: Signal[]): LineEvent | undefined {
  for (const signal of signals) {
    const groups = match(signal, message);
    if (!groups) continue;
    const event = eventOf(signal, groups, message);
    // Most calls fail for reasons of their own, such as an object that is gone.
    return signal.id === 'client-error' && !event.fault && event.reason !== 'timeout' ? undefined : event;
  }
  return undefined;
}

function match({ pattern, where }: Signal, { text, fields }: Message): Record<string, string | undefined> | undefined {
  const found = pattern.exec(text);
  if (!found) return undefined;
  const fits = Object.entries(where ?? {}).every(
    ([key, value]) => key in fields && value.test(scalarText(fields[key])),
  );
  return fits ? (found.groups ?? {}) : undefined;
}

function eventOf(signal: Signal, groups: Record<string, string | undefined>, message: Message): LineEvent {
  const part = (name: string, key = name): string | undefined => {
    const value = groups[name] ?? message.fields[key];
    return typeof value === 'string' ? value.slice(0, LONGEST_NAME) : undefined;
  };
  const { subject = '', culprit = '', took } = signal.fields ?? {};
  return {
    signal: signal.id,
    subject: part('subject', subject),
    ...faultOf(signal, message.text, part('culprit', culprit)),
    tookMs: millisOf(part('took', took)),
    memberId: part('member', 'local-member-id'),
    ...quoteOf(signal, message),
  };
}

function faultOf({ fault }: Signal, text: string, culprit: string | undefined): Fault {
  if (fault === undefined) return {};
  if (fault === 'named') return faultIn(text);
  return { fault, culprit, reason: text.startsWith('Context canceled') ? 'canceled' : reasonIn(text) };
}

function isEtcdLine({ text, content }: Line): boolean {
  return ETCD_PACKAGE.test(content?.caller ?? text);
}
