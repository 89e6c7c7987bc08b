import { readRequests } from '../../dist/index.js';
import { collect, errorMs, examplePath, INCIDENTS, msBetween, nativeOf, spansOf, tally } from './recordings.js';

/** Nearer to 500 ms, the tracer and the audit log can disagree on whether a request was slow. */
const SURELY_SLOW_MS = 505;
const LONG_WAIT_MS = 200;
/** The recorded webhooks have a timeout of 2 s, and otherwise answer in under one. */
const TIMED_OUT_MS = 1900;
const HANDLERS = ['Get', 'List', 'Create', 'Update', 'Patch', 'Delete'];

/** Holds each slow request that the server traced against the one that was joined from the three logs. */
export async function measureRequests() {
  const pairs = (await Promise.all(INCIDENTS.map(pairUp))).flat();
  const waits = pairs.flatMap(lastWaitOf);
  const isTimely = ({ offMs }) => offMs <= 10;
  return [
    tally('Requests with the right user and status', pairs.map(hasUserAndStatus)),
    tally('Requests that start and end within 2 ms', pairs.map(hasExtent)),
    tally('Waits that end within 10 ms', waits.map(isTimely)),
    tally('Those not marked estimated', waits.filter(({ estimated }) => !estimated).map(isTimely)),
    tally('Webhook calls that are red exactly when they timed out', pairs.flatMap(webhookCallsOf)),
    tally("etcd's transactions that are in their own request", pairs.flatMap(transactionsOf)),
  ];
}

async function pairUp({ name }) {
  const requests = await collect(readRequests(examplePath(`incidents/${name}`)));
  const spansIn = ({ lead, parts }) => [lead, ...parts.map(({ trace }) => trace)].flatMap((trace) => spansOf(trace));
  const everySpan = requests.flatMap(spansIn);
  const slow = nativeOf(name).filter(({ durationMs }) => durationMs >= SURELY_SLOW_MS);
  return slow.map((native) => {
    const request = requests.find(({ auditId }) => auditId === native.auditId.replaceAll('-', ''));
    return { native, spans: request ? spansIn(request) : [], everySpan };
  });
}

function hasUserAndStatus({ native, spans: [root] }) {
  return root?.fields.get('user') === native.user && root.fields.get('status') === String(native.status);
}

/** On 1.33 the server's own top span ends at once, so the request ends with the last of them all. */
function hasExtent({ native, spans: [root] }) {
  const ends = native.spans.map(({ end }) => end).sort();
  return root !== undefined && errorMs(root, { start: native.spans[0].start, end: ends.at(-1) }) <= 2;
}

/** It should end when the handler starts. */
function lastWaitOf({ native, spans }) {
  const handler = native.spans.find(({ name }) => HANDLERS.includes(name));
  const wait = spans.findLast(({ kind }) => kind === 'phase');
  if (!handler || !wait || msBetween(native.spans[0].start, handler.start) < LONG_WAIT_MS) return [];
  return { estimated: wait.estimated, offMs: msBetween(wait.end, handler.start) };
}

function webhookCallsOf({ native, spans }) {
  return spans.flatMap(({ fields, error }) => {
    const call = native.spans.find(({ webhook }) => webhook && webhook === fields.get('webhook'));
    return call ? (error !== undefined) === msBetween(call.start, call.end) >= TIMED_OUT_MS : [];
  });
}

/** A write's client gets back the revision that its transaction made. */
function transactionsOf({ native, spans, everySpan }) {
  const isItsOwn = ({ name, fields }) =>
    name === 'transaction' && fields.get('response_revision') === native.resourceVersion;
  const isWrite = !['get', 'list'].includes(native.verb);
  return isWrite && everySpan.some(isItsOwn) ? spans.some(isItsOwn) : [];
}
