// The API server logs each request as it ends, from --v=3.
//   From 1.19: "HTTP" verb="GET" URI="/api/v1/pods" latency="1.2s" userAgent="a" audit-ID="0a1b" srcIP="1.2.3.4:5" resp=200
//   1.18:      verb="GET" URI="/api/v1/pods" latency=1.2s resp=200 UserAgent="a" srcIP="1.2.3.4:5":
//   Before:    GET /api/v1/pods: (1.2s) 200 [a 1.2.3.4:5]

import { type JsonObject, scalarText } from '../../common/json.ts';
import { textBefore } from '../../common/text.ts';
import { millisOf } from '../../common/time.ts';
import { auditVerbOf, SWITCHING_PROTOCOLS } from '../../kubernetes/requests.ts';
import type { Access } from '../../model/access.ts';
import type { Call } from '../../model/traffic.ts';
import { readPairs } from '../../unwrap/logfmt.ts';
import type { LineReading, RecordKind } from '../record-kind.ts';
import { accessFields, failedAccessOf, isWorthKeeping, statusOf } from './access-fields.ts';
import { eventOfAnswer } from './request-events.ts';

const MESSAGE = '"HTTP" ';
const OLDEST_FORM =
  /^(?<verb>[A-Z]{3,7}) (?<URI>\/\S{0,4096}): \((?<latency>[^)\s]{2,30})\) (?<resp>\d{1,3})(?: \[(?<userAgent>.{0,1024}) (?<srcIP>\S{1,64})\])?/;
const UNDER_100_MS = /(?<=\] )"HTTP" verb="\w+" URI="[^"]*" latency="(?:\d\d?(?:\.\d+)?ms|[\d.]+[^\d.m"]{1,2}s)" /y;
const NO_FAILURE = / resp=(?!401|429)[1-4]\d\d$/;
const LONGEST_SKIMMED = 2048;

export const httplogLines: RecordKind = {
  markers: ['URI', 's) '],
  skim: ({ text }, { settings }) => !settings.onStage && wasFastAndFine(text),
  read({ text }, { content }, time, traffic) {
    const pairs = text === 'HTTP' ? content?.record : pairsOf(text);
    const line = pairs && time && lineOf(pairs);
    if (!line) return undefined;
    const { onStage, isDetailed } = traffic.settings;
    const call: LineReading | undefined = onStage && { kind: 'call', call: callOf(line) };
    if (line.pairs.hijacked || traffic.isOnlyCounted) return call;
    const readings = [
      call,
      isWorthKeeping(line.durationMs, line.status) ? accessOf(line, time.ms) : undefined,
      isDetailed ? failureOf(line, time.ms) : undefined,
    ];
    return readings.filter((reading) => reading !== undefined);
  },
};

function wasFastAndFine(line: string): boolean {
  UNDER_100_MS.lastIndex = line.indexOf('"');
  if (line.length >= LONGEST_SKIMMED || !UNDER_100_MS.test(line) || !NO_FAILURE.test(line)) return false;
  // One character is found several times as fast as a word.
  return !line.includes('[') || !line.includes('Trace[');
}

interface HttpLine {
  verb: string;
  uri: string;
  durationMs: number;
  status: number;
  userAgent: unknown;
  pairs: JsonObject;
}

function lineOf(pairs: JsonObject): HttpLine | undefined {
  const { verb, URI: uri, latency, resp, hijacked, userAgent = pairs.UserAgent } = pairs;
  const durationMs = millisOf(latency);
  if (typeof verb !== 'string' || typeof uri !== 'string' || durationMs === undefined) return undefined;
  // The kubelet and the controllers log their own requests alike, without an id.
  const isApiServers = Boolean(pairs['audit-ID']) || uri.startsWith('/api');
  return isApiServers
    ? {
        verb,
        uri,
        durationMs,
        status: hijacked ? SWITCHING_PROTOCOLS : statusOf(resp),
        userAgent,
        pairs,
      }
    : undefined;
}

function accessOf(
  { verb, uri, durationMs, status, userAgent, pairs }: HttpLine,
  endMs: number,
): { kind: 'access'; access: Access; identity: string } | undefined {
  const { srcIP } = pairs;
  const fields = accessFields(verb, uri, {
    'audit-id': pairs['audit-ID'],
    'user-agent': userAgent,
    client: typeof srcIP === 'string' ? srcIP.replace(/^\[|\]?:\d+$/g, '') : undefined,
    status: status || undefined,
    apf_pl: pairs.apf_pl,
    apf_fs: pairs.apf_fs,
  });
  if (!fields) return undefined;
  const waits = {
    authentication: millisOf(pairs.fl_authentication),
    queue: millisOf(pairs.fl_priorityandfairness),
    authorization: millisOf(pairs.fl_authorization),
  };
  const access: Access = { source: 'httplog', fields, durationMs, waits, failedWebhooks: [] };
  const identity = `httplog|${fields.get('audit-id') ?? `${endMs} ${fields.get('url')}`}|${durationMs}`;
  return { kind: 'access', access, identity };
}

function callOf({ verb, uri, durationMs, status, userAgent }: HttpLine): Call {
  const path = textBefore('?', uri);
  return { verb: auditVerbOf(verb, uri), path, user: '', userAgent: scalarText(userAgent), status, durationMs };
}

function failureOf(line: HttpLine, endMs: number): LineReading | undefined {
  const { verb, status, pairs } = line;
  const call = callOf(line);
  const event = eventOfAnswer({ ...call, wasAuthorized: 'fl_authorization' in pairs }, 'logged-failure');
  if (event?.signal !== 'logged-failure') return undefined;
  const whole = accessOf(line, endMs);
  const access = whole && failedAccessOf(whole.access, whole.identity);
  return { kind: 'event', event: { ...event, access, quote: `verb="${verb}" URI="${call.path}" … resp=${status}` } };
}

function pairsOf(text: string): JsonObject | undefined {
  const from = text.startsWith(MESSAGE) ? MESSAGE.length : 0;
  return text.startsWith('verb="', from) ? readPairs(text, from).record : OLDEST_FORM.exec(text)?.groups;
}
