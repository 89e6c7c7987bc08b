import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutBodies } from '../../src/parse/requests/bodies.ts';
import { SEED } from '../support/models.js';

const text = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', 'a', '’', '"responseObject":{') });
const body = fc.object({ key: text, values: [text, fc.integer()] });

test('only the bodies of an event are emptied, whatever they hold', () => {
  const property = fc.property(body, body, text, (requestObject, responseObject, note) => {
    const event = { note, requestObject, responseObject, annotations: { note } };
    const left = JSON.parse(withoutBodies(Buffer.from(JSON.stringify(event))));
    expect(left).toEqual({ ...event, requestObject: {}, responseObject: {} });
  });
  fc.assert(property, { seed: SEED });
});

test('an event that is cut in its body stays as it is', () => {
  const cut = '{"responseObject":{"items":[{"a":1},{"kind":"Event"}';
  expect(String(withoutBodies(Buffer.from(cut)))).toBe(cut);
});
