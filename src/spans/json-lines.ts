// OTLP JSON, written as text. The official serialiser builds an object for each attribute and then stringifies those,
// which takes over twice as long, and is slow to load. Tests hold this to it.
import type { Attributes, AttributeValue, HrTime } from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { halves, memoise } from '../common/collections.ts';

/** The Collector reads a line of 1 MiB, and a character can be three bytes. */
const LONGEST_LINE = 340_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON must escape them
const NEEDS_ESCAPES = /["\\\0-\x1f\x7f-\x9f\ud800-\udfff]/;

// Joined, since a string made with + would be taken apart again at each use.
const textOpening = memoise((key) => [',{"key":', quote(key), ',"value":{"stringValue":"'].join(''));
const openings = new WeakMap<object, string>();

/**
 * One line for the spans, or several where that would be too long.
 * `convert` writes a line for each block, which makes the bytes the same however the input arrives.
 */
export function toJsonLines(spans: ReadableSpan[]): string {
  if (spans.length === 0) return '';
  const line = toJsonRequest(spans);
  return line.length > LONGEST_LINE && spans.length > 1 ? halves(spans).map(toJsonLines).join('') : `${line}\n`;
}

/** An ExportTraceServiceRequest of our own spans. What has its default is left out. */
function toJsonRequest(spans: ReadableSpan[]): string {
  let text = '';
  let resource: object | undefined;
  for (const span of spans) {
    if (span.resource === resource) text += ',';
    else text += `${resource ? ']}]},' : ''}${openingOf(span)}`;
    resource = span.resource;
    text += spanJson(span);
  }
  return `{"resourceSpans":[${text}${resource ? ']}]}' : ''}]}`;
}

function openingOf({ resource, instrumentationScope }: ReadableSpan): string {
  let opening = openings.get(resource);
  if (opening === undefined) {
    const scope = `"scope":{"name":${quote(instrumentationScope.name)}}`;
    opening = `{"resource":{"attributes":[${attributesJson(resource.attributes)}]},"scopeSpans":[{${scope},"spans":[`;
    openings.set(resource, opening);
  }
  return opening;
}

function spanJson(span: ReadableSpan): string {
  const { traceId, spanId } = span.spanContext();
  const { parentSpanContext, status } = span;
  const parent = parentSpanContext ? `,"parentSpanId":"${parentSpanContext.spanId}"` : '';
  const message = status.message === undefined ? '' : `,"message":${quote(status.message)}`;
  // OTLP counts its kinds from "unspecified", and the API from "internal".
  return `{"traceId":"${traceId}","spanId":"${spanId}"${parent},"name":${quote(span.name)},"kind":${span.kind + 1},"startTimeUnixNano":"${nanos(span.startTime)}","endTimeUnixNano":"${nanos(span.endTime)}","attributes":[${attributesJson(span.attributes)}]${eventsJson(span)}${linksJson(span)},"status":{"code":${status.code}${message}},"flags":257}`;
}

function eventsJson({ events }: ReadableSpan): string {
  if (events.length === 0) return '';
  const each = events.map(
    ({ name, time, attributes = {} }) =>
      `{"timeUnixNano":"${nanos(time)}","name":${quote(name)},"attributes":[${attributesJson(attributes)}]}`,
  );
  return `,"events":[${each}]`;
}

function linksJson({ links }: ReadableSpan): string {
  if (links.length === 0) return '';
  const each = links.map(
    ({ context: { traceId, spanId }, attributes = {} }) =>
      `{"traceId":"${traceId}","spanId":"${spanId}","attributes":[${attributesJson(attributes)}],"flags":257}`,
  );
  return `,"links":[${each}]`;
}

function attributesJson(attributes: Attributes): string {
  let text = '';
  for (const key in attributes) {
    const value = attributes[key];
    // Nearly all are plain text, and each piece that is added costs more than its characters do.
    if (typeof value === 'string' && !NEEDS_ESCAPES.test(value)) {
      const opening = textOpening(key);
      text = `${text}${text === '' ? opening.slice(1) : opening}${value}"}}`;
    } else text += `${text === '' ? '' : ','}{"key":${quote(key)},"value":{${valueJson(value)}}}`;
  }
  return text;
}

function valueJson(value: AttributeValue | undefined): string {
  if (typeof value === 'boolean') return `"boolValue":${value}`;
  if (typeof value === 'number') return `"${Number.isInteger(value) ? 'int' : 'double'}Value":${value}`;
  return `"stringValue":${quote(String(value))}`;
}

/** stdout may be a terminal, which acts on the controls above ASCII too. */
function quote(text: string): string {
  if (!NEEDS_ESCAPES.test(text)) return `"${text}"`;
  return JSON.stringify(text).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

function nanos(time: HrTime): string {
  return time[0] + String(time[1]).padStart(9, '0');
}
