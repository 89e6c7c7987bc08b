import { expect, test } from 'vitest';
import { reportOn } from '../support/diagnosis.js';
import { START_MS } from '../support/models.js';
import { klog } from '../support/plane.js';

/** 32 KB of these are about 300, which is 30 s. */
const quiet = (from, prefix = '') =>
  Array.from({ length: 6000 }, (_, index) => prefix + klog(from + index / 10, 'x'.repeat(60)).text).join('');
const banner = (pod) => `==== START logs for container api of pod kube-system/${pod} ====\n`;
const near = (second) => expect.toSatisfy((actual) => Math.abs(actual - second) < 35);

async function extentsIn(text) {
  const { evidence } = await reportOn({ 'a.log': text });
  const extents = evidence.logs.all.map(({ writer }) => evidence.extentOf(writer));
  return extents.filter(({ first, last }) => first <= last).map(({ first, last }) => [first, last].map(secondOf));
}

/** No line has a year. */
const secondOf = (ms) => ((ms % 86_400_000) - (START_MS % 86_400_000)) / 1000;

test.each([
  ['a crash dump after it', quiet(0) + 'goroutine 1 [running]:\n'.repeat(2000), [[0, 600]]],
  ['an earlier log after it', quiet(1000) + quiet(0), [[0, 1600]]],
  [
    'a later pod after it',
    quiet(0, '[pod/api-0/api] ') + quiet(1000, '[pod/api-1/api] '),
    [
      [0, 600],
      [1000, 1600],
    ],
  ],
  [
    "a later pod's banner after it",
    banner('a') + quiet(0) + banner('b') + quiet(1000),
    [
      [0, 600],
      [1000, 1600],
    ],
  ],
])('a quiet log is dated to its end, with %s', async (_, text, extents) => {
  expect(await extentsIn(text)).toEqual(extents.map((extent) => extent.map(near)));
});
