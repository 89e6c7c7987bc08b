import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';

const MOST_SPANS = 512;
/**
 * Counted in characters before escaping, which can make six bytes of one. So even the worst batch stays under gRPC's
 * 4 MiB.
 */
const MOST_CHARACTERS = 600_000;
const SPAN_OVERHEAD = 400;
const ATTRIBUTE_OVERHEAD = 40;

/** Collects spans up to what one request should carry. A span larger than that travels alone. */
export class Batch {
  #spans: ReadableSpan[] = [];
  #characters = 0;

  /** Returns the spans so far when `span` does not fit beside them. */
  add(span: ReadableSpan): ReadableSpan[] | undefined {
    const characters = sizeOf(span);
    const isFull = this.#spans.length >= MOST_SPANS || this.#characters + characters > MOST_CHARACTERS;
    const full = isFull ? this.take() : undefined;
    this.#spans.push(span);
    this.#characters += characters;
    return full;
  }

  take(): ReadableSpan[] | undefined {
    const spans = this.#spans;
    this.#spans = [];
    this.#characters = 0;
    return spans.length > 0 ? spans : undefined;
  }
}

function sizeOf({ name, status, attributes, events, links }: ReadableSpan): number {
  let size = SPAN_OVERHEAD + name.length + (status.message?.length ?? 0) + sizeOfAttributes(attributes);
  for (const event of events) size += ATTRIBUTE_OVERHEAD + event.name.length + sizeOfAttributes(event.attributes);
  for (const link of links) size += SPAN_OVERHEAD + sizeOfAttributes(link.attributes);
  return size;
}

function sizeOfAttributes(attributes: ReadableSpan['attributes'] = {}): number {
  let size = 0;
  for (const key in attributes) {
    const value = attributes[key];
    size += ATTRIBUTE_OVERHEAD + key.length + (typeof value === 'string' ? value.length : 0);
  }
  return size;
}
