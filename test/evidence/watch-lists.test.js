import { expect, test } from 'vitest';
import { reportOn } from '../support/diagnosis.js';
import { auditLine, served } from '../support/request-logs.js';

const started = (index, query, etcdMs) =>
  auditLine(served(index, { verb: 'watch', etcdMs }), {
    stage: 'ResponseStarted',
    requestURI: `/api/v1/pods?watch=true${query}`,
  }).text;

test('a watch is slow only if it lists first, and its response starts late', async () => {
  const log =
    started(0, '&sendInitialEvents=true', 900) + started(1, '&sendInitialEvents=true', 100) + started(2, '', 900);
  const { evidence } = await reportOn({ 'audit.log': log });
  expect(evidence.events.of('slow-watch-list').all).toMatchObject([{ subject: 'alice', count: 1, worstMs: 905 }]);
});
